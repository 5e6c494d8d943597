"""The models that a server can play with: the listening networks, and every style by its name."""

from collections.abc import Mapping
from pathlib import Path

from sideman.models.errors import SidemanError
from sideman.models.files.home import match_name
from sideman.models.melody.classifier import Repertoire
from sideman.models.melody.improviser import warm_up
from sideman.models.melody.style import Style
from sideman.models.music.midi import NOTE_OFF, NOTE_ON
from sideman.realtime.engine.commands import Cue, SetControls
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.opening import Models, Opening
from sideman.realtime.engine.output.sinks import Sinks
from sideman.realtime.engine.responder import Responder
from sideman.trained import catalogue
from sideman.trained.accompaniment import shipped_harmoniser, shipped_textures
from sideman.trained.chord_models import harmony_models
from sideman.trained.key_network import key_network
from sideman.trained.time_network import time_network


class ModelStore:
    """Only `first_style` may be a file's path: later ones may be asked for over the network."""

    def __init__(self, first_style: str) -> None:
        self._first_style = first_style
        self._loaded: dict[str, Style | Repertoire] = {}

    def names(self) -> tuple[str, ...]:
        return tuple(catalogue.all_style_names())

    def style(self, name: str) -> Style | Repertoire:
        if name not in self._loaded:
            name = self._listed(name)
            self._loaded[name] = self._loaded.get(name) or catalogue.load_style(name)
        return self._loaded[name]

    def portable(self, style: str) -> str:
        """How to ask for the same style from any folder."""
        is_file = style == self._first_style and match_name(style, self.names()) is None
        return str(Path(style).expanduser().absolute()) if is_file else style

    def save(self, name: str, style: Style) -> None:
        style.save(catalogue.new_style_file(name))

    def models(self, files: Mapping[str, Path]) -> Models:
        """Loads them, and compiles their kernels, so that the first note finds all ready."""
        others = dict(files)
        key, time = (
            key_network(others.pop("key_model", None)),
            time_network(others.pop("time_model", None)),
        )
        harmony = harmony_models(others.values())
        models = Models(key, time, *harmony, shipped_textures(), shipped_harmoniser(), self.style)
        warm_up()
        _play_a_phrase(models, self._first_style)
        return models

    def _listed(self, asked: str) -> str:
        if (name := match_name(asked, self.names())) is not None:
            return name
        if asked == self._first_style:
            return asked
        raise SidemanError(f"There is no style {asked!r}; choose from {', '.join(self.names())}.")


def _play_a_phrase(models: Models, style: str) -> None:
    """Two hands, an answer and a change of metre call every kernel that listening has."""
    responder = Responder(Opening(0, Controls(style, length_beats=2)), models, Sinks())
    for beat, pitch in enumerate((72, 76, 74, 79)):
        for offset_s, status, velocity in ((0.0, NOTE_ON, 80), (0.4, NOTE_OFF, 0)):
            for own in (48, 52, pitch):
                responder.take(0.5 * beat + offset_s, (status, own, velocity))
    responder.take(2.0, Cue())
    responder.take(2.1, SetControls({"pulse": "fixed", "beats_per_bar": 3}))
    responder.take(2.2, SetControls({"tempo_bpm": 90, "accompany": "always", "chart": "C"}))
    responder.take(2.3, Cue())
    responder.advance(4.0)
