"""What each agent is given, and where."""

import json
import os
import shutil
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from dream_tui import agent_settings, paths
from dream_tui.delivery.install import launcher
from dream_tui.delivery.install.json_parts import JsonHook, JsonServer
from dream_tui.delivery.install.parts import LAUNCHER, NAME, SIGNATURE, SLASH_COMMAND, InstallPart, OwnFile
from dream_tui.delivery.install.servers import Server
from dream_tui.delivery.install.toml_parts import TomlServer
from dream_tui.delivery.install.yaml_parts import YamlRows

_SECONDS = 10
_EVENTS = {"SessionStart": "start", "UserPromptSubmit": "prompt", "Stop": "stop"}
_TOOL_EVENTS = {"PreToolUse": "before", "PostToolUse": "after"}
_GEMINI_EVENTS = {"SessionStart": "start", "BeforeAgent": "prompt", "AfterAgent": "stop"}
_GEMINI_TOOL_EVENTS = {"BeforeTool": "before", "AfterTool": "after"}
_PLUGIN = "the plugin that delivers memory"
_DESCRIPTION = "Start a dream about this workspace"
_REQUEST = "Repeat this output of dream-tui in one line:"


class Agent(NamedTuple):
    title: str
    home: Callable[[], Path]
    parts: Callable[[Path], list[InstallPart]]
    """Files that others name come first, so that nothing ever points at a missing file."""
    left_to_do: str
    plain_json: str = ""
    """The file whose hooks the agent ignores, without a word, once it has a comment."""


def is_present(name: str) -> bool:
    folders = [AGENTS[name].home()]
    if name == "opencode":
        folders.append(paths.from_environment("XDG_DATA_HOME", "~/.local/share") / name)
    return any(folder.is_dir() for folder in folders) or bool(shutil.which(name))


def _claude(home: Path) -> list[InstallPart]:
    is_moved = os.environ.get("CLAUDE_CONFIG_DIR") or home != Path.home() / ".claude"
    servers_folder = home if is_moved else home.parent
    allowed = json.dumps(f"Bash({launcher.command(home, 'dream')})")
    slash_command = _markdown_command(home, f"allowed-tools: {allowed}", "disable-model-invocation: true")
    return [
        _launcher(home),
        *_hooks(home / "settings.json", "claude", _EVENTS, _SECONDS),
        *_hooks(home / "settings.json", "claude", _TOOL_EVENTS | {"PostToolUseFailure": "after"}, _SECONDS, "Bash"),
        JsonServer(servers_folder / ".claude.json", "mcpServers", Server(home, {"type": "stdio"})),
        slash_command,
    ]


def _codex(home: Path) -> list[InstallPart]:
    hooks = _hooks(home / "hooks.json", "codex", _EVENTS, _SECONDS)
    hooks += _hooks(home / "hooks.json", "codex", _TOOL_EVENTS, _SECONDS, "Bash")
    return [_launcher(home), *hooks, TomlServer(home / "config.toml", Server(home))]


def _dsh(home: Path) -> list[InstallPart]:
    plugin = home / "dream.mjs"
    server = Server(home, {"serverName": NAME, "transport": "stdio"})
    rows = YamlRows(
        home / "cordis.patch.yml", _rows(f"./{plugin.name}", server.wanted), _rows(str(plugin), server.direct)
    )
    return [_launcher(home), OwnFile(plugin, _PLUGIN, _plugin(home, "dsh")), rows]


def _rows(plugin: str, server: dict[str, object]) -> list[dict[str, object]]:
    return [
        {"id": "dream-tui", "name": plugin},
        {"id": "dream-tui-mcp", "name": "@deepseek-ai/dsh-mcp-client", "config": server},
    ]


def _gemini(home: Path) -> list[InstallPart]:
    run = "!{" + launcher.command(home, "dream") + "}"
    prompt = json.dumps(f"{_REQUEST}\n\n{run}", ensure_ascii=False)
    slash_command = f'# {SIGNATURE}.\ndescription = "{_DESCRIPTION}"\nprompt = {prompt}\n'
    return [
        _launcher(home),
        *_hooks(home / "settings.json", "gemini", _GEMINI_EVENTS, _SECONDS * 1000),
        *_hooks(home / "settings.json", "gemini", _GEMINI_TOOL_EVENTS, _SECONDS * 1000, "run_shell_command"),
        JsonServer(home / "settings.json", "mcpServers", Server(home)),
        OwnFile(home / "commands/dream.toml", SLASH_COMMAND, slash_command),
    ]


def _opencode(home: Path) -> list[InstallPart]:
    configs = [home / "opencode.json", home / "opencode.jsonc"]
    config = max(configs, key=lambda file: (_has_server(file), file.exists()))
    server = Server(home, {"type": "local"}, one_list=True)
    return [
        _launcher(home),
        OwnFile(home / "plugins/dream.js", _PLUGIN, _plugin(home, "opencode")),
        JsonServer(config, "mcp", server, trailing_commas=True),
        _markdown_command(home),
    ]


def _has_server(opencode_config: Path) -> bool:
    servers = agent_settings.read(opencode_config).get("mcp")
    return isinstance(servers, dict) and NAME in servers


def _markdown_command(home: Path, *more_frontmatter: str) -> InstallPart:
    frontmatter = ["---", f"# {SIGNATURE}.", f"description: {_DESCRIPTION}", *more_frontmatter, "---"]
    body = [_REQUEST, "", f"!`{launcher.command(home, 'dream')}`"]
    return OwnFile(home / "commands/dream.md", SLASH_COMMAND, "\n".join(frontmatter + body) + "\n")


def _hooks(file: Path, agent: str, events: dict[str, str], timeout: int, tool: str = "") -> list[InstallPart]:
    """Codex's trust covers these definitions, so one that works never changes. A missing launcher is no failure."""
    hooks: list[InstallPart] = []
    for event, step in events.items():
        command = f"{_hook_command(file.parent, agent, step)} {agent} || true"
        hooks.append(JsonHook(file, event, {"type": "command", "command": command, "timeout": timeout}, tool))
    return hooks


def _hook_command(home: Path, agent: str, step: str) -> str:
    """Where Claude Code's folder was moved, another machine that shares the settings may have it elsewhere."""
    if agent == "claude" and home != Path.home() / ".claude" and os.environ.get("CLAUDE_CONFIG_DIR") == str(home):
        return f'/bin/sh "${{CLAUDE_CONFIG_DIR:-$HOME/.claude}}/{LAUNCHER}" {step}'
    return launcher.command(home, step)


def _launcher(home: Path) -> InstallPart:
    return launcher.Launcher(home / LAUNCHER, "the script that starts dream", _template(LAUNCHER))


def _plugin(home: Path, agent: str) -> str:
    inside = launcher.within_home(home / LAUNCHER)
    place = f"process.env.HOME + {json.dumps(f'/{inside}')}" if inside else json.dumps(str(home / LAUNCHER))
    shared = _template("call.mjs").replace("@AGENT@", json.dumps(agent))
    return shared.replace("@LAUNCHER@", place) + _template(f"{agent}.mjs")


def _template(name: str) -> str:
    return (resources.files(__package__) / "templates" / name).read_text(encoding="utf-8")


AGENTS = {
    "claude": Agent("Claude Code", paths.claude_home, _claude, "Start a new session.", "settings.json"),
    "codex": Agent(
        "Codex",
        lambda: paths.from_environment("CODEX_HOME", "~/.codex"),
        _codex,
        "Start `codex` once and trust dream's hooks when it asks. Until then it skips them silently.",
        "hooks.json",
    ),
    "dsh": Agent("DeepSeek Harness", lambda: paths.from_environment("DSH_HOME", "~/.dsh"), _dsh, "Restart it."),
    "gemini": Agent(
        "Gemini CLI",
        lambda: paths.from_environment("GEMINI_CLI_HOME", "~") / ".gemini",
        _gemini,
        "Start a new session, in a folder that it trusts.",
    ),
    "opencode": Agent(
        "opencode",
        lambda: paths.from_environment("XDG_CONFIG_HOME", "~/.config") / "opencode",
        _opencode,
        "Restart it.",
    ),
}
