"""One tune as real keyboards and rigs send it, for the tests of cables and of files alike."""

from tests.music import tune
from tests.rehearsal import messages_of

TUNE = messages_of(tune("D major"))
ONSETS_S = [time_s for time_s, message in TUNE if message[2]]


def at_start(*messages):
    return [(0.0, tuple(bytes.fromhex(message))) for message in messages]


def changed(channel=0, semitones=0, later_s=0.0):
    return [(s + later_s, (sent[0] | channel, sent[1] + semitones, sent[2])) for s, sent in TUNE]


def dealt(channel_of):
    """Each note on the channel that its number and pitch give."""
    return [
        (time_s, (sent[0] | channel_of(number // 2, sent[1]), *sent[1:]))
        for number, (time_s, sent) in enumerate(TUNE)
    ]


def notes(onsets_s, key, velocity=100, length_s=0.05, channel=0):
    strokes = ((0, velocity), (length_s, 0))
    return [(s + after_s, (0x90 | channel, key, own)) for s in onsets_s for after_s, own in strokes]


def drums(channel):
    return notes([0.01 + 0.25 * eighth for eighth in range(60)], 44, channel=channel)


# Each is to be heard as the tune alone.
RIGS = {
    "MPE zone": at_start("B06500", "B06406", "B0060F") + dealt(lambda n, _: 1 + (n + 5) % 15),
    "upper MPE zone": at_start("BF6500", "BF6406", "BF0607") + dealt(lambda n, _: 14 - n % 7),
    "MPE, unannounced": dealt(lambda n, _: 1 + n % 15),
    "guitar": dealt(lambda _, pitch: (84 - pitch) // 5),
    "layered": TUNE + changed(channel=1, later_s=0.002),
    "doubled": TUNE + changed(later_s=0.002),
    "XG kit": at_start("B8007F", "B82000", "C800") + TUNE + drums(8),
    "GS kit": at_start("F04110421240 1A1502 0FF7") + TUNE + drums(10),
    "melodic channel 10": at_start("B90079", "C900") + changed(channel=9),
    "tapped keyswitches": TUNE + notes([s - 0.03 for s in ONSETS_S[4::4]], 1, length_s=0.02),
    "held keyswitch": notes([0], 3, length_s=25) + TUNE,
    "ghost notes": TUNE + notes([s + 0.1 for s in ONSETS_S[1::2]], 56, 8, 0.025),
    "coarse tuning": at_start("B06500", "B06402", "B00643") + changed(semitones=-3),
    "master tuning": at_start("F07F7F0404003EF7") + changed(semitones=2),
    "pitch bend range": at_start("B06500", "B06400", "B0060C") + TUNE,
    "a maker's own parameter": at_start("B06500", "B06402", "B06301", "B06208", "B00650") + TUNE,
    "tuning undone": at_start("B06500", "B06402", "B00643", "F07E7F0901F7") + TUNE,
}
