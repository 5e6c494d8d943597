"""The three reports of `sideman evaluate style`. Each is its own JSON, and can show its tables."""

from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from statistics import mean

import msgspec
import numpy as np

from sideman.models.errors import SidemanError
from sideman.models.hypernetwork.evolution import LibraryEvolution
from sideman.models.melody.classifier import Repertoire
from sideman.models.melody.notation.melodies import Tune
from sideman.models.melody.style import Style
from sideman.tools.corpus.folders import set_names
from sideman.tools.corpus.tunes import hear_tunes, read_tunes
from sideman.tools.display.console import complain, print_table, progress
from sideman.tools.evaluation.style import forest
from sideman.tools.evaluation.style.continuations import (
    NoteNgram,
    heard_answer,
    models_playing,
    told_answer,
)
from sideman.tools.evaluation.style.exchanges import Exchange, WrittenPhrase, some_exchanges
from sideman.tools.evaluation.style.naming import Naming, naming
from sideman.tools.evaluation.style.phrase_measures import PhraseScores, score_phrases
from sideman.tools.evaluation.style.prediction import (
    PitchScore,
    alphabet,
    baselines,
    cross_validate,
    hypernetwork,
    score_library,
)

_HYPERNETWORK, _REAL = "hypernetwork", "real"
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
    cues: int
    phrases: dict[str, PhraseScores]

    def show(self) -> None:
        super().show()
        if self.phrases:
            rows = [
                (
                    name.replace("_", " ").replace("cues", "cue's").capitalize(),
                    *(_figure(name, getattr(one, name)) for one in self.phrases.values()),
                )
                for name in PhraseScores.__struct_fields__
            ]
            print_table(f"After {self.cues} cues of four bars", ("", *self.phrases), rows)


class NamingReport(msgspec.Struct):
    sets: dict[str, Naming]

    def show(self) -> None:
        columns = ("Style", "Tunes", "Tunes, by histogram", "Cues", "Answers")
        print_table("Given the right style", columns, _rows(self.sets, ".1%"))


def report_folds(folders: Sequence[Path], folds: int, seed: int) -> FoldsReport:
    """A folder that holds nothing but labelled folders stands for those sets."""
    sets = [inner for folder in folders for inner in _sets_in(folder)]
    predictors = {_HYPERNETWORK: hypernetwork(LibraryEvolution(), seed), **baselines()}
    scores = {
        name: cross_validate(hear_tunes([folder]), predictors, folds, seed)
        for name, folder in zip(set_names(sets), sets, strict=True)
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
    """Without training folders, the baselines learn from the scored tunes."""
    heard, training = hear_tunes(folders), read_tunes(training_folders) if training_folders else []
    pitches, works = alphabet([*heard, *training]), len({tune.work for tune in heard})
    rivals = {}
    if training:
        rivals = {
            name: PitchScore.of([predict(training, heard, pitches)])
            for name, predict in baselines().items()
        }
    elif works > 1:
        rivals = cross_validate(heard, baselines(), min(works, _BASELINE_FOLDS), seed)
    own, tunes = score_library(style.pitch, heard, pitches), read_tunes(folders) if cues else []
    cut = some_exchanges(tunes, cues, seed)
    phrases = _phrase_scores(style, cut, training, tunes, seed) if cut else {}
    return StyleReport(own.pitch_bits, own.pitch_accuracy, rivals, len(cut), phrases)


def _phrase_scores(
    style: Style, cut: list[Exchange], training: list[Tune], tunes: list[Tune], seed: int
) -> dict[str, PhraseScores]:
    rng, ngram = np.random.default_rng(seed), NoteNgram(training or tunes)
    models = models_playing(style)
    ways: dict[str, Callable[[Exchange], WrittenPhrase]] = {
        "answers": lambda exchange: heard_answer(models, exchange, int(rng.integers(2**32))),
        "bars and key given": lambda exchange: told_answer(
            style, exchange, int(rng.integers(2**32))
        ),
        _REAL: lambda exchange: exchange.real,
        "cue repeated": lambda exchange: exchange.asked,
        "3-gram": lambda exchange: ngram.continued(exchange, rng),
    }
    has_forest = len({exchange.work for exchange in cut}) >= forest.FEWEST_WORKS
    if has_forest and not find_spec("sklearn"):
        complain("The random forest is left out; install sideman[judge] to have it.")
        has_forest = False
    scores = {}
    with progress("Answering", len(ways)) as advance:
        for name, way in ways.items():
            phrases = list(map(way, cut))
            scores[name] = score_phrases(cut, phrases, training)
            if has_forest and name != _REAL:
                scores[name].real_one_picked = forest.real_one_picked(cut, phrases, seed)
            advance()
    return scores


def _figure(name: str, value: float | None) -> str:
    return "-" if value is None else f"{value:.3g}" if "_run_" in name else f"{value:.1%}"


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
