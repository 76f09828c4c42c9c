"""Incremental indexing, placing and search."""

from contextlib import ExitStack

import pytest

from dream_tui import paths, storage
from dream_tui.errors import DreamError
from dream_tui.sessions import search
from dream_tui.sessions.catalog import database, indexer, scan
from dream_tui.settings import Settings
from dream_tui.workspace import Workspace
from tests.sessions import stores as s


def test_an_append_reads_only_the_new_bytes():
    path = s.claude_session("a" * 2000, "middle", "b" * 2000)
    before = s.sessions()["one"]
    path.write_bytes(path.read_bytes().replace(b"middle", b"unseen"))
    s.claude_session("new", first=4)
    after = s.sessions()["one"]
    assert s.typed()[1::2] == ["middle", "new"]
    assert (after.messages, after.started, after.ended, after.title) == (4, s.START + 1, s.START + 4, before.title)
    assert after.mark != before.mark


def test_workers_and_slices_give_what_one_pass_gives(monkeypatch):
    for number in range(6):
        s.claude_session(*(f"text {number} {each}" for each in range(30)), name=f"n{number}", first=100 * number)
    s.append(s.dsh_file(), s.frames(s.dsh_start(), *(s.dsh_prompt(each, f"dsh {each}") for each in range(30))))
    expected = s.turns(), {name: session[1:] for name, session in s.sessions().items()}
    database.discard()
    monkeypatch.setattr(indexer, "_WORTH_A_POOL", 0)
    monkeypatch.setattr(scan, "SLICE", 500)
    assert (s.turns(), {name: session[1:] for name, session in s.sessions().items()}) == expected


def test_a_complete_catalog_is_used_as_it_is_while_another_process_indexes():
    assert s.typed() == []
    s.claude_session("Later.")
    with storage.locked(database.lock_file(), 0):
        assert s.typed() == []
    assert s.typed() == ["Later."]


def test_a_catalog_that_is_half_made_is_waited_for(monkeypatch):
    def stop(done, total):
        raise KeyboardInterrupt

    assert s.typed() == []
    s.claude_session("First.")
    s.claude_session("Second.", name="two", first=2)
    monkeypatch.setattr(indexer, "_FIRST_COMMIT", -1)
    monkeypatch.setattr(indexer, "_PROGRESS_EVERY", -1)
    with pytest.raises(KeyboardInterrupt):
        indexer.refresh(Settings(), progress=stop)
    assert not database.is_empty() and not database.is_complete()

    with ExitStack() as other_process:
        other_process.enter_context(storage.locked(database.lock_file(), 0))
        monkeypatch.setattr(indexer, "_LONGEST_WAIT", 0)
        with pytest.raises(DreamError, match="still reading"):
            s.typed()
        indexer.refresh(Settings(), progress=lambda done, total: other_process.close())
    with storage.locked(database.lock_file(), 0):
        assert s.typed() == ["First.", "Second."]


def test_an_unsaved_catalog_is_fresh_and_writes_nothing(home):
    for number in 1, 2:
        s.claude_session("Hello.", first=number)
        before = {path: path.stat().st_mtime_ns for path in home.rglob("*")}
        with indexer.unsaved(Settings()) as catalog:
            assert catalog.session("one").prompts == number
        assert {path: path.stat().st_mtime_ns for path in home.rglob("*")} == before
        s.sessions()


def test_no_secret_reaches_the_cache_and_new_patterns_apply_to_old_text():
    queued = {"type": "queue-operation", "operation": "enqueue", "content": s.KEY}
    call, result = s.claude_tool(2, f"echo {s.KEY}", s.KEY, failed=True)
    title = {"type": "custom-title", "customTitle": s.KEY}
    records = s.claude(1, f"Use {s.KEY} at initech."), call, result, s.claude_tool(4, s.KEY, "")[0], queued, title
    s.append(s.claude_file(), s.lines(*records))

    def cached():
        return b"".join(file.read_bytes() for file in paths.cache_dir().iterdir()).lower()

    assert s.KEY not in str(s.turns())
    assert b"a1b2a1b2" not in cached()
    assert s.typed(mask_patterns=("initech",)) == ["Use [masked] at [masked]."]
    assert b"initech" not in cached()


def test_path_map_joins_another_machines_sessions_to_a_workspace(project):
    s.claude_session("Here.", cwd=str(project))
    copied = s.claude(1, "Here.", cwd="/Users/me/src/shop/api"), s.claude(2, "There.")
    s.append(s.claude_file("two", "~/laptop"), s.lines(*copied))
    roots = {"claude_roots": ("~/laptop",)}
    assert s.sessions(**roots)["two"].workspace == "/Users/me/src/shop/api"
    assert s.sessions(**roots, path_map=("/Users/me/src=~/code",))["two"].workspace == str(project)
    assert s.typed(**roots, path_map=("/Users/me/src=~/code",)) == ["Here.", "There."]
    assert s.typed(**roots) == ["Here.", "Here.", "There."]


def test_a_removed_subfolder_keeps_its_workspace_and_an_empty_session_joins_its_neighbours(project):
    s.claude_session("Hello.", cwd=str(project / "api"))
    s.append(s.claude_file("empty"), b"")
    assert {session.workspace for session in s.sessions().values()} == {str(project)}
    (project / ".git").rmdir()
    project.rmdir()
    assert {session.workspace for session in s.sessions().values()} == {str(project)}


def test_subagents_alone_make_no_workspace():
    s.claude_session("Mine.", cwd="shop")
    s.claude_session("A task.", name="agent-1", first=2, cwd="shop/.claude/worktrees/a")
    s.claude_session("A task.", name="agent-2", first=3, cwd="/gone/elsewhere")
    with s.opened() as catalog:
        assert catalog.workspaces() == {"shop": (1, s.START + 2)}


def test_ids_may_be_shortened_while_they_stay_unique():
    s.claude_session("One.", name="abc1")
    s.claude_session("Two.", name="abd2", first=5)
    s.Opencode().session("ses_XyZ")
    with s.opened() as catalog:
        assert [catalog.session(start).id for start in ("ABC", "ses_X")] == ["abc1", "ses_XyZ"]
        with pytest.raises(DreamError, match="More than one"):
            catalog.session("ab")
        with pytest.raises(DreamError, match="no session"):
            catalog.session("%")


def test_search_finds_words_starts_phrases_and_chinese():
    texts = "Run the Migrations first", "first the run", "价格要保留两位小数", "Crème in src/a_b.py"
    s.claude_session(*texts)
    expected = {"migra": 0, '"run the"': 0, "小数": 2, "creme": 3, "src/a_b.py": 3}
    assert {query: s.found(query) for query in expected} == {query: [texts[n]] for query, n in expected.items()}
    assert s.found("数小") == s.found("typed") == s.found("s1") == []


@pytest.mark.parametrize(
    "query", ["", '"', "*", "a OR", "NEAR(a b)", "tags:typed", "a) OR (b", "^x -y", "\0", "\ud800"]
)
def test_a_query_is_never_syntax(query):
    s.claude_session("Hello.")
    assert s.found(query) == []


def test_what_a_person_typed_ranks_first_even_behind_many_newer_matches(monkeypatch):
    monkeypatch.setattr(search, "_CANDIDATES", 3)
    s.claude_session("Use pnpm here.")
    s.claude_session(*["I ran pnpm."] * 9, first=2, role="assistant")
    assert s.found("pnpm", limit=2) == ["Use pnpm here.", "I ran pnpm."]


@pytest.mark.parametrize("tagged", [1, 300])
def test_search_keeps_to_its_workspaces(project, monkeypatch, tagged):
    monkeypatch.setattr(search, "_TAGGED_SESSIONS", tagged)
    s.claude_session("pnpm here", cwd=str(project))
    s.claude_session("pnpm there", name="two", first=5)
    assert s.found("pnpm", Workspace(project)) == s.found("pnpm", leave_out=frozenset({s.CWD})) == ["pnpm here"]
    assert s.found("pnpm", Workspace(project.parent)) == []
