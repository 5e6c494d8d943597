from typing import Annotated, Any, Literal

import pytest
from msgspec import Meta, Struct

from sideman.models.errors import SidemanError
from sideman.realtime.config.toml_file import MAX_TOML_BYTES, convert_table, read_toml


class Pedal(Struct, frozen=True):
    action: Literal["cue", "stop"]
    controller: int | None = None

    def __post_init__(self):
        if self.controller == 64:
            raise ValueError("the damper is taken")


class Playing(Struct, frozen=True):
    style: str = "pop"
    daring: Annotated[float, Meta(ge=0, le=1)] = 0.5
    pedals: tuple[Pedal, ...] = ()


class Config(Struct, frozen=True):
    seed: int = 0
    playing: Playing = Playing()
    spare: Playing | None = None
    plugins: dict[str, Any] = {}


@pytest.fixture
def read(tmp_path):
    def read(text, over=None, encoding="utf-8"):
        (tmp_path / "my.toml").write_bytes(text.encode(encoding))
        return read_toml(tmp_path / "my.toml", Config, over)

    return read


def test_a_file_from_notepad_is_read(read):
    config = read('seed = 3\r\n[playing]\r\nstyle = "café"\r\ndaring = 1', encoding="utf-8-sig")
    assert config == Config(3, Playing("café", 1.0))


def test_a_preset_changes_only_what_it_names(read):
    config = Config(3, Playing("jazz", 0.1, (Pedal("cue"), Pedal("stop"))))
    preset = read('[playing]\ndaring = 0.9\npedals = [{action = "stop"}]', over=config)
    assert preset == Config(3, Playing("jazz", 0.9, (Pedal("stop"),)))


def test_a_free_table_takes_any_name(read):
    assert read("[plugins.lamp]\ncolour = 1").plugins == {"lamp": {"colour": 1}}


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("sed = 1", "there is no setting 'sed'; did you mean seed?"),
        ("[Playing]", "there is no setting 'Playing'; did you mean playing?"),
        ("playing.stlye = 1", "there is no setting 'playing.stlye'; did you mean playing.style?"),
        ("spare.darin = 1", "there is no setting 'spare.darin'; did you mean spare.daring?"),
        ("style = 'a'", "there is no setting 'style'; did you mean playing.style?"),
        ("[playing]\nseed = 1", "there is no setting 'playing.seed'; did you mean seed?"),
        ("[[playing.pedals]]\nact = 1", "did you mean playing.pedals[0].action?"),
        ("[[playing.pedals]]\naction = 'go'", "action cannot be 'go'; choose from 'cue', 'stop'."),
        ("[[playing.pedals]]", "in playing.pedals[0], action must be set."),
        ("playing.pedals = [{action = 'cue', controller = 64}]", "[0], the damper is taken."),
        ("playing.pedals = [{action = 'cue', controller = ''}]", "number, not text in quotes."),
        ("seed =\xa01", "column 7), where it has '\\xa0' (no-break space)."),
        ("playing.style = \u201cpop\u201d", "(left double quotation mark)."),
        ("```toml", "where it has '`' (grave accent)."),
        ("seed = \r\n", "Invalid value (at line 1, column 8)."),
        ("playing.daring = 2", "playing.daring must be a number from 0 to 1."),
        ("playing.daring = nan", "playing.daring must be a number from 0 to 1."),
        ("playing = 1", "playing must be a [section]."),
        ("\nseed = jazz", "is not valid TOML: Invalid value (at line 2, column 8)."),
    ],
)
def test_a_mistake_gets_one_sentence_with_file_and_setting(read, text, sentence):
    with pytest.raises(SidemanError, match=r"my\.toml") as refusal:
        read(text)
    assert str(refusal.value).endswith(sentence)


def test_what_is_no_settings_file_is_refused(read):
    with pytest.raises(SidemanError, match="line 2: this is not UTF-8"):
        read("\n# café", encoding="cp1252")
    with pytest.raises(SidemanError, match="limit of 1 MB"):
        read(" " * (MAX_TOML_BYTES + 1))
    with pytest.raises(SidemanError, match="not valid TOML"):
        read("seed = " + "[" * 5000)


def test_settings_from_elsewhere_are_checked_too():
    assert convert_table({"seed": 4}, Config, "--seed", Config(1, Playing("jazz"))).seed == 4
    with pytest.raises(SidemanError, match=r"^--seed: seed must be a whole number\.$"):
        convert_table({"seed": 0.5}, Config, "--seed")
