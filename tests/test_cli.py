"""The command line's promises: its commands, JSON keys and exit codes."""

import json
import subprocess
import sys

import pytest

from dream_tui.actions.demo.transcripts import Reply, Run, Transcript
from dream_tui.dreaming.run import runs
from dream_tui.workspace import Workspace

RULE = "From now on, always sign release tags."


@pytest.fixture
def session(home, project):
    return Transcript(home, project).add(f"Cut the release. {RULE}", Run("make", "ok"), Reply("\x1b]0;x\x07Done 发布."))


def test_browsing_lists_everything_and_writes_nothing_outside(dream, session, home, project):
    other = Transcript(home, home / "gone", "codex").add("Release it.")
    before = {path for path in home.rglob("*") if ".dream" not in path.parts}
    here = next(each for each in dream("workspaces") if each["path"] == str(project))
    assert (here["layout"], here["model"], here["sessions"], here["undreamed"]) == ("claude", "offline", 1, 1)
    assert here["published"].endswith("/memory/MEMORY.md") and here["repo"].endswith("/repo")
    (listed,) = dream("sessions")
    assert listed.keys() >= {
        "id",
        "agent",
        "workspace",
        "title",
        "started",
        "ended",
        "messages",
        "tool_calls",
        "reason",
    }
    assert (listed["id"], listed["status"], listed["tool_calls"]) == (session.id, "new", 1)
    assert [each["id"] for each in dream("sessions", "-w", home / "gone")] == [other.id]
    turns = dream("show", session.id[:6])["turns"]
    assert [turn["role"] for turn in turns] == ["human", "tool", "tool", "assistant"]
    assert "\x1b" not in dream("show", session.id, as_json=False)
    assert [hit["turn"] for hit in dream("search", "发布")] == [turns[-1]["id"]]
    assert (len(dream("search", "release")), len(dream("search", "release", "--all"))) == (1, 2)
    assert dream("search", '"unclosed AND (*') == []
    for words in (["memory", "list"], ["review"], ["log"], ["journal"]):
        assert dream(*words) == []
    assert dream("run", "--dry-run")["commit"] is None
    assert {path for path in home.rglob("*") if ".dream" not in path.parts} == before


def test_dream_review_and_revert(dream, session):
    result = dream("run")
    assert result.keys() >= {"run", "status", "commit", "calls", "input_tokens", "output_tokens", "cost"}
    assert (result["status"], result["calls"], result["pending"]) == ("changed", 0, 1)
    (pending,) = dream("review")
    assert pending["evidence"][0].items() >= {"session": session.id}.items() and pending["status"] == "pending"
    assert "with no model" in dream("watch", as_json=False)
    assert json.loads(dream("watch", result["run"], "--json", as_json=False).splitlines()[-1])["status"] == "changed"
    dream("review", "accept", pending["id"][:5])
    assert [each["status"] for each in dream("memory", "list")] == ["active"]
    assert "sign release tags" in dream("diff", dream("log")[0]["commit"][:7])["diff"]
    assert dream("run")["status"] == "unchanged"
    reverted = dream("revert", result["commit"])
    assert (dream("memory", "list"), dream("log")[0]["commit"]) == ([], reverted["commit"])
    assert dream("run", "--again")["status"] == "unchanged"
    dream("revert", reverted["commit"])
    assert [each["status"] for each in dream("memory", "list")] == ["active"]


def test_reject_reopen_and_accept_in_other_words(dream, session):
    dream("run")
    (entry,) = dream("review", "--all")
    assert dream("review", "--kind", "fact") == []
    assert dream("review", "reject", "--all")["status"] == "rejected"
    dream("review", "accept", entry["id"], code=1)
    dream("review", "reopen", entry["id"])
    assert dream("review", "accept", entry["id"], "--text", "Sign tags.")["text"] == "Sign tags."
    assert dream("review", "accept", "--all")["commit"] is None


def test_entries_by_hand(dream, home):
    key = "ghp_" + "a1B2" * 9
    entry = dream("memory", "add", f"Use the token {key}", "--kind", "FACT", "--topic", "../Access")
    assert (entry["kind"], entry["topic"]) == ("fact", "access") and key not in json.dumps(entry)
    for words in (["log"], ["diff", "HEAD"], ["memory", "show", entry["id"]]):
        assert key not in dream(*words, as_json=False)
    dream("memory", "edit", entry["id"], "Ask for a token.")
    assert dream("memory", "pin", entry["id"])["pinned"]
    assert dream("memory", "feedback", entry["id"], "useful")["useful"] == 1
    (home / "other").mkdir()
    dream("memory", "copy", entry["id"], home / "other")
    assert [each["text"] for each in dream("-w", home / "other", "memory", "list")] == ["Ask for a token."]
    assert dream("revert", entry["commit"])["conflicts"] == [entry["id"]]
    dream("memory", "forget", entry["id"])
    assert (dream("memory", "list"), len(dream("log"))) == ([], 6)


def test_settings_are_per_workspace_unless_global(dream, home):
    dream("model", "openai/gpt-4o", "--global")
    assert "OPENAI_API_KEY" in dream.errors
    dream("model", "offline")
    dream("config", "set", "Review", "ALL")
    assert (dream("model")["model"], dream("model", "-w", home)["model"]) == ("offline", "openai/gpt-4o")
    assert (dream("config", "get", "review"), dream("config", "get", "review", "--global")) == ("all", "risky")
    dream("config", "unset", "review")
    assert dream("config")["review"] == "risky"


def test_the_journal_takes_pages_and_finds_what_recurs(dream, session):
    dream("run")
    lesson = dream("journal")[0]["lessons"][0]
    dream("journal", "--add", "A rough week.", "--lesson", lesson.lower())
    assert [page["by"] for page in dream("journal", "rough")] == ["you"]
    assert [len(each["pages"]) for each in dream("journal", "--recurring")] == [2]


def test_run_all_gives_one_result_per_workspace(dream, session, home):
    Transcript(home, home / "other", "dsh").add("Hello.")
    assert sorted(each["status"] for each in dream("run", "--all")) == ["changed", "unchanged"]


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (1, "show nothing"),
        (1, "revert --  --help"),
        (1, "diff abc"),
        (1, "memory forget abc"),
        (1, "watch 1999"),
        (2, "fly"),
        (2, "run --review some"),
        (2, "run --since lately"),
        (2, "run --api-base localhost"),
        (2, "config set budget lots"),
        (2, "config get colour"),
        (2, "review accept"),
        (2, "memory add"),
        (2, ""),
    ],
)
def test_an_error_is_one_line_and_an_exit_code(dream, code, words):
    assert dream(*words.split(), code=code, as_json=False) == ""
    assert len(dream.errors.splitlines()) == 1


def test_a_failed_run_still_prints_its_json(dream, session):
    assert dream("run", "--model", "openai/gpt-4o", code=1)["status"] == "failed"
    assert "OPENAI_API_KEY" in dream.errors


def test_a_second_dream_is_refused(dream, project):
    with runs.exclusively(Workspace(project)):
        dream("run", code=3)
    assert dream("stop")["run"] is None


def test_the_demo_dreams_in_a_home_of_its_own(home):
    command = [sys.executable, "-X", "importtime", "-m", "dream_tui", "demo"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True)
    added = [line for line in done.stdout.splitlines() if line.startswith("+- ")]
    removed = [line for line in done.stdout.splitlines() if line.startswith("-- ")]
    assert any("Postgres" in line for line in added) and any("Redis" in line for line in removed)
    assert "sk_live" not in done.stdout
    assert " litellm" not in done.stderr and " textual" not in done.stderr
    assert not list(home.iterdir())


@pytest.mark.parametrize("level", [[], ["--global"]])
@pytest.mark.parametrize("setting", [("layout", "custom"), ("memory_dir", "."), ("memory_dir", "~")])
def test_a_layout_that_cannot_be_used_is_not_stored(dream, session, setting, level):
    dream("config", "set", *setting, *level, code=2)
    assert "memory_dir" in dream.errors
    assert dream("workspaces")[0]["layout"] == "claude"


@pytest.mark.parametrize("key", ["modle", "theme"])
def test_a_key_that_blocks_all_commands_can_be_unset(dream, project, key):
    dream("config", "set", "budget", "3")
    with (Workspace(project).data / "settings.toml").open("a") as file:
        file.write(f"{key} = 'x'\n")
    dream("memory", "list", code=1)
    dream("config", "unset", key)
    assert dream("config", "get", "budget") == 3


def test_a_mistyped_workspace_is_not_listed_afterwards(dream, home):
    assert dream("run", "-w", home / "shpo")["status"] == "unchanged"
    assert dream("workspaces") == []


def test_one_damaged_memory_does_not_hide_the_queue_of_the_others(dream, session, home):
    dream("run")
    dream("memory", "add", "Use tabs.", "-w", home / "other")
    (Workspace(home / "other").data / "repo/.git/HEAD").write_text("junk")
    assert len(dream("review", "--all")) == 1
    assert "damaged" in dream.errors
