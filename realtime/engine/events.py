"""Everything that Sideman tells. The JSON form is `{"type": "key", "time": 1.5, ...}`.

Times are seconds since the server started.
"""

from typing import Literal

from msgspec import Struct, field

from sideman.models.music.keys import Mode
from sideman.models.music.scales import ScaleName
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.input.wiring import Action, Binding

Turn = Literal["listening", "answering"]
CueCause = Literal["pause", "bars", "command", "repeat", "vary", "loop", "solo"]


class _Event(Struct, frozen=True, tag_field="type"):
    time_s: float = field(name="time")


class Ready(_Event, frozen=True, tag="ready"):
    """Always the first: the ports are open and the models are warm."""

    version: str = ""
    seed: int = 0
    inputs: tuple[str, ...] = ()
    output: str | None = None
    page_url: str | None = None
    mqtt_url: str | None = None
    osc_port: int | None = None


class Loading(_Event, frozen=True, tag="loading"):
    """Only the WebSocket carries it, on a first launch, while the kernels are compiled."""

    done: int
    total: int


class Alternative(Struct, frozen=True):
    key: str
    probability: float


class KeyHeard(_Event, frozen=True, tag="key"):
    """Sent when the key or its confidence moves. The key is null until there is one."""

    key: str | None = None  # "F# minor"
    tonic: str | None = None  # "F#"
    tonic_number: int | None = None  # C is 0
    mode: Mode | None = None
    camelot: str | None = None
    confidence: float = 0.0
    major_probability: float = 0.5
    alternatives: tuple[Alternative, ...] = ()
    probabilities: tuple[float, ...] = (1 / 24,) * 24  # C major up to B major, then the minors
    locked: bool = False
    changed: bool = False  # from the last key told
    tempo_bpm: float = 0.0
    scale: ScaleName | None = None  # on the key's tonic
    scale_notes: tuple[int, ...] = ()  # pitch classes, from the tonic up


class BeatHeard(_Event, frozen=True, tag="beat"):
    """Sent on each beat, for as long as anything is being played or counted."""

    place: int  # in the bar, from 1
    metre: str  # "6/8"
    tempo_bpm: float
    swing: float = 0.5  # how far through the beat its second quaver comes
    confidence: float = 1.0  # the probability that this is a beat
    bar_confidence: float = 1.0  # and that `place` is right
    beats_left: int | None = None  # of the present turn in a trade, this one included


class NamedChord(Struct, frozen=True):
    chord: str  # in Harte's syntax: "F#:min7/b3"
    name: str  # "F#m7/A"
    numeral: str | None  # "ii7"; null with no key


class ChordHeard(_Event, frozen=True, tag="chord"):
    """Sent when the chord, or the one that is expected next, changes. Null is no chord."""

    chord: str | None = None
    name: str | None = None
    numeral: str | None = None
    root_number: int | None = None  # C is 0
    bass_number: int | None = None
    notes: tuple[int, ...] = ()  # pitch classes, from the root up
    confidence: float = 0.0
    next: NamedChord | None = None


class Ports(Struct, frozen=True):
    api: str | None = None  # None while there is no MIDI system
    inputs: tuple[str, ...] = ()  # connected
    output: str | None = None
    missing: tuple[str, ...] = ()  # asked for or unplugged, and awaited
    available_inputs: tuple[str, ...] = ()
    available_outputs: tuple[str, ...] = ()
    awaited_inputs: tuple[str, ...] = ()  # unplugged, and listened to again on their return


class Status(_Event, frozen=True, tag="status"):
    """Sent whenever any of it changes."""

    turn: Turn = "listening"
    controls: Controls = Controls()
    bindings: tuple[Binding, ...] = ()
    learning: Action | None = None
    ports: Ports = Ports()
    styles: tuple[str, ...] = ()
    presets: tuple[str, ...] = ()
    preset: str | None = None
    recording: str | None = None  # the take's file name
    playing: bool = False  # the demo, or a file


class NotePlayed(_Event, frozen=True, tag="note"):
    """The player pressed a key, or with velocity 0 released it."""

    pitch: int
    velocity: int


class Sustained(_Event, frozen=True, tag="sustain"):
    down: bool


class Cued(_Event, frozen=True, tag="cue"):
    cause: CueCause


class AnswerNote(Struct, frozen=True):
    time_s: float = field(name="time")
    duration_s: float = field(name="duration")
    pitch: int
    velocity: int


class Answered(_Event, frozen=True, tag="answer"):
    """The whole answer, before it sounds.

    If the tempo or the left hand's chord changes, the same number comes again, with notes that
    replace those not yet begun.
    """

    number: int
    notes: tuple[AnswerNote, ...]
    key: str | None
    style: str
    tempo_bpm: float
    bar_line_s: float = field(name="bar_line", default=0.0)  # its first; an upbeat comes before
    bars: int = 0
    metre: str = "4/4"
    is_bar_sure: bool = field(name="bar_sure", default=True)


class AnswerEnded(_Event, frozen=True, tag="answer_end"):
    """If it was interrupted, its sounding notes ended at this time and the rest never begin."""

    number: int
    interrupted: bool


class PartPlanned(_Event, frozen=True, tag="part"):
    """The next notes of a part other than the answer, which replace those not yet begun."""

    part: Literal["bass", "chords", "click"]
    notes: tuple[AnswerNote, ...]
    stopped: bool = False  # its sounding notes ended at this time
    chord: str | None = None  # that they play, in Harte's syntax


class Panicked(_Event, frozen=True, tag="panic"):
    pass


class Learned(_Event, frozen=True, tag="learned"):
    binding: Binding


class TakeSaved(_Event, frozen=True, tag="take"):
    file: str  # its name in the folder of takes


class Notice(_Event, frozen=True, tag="notice"):
    """Good news, such as a keyboard's return."""

    message: str


class Warned(_Event, frozen=True, tag="warning"):
    message: str


Event = (
    Loading
    | Ready
    | KeyHeard
    | BeatHeard
    | ChordHeard
    | PartPlanned
    | Status
    | NotePlayed
    | Sustained
    | Cued
    | Answered
    | AnswerEnded
    | Panicked
    | Learned
    | TakeSaved
    | Notice
    | Warned
)

STATE_EVENTS = (
    Ready,
    Status,
    KeyHeard,
    ChordHeard,
)  # the latest of each brings a newcomer up to date
