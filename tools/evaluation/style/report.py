"""The three reports of `sideman evaluate style`. Each is its own JSON, and can show its tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean

import msgspec

from sideman.models.errors import SidemanError
from sideman.models.hypernetwork.evolution import LibraryEvolution
from sideman.models.melody.classifier import Repertoire
from sideman.models.melody.notation.melodies import Tune
from sideman.models.melody.style import Style
from sideman.tools.corpus.tunes import read_tunes, set_names
from sideman.tools.display.console import print_table
from sideman.tools.evaluation.style.exchanges import exchanges
from sideman.tools.evaluation.style.likeness import Likeness, likeness
from sideman.tools.evaluation.style.naming import Naming, naming
from sideman.tools.evaluation.style.prediction import (
    PitchScore,
    alphabet,
    baselines,
    cross_validate,
    hypernetwork,
    score_library,
)

_HYPERNETWORK = "hypernetwork"
_BASELINE_FOLDS = 10


class PitchReport(PitchScore):
    baselines: dict[str, PitchScore]

    def show(self) -> None:
        scores = {_HYPERNETWORK: self, **self.baselines}.items()
        rows = [
            (name, f"{one.pitch_bits:.3f}", f"{one.pitch_accuracy:.1%}") for name, one in scores
        ]
        print_table("The next pitch", ("Model", "Bits a note", "Right"), rows)


class FoldsReport(PitchReport):
    """Its own figures are means over the sets."""

    sets: dict[str, PitchScore]

    def show(self) -> None:
        super().show()
        if len(self.sets) > 1:
            rows = [
                (name, f"{one.pitch_bits:.3f}", f"{one.pitch_accuracy:.1%}")
                for name, one in self.sets.items()
            ]
            print_table("The hypernetwork on each set", ("Set", "Bits a note", "Right"), rows)


class StyleReport(PitchReport):
    answers: Likeness | None

    def show(self) -> None:
        super().show()
        if self.answers:
            columns = ("Measure", "Answers", "Other real half", "Its 95th percentile")
            print_table(
                "Distance from half the real continuations",
                columns,
                _rows(self.answers.distances, ".3f"),
            )
            print_table(
                "On average", ("Measure", "Answers", "Real"), _rows(self.answers.figures, ".3f")
            )


class NamingReport(msgspec.Struct):
    sets: dict[str, Naming]

    def show(self) -> None:
        columns = ("Style", "Tunes", "Tunes, by histogram", "Real phrases", "Answers")
        print_table("Given the right style", columns, _rows(self.sets, ".1%"))


def report_folds(folders: Sequence[Path], folds: int, seed: int) -> FoldsReport:
    """A folder that holds nothing but labelled folders stands for those sets."""
    sets = [inner for folder in folders for inner in _sets_in(folder)]
    predictors = {_HYPERNETWORK: hypernetwork(LibraryEvolution(), seed), **baselines()}
    scores = {
        name: cross_validate(tunes, predictors, folds, seed) for name, tunes in _read(sets).items()
    }
    means = {
        model: PitchScore(
            mean(one[model].pitch_bits for one in scores.values()),
            mean(one[model].pitch_accuracy for one in scores.values()),
        )
        for model in predictors
    }
    own = means.pop(_HYPERNETWORK)
    by_set = {name: one[_HYPERNETWORK] for name, one in scores.items()}
    return FoldsReport(own.pitch_bits, own.pitch_accuracy, means, by_set)


def report_style(
    style: Style, folders: Sequence[Path], training_folders: Sequence[Path], cues: int, seed: int
) -> StyleReport:
    """Without training folders, the baselines are cross-validated on the scored tunes."""
    tunes = read_tunes(folders)
    training = read_tunes(training_folders, for_training=True) if training_folders else []
    pitches, works = alphabet([*tunes, *training]), len({tune.work for tune in tunes})
    if training:
        rivals = {
            name: PitchScore.of([predict(training, tunes, pitches)])
            for name, predict in baselines().items()
        }
    else:
        rivals = (
            cross_validate(tunes, baselines(), min(works, _BASELINE_FOLDS), seed)
            if works > 1
            else {}
        )
    own = score_library(style.pitch, tunes, pitches)
    made = exchanges(style, tunes, cues, seed)
    answers = likeness(made, training, seed) if len(made) > 1 else None
    return StyleReport(own.pitch_bits, own.pitch_accuracy, rivals, answers)


def report_naming(
    repertoire: Repertoire,
    folders: Sequence[Path],
    training_folders: Sequence[Path],
    cues: int,
    seed: int,
) -> NamingReport:
    known = repertoire.classifier.names
    for name in (*set_names(folders), *set_names(training_folders)):
        if name not in known:
            raise SidemanError(
                f"To score auto, name each folder for its style ({', '.join(known)}), not {name!r}."
            )
    return NamingReport(naming(repertoire, _read(folders), _read(training_folders), cues, seed))


def _sets_in(folder: Path) -> list[Path]:
    inner = sorted(table.parent for table in folder.glob("*/labels.csv"))
    return (
        inner
        if inner and all(path in inner or path.name[0] == "." for path in folder.iterdir())
        else [folder]
    )


def _read(folders: Sequence[Path]) -> dict[str, list[Tune]]:
    return {
        name: read_tunes([folder]) for name, folder in zip(set_names(folders), folders, strict=True)
    }


def _rows(named: Mapping[str, msgspec.Struct], style: str) -> list[tuple[str, ...]]:
    return [
        (
            name,
            *(
                "-" if value is None else format(value, style)
                for value in msgspec.structs.astuple(figures)
            ),
        )
        for name, figures in named.items()
    ]
