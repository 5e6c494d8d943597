"""Every measure of harmony that a folder's labels allow, for Sideman and its peers."""

from functools import partial

import msgspec

from sideman.models.errors import SidemanError
from sideman.models.listening.chords.forecast import Progressions
from sideman.models.listening.hands import in_melody
from sideman.models.rnn.network import Network
from sideman.tools.corpus.harmonised import CorpusPiece
from sideman.tools.corpus.timelines import TIMELINE_FILE
from sideman.tools.evaluation.chords import peers
from sideman.tools.evaluation.chords.melody_finding import MelodyFinder, MelodyScores, score_finder
from sideman.tools.evaluation.chords.naming import ChordScores, score_chord_network, score_namer
from sideman.tools.evaluation.chords.next_chord import NextChordScores, beats_of, score_next_chord

SIDEMAN = "Sideman"


class HarmonyScores(msgspec.Struct, frozen=True):
    pieces_with_chords: int
    chords: dict[str, ChordScores]  # by method
    next_chord: NextChordScores | None
    melody: dict[str, MelodyScores]  # by method


def score_set(
    name: str,
    pieces: list[CorpusPiece],
    chords: Network,
    hands: Network,
    progressions: Progressions,
) -> HarmonyScores:
    labelled = [piece for piece in pieces if piece.labels and piece.labels.chords]
    songs = [
        beats_of(song.chords, song.beats)
        for song in (piece.harmonised() for piece in labelled)
        if song.beats
    ]
    named = {}
    if labelled:
        named[SIDEMAN] = score_chord_network(chords, labelled)
        named["templates, live"] = score_namer(peers.by_templates, labelled)
    if peers.has_chorder() and 0 < len(songs) == len(labelled):
        named["chorder, offline"] = score_namer(peers.by_chorder, labelled)
    finders: dict[str, MelodyFinder] = {
        SIDEMAN: partial(in_melody, network=hands),
        "top note": peers.by_top_note,
        "Sideman 0.1": peers.by_register,
    }
    found = {
        method: scores
        for method, find in finders.items()
        if (scores := score_finder(find, (piece.performance for piece in pieces)))
    }
    if not (named or found):
        raise SidemanError(
            f"{name} has no chords in a {TIMELINE_FILE}, and no file with a track named Melody."
        )
    return HarmonyScores(len(labelled), named, score_next_chord(progressions.library, songs), found)
