"""Working out the pitch views of the bar, the phrase and the chords."""

from sideman.models.hypernetwork.views import Integers, Values
from sideman.models.jit import subroutine
from sideman.models.melody.features import form
from sideman.models.melody.features import pitch_views as view
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.relations import KIND_COUNT
from sideman.models.melody.notation.staff import (
    TICKS_PER_BEAT,
    Staff,
    centred,
    has_tone,
    scale_steps,
)

_ACCENT_NOTES = 12  # how far back a note on a strong beat is looked for


@subroutine
def _weight(staff: Staff, note: int) -> int:
    return row.weight(int(staff[row.INTO_PHRASE, note]), int(staff[row.METRE, note]))


@subroutine
def see_phrase(
    staff: Staff, note: int, pitches: Integers, context: Values, options: Values
) -> None:
    count, goal, accent = row.remembered(staff, note), int(staff[row.GOAL, note]), 0
    context[view.TIME] = form.time(int(staff[row.METRE, note]))
    context[view.WEIGHT] = _weight(staff, note)
    context[view.WEIGHT_1] = _weight(staff, note - 1) if count else 5
    context[view.PROGRESS], context[view.TURN] = (
        form.progress(staff, note),
        staff[row.ANSWERS, note],
    )
    context[view.RELATION] = staff[row.RELATION, note] % KIND_COUNT
    context[view.TO_CLOSE] = form.to_close(goal, int(staff[row.TO_CLOSE, note]))
    context[view.GOAL] = row.degree(goal, int(staff[row.KEY, note]) if goal else -1)
    for then in range(note - min(count, _ACCENT_NOTES), note):
        if _weight(staff, then) <= row.HALF_BAR:
            accent = int(staff[row.PITCH, then])
    for candidate in range(len(pitches)):
        pitch = pitches[candidate]
        options[view.FROM_GOAL, candidate] = centred(scale_steps(pitch - goal), 7) if goal else 15
        from_accent = centred(scale_steps(pitch - accent), 5)
        options[view.FROM_ACCENT, candidate] = from_accent if accent else 11


@subroutine
def see_earlier_bars(
    staff: Staff, note: int, pitches: Integers, context: Values, options: Values
) -> None:
    last = row.pitch_before(staff, note, 1)
    for candidate in range(len(pitches)):
        options[view.RESTATED, candidate] = 0
    for lag in range(form.LAG_COUNT):
        then, meeting, follows, mirrors, _ = form.look_back(staff, note, lag)
        context[view.MEETS + lag] = meeting
        context[view.FOLLOWS + lag], context[view.MIRRORS + lag] = follows, mirrors
        pitch_then, step_then = int(staff[row.PITCH, then]), int(staff[row.STEP, then])
        trust = (meeting == form.ON_A_NOTE) + (follows > 4) + (follows > 6) + (follows in (4, 8))
        for candidate in range(len(pitches)):
            pitch = pitches[candidate]
            apart, turn = scale_steps(pitch - pitch_then), scale_steps(pitch - last) - step_then
            options[view.FROM_EARLIER + lag, candidate] = centred(apart, 3) if meeting else 7
            options[view.TURN_EARLIER + lag, candidate] = centred(turn, 2) if meeting else 5
            if pitch == pitch_then and lag != form.MODEL:
                options[view.RESTATED, candidate] = min(
                    options[view.RESTATED, candidate] + trust, 7
                )


@subroutine
def see_chords(
    staff: Staff, note: int, pitches: Integers, context: Values, options: Values
) -> None:
    chord, root = int(staff[row.CHORD, note]), int(staff[row.ROOT, note])
    coming, beats = int(staff[row.NEXT_CHORD, note]), staff[row.TO_CHANGE, note] / TICKS_PER_BEAT
    last = row.pitch_before(staff, note, 1)
    change = 2 + (beats > 0.5) + (beats > 1) + (beats > 2) if coming else 0
    if chord and last and chord != staff[row.CHORD, note - 1] and change != 2:
        change = 1
    context[view.QUALITY], context[view.CHANGE] = _quality(chord, root), change
    context[view.CHORD_1] = row.chord_role(last, chord if last else 0)
    for candidate in range(len(pitches)):
        pitch = pitches[candidate]
        options[view.OVER_ROOT, candidate] = (pitch - root) % 12 if chord else 12
        options[view.NEXT_CHORD, candidate] = row.chord_role(pitch, coming)


@subroutine
def _quality(chord: int, root: int) -> int:
    """An index of `QUALITIES`."""
    is_minor = has_tone(chord, root + 3)
    if not is_minor and not has_tone(chord, root + 4):
        return 5 if chord else 6
    if is_minor and has_tone(chord, root + 6):
        return 4
    return is_minor + 2 * has_tone(chord, root + 10)
