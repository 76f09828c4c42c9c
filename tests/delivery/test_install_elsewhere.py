"""Settings that machines share, that the user has rewritten, or that are read-only."""

import json
import re
import shutil
import subprocess
import tomllib

import pytest

from dream_tui import agent_settings, storage
from dream_tui.cli import execute
from dream_tui.delivery.install.agents import AGENTS
from dream_tui.memory.publish.claude_folder import memory_folder
from dream_tui.sessions.readers import claude, gemini
from tests.delivery.hooked import remember
from tests.delivery.test_install import states, tree, write

SETTINGS = [
    ".claude/settings.json",
    ".claude.json",
    ".codex/hooks.json",
    ".codex/config.toml",
    ".dsh/cordis.patch.yml",
    ".gemini/settings.json",
    ".config/opencode/opencode.json",
]
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def start_hook(settings, project):
    ((hook,),) = (group["hooks"] for group in json.loads(settings.read_text())["hooks"]["SessionStart"])
    event = json.dumps({"session_id": "one", "cwd": str(project)})
    return subprocess.run(hook["command"], shell=True, input=event, capture_output=True, text=True, check=True).stdout


def greeting(server, **where):
    hello = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO})
    with subprocess.Popen(server, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **where) as running:
        print(hello, file=running.stdin, flush=True)
        return running.stdout.readline()


def move_in(monkeypatch, home):
    home.mkdir(exist_ok=True)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("DREAM_HOME", str(home / ".dream"))


def read_only(link, store, text=None):
    """A link to a file in a read-only folder, or without a text to that folder."""
    store.mkdir()
    target = store if text is None else write(store / link.name, text)
    target.chmod(0o555)
    store.chmod(0o555)
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(target)
    return target


def test_only_the_launcher_names_this_machine(home):
    execute(["install", *AGENTS])
    naming = {path.name for path, content in tree(home).items() if content and str(home).encode() in content}
    assert naming == {"dream-hook"}


@pytest.mark.parametrize("shared", [".claude/settings.json", ".claude"])
def test_two_machines_share_their_settings(home, project, monkeypatch, shared):
    remember(project, "Use pnpm.")
    execute(["install", "claude"])
    settings, other = home / ".claude/settings.json", home / "it's another"
    before = settings.read_text()
    with monkeypatch.context() as there:
        move_in(there, other)
        (other / shared).parent.mkdir(exist_ok=True)
        (other / shared).symlink_to(home / shared)
        assert start_hook(settings, project) == ""
        there.setattr("sys.executable", "/usr/bin/env")
        assert execute(["install", "claude"]) == 0
        assert states()["claude"] == "installed"
    shutil.rmtree(other)
    assert (settings.read_text(), states()["claude"]) == (before, "installed")
    assert "pnpm" in start_hook(settings, project)


def test_a_machine_may_keep_claudes_folder_elsewhere(home, project, monkeypatch):
    remember(project, "Use pnpm.")
    execute(["install", "claude"])
    settings = home / ".claude/settings.json"
    with monkeypatch.context() as there:
        there.setenv("CLAUDE_CONFIG_DIR", str(home / "moved"))
        (home / "moved").mkdir()
        (home / "moved/settings.json").symlink_to(settings)
        execute(["install", "claude"])
    shutil.rmtree(home / "moved")
    assert states()["claude"] == "installed"
    assert "pnpm" in start_hook(settings, project)


def test_the_server_starts_through_the_launcher(home, project):
    execute(["install", "codex"])
    server = tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]["dream"]
    assert "serverInfo" in greeting([server["command"], *server["args"]], cwd=project, env={"HOME": str(home)})


@pytest.mark.parametrize(
    ("spelling", "works"),
    [
        (r"$HOME/\1", True),
        (r'\\"$HOME/\1\\"', True),
        (r'\\"${HOME}\\"/\1', True),
        (r"HERE/\1", True),
        (r'\\"~/\1\\"', False),
        (r"'$HOME/\1'", False),
        (r"/Users/other/\1", False),
    ],
)
def test_rewritten_paths_are_recognised(home, spelling, works):
    before = tree(home)
    execute(["install", *AGENTS])
    installed = tree(home)

    def rewrite():
        for file in (home / name for name in SETTINGS):
            file.write_text(re.sub(r"~/(\S+/dream-hook)", spelling.replace("HERE", str(home)), file.read_text()))

    rewrite()
    rewritten = tree(home)
    execute(["install", *AGENTS])
    for file in (home / name for name in SETTINGS if "dsh" not in name):
        assert file.read_bytes() == (rewritten if works else installed)[file]
    assert (home / ".dsh/cordis.patch.yml").read_text().count("dream-hook") == 1
    rewrite()
    execute(["uninstall"])
    assert tree(home) == before


def test_another_machines_entries_are_renewed_with_what_the_user_added(home):
    old = {"type": "command", "command": '/bin/sh "/Users/me/.gemini/dream-hook" start gemini', "timeout": 5}
    mine = {"hooks": [{"command": "say hello"}]}
    server = {
        "command": "/py",
        "args": ["-m", "dream_tui", "mcp"],
        "env": {"A": "1", "DREAM_HOME": "/x"},
        "trust": True,
    }
    found = {"hooks": {"SessionStart": [{"hooks": [old]}, mine, {"hooks": [old]}]}, "mcpServers": {"dream": server}}
    file = write(home / ".gemini/settings.json", json.dumps(found))
    execute(["install", "gemini"])
    found = json.loads(file.read_text())
    renewed = old | {"command": "/bin/sh ~/.gemini/dream-hook start gemini || true"}
    assert found["hooks"]["SessionStart"] == [{"hooks": [renewed]}, mine]
    started = {"command": "/bin/sh", "args": ["-c", "exec /bin/sh ~/.gemini/dream-hook mcp"]}
    assert found["mcpServers"]["dream"] == started | {"env": {"A": "1"}, "trust": True}


@pytest.mark.parametrize(
    "own",
    [
        '[mcp_servers.dream]\nargs = [\n  "-m",\n  "dream_tui", "mcp",\n]\n\n[mcp_servers."dream".env]\nA = "1"\n',
        'mcp_servers.dream.args = ["-m", "dream_tui", "mcp"]\n',
    ],
)
def test_uninstall_keeps_the_comments_around_codexs_server(home, own):
    above, below = '# models\nnote = """\n[mcp_servers.dream]\n"""\n', '\n# my work\n[profiles.work]\nmodel = "y"\n'
    file = write(home / ".codex/config.toml", above + own + below)
    execute(["uninstall"])
    assert file.read_text() == above + below


def test_read_only_settings_are_left_to_the_user_who_is_given_the_text(home, project, capsys):
    remember(project, "Use pnpm.")
    settings = read_only(home / ".claude/settings.json", home / "store", '{"env": {"PRIVATE": "1"}}')
    assert execute(["install", "claude", "codex", "--dry-run"]) == 0
    assert '"SessionStart": [' in capsys.readouterr().out
    assert execute(["install", "claude", "codex", "--json"]) == 1
    (step,), none = (each["by_hand"] for each in json.loads(capsys.readouterr().out))
    assert (none, states()["claude"], states()["codex"]) == ([], "outdated", "untrusted")
    assert "PRIVATE" not in step["text"]

    settings.chmod(0o644)
    settings.write_text(step["text"])
    assert "pnpm" in start_hook(settings, project)
    assert (execute(["install", "claude"]), states()["claude"]) == (0, "installed")
    assert execute(["uninstall"]) == 1
    assert "Remove these" in capsys.readouterr().out
    assert (home / ".claude/dream-hook").exists()
    assert not (home / ".codex").exists()


def test_a_read_only_commands_folder_costs_only_the_command(home, capsys):
    store = read_only(home / ".claude/commands", home / "store")
    execute(["install", "claude"])
    assert "~/.claude/commands/dream.md is in a read-only folder" in capsys.readouterr().out
    assert (states()["claude"], list(store.iterdir())) == ("by hand", [])
    assert execute(["uninstall"]) == 0


def test_nothing_names_a_launcher_that_cannot_be_written(home, capsys):
    read_only(home / ".claude", home / "store")
    before = tree(home)
    execute(["install", "claude"])
    assert "~/.claude.json waits for ~/.claude/dream-hook" in capsys.readouterr().out
    assert tree(home) == before


def test_dreams_own_settings_may_be_read_only(home, capsys):
    read_only(home / ".dream/config/config.toml", home / "store", "")
    assert execute(["install", "claude", "--review", "none"]) == 1
    assert 'review = "none"' in capsys.readouterr().out
    assert states()["claude"] == "installed"


def test_a_second_opencode_config_gets_no_second_server(home):
    first = write(home / ".config/opencode/opencode.jsonc", "{}")
    execute(["install", "opencode"])
    second = write(home / ".config/opencode/opencode.json", "{}")
    execute(["install", "opencode"])
    assert second.read_text() == "{}"
    execute(["uninstall"])
    assert first.read_text() == "{}"


def test_a_failed_write_undoes_that_agent_and_the_others_go_on(home, monkeypatch, capsys):
    write_atomically = storage.write_atomically

    def disk_full(path, content, **how):
        if path.name == ".claude.json":
            raise OSError(28, "No space left on device", str(path))
        write_atomically(path, content, **how)

    monkeypatch.setattr(storage, "write_atomically", disk_full)
    assert execute(["install", "claude", "gemini"]) == 1
    assert "Its files are as they were" in capsys.readouterr().err
    assert (states()["gemini"], (home / ".claude").exists()) == ("installed", False)


def test_a_dry_run_goes_past_a_broken_file(home, capsys):
    write(home / ".claude/settings.json", "{")
    assert execute(["install", "claude", "codex", "--dry-run"]) == execute(["uninstall", "--dry-run"]) == 0
    assert re.search(r"cannot be parsed.*Stop hook", capsys.readouterr().out, re.S)


def test_comments_that_make_an_agent_skip_its_hooks_are_named(home, capsys):
    write(home / ".claude/settings.json", "// mine\n{}")
    execute(["install", "claude"])
    assert "while it has comments" in capsys.readouterr().err
    assert states()["claude"] == "by hand"


def test_every_reader_of_settings_accepts_comments(home, project):
    chosen = (
        '"autoMemoryDirectory": "~/a//b", "cleanupPeriodDays": 7, "general": {"sessionRetention": {"maxAge": "2d"}}'
    )
    file = write(home / ".claude/settings.json", f"\ufeff// it's \"mine\r\n{{{chosen}, /* last\r\n */}}")
    assert memory_folder(project) == home / "a/b"
    assert (claude.retention_days(file.parent), gemini.retention_days(file.parent)) == (7, 2)
    with pytest.raises(json.JSONDecodeError, match="line 3"):
        agent_settings.parse('{/* a\n b */\n"c" 1}')
