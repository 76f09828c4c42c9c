"""One project is one workspace, wherever its worktrees were."""

import hashlib
import json
import os
import shutil
import uuid
from pathlib import Path

import pytest

from dream_tui import checkouts, joins, paths, projects, settings
from dream_tui.actions import purge, worktrees
from dream_tui.actions.access import Access
from dream_tui.actions.relink import relink
from dream_tui.cli import execute
from dream_tui.delivery.hooks import files
from dream_tui.delivery.hooks import main as hook
from dream_tui.dreaming.ledger import Ledger
from dream_tui.memory import review
from dream_tui.memory.git import history
from dream_tui.patterns import store as patterns
from dream_tui.sessions.catalog import database, indexer
from dream_tui.workspace import Workspace
from tests.command_line import CommandLine
from tests.helpers import run_git, wait_for
from tests.memory.helpers import Desk, learned
from tests.sessions import stores as s


def session(folder, branch="", remote="", touching=()):
    name = str(uuid.uuid4())
    if remote:
        start = s.codex(0, "session_meta", id=name, cwd=str(folder), git={"branch": branch, "repository_url": remote})
        file = Path.home() / f".codex/sessions/2026/05/28/rollout-2026-05-28T20-00-00-{name}.jsonl"
        s.append(file, s.lines(start, s.codex_prompt(1, f"Hello {name}.")))
        return name
    calls = [
        {"type": "tool_use", "id": f"{name}{each}", "name": "Read", "input": {"file_path": f"{folder}/{each}"}}
        for each in touching
    ]
    place = {"cwd": str(folder), "gitBranch": branch}
    records = s.claude(1, "Hello.", uuid=name, **place), s.claude(2, calls, "assistant", uuid=f"{name}-2", **place)
    s.append(s.claude_file(name), s.lines(*records))
    return name


def places(*names):
    found = s.sessions()
    return {Path(found[name].workspace) for name in names}


def repository(folder, remote="", holding=()):
    """As much of one as dream reads."""
    (folder / ".git/refs/heads").mkdir(parents=True)
    (folder / ".git/config").write_text(f'[remote "origin"]\n\turl = {remote}\n' if remote else "")
    for name in holding:
        s.append(folder / name, b"")
    return folder


@pytest.fixture
def dream(capsys):
    """Runs in the home folder, which is no project."""
    return CommandLine(capsys)


@pytest.fixture
def origin(home):
    run_git(home, "init", "-b", "main", "origin")
    run_git(home / "origin", "commit", "--allow-empty", "-m", "Start")
    return home / "origin"


def found_by_both(*folders):
    by_hooks = {Path(files.project_of(str(paths.data_dir()), str(folder))) for folder in folders}
    assert by_hooks == {Workspace.containing(folder).path for folder in folders}
    return by_hooks


SHAPES = [
    "conductor/workspaces/shop/{}",
    "code/shop/.conductor/{}",
    "code/shop/.claude/worktrees/{}",
    "code/shop/.worktrees/{}",
    ".claude/worktrees/shop/{}",
    ".claude-worktrees/shop/{}",
    ".codex/worktrees/3f9{}/shop",
    ".cursor/worktrees/shop__SSH__box_/{}",
    "tmp/vibe-kanban/worktrees/91c2-{}/shop",
    "code/shop.worktrees/{}",
    "code/shop-worktrees/{}",
    "code/shop-{}",
    "code/worktrees/shop-{}",
    "any/tool/shop/{}",
]


@pytest.mark.parametrize("has_checkout", [True, False], ids=["known", "unknown"])
@pytest.mark.parametrize("shape", SHAPES)
def test_deleted_worktrees_are_one_workspace(home, shape, has_checkout):
    names = [session(home / shape.format(task), f"ana/{task}") for task in ("add", "bad", "cab")]
    if has_checkout:
        names.append(session(repository(home / "code/shop"), "main"))
    (place,) = places(*names)
    assert place == home / "code/shop" if has_checkout else place.name.startswith("shop")


@pytest.mark.parametrize(
    "folders",
    [
        ("code/shop-api", "code/shop-web"),
        ("workspaces/shop/api", "workspaces/shop/web"),
        ("archive/2024/shop", "clients/shop"),
        ("conductor/workspaces/blog/lima", "conductor/workspaces/wiki/lima"),
    ],
)
def test_other_deleted_projects_stay_apart(home, folders):
    names = [session(home / folder, "main") for folder in folders]
    assert len(places(session(repository(home / "code/shop"), "main"), *names)) == 3


def test_a_deleted_checkout_is_still_its_worktrees_project(home):
    names = [session(home / "conductor/workspaces/shop" / city, city) for city in ("lima", "oslo")]
    assert places(session(home / "Lab/shop", "rename-shop"), *names) == {home / "Lab/shop"}


def test_an_owners_other_repository_stays_apart(home):
    names = session(repository(home / "hub/shop/shop"), "main"), session(home / "hub/shop/themes", "ana/dark")
    assert len(places(*names)) == 2


def test_folders_side_by_side_with_the_same_files_are_one_project(home):
    touched = ["cart/total.py", "cart/tax.py", "cart/test_tax.py"]
    names = session(home / "lab/one", "login", touching=touched), session(home / "lab/two", "tax", touching=touched)
    assert places(*names) == {home / "lab"}


def test_a_project_that_was_renamed_keeps_its_earlier_worktrees(home):
    touched = ["cart/total.py", "cart/tax.py", "cart/test_tax.py"]
    names = [session(home / "conductor/workspaces/cart" / city, city, touching=touched) for city in ("lima", "oslo")]
    names += [session(home / "code/cart", "ana/docs"), session(shop := repository(home / "code/shop"), "ana/docs")]
    for file in touched:
        s.append(shop / file, b"")
    s.append(s.claude_file(names[-1]), s.lines(s.claude(9, "Later.", cwd=str(shop))))
    assert places(*names) == {shop}


@pytest.mark.parametrize("evidence", ["remote", "branch", "files", "none"])
def test_of_two_projects_with_one_name_evidence_picks_one_or_neither(home, evidence):
    touched = ["cart/total.py", "cart/tax.py", "cart/test_tax.py"] if evidence == "files" else []
    right = repository(home / "work/shop", "git@example.com:acme/shop.git", touched)
    wrong = repository(home / "code/shop", "git@example.com:ana/shop.git")
    if evidence == "branch":
        (right / ".git/packed-refs").write_text(f"{'0' * 40} refs/remotes/origin/lima\n")
    remote = "https://ana:secret@example.com/acme/shop" if evidence == "remote" else ""
    pool = home / "conductor/workspaces/shop"
    session(right), session(wrong)
    names = session(pool / "lima", "lima", remote, touched), session(pool / "oslo/docs", "oslo")
    assert places(*names) == {pool if evidence == "none" else right}
    assert b"secret" not in database.file().read_bytes()


def test_the_only_project_of_that_name_stays_apart_if_it_is_plainly_another(home):
    session(other := repository(home / "code/shop", "git@example.com:ana/shop.git", ["src/main.rs"]))
    by_remote = session(home / ".codex/worktrees/3f9a/shop", "", "https://example.com/acme/shop")
    by_files = session(home / ".cursor/worktrees/shop/abc", "fix", touching=[f"cart/{n}.py" for n in range(5)])
    assert other not in places(by_remote, by_files)


def test_what_git_knew_outlives_the_worktree_and_the_cache(home, origin):
    run_git(origin, "worktree", "add", "--detach", tree := home / "anywhere")
    names = session(origin), session(tree / "src")
    shutil.rmtree(tree)
    assert places(*names) == {origin}
    run_git(origin, "worktree", "prune")
    shutil.rmtree(paths.cache_dir())
    (tree / ".idea").mkdir(parents=True)
    assert places(*names) == found_by_both(tree) == {origin}
    assert not any(each.join.is_guess for each in worktrees.joined())
    (tree / "notes.txt").touch()
    assert found_by_both(tree) == {tree}


def test_the_doctors_catalog_records_nothing(home, project):
    session(project), session(home / ".codex/worktrees/3f9a/shop")
    with indexer.unsaved(settings.load()) as catalog:
        assert list(catalog.workspaces()) == [str(project)]
    assert not paths.data_dir().exists()


def test_memory_learned_before_the_checkout_was_known_follows_the_worktrees(home, dream):
    pool = home / "conductor/workspaces/shop"
    names = session(pool / "lima"), session(pool / "oslo")
    assert places(*names) == {pool}
    dream("memory", "add", "Use pnpm.", "-w", pool / "lima")
    session(project := repository(home / "code/shop"))
    assert [each["path"] for each in dream("workspaces")] == [str(project)]
    assert Desk(project).texts() == ["Use pnpm."]


def test_a_guess_carries_everything_over_and_can_be_undone(home, project, dream):
    tree, main = Desk(home / "conductor/workspaces/shop/lima"), Desk(project)
    main.put(learned("Use tabs."))
    tree.put(learned("Use pnpm."), refused := learned("Use yarn.").but(status="pending"))
    tree.do(review.reject, refused)
    for key, value in {"review": "all", "hidden": True, "model": "openai/gpt"}.items():
        settings.change(tree.workspace, key, value)
    Ledger(tree.workspace).advance("run", "offline", [("turn", "session")], [], [])
    names = session(project), session(tree.workspace.path)
    with s.opened() as catalog, patterns.opened(tree.workspace) as store:
        store.catch_up(catalog, [catalog.session(names[1])], bool, {})
    published = main.published()

    (listed,) = dream("workspaces")
    assert listed["worktrees"] == [{"path": str(tree.workspace.path), "guessed": True}]
    assert "That is a guess" in dream.errors and "model = openai/gpt was not carried" in dream.errors
    assert (main.texts(), main.texts("rejected")) == (["Use pnpm.", "Use tabs."], ["Use yarn."])
    assert main.published() == published
    assert history.log(main.memory.repo)[0].subject == "Carry over the memory of ~/conductor/workspaces/shop/lima"
    assert main.memory.graveyard().holds_text("Use yarn.")
    assert settings.stored(main.workspace) == {"review": "all"}
    assert Ledger(main.workspace).read_turns("offline") == {"turn"}
    with patterns.opened(main.workspace) as store:
        assert names[1] in store.starts()
    main.add("Sign tags.")
    assert main.published() == main.committed()

    dream("worktrees", "separate", tree.workspace.path)
    shutil.rmtree(paths.cache_dir())
    assert len(dream("workspaces")) == len(places(*names)) == 2
    assert (main.texts(), tree.texts()) == (["Sign tags.", "Use tabs."], ["Use pnpm."])
    assert not main.memory.graveyard().tombstones
    assert (settings.stored(main.workspace), settings.load(tree.workspace).hidden) == ({}, True)

    dream("relink", tree.workspace.path, project)
    assert places(*names) == {project}
    assert main.texts() == ["Sign tags.", "Use pnpm.", "Use tabs."]
    assert [each["guessed"] for each in dream("worktrees", "-w", project)] == [False]


def test_claude_codes_own_notes_of_a_deleted_worktree_are_carried_over(home, project, dream):
    tree = Desk(home / ".cursor/worktrees/shop/abc")
    tree.write("MEMORY.md", "- Use pnpm.\n")
    session(project), session(tree.workspace.path)
    dream("sessions")
    main = Desk(project)
    assert main.texts() == ["Use pnpm."]
    purge.purge(main.memory, main.entry("pnpm"))
    assert any(f"{tree.file()} still contains what was purged" in notice for notice in main.notices)


def test_an_excluded_worktree_is_not_joined(home, project):
    settings.change(tree := Workspace(home / ".codex/worktrees/3f9a/shop"), "excluded", True)
    assert len(places(session(project), session(tree.path))) == 2


def test_a_bare_clone_and_its_worktrees_are_one_project_with_the_memory_it_had(home, origin, dream):
    shop = home / "code/shop"
    run_git(home, "clone", "--bare", origin, shop / ".bare")
    (shop / ".git").write_text("gitdir: ./.bare\n")
    run_git(shop, "worktree", "add", "fix")
    run_git(shop, "worktree", "add", "main")
    assert found_by_both(shop, shop / "main", shop / "fix/src", shop / ".bare/refs") == {shop}
    (wrong := Desk(shop / ".bare")).put(entry := learned("Use pnpm."))
    layout = wrong.memory.layout
    event = json.dumps({"cwd": str(shop / "fix")}).encode()
    wait_for(lambda: "pnpm" in hook.answer("start", "codex", str(paths.data_dir()), "", "", event))
    assert [each["id"] for each in dream("memory", "list", "-w", shop / "fix")] == [entry.id]
    assert (Desk(shop).memory.layout, Workspace.stored()) == (layout, [Workspace(shop)])
    dream("bridge", "--apply", "-w", shop)
    assert list(shop.rglob("AGENTS.md")) == [shop / "main/AGENTS.md"]


@pytest.mark.parametrize("place", ["code/shop-{}", "code/shop.git/{}"])
def test_a_bare_repository_is_known_by_a_worktree_and_by_the_next_once_that_is_gone(home, origin, dream, place):
    bare, fix, main = home / "code/shop.git", home / place.format("fix"), home / place.format("main")
    run_git(home, "clone", "--bare", origin, bare)
    run_git(bare, "worktree", "add", "--detach", fix)
    run_git(bare, "worktree", "add", "--detach", main)
    assert found_by_both(bare, fix, main) == {main}
    names = session(fix), session(main)
    dream("memory", "add", "Use pnpm.", "-w", fix)
    run_git(bare, "worktree", "remove", main)
    assert [each["path"] for each in dream("workspaces", "-w", fix)] == [str(fix)]
    assert (places(*names), Desk(fix).texts()) == ({fix}, ["Use pnpm."])


def test_a_bare_repository_keeps_its_memory_as_worktrees_come_and_go(home, origin, dream):
    bare, fix, main = (home / "code" / name for name in ("shop.git", "fix", "main"))
    run_git(home, "clone", "--bare", origin, bare)
    run_git(bare, "worktree", "add", "--detach", fix)
    dream("memory", "add", "Use pnpm.", "-w", fix)
    dream("workspaces", "-w", fix)
    for change in ("add", "--detach", main), ("remove", main):
        run_git(bare, "worktree", *change)
        assert projects.is_stored_elsewhere(projects.project_root(str(fix)), str(paths.data_dir()))
        assert [each["text"] for each in dream("memory", "list", "-w", fix)] == ["Use pnpm."]


def test_a_submodule_and_its_worktrees_are_a_project_of_their_own(home, origin):
    run_git(home, "init", "shop")
    run_git(home / "shop", "-c", "protocol.file.allow=always", "submodule", "add", "--name", "x", origin, "vendor/lib")
    run_git(lib := home / "shop/vendor/lib", "worktree", "add", "--detach", home / "lib-fix")
    inside_git = run_git(lib, "rev-parse", "--absolute-git-dir").strip()
    assert found_by_both(lib, home / "lib-fix", inside_git) == {lib}
    assert found_by_both(home / "shop/.git/hooks") == {home / "shop"}
    assert not checkouts.remotes(f"{home}/shop/.git")
    assert Access(Workspace(lib), folder=inside_git).checkout == lib


@pytest.mark.parametrize("started_in", [".", "packages/api"])
def test_a_gemini_store_that_is_named_by_a_hash_joins_its_project(home, project, dream, started_in):
    (project / started_in).mkdir(parents=True, exist_ok=True)
    chats = home / ".gemini/tmp" / hashlib.sha256(bytes(project / started_in)).hexdigest() / "chats"
    s.append(chats / "session-1.jsonl", s.lines(s.GEMINI_START, s.gemini(1, "Hello.")))
    Desk(chats, claude=False).put(learned("Use pnpm."))
    assert [each["id"] for each in dream("sessions", "-w", project)] == ["abc"]
    assert (places("abc"), Desk(project).texts()) == ({project}, ["Use pnpm."])


def test_relinking_keeps_what_was_set_and_read_at_both_places(home, project):
    old, new, notices = Workspace(home / "old"), Workspace(project), []
    for workspace, values in (old, {"review": "all", "budget": 2}), (new, {"review": "none", "contribute": False}):
        Ledger(workspace).advance("run", "offline", [(workspace.name, "session")], [], [])
        for key, value in values.items():
            settings.change(workspace, key, value)
    relink(old, new, notices.append)
    assert settings.stored(new) == {"review": "none", "budget": 2, "contribute": False}
    assert notices == ["The setting review = all was replaced by none."]
    assert Ledger(new).read_turns("offline") == {"old", "shop"}


@pytest.mark.parametrize("damage", [b"\xff[", b"format = 99", None], ids=["garbled", "newer", "folder"])
def test_one_damaged_workspace_stops_no_other(home, project, dream, damage):
    broken = Desk(repository(home / "code/blog"))
    broken.put(learned("Use tabs."))
    session(project), session(broken.workspace.path)
    names = "workspace.toml", "settings.toml", "published.toml", "ledger", "sightings", "dream.lock", "runs/1.jsonl"
    for name in (*names, "repo/.git/HEAD", "repo/.git/dream-remote"):
        file = broken.workspace.data / name
        before = file.read_bytes() if file.exists() else None
        file.unlink(missing_ok=True)
        file.mkdir(parents=True) if damage is None else s.append(file, damage)
        assert len(dream("workspaces")) == len(dream("sessions", "--all")) == 2, name
        assert dream("search", "Hello", "--all") and dream("review", "--all") == []
        file.rmdir() if damage is None else file.unlink()
        if before is not None:
            file.write_bytes(before)


def test_a_damaged_record_of_worktrees_is_named(home, project, capsys):
    s.append(joins.file(), b"[")
    assert found_by_both(home / "gone") == {home / "gone"}
    assert execute(["sessions"]) == 1
    assert "worktrees.json is damaged" in capsys.readouterr().err


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give a checkout to another owner.")
def test_another_owners_checkout_is_read_where_the_users_git_allows_it(home, origin, dream):
    (origin / "AGENTS.md").write_text("# Rules\n")
    run_git(origin, "add", ".")
    dream("memory", "add", "Use pnpm.", "-w", origin)
    os.chown(origin, 54321, 54321)
    (warning,) = dream("bridge", "-w", origin)["warnings"]
    assert f"safe.directory {origin}" in warning
    run_git(home, "config", "--global", "safe.directory", origin)
    (warning,) = dream("bridge", "-w", origin)["warnings"]
    assert warning.startswith("The project's git tracks AGENTS.md")
