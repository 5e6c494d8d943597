"""Which notes are sounding, given the keys and pedals. Notes fade, as a piano's do."""

import math
from typing import Any, TypeAlias

import numpy as np

from sideman.models.jit import kernel
from sideman.models.music.midi import (
    ALL_NOTES_OFF,
    ALL_SOUND_OFF,
    DAMPER,
    PEDAL_DOWN,
    RESET_CONTROLLERS,
    SOSTENUTO,
)

MAX_VOICES = 48  # past this, the oldest note gives way

_HELD_FADE_S = 4.0
_PEDALLED_FADE_S = 1.0  # quick enough that a pedal left down does not smear one chord into the next
_INAUDIBLE = 0.08  # which a held note reaches in ten seconds

KEYBOARD = np.dtype(
    [
        ("voices", "i8"),
        ("pitch", "i2", MAX_VOICES),
        ("channel", "i2", MAX_VOICES),
        ("level", "f8", MAX_VOICES),
        ("is_down", "u1", MAX_VOICES),
        ("is_caught", "u1", MAX_VOICES),  # by the sostenuto pedal
        ("damper", "u1", 16),
        ("sostenuto", "u1", 16),
    ],
    align=True,
)
Keyboard: TypeAlias = Any  # a KEYBOARD record


@kernel
def press(keyboard: Keyboard, channel: int, pitch: int) -> None:
    for voice in range(keyboard.voices):
        if keyboard.pitch[voice] == pitch and keyboard.channel[voice] == channel:
            keyboard.level[voice], keyboard.is_down[voice] = 1.0, True
            return
    if keyboard.voices == MAX_VOICES:
        keyboard.level[0] = 0.0
        _drop_silent(keyboard)
    voice = keyboard.voices
    keyboard.pitch[voice], keyboard.channel[voice], keyboard.level[voice] = pitch, channel, 1.0
    keyboard.is_down[voice], keyboard.is_caught[voice] = True, False
    keyboard.voices += 1


@kernel
def release(keyboard: Keyboard, channel: int, pitch: int) -> None:
    for voice in range(keyboard.voices):
        if keyboard.pitch[voice] == pitch and keyboard.channel[voice] == channel:
            keyboard.is_down[voice] = False
    _drop_silent(keyboard)


@kernel
def shapes_sound(controller: int) -> bool:
    return controller in (DAMPER, SOSTENUTO, ALL_SOUND_OFF, RESET_CONTROLLERS) or (
        controller >= ALL_NOTES_OFF
    )


@kernel
def control(keyboard: Keyboard, channel: int, controller: int, value: int) -> None:
    """Apply a pedal or a mode message. In MIDI 1.0, omni, mono and poly also end all notes."""
    was_sostenuto = keyboard.sostenuto[channel]
    if controller == DAMPER:
        keyboard.damper[channel] = value >= PEDAL_DOWN
    elif controller == SOSTENUTO:
        keyboard.sostenuto[channel] = value >= PEDAL_DOWN
    elif controller == RESET_CONTROLLERS:
        keyboard.damper[channel] = keyboard.sostenuto[channel] = False
    for voice in range(keyboard.voices):
        if keyboard.channel[voice] != channel:
            continue
        if keyboard.sostenuto[channel] != was_sostenuto:
            keyboard.is_caught[voice] = keyboard.sostenuto[channel] and keyboard.is_down[voice]
        if controller >= ALL_NOTES_OFF:
            keyboard.is_down[voice] = False
        if controller == ALL_SOUND_OFF:
            keyboard.level[voice] = 0.0
    _drop_silent(keyboard)


@kernel
def fade(keyboard: Keyboard, elapsed_s: float) -> None:
    held, pedalled = math.exp(-elapsed_s / _HELD_FADE_S), math.exp(-elapsed_s / _PEDALLED_FADE_S)
    for voice in range(keyboard.voices):
        keyboard.level[voice] *= held if keyboard.is_down[voice] else pedalled
    _drop_silent(keyboard)


@kernel
def _drop_silent(keyboard: Keyboard) -> None:
    kept = 0
    for voice in range(keyboard.voices):
        is_damped = not (
            keyboard.is_down[voice]
            or keyboard.is_caught[voice]
            or keyboard.damper[keyboard.channel[voice]]
        )
        if is_damped or keyboard.level[voice] < _INAUDIBLE:
            continue
        keyboard.pitch[kept] = keyboard.pitch[voice]
        keyboard.channel[kept] = keyboard.channel[voice]
        keyboard.level[kept] = keyboard.level[voice]
        keyboard.is_down[kept] = keyboard.is_down[voice]
        keyboard.is_caught[kept] = keyboard.is_caught[voice]
        kept += 1
    keyboard.voices = kept
