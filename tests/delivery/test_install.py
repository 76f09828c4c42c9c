import json
import tomllib

import click
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from dream_tui import agent_settings
from dream_tui import settings as dream_settings
from dream_tui.actions import install
from dream_tui.cli import execute
from dream_tui.cli import install as install_command
from dream_tui.delivery.install.agents import AGENTS
from dream_tui.delivery.install.json_parts import JsonHook
from tests.delivery.hooked import remember

OWN_HOOK = '{"hooks": [{"type": "command", "command": "say done"}]}'
JSON_FILES = [
    "",
    "\n",
    "{}",
    "{\n}\n",
    "// only a comment",
    "{ // nothing yet\n}",
    '{"hooks":{},"mcpServers":{ },"mcp":{}}',
    '{\n\t"hooks": {\n\t\t"Stop": []\n\t}\n}\n',
    f'\ufeff{{\r\n    "hooks": {{"Stop": [{OWN_HOOK}]}}, // mine\r\n    "url": "https://x/*y*/" // é\r\n}}\r\n',
    '{\n  "mcp": {\n    "other": {"command": ["x"]}, /* kept */ "b": {}\n  }\n}\n',
]
TOML_FILES = [
    "",
    'model = "x"',
    '# mine\nmodel = "x" # why\n\n[mcp_servers.other]\ncommand = "y"\n\n',
    '\ufeffmodel = "x"\r\n[features]\r\nhooks = true\r\n',
    'mcp_servers = {other = {command = "y"}}\n',
]
YAML_FILES = [
    "",
    "# nothing yet",
    "[]\n",
    "[{id: a, disabled: true}]",
    "---\n",
    "# mine\n- id: a\n  config: !!js process.env.X\n# the end\n",
    "---\r\n  - id: a\r\n    disabled: true\r\n...\r\n",
    "- insert:\n    - id: other\n      name: x",
]
CASES = [
    ("opencode", ".config/opencode/opencode.json", '{\n  "mcp": {\n    "other": {}, // kept\n  },\n}'),
    *(("claude", ".claude/settings.json", text) for text in JSON_FILES),
    *(("gemini", ".gemini/settings.json", text) for text in JSON_FILES),
    *(("opencode", ".config/opencode/opencode.jsonc", text) for text in JSON_FILES),
    *(("codex", ".codex/config.toml", text) for text in TOML_FILES),
    *(("dsh", ".dsh/cordis.patch.yml", text) for text in YAML_FILES),
]


def tree(home):
    found = (path for path in home.rglob("*") if ".dream" not in path.parts)
    return {path: path.read_bytes() if path.is_file() else None for path in found}


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
    return file


def states():
    return {each.agent: each.state for each in install.status()}


@pytest.mark.parametrize(("agent", "name", "text"), CASES)
def test_install_is_idempotent_and_uninstall_restores_every_byte(home, agent, name, text):
    file = write(home / name, text)
    before = tree(home)
    assert execute(["install", agent]) == 0
    installed, edited = tree(home), file.read_bytes().decode("utf-8-sig")
    if agent == "codex":
        assert tomllib.loads(edited)["mcp_servers"]["dream"]["args"][-1].endswith("dream-hook mcp")
    elif agent == "dsh":
        assert "dream.mjs" in yaml.serialize(yaml.compose(edited))
    else:
        assert "dream" in str(agent_settings.parse(edited)["mcp" if agent == "opencode" else "hooks"])
    assert "\r\n" not in text or edited.count("\n") == edited.count("\r\n")
    assert execute(["install", agent]) == 0
    assert tree(home) == installed
    assert execute(["uninstall"]) == 0
    assert tree(home) == before


def test_uninstall_leaves_memory_and_no_folder_of_its_own(home, project):
    remember(project, "Use pnpm.")
    before = tree(home)
    execute(["install", *AGENTS])
    assert states() == dict.fromkeys(AGENTS, "installed") | {"codex": "untrusted"}
    execute(["uninstall"])
    assert tree(home) == before
    assert list(home.glob(".dream/data/workspaces/shop-*/repo/MEMORY.md"))


def test_uninstall_keeps_later_edits_even_without_its_receipt(home):
    execute(["install", "claude", "codex", "dsh"])
    claude, codex, dsh = home / ".claude/settings.json", home / ".codex/config.toml", home / ".dsh/cordis.patch.yml"
    found, mine = json.loads(claude.read_text()), {"type": "command", "command": "say done"}
    found["hooks"]["Stop"][0]["hooks"].append(mine)
    claude.write_text(json.dumps(found))
    codex.write_text(codex.read_text().replace("command = ", "command=") + "\n[tui]\nfun = true\n")
    dsh.write_text(yaml.safe_dump(yaml.safe_load(dsh.read_text())) + "# mine\n- id: a\n")
    (home / ".dream/data/installed.toml").unlink()
    execute(["uninstall"])
    assert json.loads(claude.read_text()) == {"hooks": {"Stop": [{"hooks": [mine]}]}}
    assert tomllib.loads(codex.read_text()) == {"tui": {"fun": True}}
    assert dsh.read_text() == "# mine\n- id: a\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".claude/settings.json", '{"a": 1 "b": 2}'),
        (".claude/settings.json", '{"hooks": []}'),
        (".claude/settings.json", '{"a": 1, // b\n}'),
        (".claude.json", "[1]"),
        (".codex/hooks.json", '{"hooks": {"Stop": {}}}'),
        (".codex/config.toml", "model = "),
        (".dsh/cordis.patch.yml", "- [a"),
        (".dsh/cordis.patch.yml", "a: b"),
        (".gemini/settings.json", "{"),
    ],
)
def test_an_unreadable_file_is_named_and_stops_only_its_own_agent(home, capsys, name, text):
    file, broken = write(home / name, text), name.split("/")[0].split(".")[1]
    other = "codex" if broken == "gemini" else "gemini"
    before = tree(home)
    assert execute(["install", broken, "--model", "openai/x"]) == 1
    assert str(file) in capsys.readouterr().err
    assert (tree(home), dream_settings.load().model) == (before, "offline")
    assert execute(["install", broken, other]) == 1
    assert str(file) in capsys.readouterr().err
    assert (file.read_text(), [each.parent.name for each in home.glob(".*/dream-hook")]) == (text, [f".{other}"])
    execute(["uninstall", broken, other, "--yes"])
    assert not list(home.glob(".*/dream-hook"))


def test_the_users_own_command_and_server_stay(home, capsys):
    command = write(home / ".claude/commands/dream.md", "Tell me a dream.")
    config = write(home / ".claude.json", '{"mcpServers": {"dream": {"command": "other"}}}')
    execute(["install", "claude"])
    assert capsys.readouterr().err.count("stays as it is") == 2
    execute(["uninstall"])
    assert (command.read_text(), "other" in config.read_text()) == ("Tell me a dream.", True)


def test_a_link_and_its_permissions_stay(home):
    target = write(home / "dotfiles/claude.json", "{}\n")
    target.chmod(0o664)
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").symlink_to(target)
    execute(["install", "claude"])
    assert "SessionStart" in target.read_text()
    assert target.stat().st_mode & 0o777 == 0o664


def test_agents_are_found_by_their_folders_wherever_those_are(home, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(home))
    assert execute(["install"]) == 1
    assert execute(["install", "vim"]) == 2
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "it's here"))
    (home / "it's here").mkdir()
    assert execute(["install", "--json"]) == 0
    assert [each["agent"] for each in json.loads(capsys.readouterr().out)] == ["claude"]
    assert (home / "it's here/.claude.json").exists()
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    execute(["uninstall"])
    assert not list((home / "it's here").iterdir())


def test_a_dry_run_writes_nothing(home, capsys):
    assert execute(["install", "codex", "--dry-run"]) == 0
    assert "Stop hook" in capsys.readouterr().out
    assert not list(home.iterdir())


def test_a_moved_python_changes_no_trusted_hook(home, monkeypatch):
    execute(["install", "codex"])
    hooks, config = home / ".codex/hooks.json", home / ".codex/config.toml"
    before = hooks.read_bytes()
    events = ("session_start", "user_prompt_submit", "stop", "pre_tool_use", "post_tool_use")
    keys = (f'[hooks.state."{hooks}:{event}:0:0"]\n' for event in events)
    config.write_text(config.read_text() + "".join(keys))
    assert states()["codex"] == "installed"
    monkeypatch.setattr("sys.executable", "/elsewhere/python")
    assert states()["codex"] == "outdated"
    execute(["install", "codex"])
    assert (states()["codex"], hooks.read_bytes()) == ("installed", before)
    assert json.loads(before)["hooks"]["Stop"] == [
        {"hooks": [{"type": "command", "command": "/bin/sh ~/.codex/dream-hook stop codex || true", "timeout": 10}]}
    ]


def test_install_asks_for_a_model_and_offers_to_apply_offline_findings(monkeypatch, capsys):
    execute(["install", "codex"])
    assert "need review" in capsys.readouterr().out
    monkeypatch.setattr(install_command, "interactive", lambda: True)
    monkeypatch.setattr(install_command, "confirm", lambda *_: True)
    monkeypatch.setattr(install_command.models, "suggestion", lambda *_: "offline")
    monkeypatch.setattr(click, "prompt", lambda _, default, **__: default)
    execute(["install", "codex"])
    assert dream_settings.stored(None) == {"model": "offline", "review": "none"}


VALUES = st.recursive(
    st.none() | st.integers() | st.text('/*",{}[] \né', max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc/"), inner, max_size=3),
    max_leaves=6,
)
GAPS = st.sampled_from(["", " ", "\n", "\n  ", "\r\n\t", " // c, }\n", "/* ] */"])


def spelled(value, draw):
    if not isinstance(value, dict | list):
        return json.dumps(value)
    items = (
        [(f"{json.dumps(key)}:", each) for key, each in value.items()]
        if isinstance(value, dict)
        else [("", each) for each in value]
    )
    inner = ",".join(draw(GAPS) + label + spelled(each, draw) + draw(GAPS) for label, each in items)
    inner += draw(GAPS)
    return f"{{{inner}}}" if isinstance(value, dict) else f"[{inner}]"


@settings(max_examples=200)
@given(st.data(), st.dictionaries(st.sampled_from("xyz"), VALUES), st.none() | st.lists(VALUES, max_size=2))
def test_a_hook_comes_and_goes_in_any_layout(data, value, others):
    value = value if others is None else value | {"hooks": {"Stop": others}}
    text, empties = spelled(value, data.draw), {}
    part = JsonHook(None, "Stop", {"command": "/bin/sh /a/dream-hook stop claude"})
    added = part.add(text, empties)
    assert agent_settings.parse(added) == value | {"hooks": {"Stop": [*(others or ()), {"hooks": [part.hook]}]}}
    assert part.remove(added, empties) == text
