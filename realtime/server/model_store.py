"""The models that a server can play with: the key network, and every style by its name."""

from pathlib import Path

from sideman.models.errors import SidemanError
from sideman.models.files.home import match_name
from sideman.models.listening.listener import Listener
from sideman.models.melody.classifier import Repertoire
from sideman.models.melody.improviser import warm_up
from sideman.models.melody.style import Style
from sideman.models.music.midi import NOTE_ON
from sideman.realtime.engine.opening import Models
from sideman.trained import catalogue
from sideman.trained.key_network import key_network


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

    def models(self, key_model: str) -> Models:
        """Loads them, and compiles their kernels, so that the first note finds all ready."""
        network = key_network(Path(key_model).expanduser() if key_model else None)
        self.style(self._first_style)
        listener = Listener(network)
        listener.hear(0.0, NOTE_ON, 60, 80)
        listener.sounding_pitches()
        listener.advance(2.0)
        listener.keep_song(2.0)
        listener.new_song()
        warm_up()
        return Models(network, self.style)

    def _listed(self, asked: str) -> str:
        if (name := match_name(asked, self.names())) is not None:
            return name
        if asked == self._first_style:
            return asked
        raise SidemanError(f"There is no style {asked!r}; choose from {', '.join(self.names())}.")
