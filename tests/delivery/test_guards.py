import json
import os

import pytest

from dream_tui import paths
from dream_tui.actions import entries, guards, install
from dream_tui.actions.access import Access
from dream_tui.cli import execute
from dream_tui.delivery import switches
from dream_tui.delivery.hooks import tool_calls
from dream_tui.delivery.traps import guards as stored
from dream_tui.delivery.traps.known import KnownTraps
from dream_tui.errors import DreamError
from dream_tui.memory.entry import Entry, Evidence
from dream_tui.workspace import Workspace
from tests.delivery.hooked import given, reply, through_shell

ERROR = "ModuleNotFoundError: No module named 'shop'"
TRAP = f"`pytest` fails with “{ERROR}”. Use `uv run pytest` instead."
BUILD_FIRST = "`bun test` fails with “Cannot find module '@shop/core'”. Run `bun run build` first."
FIELD = '`gh pr view … --json merged,url` fails with “Unknown JSON field: "merged"”. Use `gh pr view … --json state`.'


@pytest.fixture
def access(project):
    return Access(Workspace(project))


def add(access, text=TRAP, guarded=False):
    saved = entries.add(access, text, "pitfall")
    if guarded:
        guards.switch(access, saved.entries[0], on=True)
    return saved.entries[0], saved.commit


def refusal(project, command, **fields):
    said = reply("before", project, "claude", tool_input={"command": command}, **fields)
    return said.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")


def trap_of(access, text, *quotes):
    evidence = tuple(Evidence("s", "t", quote, speaker="failed command") for quote in quotes)
    return KnownTraps(access.for_reading).of(Entry("e", text, "pitfall", evidence=evidence))


def reminds(trap, command, output, failed):
    row = {"said": TRAP, "passage": ("", TRAP), "errors": trap.errors, "rule": trap.rule}
    event = {"tool_input": {"command": command}, "tool_response": output, "exit_code": failed}
    return TRAP in tool_calls.reminder([row], "codex", event)


def test_a_guard_stops_only_the_known_bad_command(access):
    cases = {
        TRAP: (
            ["pytest", "pytest -q tests/a.py 2>&1 | tail", "cd a && pytest", "(cd a; pytest)", "CI=1 pytest"],
            [
                *("uv run pytest", "uv run pytest || pytest", "pytest-watch", "pytest --version", "which pytest"),
                *('git commit -m "fix; pytest"', r'echo "a \" ; pytest -q"', "ls # then; pytest", "echo 'a\npytest'"),
                *("cat <<EOF\npytest\nEOF", 'echo "$(echo "a; pytest -q")"', "source .venv/bin/activate && pytest"),
            ],
        ),
        BUILD_FIRST: (["bun test", "bun test && bun run build"], ["bun run build && bun test", "bun test:e2e"]),
        FIELD: (["gh pr view 7 --json title,merged"], ["gh pr view 7 --json mergedAt,url", "gh pr list --json merged"]),
        "`node -e …` fails with “Cannot find module 'pg'”.": (["node -e 'require(`pg`)'"], ["node -e 1"]),
        "`jest` hangs without `--runInBand`.": (["jest a"], ["jest --runInBand a"]),
        "`make e2e` fails. Use `CI=1 make e2e`.": (["make e2e"], ["CI=true make e2e", "make"]),
        "`make e2e` fails. Use `make gen && make e2e`.": (["make e2e"], ["make gen && make e2e"]),
        "Never run `git push --force`.": (["git push origin --force"], ["git push --force-with-lease", "git push"]),
        "`pip install .[dev]` fails. Use `pip install '.[dev]'`.": (["pip install .[dev]"], ["pip install '.[dev]'"]),
    }
    for text, (bad, good) in cases.items():
        rule = trap_of(access, text).rule
        assert not rule.is_vague
        assert [line for line in bad + good if rule.stops(line)] == bad


def test_entries_are_understood_however_they_are_worded(access):
    for text in (
        f"`pytest` fails with {ERROR}; use `uv run pytest`.",
        f'pytest fails with "{ERROR}". Use uv run pytest instead.',
        f"Use `uv run pytest`, not `pytest`, which gives `{ERROR}`.",
        f"Tests need `uv run pytest`; plain **`pytest`** always fails in this repo with `{ERROR}`.",
        f'If `pytest` reports "{ERROR}", the way round is `uv run pytest`.',
    ):
        assert trap_of(access, text) == trap_of(access, TRAP)
    assert trap_of(access, "Run tests through uv.", f"E   {ERROR}").errors
    assert trap_of(access, "The build fails when the cache is cold.") == ([], None)


def test_a_reminder_needs_a_failure_and_not_the_errors_text(access):
    trap, output = trap_of(access, TRAP), f"collecting\nE   {ERROR}\n"
    for command, failed in ("pytest", 1), ("python x.py", 1), ("pytest | tail -5", 0), ("make t; ls", 0), ("tox", None):
        assert reminds(trap, command, output, failed), command
    for command, failed in (
        *(("pytest", 0), ("cat build.log", None), ("grep -r Module . | head", 0), ("cat a.log b.log", 1)),
        *(("make | tail; cat old.log", 0), ("docker logs web | tail", 0), ("dream memory show 1a | cat", 0)),
        (f'python -c "print(\\"{ERROR}\\")" | cat', 0),
    ):
        assert not reminds(trap, command, output, failed), command
    assert not reminds(trap, "cat MEMORY.md; pytest", f"- {TRAP}\n1 failed", 1)
    assert not reminds(trap, "pytest", output.replace("shop", "shopify"), 1)


def test_errors_match_whatever_varies_in_them(access):
    cases = (
        ("`cat -A` fails with “cat: illegal option -- A”.", "cat -A x | head", "cat: illegal option -- A", True),
        ("`cat -A` fails with “cat: illegal option -- A”.", "cat a.log | head", "cat: illegal option -- A", False),
        (FIELD, "gh pr view 7 --json merged | cat", 'Unknown JSON field: "merged"', True),
        ("`a` fails with “Size (25 MB) exceeds the quota”.", "b", "Size (301 MB) exceeds the quota", True),
        ("`a` fails with “Cannot locate 'turbo' in …/x/y”.", "a", "Cannot locate `turbo` in /home/x/y.", True),
        ("`a` fails with “ECONNREFUSED 127.0.0.1:5432”.", "a", "ECONNREFUSED 127.0.0.1:6379", False),
        ("`./deploy` fails with “Permission denied”.", "./deploy now", "sh: Permission denied", True),
        ("`./deploy` fails with “Permission denied”.", "rm /x", "rm: Permission denied", False),
    )
    for text, command, output, is_met in cases:
        assert reminds(trap_of(access, text), command, output, 1) == is_met, text


def test_each_agent_is_reminded_every_time_and_stopped_in_its_own_words(access, project):
    add(access, guarded=True)
    assert TRAP in given("start", project)
    events = {
        "claude": {"hook_event_name": "PostToolUseFailure", "error": f"Exit code 1\n{ERROR}"},
        "codex": {"tool_response": ERROR},
        "gemini": {"tool_response": {"llmContent": f"Output: {ERROR}\nExit Code: 1"}},
        "dsh": {"tool_response": [{"type": "text", "text": f"{ERROR}\n[exit code: 1]"}]},
        "opencode": {"tool_response": ERROR, "exit_code": 1},
    }
    for agent, event in events.items():
        assert TRAP in given("after", project, agent, tool_input={"command": "tox"}, **event)
    assert reply("before", project, "gemini", tool_input={"command": "pytest"})["decision"] == "deny"
    assert reply("before", project, tool_input={"command": "uv run pytest"}) == {}
    assert not refusal(project, f"cd {project.parent} && pytest")


def test_a_first_step_lifts_the_guard_for_its_session(access, project):
    add(access, BUILD_FIRST, guarded=True)
    assert "once this session has run `bun run build`" in refusal(project, "bun test")
    assert not refusal(project, "bun run build --all")
    assert not refusal(project, "bun test")
    assert refusal(project, "bun test", session_id="other")


@pytest.mark.parametrize("ending", ["off", "forget", "revert", "purge", "reword"])
def test_a_guard_ends_with_its_entry_and_does_not_come_back(access, project, ending, monkeypatch):
    monkeypatch.chdir(project)
    entry, commit = add(access, guarded=True)
    assert TRAP in refusal(project, "pytest")
    words = {
        "off": ["memory", "guard", entry.id, "--off"],
        "forget": ["memory", "forget", entry.id],
        "revert": ["revert", commit],
        "purge": ["memory", "purge", entry.id, "--yes"],
        "reword": ["memory", "edit", entry.id, "`tox` fails."],
    }
    assert execute(words[ending]) == 0
    assert not refusal(project, "pytest")
    assert not refusal(project, "tox")
    assert entry.id not in stored.file_of(access.workspace).read_text()


def test_a_guard_is_no_commit_and_follows_the_switches(access, project):
    entry, commit = add(access)
    assert not refusal(project, "pytest")
    guards.switch(access, entry, on=True)
    assert access.for_reading.repo.head() == commit
    switches.turn("s1", "use", False)
    assert not refusal(project, "pytest")
    assert refusal(project, "pytest", session_id="s2")
    (access.workspace.data / "settings.toml").write_text("use_memory = false\n")
    assert not refusal(project, "pytest", session_id="s2")


def test_a_personal_trap_counts_in_any_project(access, project):
    add(access.personal, guarded=True)
    assert TRAP in refusal(project, "pytest")
    assert TRAP in given("after", project, tool_input={"command": "tox"}, tool_response=ERROR)


def test_what_cannot_be_guarded_is_refused(access):
    causes = {
        "Be brief.": "names no shell command",
        "`ls …` fails. Use `ls 'a*'`.": "could not tell",
        "`tox` fails. It worked after `rm -rf …`.": "delete files",
    }
    for text, cause in causes.items():
        with pytest.raises(DreamError, match=cause):
            add(access, text, guarded=True)


def test_the_launcher_starts_python_only_on_a_cue_and_lets_through_on_damage(access, project, home):
    install.install(["codex"], {}, access.workspace)
    add(access, guarded=True)

    def run(event, command, output=""):
        fields = {"session_id": "s", "cwd": str(project), "tool_input": {"command": command}, "tool_response": output}
        done = through_shell(home, event, json.dumps(fields, indent=1).encode())
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout

    assert b'"deny"' in run("PreToolUse", "ls\ncd . && pytest -q")
    assert b"uv run pytest" in run("PostToolUse", "tox", ERROR)
    stored.file_of(access.workspace).write_text("guards = [")
    assert run("PreToolUse", "pytest") == b""
    (access.workspace.data / "prepared/before.cues").write_text(":.*pytest\n(\n")
    assert run("PreToolUse", "pytest") == b""

    launcher, spy = home / ".codex/dream-hook", home / "python"
    spy.write_text("#!/bin/sh\necho started\n")
    os.chmod(spy, 0o700)
    launcher.write_text(launcher.read_text().replace("\nhook() {", f"\npython={spy}\nhook() {{"))
    stored.file_of(access.workspace).unlink()
    add(access, guarded=True)
    assert run("PreToolUse", "pytest") == b"started\n"
    assert run("PreToolUse", "uv run pytest") == run("PostToolUse", "pytest", "3 passed\n" * 20_000) == b""
    assert not list(paths.data_dir().glob("sessions/*.lifted"))
