"""The models that a server can play with: the key network, and every style by its name."""

from pathlib import Path

from sideman.models.errors import SidemanError
from sideman.models.listening.listener import Listener
from sideman.models.melody.classifier import Repertoire
from sideman.models.melody.improviser import warm_up
from sideman.models.melody.style import Style
from sideman.models.music.midi import NOTE_ON
from sideman.realtime.config.settings import home_folder
from sideman.realtime.engine.responder import Models
from sideman.trained import catalogue
from sideman.trained.key_network import key_network


class ModelStore:
    """Only `first_style` may be a file's path: later ones may be asked for over the network."""

    def __init__(self, first_style: str) -> None:
        self._first_style = first_style
        self._folder = home_folder() / "styles"
        self._loaded: dict[str, Style | Repertoire] = {}

    def names(self) -> tuple[str, ...]:
        own = sorted(path.stem for path in self._folder.glob("*.safetensors"))
        return tuple(dict.fromkeys([*catalogue.style_names(), catalogue.AUTO_STYLE, *own]))

    def style(self, name: str) -> Style | Repertoire:
        if name not in self._loaded:
            name, source = self._find(name)
            self._loaded[name] = self._loaded.get(name) or catalogue.load_style(source)
        return self._loaded[name]

    def save(self, name: str, style: Style) -> None:
        if name.lower() in map(str.lower, self.names()):
            raise SidemanError(f"There is already a style {name!r}; choose another name.")
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SidemanError(f"Cannot make {self._folder}: {error.strerror}.") from error
        style.save(self._own_path(name))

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

    def _find(self, asked: str) -> tuple[str, str]:
        """Its name as listed, and what to load."""
        for name in self.names():
            if name.lower() == asked.strip().lower():
                return name, str(own) if (own := self._own_path(name)).is_file() else name
        if asked == self._first_style:
            return asked, asked
        raise SidemanError(f"There is no style {asked!r}; choose from {', '.join(self.names())}.")

    def _own_path(self, name: str) -> Path:
        return self._folder / f"{name}.safetensors"
