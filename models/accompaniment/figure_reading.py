"""Reading the figures that a left hand played, from its notes and the chords."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from statistics import fmean, median_low

from sideman.models.accompaniment.figures import (
    DUPLE_TICKS,
    TICKS_PER_BEAT,
    TRIPLE_TICKS,
    Above,
    Figure,
    Hold,
    Motion,
    Stroke,
    Tone,
    semitones,
)
from sideman.models.music.chords import Chord
from sideman.models.music.timeline import Metre, PlannedNote

_FEWEST_NOTES = 3
_EARLY_BEATS = 0.125  # a note so little before a bar line is on it
_HIGHEST_BASS = 57
_BASS_GAP = 7  # semitones below the rest of a chord, at which its lowest note is a bass
_SHORT_SHARE = 0.6  # of the time until the next stroke
_WALKING_SHARE = 0.07  # of its beats, at least, a walking bass is off the chord
_WIDEST_UNPEDALLED = Tone.OCTAVE
_SINGLE_TONES = [tone for tone in Tone if tone >= Tone.FIFTH_BELOW]

Struck = tuple[int, list[PlannedNote]]  # a tick of the bar, and its notes from the lowest up


def read_figures(
    notes: Sequence[PlannedNote],
    metre: Metre,
    swing: float = 0.5,
    chords: Sequence[Chord | None] = (),
) -> list[Figure]:
    """One for each bar with notes. Any `chords` are one for each beat from beat 0."""
    by_bar = defaultdict(list)
    for note in notes:
        by_bar[int((note.onset_beats + _EARLY_BEATS) // metre.beats)].append(note)
    bars = []
    for bar, played in sorted(by_bar.items()):
        start = bar * metre.beats
        strikes = _strikes(played, start, metre, swing)
        own = (
            [chord for chord in chords[start : start + metre.beats] if chord]
            if chords
            else _spelled_chords(strikes, metre.beats)
        )
        if len(own) == metre.beats:
            bars.append((strikes, own, start))
    walks = _walks([(strikes, own) for strikes, own, _ in bars])
    return [_figure(*bar, walks) for bar in bars]


def picked_up(notes: Sequence[PlannedNote], metre: Metre, swing: float) -> Figure | None:
    """The figure of a phrase's left hand; None if it has a few stray notes and no more."""
    figures = read_figures(notes, metre, swing)
    return _usual(figures) if len(figures) >= 2 or len(notes) >= _FEWEST_NOTES else None


def _usual(figures: Sequence[Figure]) -> Figure:
    """The one most like the others, in the registers of them all. The later wins a tie."""
    rhythms = [{stroke.tick for stroke in figure.strokes} for figure in figures]

    def likeness(index: int) -> tuple[float, int]:
        own = rhythms[index]
        shared = sum(len(own & other) / len(own | other) for other in rhythms)
        return round(shared + (0 in own) / 4, 6), index

    # The last bar of a phrase is its cadence, and seldom its figure.
    usual = figures[max(range(len(figures) - (len(figures) > 2)), key=likeness)]
    basses = [figure.bass_pitch for figure in figures if figure.bass_pitch]
    chords = [figure.chord_pitch for figure in figures if figure.chord_pitch]
    strokes = usual.strokes
    if usual.motion == Motion.BROKEN and max(one.tone for one in strokes) > _WIDEST_UNPEDALLED:
        strokes = tuple(one._replace(tone_hold=Hold.RINGING) for one in strokes)
    return replace(
        usual,
        strokes=strokes,
        bass_pitch=fmean(basses) if basses else None,
        chord_pitch=fmean(chords) if chords else None,
    )


def _strikes(notes: Sequence[PlannedNote], start: int, metre: Metre, swing: float) -> list[Struck]:
    """On semiquavers or on triplets, whichever the bar is nearer to."""

    def on_grid(ticks: Sequence[int], is_swung: bool) -> tuple[float, list[int]]:
        places = {tick / TICKS_PER_BEAT: tick for tick in (*ticks, TICKS_PER_BEAT)}
        if is_swung:
            places = {0.0: 0, swing: TICKS_PER_BEAT // 2, 1.0: TICKS_PER_BEAT}
        error, found = 0.0, []
        for note in notes:
            beat, within = divmod(note.onset_beats - start, 1)
            distance, tick = min((abs(place - within), tick) for place, tick in places.items())
            error += distance
            found.append(int(beat) * TICKS_PER_BEAT + tick)
        return error, found

    error, ticks = on_grid(TRIPLE_TICKS, is_swung=False)
    if not metre.is_compound:
        duple_error, duple_ticks = on_grid(DUPLE_TICKS, is_swung=swing > 0.56)
        ticks = ticks if error < 0.6 * duple_error else duple_ticks
    last = metre.beats * TICKS_PER_BEAT - 1
    placed = sorted(zip(ticks, notes, strict=True), key=lambda pair: (pair[0], pair[1].pitch))
    strikes = [
        (tick, [note for _, note in group]) for tick, group in groupby(placed, lambda pair: pair[0])
    ]
    return [one for one in strikes if 0 <= one[0] <= last] or [(0, strikes[0][1])]


def _spelled_chords(strikes: Sequence[Struck], beats: int) -> list[Chord]:
    """For each beat, the chord that the notes spell. A new bass at the half bar is a new chord."""
    half_ticks = beats // 2 * TICKS_PER_BEAT
    first = [note.pitch for tick, notes in strikes if tick < half_ticks for note in notes]
    second = [note.pitch for tick, notes in strikes if tick >= half_ticks for note in notes]
    on_beats = [notes for tick, notes in strikes if tick % TICKS_PER_BEAT == 0]
    is_line = len(on_beats) == len(strikes) == beats and all(map(_has_lone_bass, on_beats))
    if beats % 2 == 0 and first and second and not is_line:
        is_new = second[0] == min(second) and (second[0] - first[0]) % 12 not in (0, 7)
        if is_new and second[0] < first[0] + 12:
            return [_spelled(first)] * (beats // 2) + [_spelled(second)] * (beats // 2)
    return [_spelled(first + second, is_on_root=len(strikes[0][1]) < 3)] * beats


def _spelled(pitches: Sequence[int], is_on_root: bool = False) -> Chord:
    """A figure that rises from a lone bass is read from that bass, whatever the inversion."""
    if not is_on_root and (chord := Chord.of_pitches(pitches)):
        return chord
    steps = {(pitch - pitches[0]) % 12 for pitch in pitches}
    return Chord(pitches[0] % 12, "min" if 3 in steps and 4 not in steps else "maj")


def _walks(bars: Sequence[tuple[list[Struck], list[Chord]]]) -> bool:
    """A walking bass moves on every beat and only there, and often leaves the chord."""
    line = [
        (tick, notes[0].pitch, chords[tick // TICKS_PER_BEAT])
        for strikes, chords in bars
        for tick, notes in strikes
        if _has_lone_bass(notes)
    ]
    on_beats = [(pitch, chord) for tick, pitch, chord in line if tick % TICKS_PER_BEAT == 0]
    beats = sum(len(chords) for _, chords in bars)
    passing = sum(pitch % 12 not in chord.pitch_classes for pitch, chord in on_beats)
    sixths = sum(
        (pitch - chord.root) % 12 == 9 and pitch % 12 not in chord.pitch_classes
        for pitch, chord in on_beats
    )
    return (
        len(on_beats) > 0.75 * max(beats, len(line)) and passing - sixths > _WALKING_SHARE * beats
    )


def _has_lone_bass(notes: Sequence[PlannedNote]) -> bool:
    lowest = notes[0].pitch
    return lowest <= _HIGHEST_BASS and (len(notes) == 1 or notes[1].pitch - lowest >= _BASS_GAP - 2)


def _figure(strikes: Sequence[Struck], chords: Sequence[Chord], start: int, walks: bool) -> Figure:
    mean_velocity = fmean(note.velocity for _, notes in strikes for note in notes)
    ends = [*(tick for tick, _ in strikes[1:]), len(chords) * TICKS_PER_BEAT]
    strokes, basses, voicings = [], [], []
    spans = groupby(
        zip(strikes, ends, strict=True), lambda one: chords[one[0][0] // TICKS_PER_BEAT]
    )
    for chord, group in spans:
        span = list(group)
        bass = _bass([notes for (_, notes), _ in span], chord)
        for (tick, notes), end in span:
            tone, above = _named(notes, chord, bass, walks and tick % TICKS_PER_BEAT == 0)
            if walks and tone:
                tone = Tone.WALK if tick else Tone.ROOT
            upper = notes[1:] if tone else notes
            if above == Above.CHORD:
                voicings.append([note.pitch for note in upper])
            if tone == Tone.ROOT:
                basses.append(notes[0].pitch)
            holds = [_hold(note, start, tick, end) for note in (notes[0], notes[-1])]
            loudness = fmean(note.velocity for note in notes) / max(mean_velocity, 1)
            strokes.append(Stroke(tick, tone, above, holds[0], holds[1], loudness))
    motion = _motion(strokes)
    if motion == Motion.CHORDS:  # above or below, the fifth on a beat is the bass's alternate
        strokes = [
            one._replace(tone=Tone.FIFTH_BELOW)
            if one.tone == Tone.FIFTH and one.tick % TICKS_PER_BEAT == 0
            else one
            for one in strokes
        ]
    return Figure(
        tuple(strokes),
        len(chords),
        motion,
        fmean(basses) if basses else None,
        fmean(map(fmean, voicings)) if voicings else None,
        min(max(median_low(map(len, voicings)), 2), 4) if voicings else 3,
    )


def _bass(strikes: Sequence[Sequence[PlannedNote]], chord: Chord) -> int:
    """The pitch from which a chord's figure rises: its lowest root, if that is near the bottom."""
    lows = [notes[0].pitch for notes in strikes]
    basses = [pitch for pitch in lows if pitch % 12 in (chord.root, chord.bass)]
    return min(basses) if basses and min(basses) <= min(lows) + 7 else min(lows)


def _named(
    notes: Sequence[PlannedNote], chord: Chord, bass: int, walks: bool
) -> tuple[Tone, Above]:
    lowest, *upper = (note.pitch for note in notes)
    shape = Chord(0, chord.quality, (bass - chord.root) % 12)
    tone = Tone.ROOT if lowest == bass else _tone(shape, lowest - bass)
    if lowest < bass:
        tone = Tone.FIFTH_BELOW
    if not upper:
        return tone, Above.NONE
    if len(upper) == 1 and tone == Tone.ROOT and not walks:
        second = _tone(shape, upper[0] - lowest).name
        if second in Above.__members__ and upper[0] - lowest >= _BASS_GAP:
            return tone, Above[second]
    is_root = tone == Tone.ROOT and lowest % 12 in (chord.root, chord.bass)
    is_apart = upper[0] - lowest >= _BASS_GAP and tone <= Tone.FIFTH
    is_bass = lowest <= _HIGHEST_BASS and (is_root or is_apart or (walks and len(upper) > 1))
    return tone if is_bass else Tone.NONE, Above.CHORD


@cache
def _tone(chord: Chord, height: int) -> Tone:
    """The nearest. What is higher than any is taken an octave or two lower."""
    height -= 12 * max((height - 18) // 12, 0)
    return min(
        _SINGLE_TONES,
        key=lambda tone: (
            abs(semitones(tone, chord) - height),
            tone in (Tone.SIXTH, Tone.SEVENTH, Tone.NINTH),
        ),
    )


def _hold(note: PlannedNote, start: int, tick: int, next_tick: int) -> Hold:
    length_ticks = (note.release_beats - start) * TICKS_PER_BEAT - tick
    share = length_ticks / (next_tick - tick)
    return Hold.SHORT if share < _SHORT_SHARE else Hold.JOINED if share < 1.5 else Hold.RINGING


def _motion(strokes: Sequence[Stroke]) -> Motion:
    singles = [stroke for stroke in strokes if stroke.above != Above.CHORD]
    tones = {stroke.tone for stroke in singles}
    on, off = ([stroke.tone for stroke in singles[first::2]] for first in (0, 1))
    is_doubled = Tone.THIRD in on and off in (on, [Tone.OCTAVE] * len(on))
    is_boogie = any(stroke.above == Above.SIXTH for stroke in singles) or (
        (Tone.SIXTH in tones or is_doubled) and max(tones) <= Tone.OCTAVE
    )
    if is_boogie or any(stroke.tone == Tone.WALK for stroke in strokes):
        return Motion.LINE
    rises = bool(tones - {Tone.ROOT, Tone.FIFTH_BELOW, Tone.FIFTH}) or len(singles) == len(strokes)
    return (
        Motion.BROKEN
        if rises and len(tones) > 1 and 2 * len(singles) > len(strokes)
        else Motion.CHORDS
    )
