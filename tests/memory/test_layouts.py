import json
import os
import shutil

import pytest

from dream_tui import settings
from dream_tui.actions import purge
from dream_tui.actions.demo.transcripts import Transcript
from dream_tui.actions.relink import relink
from dream_tui.errors import AlreadyRunning, DreamError
from dream_tui.memory import edits
from dream_tui.memory.publish import claude_folder
from dream_tui.workspace import Workspace
from tests.helpers import run_git
from tests.memory.helpers import Desk, learned


def create(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("- A note of mine\n")


def files(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    ("present", "claude", "name", "written"),
    [
        ([], False, "private", []),
        ([], True, "claude", []),
        (["MEMORY.md"], True, "project", ["memory/general.md"]),
        (["memory/2026-03-01-standup.md"], True, "openclaw", ["MEMORY.md", "memory/topics/general.md"]),
    ],
)
def test_the_layout_is_detected_and_only_memory_is_written(project, present, claude, name, written):
    create(project, "README.md", *present)
    desk = Desk(project, claude)
    desk.add("Use pnpm.")
    assert desk.memory.layout.name == name
    assert sorted(files(project)) == sorted(["README.md", *present, *written])
    if written:
        assert f"]({written[-1]})" in desk.read()
    assert len(desk.texts()) == 1 + (name == "project")


def test_claudes_own_memory_comes_first(project):
    create(project, "MEMORY.md")
    create(claude_folder.memory_folder(project), "role.md")
    assert Desk(project, claude=False).memory.layout.name == "claude"


def test_a_layout_flips_only_by_a_setting(project):
    desk = Desk(project, claude=False)
    desk.add("Use pnpm.")
    create(project, "MEMORY.md")
    assert desk.memory.layout.name == "private"
    settings.change(desk.workspace, "memory_dir", "docs/notes")
    desk.entries()
    assert "Use pnpm." in (project / "docs/notes/MEMORY.md").read_text()


def test_a_custom_folder_cannot_swallow_the_project(desk):
    settings.change(desk.workspace, "memory_dir", ".")
    with pytest.raises(DreamError, match="folder of its own"):
        desk.add("Use pnpm.")


def test_a_shared_auto_memory_directory_belongs_to_one_workspace(desk, home):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(json.dumps({"autoMemoryDirectory": "~/shared"}))
    other = Desk(home / "other")
    desk.add("Use pnpm.")
    other.add("Use tabs.")
    assert desk.file() == home / "shared/MEMORY.md"
    assert (other.memory.layout.name, other.texts()) == ("private", ["Use tabs."])


def test_the_projects_git_is_untouched_and_a_tracked_file_is_announced_once(desk, project):
    create(project, "MEMORY.md")
    for command in ["init"], ["add", "."], ["commit", "-m", "start"]:
        run_git(project, *command)
    before = files(project / ".git")
    desk.add("Use pnpm.")
    desk.add("Use tabs.")
    assert files(project / ".git") == before
    assert ["git tracks" in notice for notice in desk.notices] == [True]


def test_a_project_that_is_gone_is_not_made_again(desk, project):
    create(project, "MEMORY.md")
    desk.add("Use pnpm.")
    shutil.rmtree(project)
    desk.add("Use tabs.")
    assert len(desk.texts()) == 3
    assert not project.exists()


def test_a_link_to_another_kind_of_file_is_neither_read_nor_written(desk, home):
    (home / "private.txt").write_text("- not memory\n")
    desk.write("MEMORY.md", "")
    desk.file("general.md").symlink_to(home / "private.txt")
    desk.add("Use pnpm.")
    assert desk.texts() == ["Use pnpm."]
    assert (home / "private.txt").read_text() == "- not memory\n"


def test_claude_codes_lock_is_honoured_and_put_back(home):
    lock = home / ".consolidate-lock"
    lock.write_text(str(os.getppid()))
    with pytest.raises(AlreadyRunning), claude_folder.consolidating(home, bool):
        pass
    os.utime(lock, (1000, 1000))
    with claude_folder.consolidating(home, bool):
        assert lock.read_text() == str(os.getpid())
    assert lock.stat().st_mtime == 1000


@pytest.mark.parametrize("present", [[], ["MEMORY.md"]], ids=["claude", "project"])
@pytest.mark.parametrize("learned_meanwhile", [[], ["Use tabs."]])
def test_a_moved_project_is_relinked(desk, project, present, learned_meanwhile):
    create(project, *present)
    desk.put(entry := learned("Use pnpm."))
    settings.change(desk.workspace, "review", "all")
    texts, layout = desk.texts(), desk.memory.layout.name
    moved = Desk(project.rename(project.with_name("store")))
    for text in learned_meanwhile:
        moved.put(learned(text))
    relink(desk.workspace, moved.workspace)
    assert moved.texts() == sorted(texts + learned_meanwhile)
    assert moved.entry("pnpm") == entry
    assert all(moved.entry(text).evidence for text in learned_meanwhile)
    assert (moved.memory.layout.name, settings.load(moved.workspace).review) == (layout, "all")
    assert moved.published() == moved.committed()
    assert Workspace.containing(project) == moved.workspace
    assert os.listdir(moved.workspace.data.parent) == [moved.workspace.data.name]


def test_relinking_an_unknown_place_is_refused(desk, home):
    with pytest.raises(DreamError, match="no memory of"):
        relink(Workspace(home / "never"), desk.workspace)


def test_a_return_to_a_layout_takes_only_what_was_edited_there(desk):
    desk.add("Use pnpm.")
    desk.add("The vault opens with quince.")
    index, topic = desk.file(), desk.file("general.md")
    settings.change(desk.workspace, "layout", "private")
    desk.do(edits.edit, desk.entry("pnpm"), "Use bun.")
    purge.purge(desk.memory, desk.entry("quince"))
    assert sorted(notice.split()[0] for notice in desk.notices) == [str(index), str(topic)]
    topic.write_text(topic.read_text() + "- Written meanwhile\n")
    index.unlink()
    settings.change(desk.workspace, "layout", "claude")
    assert desk.texts(None) == ["Use bun.", "Written meanwhile"]
    assert desk.published() == desk.committed()


def test_a_merge_conflict_in_the_project_is_left_alone_until_it_is_resolved(desk, project):
    create(project, "MEMORY.md")
    desk.add("Use pnpm.")
    for command in ["init", "-b", "main"], ["add", "."], ["commit", "-m", "start"], ["branch", "other"]:
        run_git(project, *command)
    for branch, text in ("other", "Use black."), ("main", "Use ruff."):
        run_git(project, "switch", branch)
        desk.add(text)
        run_git(project, "commit", "-am", branch)
    run_git(project, "merge", "other", check=False)
    conflicted = desk.published()
    desk.add("Use tabs.", topic="style")
    assert desk.published() == conflicted
    assert "conflict" in desk.notices[-1]
    run_git(project, "merge", "--abort")
    assert desk.texts() == ["A note of mine", "Use pnpm.", "Use ruff.", "Use tabs."]
    assert desk.published() == desk.committed()


@pytest.mark.parametrize(("present", "layout"), [([], "private"), (["role.md"], "claude")])
def test_a_folder_that_claude_code_gives_to_two_projects_is_avoided_or_named(home, present, layout):
    mine, other = home / "my-shop", home / "my_shop"
    for project in mine, other:
        project.mkdir()
        Transcript(home, project).add("Hello")
    create(claude_folder.memory_folder(mine), *present)
    desk = Desk(mine)
    desk.add("Use pnpm.")
    assert desk.memory.layout.name == layout
    assert [str(other) in notice for notice in desk.notices] == [True]
