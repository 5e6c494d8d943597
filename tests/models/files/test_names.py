import re
from pathlib import PureWindowsPath

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sideman.models.errors import SidemanError
from sideman.models.files.home import NamedFiles, match_name
from sideman.models.files.names import file_stem, name_of_stem, tidy_name

AWKWARD = st.sampled_from([*'<>:"/\\|?*%. 2Fa¹桜', "%2F", "nul", "COM1", "..", "\n"])


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(AWKWARD, max_size=5).map("".join) | st.text())
@example("nul .1")
@example("com¹")
@example("桜" * 90)
def test_a_name_is_refused_or_has_a_plain_file_on_every_system_that_gives_it_back(typed):
    try:
        name = tidy_name(typed)
    except SidemanError:
        return
    file = f"{file_stem(name)}.safetensors"
    assert not re.search(r'^\.|[<>:"/\\|?*\x00-\x1f]', file)
    assert not PureWindowsPath(file).is_reserved()
    assert len(file.encode()) <= 255
    assert name_of_stem(file_stem(name)) == name


@pytest.mark.parametrize("stem", ["My set ", "100% swing", "a%20b", "Why?", "x" * 100, "ballad"])
def test_a_file_named_by_the_first_release_is_found_by_that_name(tmp_path, stem):
    for other in ("Ballad", "My set", stem):
        (tmp_path / f"{other}.toml").write_text(other)
    files = NamedFiles(tmp_path, ".toml").by_name()
    assert files[match_name(stem, files)].read_text() == stem
    assert match_name(" BALLAD", files) == "Ballad"
