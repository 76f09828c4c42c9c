"""Transcripts and catalogs that are damaged, too large, or changed while they are read."""

import os
import resource
import signal
import subprocess
import sys

import pytest
import zstandard

from dream_tui.errors import DreamError
from dream_tui.sessions.catalog import database, indexer, scan, workers
from dream_tui.sessions.catalog.queries import UNAVAILABLE
from dream_tui.sessions.catalog.turn_rows import Recorder
from dream_tui.sessions.readers import files, lines
from tests.sessions import stores as s

PROMPTS = [f"prompt {number} {'x' * 200}" for number in range(40)]
ROLLOUT = [s.codex_start(), *(s.codex_prompt(number, text) for number, text in enumerate(PROMPTS, 1))]
OTHER = s.lines(s.codex_start(), *(s.codex_prompt(number, "other " * 60) for number in range(1, 41)))
REFRESH = """
from dream_tui.sessions.catalog.indexer import refresh
from dream_tui.settings import Settings
refresh(Settings())
"""


def compress(path):
    path.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(path.read_bytes()))
    path.unlink()


def replace(path):
    s.append(path.with_name("new"), OTHER).replace(path)


CHANGES = {
    "truncated": (lambda path: os.truncate(path, len(s.lines(*ROLLOUT[:3])) + 9), PROMPTS[:2]),
    "overwritten": (lambda path: path.write_bytes(OTHER), [("other " * 60).strip()] * 40),
    "replaced": (replace, [("other " * 60).strip()] * 40),
    "compressed": (compress, PROMPTS),
    "moved": (lambda path: os.renames(path, path.parents[4] / "archived_sessions" / path.name), PROMPTS),
    "deleted": (lambda path: path.unlink(), []),
}


@pytest.mark.parametrize("moment", ["after listing", "while reading", "between runs"])
@pytest.mark.parametrize("name", CHANGES)
def test_the_next_run_has_what_a_changed_transcript_holds(name, moment, monkeypatch):
    path, (change, expected) = s.append(s.codex_file(), s.lines(*ROLLOUT)), CHANGES[name]

    def read_lines(file, cursor):
        if moment == "after listing" and file == path:
            change(path)
        for number, line in enumerate(lines.read_lines(file, cursor)):
            if moment == "while reading" and number == 10:
                change(path)
            yield line

    with monkeypatch.context() as patch:
        patch.setattr(lines, "_BLOCK", 100)
        patch.setattr(files, "read_lines", read_lines)
        s.sessions()
    if moment == "between runs":
        change(path)
    assert s.typed() == expected
    assert sorted(s.found("prompt")) == sorted(set(expected) & set(PROMPTS))
    assert [session.problem for session in s.sessions().values()] == [""] * bool(expected)


def test_output_whose_file_is_gone_says_so():
    path = s.append(s.claude_file(), s.lines(*s.claude_tool(1, "ls", "a.py")))
    with s.opened() as catalog:
        path.unlink()
        assert list(catalog.texts(catalog.turns(catalog.session("one"))).values()) == ["Bash: ls", UNAVAILABLE]


@pytest.mark.parametrize(("encode", "ending"), [(s.lines, ".jsonl"), (s.frames, ".jsonl.zst")])
def test_a_torn_end_is_no_damage_and_other_damage_costs_only_its_part(encode, ending):
    last = encode(ROLLOUT[2])
    path = s.append(s.codex_file(ending), encode(*ROLLOUT[:2]) + last[:30])
    assert (s.typed(), s.sessions()[s.THREAD].problem) == (PROMPTS[:1], "")
    damaged = bytearray(encode(ROLLOUT[3]))
    damaged[12:20] = b"\xff" * 8
    s.append(path, last[30:] + damaged + encode(ROLLOUT[4]))
    assert s.typed() == [*PROMPTS[:2], PROMPTS[3]]
    assert f"{path.name}: skipped" in s.sessions()[s.THREAD].problem


def test_lines_that_end_in_cr_alone_are_reported():
    s.append(s.codex_file(), s.lines(*ROLLOUT).replace(b"\n", b"\r"))
    assert "end in CR" in s.sessions()[s.THREAD].problem


def test_a_file_that_could_not_be_opened_is_tried_again(monkeypatch):
    def denied(path, cursor):
        raise PermissionError(13, "Permission denied")

    s.append(s.codex_file(), s.lines(*ROLLOUT))
    with monkeypatch.context() as patch:
        patch.setattr(files, "read_lines", denied)
        assert "Permission denied" in s.sessions()[s.THREAD].problem
    assert (s.typed(), s.sessions()[s.THREAD].problem) == (PROMPTS, "")


def test_pipes_folders_and_link_loops_are_passed_over(home):
    os.mkfifo(s.claude_session("Hello.").with_name("pipe.jsonl"))
    s.claude_file("folder").mkdir()
    s.claude_file("dangling").symlink_to("nowhere")
    (s.append(s.codex_file(), s.lines(*ROLLOUT[:2])).parent / "loop").symlink_to(home / ".codex/sessions")
    assert sorted(s.typed()) == ["Hello.", PROMPTS[0]]


def test_a_catalog_with_any_page_damaged_is_rebuilt():
    s.claude_session(*PROMPTS)
    s.sessions()
    for page in range(database.file().stat().st_size // 16384):
        with database.file().open("r+b") as file:
            file.seek(page * 16384)
            file.write(b"\xa5" * 16384)
        os.utime(database.file(), (page, page))  # The clock may not have moved since the last write.
        assert (len(s.found("prompt")), s.typed()) == (len(PROMPTS), PROMPTS)


def test_damage_that_shows_only_in_a_query_is_mended_by_the_next_run():
    s.claude_session("Hello.")
    with pytest.raises(DreamError, match="rebuilt"), s.opened() as catalog:
        catalog.db.execute("DROP TABLE turns")
        list(catalog.turns(catalog.session("one")))
    assert s.typed() == ["Hello."]


def test_an_open_catalog_follows_a_rebuild():
    with s.opened() as catalog:
        before = catalog.version()
        database.discard()
        s.claude_session("Hello.")
        s.sessions()
        assert catalog.version() != before
        assert catalog.session("one").title == "Hello."


def test_a_full_disk_is_named_and_the_next_run_goes_on(monkeypatch):
    def cramped(connect=database.connect):
        db = connect()
        db.execute("PRAGMA max_page_count = 1")
        return db

    s.claude_session(*(text * 20 for text in PROMPTS))
    with monkeypatch.context() as patch, pytest.raises(DreamError, match="disk is full"):
        patch.setattr(database, "connect", cramped)
        s.sessions()
    assert len(s.typed()) == len(PROMPTS)


@pytest.mark.parametrize("encode", [s.lines, s.frames])
@pytest.mark.parametrize("commits", [1, 2, 5])
def test_indexing_goes_on_after_a_kill(commits, encode, monkeypatch):
    s.append(s.codex_file(".jsonl" + ".zst" * (encode is s.frames)), encode(*ROLLOUT))
    monkeypatch.setattr(scan, "SLICE", 1000)
    if not (child := os.fork()):
        left = iter(range(commits))

        def commit(recorder, original=Recorder.commit):
            if next(left, None) is None:
                os.kill(os.getpid(), signal.SIGKILL)
            original(recorder)

        try:
            Recorder.commit, indexer._FIRST_COMMIT, indexer._RAREST_COMMIT = commit, 0, 0
            s.sessions()
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    assert s.typed() == PROMPTS
    assert s.sessions()[s.THREAD].prompts == len(s.found("prompt")) == len(PROMPTS)


@pytest.mark.skipif(sys.platform != "linux", reason="only a forked worker inherits the fault")
def test_a_dead_worker_is_reported(monkeypatch):
    s.claude_session("Hello.")
    with monkeypatch.context() as patch, pytest.raises(DreamError, match="died"):
        patch.setattr(indexer, "_WORTH_A_POOL", 0)
        patch.setattr(workers, "scan", lambda *_: os._exit(1))
        s.sessions()
    assert s.typed() == ["Hello."]


@pytest.mark.skipif(sys.platform != "linux", reason="macOS does not enforce the cap")
def test_the_limits_are_refused_by_name_under_a_memory_cap(project):
    path = s.claude_session("Before.", cwd=str(project))
    os.truncate(path, 400 << 20)
    s.append(path, b"\n" + s.lines(s.claude(2, "After.")))
    s.append(s.codex_file(".jsonl.zst"), s.frames(ROLLOUT[0]) + zstandard.compress(b"\n" * (33 << 20)) * 256)
    os.truncate(s.append(project / "memory/2026-05-01.md", b""), 6 << 20)

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20))

    subprocess.run([sys.executable, "-c", REFRESH], preexec_fn=cap, check=True, timeout=120)
    problems = {session.agent: session for session in s.sessions().values()}
    assert problems["claude"].problem == "one.jsonl: skipped record over 64 MiB (1×)"
    assert (
        problems["codex"].problem
        == f"{s.codex_file('.jsonl.zst').name} cannot be read: it is over 8 GiB when decompressed"
    )
    assert problems["codex"].workspace == s.CWD
    assert "2026-05-01.md cannot be read: it is over 5 MiB" in problems["openclaw"].problem
    assert s.typed() == ["Before.", "After."]


def test_a_transcript_that_does_not_fit_in_memory_costs_only_its_session(monkeypatch):
    prepare = scan._prepare

    def run_out_of_memory(turn, mask):
        if "huge" in turn.text:
            raise MemoryError
        prepare(turn, mask)

    monkeypatch.setattr(scan, "_prepare", run_out_of_memory)
    s.claude_session("small")
    s.claude_session("huge", name="two", first=9)
    assert s.typed() == ["small"]
    assert "not enough memory" in " ".join(session.problem for session in s.sessions().values())
