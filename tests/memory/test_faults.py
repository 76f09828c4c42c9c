import errno
import itertools
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from dream_tui import storage
from dream_tui.errors import DreamError
from dream_tui.memory import edits
from dream_tui.memory.git.repository import Repository
from dream_tui.memory.publish import swap
from dream_tui.memory.publish.publisher import Publisher
from tests.memory.helpers import Desk, learned

_WRITING_COMMANDS = ("init", "fast-import", "read-tree", "hash-object")


class Killed(BaseException):
    pass


def break_from(patch, step, error):
    """Let `step` writes through, and fail all later ones. Gives the list of those that failed."""
    writes, failed = itertools.count(), []
    write, run = storage.write_atomically, Repository.run

    def check(what):
        if next(writes) >= step:
            failed.append(what)
            raise error

    def write_atomically(path, *arguments, **options):
        check(path)
        write(path, *arguments, **options)

    def run_git(repo, command, *arguments, **options):
        if command in _WRITING_COMMANDS:
            check(command)
        return run(repo, command, *arguments, **options)

    patch.setattr(storage, "write_atomically", write_atomically)
    patch.setattr(Repository, "run", run_git)
    return failed


@pytest.mark.parametrize(
    ("error", "is_first"),
    [(OSError(errno.ENOSPC, "No space left on device"), False), (Killed(), True)],
    ids=["full", "killed"],
)
def test_a_failure_at_any_write_loses_nothing(home, monkeypatch, error, is_first):
    for step in itertools.count():
        desk, entry = Desk(home / f"project-{step}"), learned("Use tabs.")
        desk.write("MEMORY.md", "- Written long ago\n")
        if not is_first:
            desk.add("Use pnpm.")
        desk.write("MEMORY.md", "- Written just now\n" + desk.read())
        with monkeypatch.context() as patch, suppress(OSError, Killed):
            failed = break_from(patch, step, error)
            desk.put(entry)
        was_committed = entry.id in desk.memory.snapshot().entries
        desk.add("Use black.")
        expected = ["Use black.", *["Use pnpm."] * (not is_first), *["Use tabs."] * was_committed]
        assert desk.texts() == [*expected, "Written just now", "Written long ago"], failed
        assert desk.published() == desk.committed(), failed
        assert desk.git("status", "--porcelain") == "", failed
        if not failed:
            break
    assert step > 10


def test_a_read_only_folder_is_published_to_once_it_can_be(desk, monkeypatch):
    desk.add("Use pnpm.")
    folder, write = desk.file().parent, storage.write_atomically

    def refuse(path, *arguments, **options):  # Permissions would not stop a test that runs as root.
        if path.parent == folder:
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        write(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(storage, "write_atomically", refuse)
        desk.add("Use tabs.")
        desk.do(edits.forget, desk.entry("pnpm"))
        assert desk.texts() == ["Use tabs."]
    assert "not yet written" in desk.notices[0] and str(folder) in desk.notices[0]
    desk.write("general.md", desk.read("general.md") + "- Written meanwhile\n")
    assert desk.texts() == ["Use tabs.", "Written meanwhile"]
    assert desk.published() == desk.committed()


@pytest.mark.parametrize("name", ["index.lock", "HEAD.lock", "refs/heads/main.lock"])
def test_a_stale_git_lock_is_cleared(desk, name):
    desk.add("Use pnpm.")
    (lock := desk.repo / ".git" / name).touch()
    os.utime(lock, (0, 0))
    assert desk.add("Use tabs.")
    assert not lock.exists()


def test_writers_at_once_lose_nothing(desk):
    desk.add("Start.")

    def through_dream(name):
        for number in range(4):
            desk.add(f"Rule {name}{number}.")

    def as_an_agent():
        for number in range(12):
            with desk.file("general.md").open("a") as file:
                file.write(f"- Note {number}\n")
            desk.memory.snapshot()

    with ThreadPoolExecutor() as pool:
        for job in [pool.submit(through_dream, name) for name in "abc"] + [pool.submit(as_an_agent)]:
            job.result()
    assert len(set(desk.texts())) == len(desk.entries()) == 25
    assert desk.published() == desk.committed()


def append_line(file):
    with file.open("a") as opened:
        opened.write("- Written at the last moment\n")


def save_by_rename(file):
    temporary = file.with_suffix(".new")
    temporary.write_text((file.read_text() if file.exists() else "") + "- Written at the last moment\n")
    temporary.replace(file)


def save_just_before(patch, step, save):
    real = getattr(swap, step)

    def raced(file, *arguments, **options):
        if file.name != "MEMORY.md":
            patch.setattr(swap, step, real)
            save(file)
        return real(file, *arguments, **options)

    patch.setattr(swap, step, raced)


@pytest.mark.parametrize(
    ("step", "save", "can_exchange"),
    [
        ("replace", append_line, True),
        ("replace", save_by_rename, True),
        ("replace", save_by_rename, False),
        ("create", save_by_rename, True),
        ("remove", save_by_rename, True),
    ],
)
def test_a_save_in_the_instant_of_publishing_is_kept(desk, monkeypatch, step, save, can_exchange):
    desk.add("Use pnpm.")
    if not can_exchange:
        monkeypatch.setattr(swap, "_exchange", lambda *_: False)
    save_just_before(monkeypatch, step, save)
    if step == "remove":
        desk.do(edits.forget, desk.entry("pnpm"))
    else:
        desk.add("Use tabs.", topic="style" if step == "create" else "general")
    assert desk.texts() == [*["Use pnpm.", "Use tabs."] * (step != "remove"), "Written at the last moment"]
    assert sorted(os.listdir(desk.file().parent)) == sorted(desk.committed())


def test_a_displaced_save_outlives_a_kill(desk, monkeypatch):
    def killed(*_):
        raise Killed

    desk.add("Use pnpm.")
    with monkeypatch.context() as patch, pytest.raises(Killed), desk.memory.changing() as draft:
        save_just_before(patch, "replace", save_by_rename)
        patch.setattr(Publisher, "displaced", killed)
        edits.add(draft, "Use tabs.")
    assert desk.texts() == ["Use pnpm.", "Use tabs.", "Written at the last moment"]
    assert sorted(os.listdir(desk.file().parent)) == sorted(desk.committed())


def test_an_edit_in_the_repository_during_a_change_is_kept(desk):
    desk.add("Use pnpm.")
    with desk.memory.changing() as draft:
        edits.add(draft, "Use tabs.")
        append_line(desk.repo / "general.md")
    assert desk.texts() == ["Use pnpm.", "Use tabs.", "Written at the last moment"]


def test_a_damaged_cache_is_rebuilt(desk):
    desk.put(*(learned(f"Rule {number}.") for number in range(30)))
    cache = desk.memory.snapshots.cache_file
    cache.write_bytes(cache.read_bytes()[:100])
    assert len(desk.texts()) == 30


def test_a_damaged_repository_is_reported_and_the_files_stay(desk):
    desk.add("Use pnpm.")
    before = desk.published()
    (desk.repo / ".git/refs/heads/main").write_text("")
    with pytest.raises(DreamError, match="damaged"):
        desk.add("Use tabs.")
    assert desk.published() == before


def test_a_lost_repository_starts_again_from_the_published_files(desk):
    desk.put(learned("Use pnpm."))
    shutil.rmtree(desk.repo)
    desk.add("Use tabs.")
    assert desk.texts() == ["Use pnpm.", "Use tabs."]
    assert "pnpm" in desk.read()
