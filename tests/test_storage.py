import errno
import os
import subprocess
import sys

import msgspec
import pytest

from dream_tui import storage
from dream_tui.errors import DreamError


class Note(msgspec.Struct):
    text: str


def test_new_files_and_folders_are_private(home):
    storage.write_atomically(home / "a/b/file", b"x")
    assert [(home / name).stat().st_mode & 0o777 for name in ("a", "a/b", "a/b/file")] == [0o700, 0o700, 0o600]


def test_a_write_keeps_a_link_and_its_targets_permissions(home):
    (home / "real").touch(0o640)
    (home / "link").symlink_to("real")
    storage.write_atomically(home / "link", b"new")
    assert (home / "link").is_symlink()
    assert ((home / "real").read_bytes(), (home / "real").stat().st_mode & 0o777) == (b"new", 0o640)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(home, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (home / "file").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        storage.write_atomically(home / "file", b"new")
    assert {path.name: path.read_text() for path in home.iterdir()} == {"file": "old"}


def test_toml_goes_round_and_refuses_a_newer_format_or_a_wrong_value(home):
    path = home / "note.toml"
    assert storage.load_toml(path, Note) is None
    storage.save_toml(path, Note('é "q"\n'))
    assert storage.load_toml(path, Note) == Note('é "q"\n')
    for content, cause in ("format = 2\ntext = ''", "has format 2"), ("text = 1", "wrong value"):
        path.write_text(content)
        with pytest.raises(DreamError, match=f"note.toml.*{cause}"):
            storage.load_toml(path, Note)


def test_a_lock_passes_to_a_child_and_dies_with_it(home):
    path = home / "lock"
    with storage.locked(path, 0) as descriptor:
        child = subprocess.Popen([sys.executable, "-S", "-c", "input()"], stdin=subprocess.PIPE, pass_fds=[descriptor])
    with child:
        with storage.locked(path, 0.05) as second:
            assert second is None
        assert storage.is_locked(path)
        child.kill()
    assert not storage.is_locked(path)
