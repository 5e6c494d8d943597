import errno
import os
import stat
from pathlib import Path

import pytest

from sideman.models.errors import SidemanError
from sideman.models.files.storage import check_writable, read_whole, write_whole


def test_a_full_disk_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    def fill_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "take.mid"
    write_whole(path, b"old")
    monkeypatch.setattr(os, "fsync", fill_disk)
    with pytest.raises(SidemanError, match=r"take\.mid: No space left"):
        write_whole(path, b"new")
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"


def test_writing_goes_through_a_link_and_keeps_a_private_file_private(tmp_path):
    path, link = tmp_path / ("long" * 62), tmp_path / "link"
    path.touch(mode=0o600)
    link.symlink_to(path)
    write_whole(link, b"new")
    assert link.is_symlink() and path.read_bytes() == b"new"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_whole(tmp_path / "pipe", b"notes")
    assert os.read(reader, 9) == b"notes"
    os.close(reader)


@pytest.mark.parametrize("attempt", [check_writable, lambda path: write_whole(path, b"")])
@pytest.mark.parametrize("name", ["", "absent/out.mid", "long" * 99])
def test_an_impossible_output_is_refused(tmp_path, monkeypatch, attempt, name):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SidemanError, match="Cannot write"):
        attempt(Path(name))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("attempt", [check_writable, lambda path: write_whole(path, b"new")])
def test_a_read_only_file_is_kept(tmp_path, attempt):
    path = tmp_path / "best.mid"
    path.write_bytes(b"old")
    path.chmod(0o444)
    with pytest.raises(SidemanError, match="it is read-only"):
        attempt(path)
    assert path.read_bytes() == b"old"


def test_reading_stops_at_the_limit(tmp_path):
    (tmp_path / "big").write_bytes(bytes(2**20 + 1))
    assert len(read_whole(tmp_path / "big", 2**20 + 1)) == 2**20 + 1
    with pytest.raises(SidemanError, match="limit of 1 MB"):
        read_whole(tmp_path / "big", 2**20)
