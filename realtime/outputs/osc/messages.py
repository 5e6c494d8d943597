"""Events as OSC messages with flat typed arguments: Sideman's own, or a receiver's."""

import re
from collections.abc import Iterator, Sequence

from sideman.models.errors import SidemanError
from sideman.models.music.keys import Key
from sideman.realtime.config.output_settings import OscMessage
from sideman.realtime.engine.events import (
    Answered,
    AnswerEnded,
    AnswerNote,
    BeatHeard,
    ChordHeard,
    Event,
    KeyHeard,
    PartPlanned,
    Status,
    Warned,
)
from sideman.realtime.outputs.command_reader import no_such

Argument = int | float | str
Message = tuple[str, Sequence[Argument]]

# None is a command's too, so an echo cannot be taken for an order.
OWN_ADDRESSES = (
    "/sideman/key",
    "/sideman/no_key",
    "/sideman/probabilities",
    "/sideman/tempo",
    "/sideman/scale",
    "/sideman/beat",
    "/sideman/chord",
    "/sideman/chord/notes",
    "/sideman/no_chord",
    "/sideman/turn",
    "/sideman/answer",
    "/sideman/answer/note",
    "/sideman/answer_end",
    "/sideman/part",
    "/sideman/part/note",
    "/sideman/warning",
)

_ADDRESS = re.compile(r"(/[^\x00-\x20#*,/?\[\]{}\x7f-\U0010ffff]+)+")  # as OSC 1.0 allows
_PLACEHOLDER = re.compile(r"\{(\w*)\}")


def wanted_messages(heard: KeyHeard, wanted: Sequence[OscMessage]) -> Iterator[Message]:
    key = Key.parse(heard.key or "")
    values = _key_values(key, heard.scale or key.mode)
    for message in wanted:
        yield message.address, [_filled(argument, values) for argument in message.arguments]


def own_messages(event: Event) -> Iterator[Message]:
    match event:
        case KeyHeard(key=str(key), tonic_number=int(tonic), mode=str(mode), camelot=str(camelot)):
            yield "/sideman/key", (key, tonic, mode, float(event.confidence), camelot)
            yield "/sideman/probabilities", [*map(float, event.probabilities)]
            yield "/sideman/tempo", [float(event.tempo_bpm)]
            yield "/sideman/scale", (event.scale or mode, *event.scale_notes)
        case BeatHeard():
            floats = map(float, (event.tempo_bpm, event.confidence, event.bar_confidence))
            yield "/sideman/beat", (event.place, event.metre, *floats, event.beats_left or 0)
        case ChordHeard(name=str(name), chord=str(chord), root_number=int(root)):
            bass = root if event.bass_number is None else event.bass_number
            expected = event.next.name if event.next else ""
            yield (
                "/sideman/chord",
                (name, chord, event.numeral or "", root, bass, float(event.confidence), expected),
            )
            yield "/sideman/chord/notes", event.notes
        case ChordHeard():
            yield "/sideman/no_chord", ()
        case KeyHeard(changed=True):
            yield "/sideman/no_key", ()
        case Status():
            yield "/sideman/turn", [event.turn]
        case Answered():
            yield "/sideman/answer", (event.number, len(event.notes), event.key or "", event.style)
            for note in event.notes:
                yield "/sideman/answer/note", _note_arguments(note, event.time_s)
        case PartPlanned():
            yield "/sideman/part", (event.part, len(event.notes), int(event.stopped))
            for note in event.notes:
                yield "/sideman/part/note", (event.part, *_note_arguments(note, event.time_s))
        case AnswerEnded():
            yield "/sideman/answer_end", (event.number, int(event.interrupted))
        case Warned():
            yield "/sideman/warning", [event.message]


def _note_arguments(note: AnswerNote, now_s: float) -> tuple[Argument, ...]:
    return note.pitch, note.velocity, float(note.time_s - now_s), float(note.duration_s)


def _key_values(key: Key, scale: str) -> dict[str, Argument]:
    return {
        "key": str(key),
        "tonic": key.tonic_name,
        "tonic_number": key.tonic,
        "mode": key.mode,
        "Mode": key.mode.capitalize(),
        "mode_number": int(key.mode == "minor"),
        "scale": scale,
        "Scale": "Minor Blues" if scale == "blues" else scale.capitalize(),  # as Live names them
        "sharps": key.sharps,
        "camelot": key.camelot,
    }


def _filled(argument: Argument, values: dict[str, Argument]) -> Argument:
    """A placeholder that stands alone keeps its type."""
    if not isinstance(argument, str):
        return argument
    if alone := _PLACEHOLDER.fullmatch(argument):
        return values[alone[1]]
    return _PLACEHOLDER.sub(lambda placeholder: str(values[placeholder[1]]), argument)


def check_message(message: OscMessage) -> None:
    if not _ADDRESS.fullmatch(message.address):
        raise SidemanError(
            f"{message.address!r} is not an OSC address; write one like /song/key, in ASCII,"
            " with no spaces or # * , ? [ ] { }."
        )
    known = _key_values(Key(0, "major"), "major")
    for argument in message.arguments:
        if not isinstance(argument, str) and abs(argument) >= 2**31:
            raise SidemanError(f"osc.on_key: {argument} does not fit OSC's 32 bits.")
        for name in _PLACEHOLDER.findall(str(argument)):
            if name not in known:
                raise SidemanError(f"osc.on_key: {no_such('placeholder', name, known)}")
