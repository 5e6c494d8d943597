from tests.music import damper, play, together


def test_at_one_instant_releases_come_before_pedals_and_onsets():
    performance = together(play("C4 C4", legato=1), damper(0.5, 2))
    assert performance.messages().tolist() == [
        (0.0, 0x90, 60, 80),
        (0.5, 0x80, 60, 0),
        (0.5, 0xB0, 64, 127),
        (0.5, 0x90, 60, 80),
        (1.0, 0x80, 60, 0),
        (2.0, 0xB0, 64, 0),
    ]
    assert performance.end_s == 1.0


def test_a_note_of_no_length_is_still_released():
    assert play("C4:0").messages()["status"].tolist() == [0x90, 0x80]


def test_no_part_is_played_on_the_drum_channel():
    messages = together(*(play("C4", part=part) for part in range(40))).messages()
    assert set((messages["status"] & 0x0F).tolist()) == set(range(16)) - {9}


def test_silence_has_no_messages():
    assert len(play("").messages()) == 0 and play("").end_s == 0
