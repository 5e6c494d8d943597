"""The accompaniment's scores on folders of pieces, beside the written chords and the tonic."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec
import numpy as np

from sideman.models.errors import SidemanError
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.opening import Models
from sideman.tools.corpus.folders import read_pieces, set_names
from sideman.tools.display.console import print_table, progress
from sideman.tools.evaluation.accompaniment import harmonising, two_hands
from sideman.tools.evaluation.accompaniment.harmonising import HarmonisingScores, TuneScores
from sideman.tools.training.accompaniment.arrangements import Arrangement, read_arrangements

_CHORD_COLUMNS = {
    "fit": ("Melody in the chord", ".1%"),
    "agreement": ("As written", ".1%"),
    "pitch_classes": ("Pitch classes", ".2f"),
    "changes_a_bar": ("Changes a bar", ".2f"),
    "on_quavers": ("On quavers", ".1%"),
    "on_quavers_by_chance": ("By chance", ".1%"),
    "on_semiquavers": ("On semiquavers", ".1%"),
    "on_semiquavers_by_chance": ("By chance", ".1%"),
    "chosen_in_time": ("Chosen within 40 ms", ".1%"),
    "under_melody": ("Under the melody", ".1%"),
}


class AccompanimentReport(msgspec.Struct):
    name: str
    tunes: int
    rows: dict[str, dict[str, float]]  # means over the tunes
    two_handed_cues: int
    two_handed_answers: float  # a share of those, as is the next
    nearer_to_own_cue: float

    def show(self) -> None:
        print_table(
            f"{self.name}: {self.tunes} tunes",
            ["Chords", *(title for title, _ in _CHORD_COLUMNS.values())],
            (
                [
                    name,
                    *(
                        format(row[key], form) if key in row else ""
                        for key, (_, form) in _CHORD_COLUMNS.items()
                    ),
                ]
                for name, row in self.rows.items()
            ),
        )
        if self.two_handed_cues > 1:
            print(
                f"Of {self.two_handed_cues} two-handed cues, {self.two_handed_answers:.1%} got a"
                " two-handed answer. Its left hand was nearer to that cue's than to another's"
                f" {self.nearer_to_own_cue:.1%} of the time."
            )


def report_folders(
    folders: Sequence[Path], controls: Controls, models: Models, most_pieces: int | None, seed: int
) -> list[AccompanimentReport]:
    return [
        report_set(
            name, read_arrangements(read_pieces(folder)[:most_pieces]), controls, models, seed
        )
        for name, folder in zip(set_names(folders), folders, strict=True)
    ]


def report_set(
    name: str, pieces: Sequence[Arrangement], controls: Controls, models: Models, seed: int
) -> AccompanimentReport:
    tunes = [piece for piece in pieces if harmonising.is_scorable(piece)]
    if not tunes:
        raise SidemanError(f"No piece in {name} has five bars, a key, and chords in a timeline.")
    given, heard, exchanges = [], [], []
    with progress("Accompanying", len(tunes)) as advance:
        for own_seed, tune in enumerate(tunes, seed):
            given.append(harmonising.score_tune(tune, controls, models, own_seed, gives_tempo=True))
            heard.append(
                harmonising.score_tune(tune, controls, models, own_seed, gives_tempo=False)
            )
            if exchange := two_hands.exchange(tune, controls, models, own_seed):
                exchanges.append(exchange)
            advance()
    rows = {
        "Sideman, tempo given": _means(given),
        "Sideman, nothing given": _means(heard),
        "Written": _means(map(harmonising.score_written, tunes)),
        "The tonic, held": _means(map(harmonising.score_tonic, tunes)),
    }
    answered = sum(exchange.answer is not None for exchange in exchanges) / max(len(exchanges), 1)
    return AccompanimentReport(
        name, len(tunes), rows, len(exchanges), answered, two_hands.nearer_to_own_cue(exchanges)
    )


def _means(scores: Iterable[TuneScores | HarmonisingScores]) -> dict[str, float]:
    """A measure that a tune cannot have, as when nothing was played, is left out for that tune."""
    columns: dict[str, list[float]] = {}
    for own in scores:
        named = own._asdict()
        for name, value in (named.pop("chords", own)._asdict() | named).items():
            if np.isfinite(value):
                columns.setdefault(name, []).append(value)
    return {name: float(np.mean(values)) for name, values in columns.items()}
