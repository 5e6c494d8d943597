from sideman.realtime.engine.events import KeyHeard, NotePlayed
from sideman.realtime.outputs.sure_key import SureKey
from tests.publishing import heard


def retunings(*told):
    sure_key = SureKey()
    changes = ((event.time_s, sure_key.change(event)) for event in told)
    return [(time_s, f"{new.tonic} {new.scale}") for time_s, new in changes if new]


def note(time_s):
    return NotePlayed(time_s, 60, 80)


def test_a_songs_first_key_goes_out_as_soon_as_it_is_likely():
    first, second = heard("C major", 2.0), heard("E minor", 2.5)
    told = heard("F major", 1.0, confidence=0.3), first, KeyHeard(2.2), second
    assert retunings(*told) == [(2.0, "C major"), (2.5, "E minor")]


def test_a_change_of_key_or_scale_must_stay_likely_for_two_seconds():
    wavering = heard("G major", 5.0), heard("G major", 6.0, confidence=0.5), heard("G major", 6.5)
    modal = heard("G mixolydian", 10.0), note(11.9), note(12.0), note(20.0)
    assert retunings(heard("C major"), *wavering, note(8.0), note(8.5), *modal) == [
        (1.0, "C major"),
        (8.5, "G major"),
        (12.0, "G mixolydian"),
    ]


def test_a_key_that_the_player_sets_goes_out_at_once():
    told = heard("C major"), heard("A minor", 1.1, confidence=1.0)
    assert retunings(*told)[-1] == (1.1, "A minor")
