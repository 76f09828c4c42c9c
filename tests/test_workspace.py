from pathlib import Path

import pytest

from dream_tui.workspace import Workspace, mapped, record_move
from tests.helpers import run_git


def test_subfolders_worktrees_and_links_belong_to_the_main_checkout(home):
    run_git(home, "init", "shop")
    run_git(home / "shop", "commit", "--allow-empty", "-m", "Start")
    run_git(home / "shop", "worktree", "add", "../feature")
    (home / "link").symlink_to("shop")
    folders = "shop", "shop/src/gone", "feature/src", "link", "~/shop/"
    assert {Workspace.containing(folder).path for folder in folders} == {home / "shop"}


def test_a_nested_repository_is_its_own_and_dotfiles_swallow_nothing(home, project):
    (home / ".git").mkdir()
    (project / "vendor/lib/.git").mkdir(parents=True)
    for folder in home, home / "notes", project / "vendor/lib":
        assert Workspace.containing(folder).path == folder


def test_two_projects_with_one_name_keep_their_data_apart(home):
    both = {Workspace(home / "a/shop"), Workspace(home / "b/shop")}
    assert len({workspace.register() for workspace in both}) == 2
    assert set(Workspace.stored()) == both
    assert all(workspace.gone for workspace in both)


def test_a_move_is_followed_until_something_else_lives_at_the_old_place(home, project):
    record_move(Workspace(home / "old"), Workspace(project))
    assert Workspace.containing(home / "old/src").path == project
    (home / "old").mkdir()
    assert Workspace.containing(home / "old").path == home / "old"


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        ("/Users/me/code", "~/code"),
        ("/Users/me/code/shop/api", "~/code/shop/api"),
        ("/Users/me/code/work/x", "/srv/x"),
        ("/Users/me/codex", "/Users/me/codex"),
        ("c:\\src\\shop", "~/code/shop"),
    ],
)
def test_path_map_takes_the_longest_match_of_whole_names(folder, expected):
    pairs = "/Users/me/code=~/code", "/Users/me/code/work/ = /srv", "C:\\Src=~/code"
    assert mapped(folder, pairs) == str(Path(expected).expanduser())
