import json
import os
import shutil
import subprocess
import sys

import pytest

from dream_tui import projects, settings
from dream_tui.actions.access import open_memory
from dream_tui.cli import execute
from dream_tui.delivery import switches
from dream_tui.delivery.hooks import messages
from dream_tui.memory import edits
from dream_tui.memory.publish import claude_folder
from dream_tui.workspace import Workspace
from tests.delivery.hooked import given, remember, reply, through_shell
from tests.helpers import run_git

RULE = "Name release branches after seabirds."


def notes(project, index="", **topics):
    """Hand-written memory in the project layout, taken in by one change."""
    (project / "memory").mkdir()
    (project / "MEMORY.md").write_text(index)
    for name, lines in topics.items():
        (project / "memory" / f"{name}.md").write_text("".join(f"- {line}\n" for line in lines))
    return remember(project, RULE)


def test_the_index_is_marked_masked_and_leads_to_files(project):
    index = "# Never do\n- Deploy with password=hunter2secret.\n- [Money](memory/money.md) — rounding\n"
    notes(project, index, money=["Round half up."])
    text = given("start", project / "src")
    assert text.startswith(messages.INDEX_OPENING)
    assert "## Never do\n- Deploy with password=[masked]" in text
    assert f"- {RULE}\n" in text
    assert f"- {project}/memory/money.md (rounding)\n" in text


@pytest.mark.parametrize(
    ("agent", "size"), [("claude", messages.units), ("codex", lambda text: len(text.encode()))], ids=["claude", "codex"]
)
def test_the_index_fits_the_agent_in_whole_entries(project, agent, size):
    lines = [f"规则{number}：{'部署前运行迁移🦤' * 14}。" for number in range(150)]
    notes(project, "".join(f"- {line}\n" for line in lines), money=["Round half up."])
    text = given("start", project, agent)
    assert 9400 < size(text) <= 10_000
    assert {line[2:] for line in text.splitlines() if "规则" in line} < set(lines)
    assert "money.md" in text
    assert "Not everything fits" in text


def test_claude_code_is_not_sent_what_it_loads(project, monkeypatch):
    settings.change(Workspace(project), "layout", "claude")
    remember(project, RULE)
    assert not given("start", project, "claude")
    assert not given("prompt", project, "claude", prompt="release branches")
    assert not given("prompt", project, "claude", prompt="release branches", session_id="no start hook")
    assert RULE in given("start", project, "codex", session_id="s2")
    remember(project, "Sign tags with the yubikey.")
    assert "yubikey" in given("prompt", project, "claude", prompt="sign the tags")
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1")
    assert RULE in given("start", project, "claude")


def test_what_stands_in_the_agents_own_instructions_is_left_out(project):
    remember(project, RULE)
    assert execute(["bridge", "--apply", "-w", str(project)]) == 0
    assert RULE not in given("start", project, "codex")
    assert RULE in given("start", project, "gemini")
    (project / "CLAUDE.md").write_text("This hides AGENTS.md.")
    assert RULE in given("start", project, "claude")


def test_a_resumed_session_gets_only_what_is_new_and_a_compacted_one_everything(project):
    remember(project, RULE)
    given("start", project)
    assert not given("start", project, source="resume")
    remember(project, "Use pnpm.")
    resumed = given("start", project, source="resume")
    assert ("pnpm" in resumed, RULE in resumed) == (True, False)
    assert RULE in given("start", project, source="compact")


def test_only_this_workspaces_active_entries_are_given_and_the_user_hears_of_the_rest(project, home):
    (added, waiting), _ = remember(project, RULE, "Seabirds need a changelog.")
    with open_memory(Workspace(project)).changing() as draft:
        draft.put(waiting.but(status="pending"))
    assert "changelog" not in given("prompt", project, prompt="seabirds changelog")
    answer = reply("start", project)
    assert "1 entry needs" in answer["systemMessage"]
    assert "changelog" not in str(answer)
    (home / "other/shop/.git").mkdir(parents=True)
    assert not reply("start", home / "other/shop")
    with open_memory(Workspace(project)).changing() as draft:
        edits.forget(draft, added)
    assert RULE not in given("start", project) + given("prompt", project, prompt="seabirds")


def test_a_task_gets_three_entries_once_within_the_limit(project):
    notes(
        project,
        money=[f"Invoice rule {n}: {'x' * 900}" for n in range(4)] + ["Invoice " + "y" * 3000],
        b=[f"Refund note {n}." for n in range(5)],
    )
    text = given("prompt", project, prompt="fix the invoice")
    assert (text.count("\n- "), len(text) <= 3000) == (2, True)
    assert [given("prompt", project, prompt="a refund").count("\n- ") for _ in range(3)] == [3, 2, 0]
    assert not given("prompt", project, prompt="what is the weather like?", session_id="s2")
    assert not given("prompt", project, prompt="<task-notification>refund", session_id="s2")


def test_the_switches_are_separate_at_each_level(project, capsys):
    remember(project, RULE)
    given("start", project)
    here = ["-w", str(project)]
    assert execute(["switch", "use", "off", "--session", "s1", *here]) == 0
    assert (given("start", project), switches.contributes("s1")) == ("", True)
    assert execute(["switch", "contribute", "off", "--session", "nobody", *here]) == 1
    execute(["switch", "use", "off", "--global", *here])
    assert not given("prompt", project, prompt="seabirds", session_id="s2")
    execute(["switch", "use", "on", *here])
    assert RULE in given("start", project, session_id="s2")
    capsys.readouterr()
    execute(["switch", "contribute", "off", "--session", "s2", "--json", *here])
    assert json.loads(capsys.readouterr().out) == {
        "use": {"on": True, "level": "workspace"},
        "contribute": {"on": False, "level": "session"},
    }
    settings.file_of(Workspace(project)).write_bytes(b'\xef\xbb\xbfUse-Memory = "No"\r\n')
    assert not given("start", project, session_id="s2")


def test_a_revert_with_plain_git_reaches_the_next_session(project):
    _, commit = remember(project, RULE)
    run_git(Workspace(project).data / "repo", "revert", "--no-edit", commit)
    assert RULE not in given("start", project)


def test_hooks_find_the_same_data_folder_from_a_worktree(project, home):
    (home / "tree").mkdir()
    (home / "tree/.git").write_text(f"gitdir: {project}/.git/worktrees/tree\n")
    remember(project, RULE)
    assert RULE in given("start", home / "tree")
    assert projects.data_name(str(project)) == Workspace(project).data.name


@pytest.mark.parametrize("damage", ["none", "stdin", "prepared", "settings", "python", "launcher", "store"])
def test_installed_hooks_exit_0_whatever_is_broken(home, project, damage):
    remember(project, RULE)
    execute(["install", "codex", "-w", str(project)])
    execute(["config", "set", "schedule", "off", "--global", "-w", str(project)])
    execute(["config", "set", "schedule", "off", "-w", str(project)])
    data, launcher = Workspace(project).data, home / ".codex/dream-hook"
    {
        "prepared": lambda: (data / "prepared/recall.json").write_text('{"format": 1, "texts": 3'),
        "settings": lambda: (data / "settings.toml").write_text("use_memory = ["),
        "python": lambda: launcher.write_text(launcher.read_text().replace(sys.executable, "/gone")),
        "launcher": launcher.unlink,
        "store": lambda: shutil.rmtree(home / ".dream"),
    }.get(damage, lambda: None)()
    (project / "json.py").write_text("raise SystemExit('a project must not shadow the standard library')")
    for event in "UserPromptSubmit", "SessionStart", "Stop":
        stdin = b"\xff{" if damage == "stdin" else {"cwd": str(project), "prompt": "seabirds"}
        done = through_shell(home, event, stdin, cwd=project, env=os.environ | {"PYTHONPATH": str(project)})
        assert done.returncode == 0
        assert not done.stderr or damage == "launcher"
        assert (RULE.encode() in done.stdout) == (damage in ("none", "prepared") and event != "Stop")


def test_hooks_import_only_the_standard_library():
    code = "import sys, dream_tui.delivery.hooks.main, dream_tui.delivery.hooks.task_recall; print(*sys.modules)"
    root = os.path.dirname(os.path.dirname(projects.__file__))
    loaded = subprocess.check_output([sys.executable, "-S", "-c", code], cwd=root, text=True).split()
    assert not {"typing", "pathlib", "subprocess", "tomllib"} & set(loaded)


@pytest.mark.parametrize("is_claudes", [True, False])
def test_memory_that_dream_has_not_met_yet_is_delivered(project, is_claudes):
    assert not given("start", project)
    assert not Workspace(project).data.exists()
    folder = claude_folder.memory_folder(project) if is_claudes else project
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "MEMORY.md").write_text(f"* {RULE}")
    assert RULE in given("start", project)
    assert (folder / "MEMORY.md").read_text() == f"* {RULE}"
