"""The numbers of MIDI 1.0. A channel message's status is its kind plus its channel, from 0."""

NOTE_OFF = 0x80
NOTE_ON = 0x90
CONTROL_CHANGE = 0xB0
PROGRAM_CHANGE = 0xC0
PITCH_BEND = 0xE0

SYSTEM = SYSEX = 0xF0  # this and above have no channel
SONG_POSITION = 0xF2
CLOCK = 0xF8
START = 0xFA
CONTINUE = 0xFB
STOP = 0xFC
ACTIVE_SENSING = 0xFE
SYSTEM_RESET = 0xFF

DAMPER = 64
SOSTENUTO = 66
PEDALS = (DAMPER, SOSTENUTO)  # those that hold notes
ALL_SOUND_OFF = 120
RESET_CONTROLLERS = 121
LOCAL_CONTROL = 122
ALL_NOTES_OFF = 123  # omni, mono and poly, which follow it, end all notes too

PEDAL_DOWN = 64  # the least value at which a pedal is on
CLOCKS_PER_BEAT = 24
DRUM_CHANNEL = 9  # General MIDI's channel 10

Message = tuple[int, ...]  # its bytes


def is_release(message: Message) -> bool:
    kind = message[0] & 0xF0
    return kind == NOTE_OFF or (kind == NOTE_ON and not message[2])
