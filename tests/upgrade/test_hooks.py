"""The scripts and plugins that the released version installed keep working, without a new install."""

import json
import shutil
import subprocess
from datetime import UTC, datetime

import pytest

from dream_tui.actions import doctor, install
from dream_tui.delivery.install import opencode_plugin
from tests.delivery.test_install_elsewhere import greeting
from tests.helpers import wait_for
from tests.upgrade import story

QUESTION = "why does the invoice importer reject the ledger export?"
NEW_RULE = "Always run the linter before you push."
OPENCODE = """
const { Dream } = await import(process.argv[1])
const plugin = await Dream({ directory: process.cwd(), client: {} }), system = []
await plugin['experimental.chat.system.transform']({ sessionID: 'later' }, { system })
console.log(system.join())
"""
DSH = """
const { apply } = await import(process.argv[1])
const session = { header: { id: 'later', cwd: process.cwd() } }
const variable = (_, read) => console.log(read({ agent: { session } }))
apply({ systemPrompt: { variable, section() {} }, on() {}, inject() {} })
"""


def hook(released, event, **fields):
    """Run a hook by the command in Codex's hooks.json."""
    command = json.loads((released.path / ".codex/hooks.json").read_text())["hooks"][event][0]["hooks"][0]["command"]
    stdin = json.dumps({"session_id": "later", "cwd": str(released.project)} | fields)
    output = subprocess.run(command, shell=True, input=stdin, capture_output=True, text=True, check=True).stdout
    return json.loads(output or "{}")


def given(reply):
    return reply["hookSpecificOutput"]["additionalContext"]


def add_session_now(released):
    return released.add_session("later", datetime.now(UTC).isoformat(), NEW_RULE)


def assert_new_rule_is_learned(dream):
    assert json.loads(dream("watch", "--json", as_json=False).splitlines()[-1])["status"] == "changed"
    assert NEW_RULE in [entry["text"] for entry in dream("review")]


def test_start_and_prompt_deliver_from_the_files_that_were_prepared(released):
    (released.project / "AGENTS.md").unlink()
    start = hook(released, "SessionStart")
    assert story.ACCEPTED in given(start)
    assert str(released.published / "billing.md") in given(start)
    assert story.REJECTED not in given(start)
    assert "3 entries" in start["systemMessage"]
    assert story.HAND_WRITTEN in given(hook(released, "UserPromptSubmit", prompt=QUESTION))
    assert hook(released, "UserPromptSubmit", prompt=QUESTION) == {}


def test_start_delivers_what_this_version_adds(released, dream):
    dream("memory", "add", NEW_RULE, "--pin")
    assert NEW_RULE in given(hook(released, "SessionStart"))


def test_missing_tool_hooks_are_a_warning_until_the_next_install(released, dream):
    def about_claude():
        (check,) = [each for each in doctor._hooks() if each.detail.startswith("Claude Code")]
        return check

    assert about_claude().status == "warning"
    assert "guards are missing" in about_claude().detail
    assert "Run `dream install claude codex dsh opencode`." in install.upgrade_notice()
    dream("install", "claude", "codex", "dsh", "opencode", "--yes")
    assert about_claude().status == "ok"
    assert install.upgrade_notice() == ""


@pytest.mark.parametrize(("version", "delivers"), [(1, True), (2, False)])
def test_the_opencode_plugin_delivers_only_under_version_1(released, monkeypatch, version, delivers):
    monkeypatch.setattr(opencode_plugin, "program_version", lambda: version)
    (status,) = [each for each in install.status() if each.agent == "opencode"]
    assert status.delivers == delivers and "dream install opencode" in status.fix


def test_stop_starts_a_dream(released, dream):
    dream("run")  # Automatic dreams would wait for a while after the one that died.
    dream("config", "set", "daily_hours", "0")
    runs = released.store / "runs"
    earlier = set(runs.iterdir())
    hook(released, "Stop", transcript_path=str(add_session_now(released)))
    wait_for(lambda: set(runs.iterdir()) != earlier)
    assert_new_rule_is_learned(dream)


def test_the_launcher_starts_the_server_for_settings_that_a_newer_machine_wrote(released):
    assert "serverInfo" in greeting(["/bin/sh", released.path / ".claude/dream-hook", "mcp"])


def test_the_slash_command_starts_a_dream(released, dream):
    add_session_now(released)
    subprocess.run(["/bin/sh", released.path / ".claude/dream-hook", "dream"], capture_output=True, check=True)
    assert_new_rule_is_learned(dream)


@pytest.mark.skipif(not shutil.which("node"), reason="Plugins need Node.js.")
@pytest.mark.parametrize(
    ("file", "host"),
    [(".config/opencode/plugins/dream.js", OPENCODE), (".dsh/dream.mjs", DSH)],
    ids=["opencode", "dsh"],
)
def test_the_plugins_deliver_memory(released, file, host):
    (released.project / "AGENTS.md").unlink()
    module = shutil.copy(released.path / file, released.path / "plugin.mjs")
    command = ["node", "--input-type=module", "--eval", host, module]
    assert story.ACCEPTED in subprocess.run(command, capture_output=True, text=True, check=True).stdout
