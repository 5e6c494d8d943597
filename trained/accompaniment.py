"""The shipped models of the accompaniment."""

from functools import cache
from pathlib import Path

from sideman.models.accompaniment.harmoniser import Harmoniser
from sideman.models.accompaniment.textures import Textures


@cache
def shipped_textures() -> Textures:
    return Textures.load(Path(__file__).with_name("textures.safetensors"))


@cache
def shipped_harmoniser() -> Harmoniser:
    return Harmoniser.load(Path(__file__).with_name("harmoniser.safetensors"))
