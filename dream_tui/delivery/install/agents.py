"""What each agent is given, and where."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import platformdirs

import dream_tui
from dream_tui import paths
from dream_tui.delivery.install.json_parts import JsonHook, JsonServer
from dream_tui.delivery.install.parts import LAUNCHER, NAME, SIGNATURE, InstallPart, OwnFile
from dream_tui.delivery.install.toml_parts import TomlServer
from dream_tui.delivery.install.yaml_parts import YamlRows

_SECONDS = 10
_EVENTS = {"SessionStart": "start", "UserPromptSubmit": "prompt", "Stop": "stop"}
_TOOL_EVENTS = {"PreToolUse": "before", "PostToolUse": "after"}
_GEMINI_EVENTS = {"SessionStart": "start", "BeforeAgent": "prompt", "AfterAgent": "stop"}
_GEMINI_TOOL_EVENTS = {"BeforeTool": "before", "AfterTool": "after"}
_MCP = ["-P", "-m", "dream_tui", "mcp"]
_STORE_VARIABLES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")
_SLASH = "the /dream command"
_PLUGIN = "the plugin that delivers memory"
_DESCRIPTION = "Start a dream about this workspace"
_REQUEST = "Repeat this output of dream-tui in one line:"


class Agent(NamedTuple):
    title: str
    home: Callable[[], Path]
    parts: Callable[[Path], list[InstallPart]]
    """Files that others name come first, so that nothing ever points at a missing file."""
    left_to_do: str


def is_present(name: str) -> bool:
    folders = [AGENTS[name].home()]
    if name == "opencode":
        folders.append(paths.from_environment("XDG_DATA_HOME", "~/.local/share") / name)
    return any(folder.is_dir() for folder in folders) or bool(shutil.which(name))


def _claude(home: Path) -> list[InstallPart]:
    is_moved = os.environ.get("CLAUDE_CONFIG_DIR") or home != Path.home() / ".claude"
    servers_folder = home if is_moved else home.parent
    allowed = json.dumps(f"Bash({_command(home, 'dream')})")
    slash_command = _markdown_command(home, f"allowed-tools: {allowed}", "disable-model-invocation: true")
    return [
        _launcher(home),
        *_hooks(home / "settings.json", "claude", _EVENTS, _SECONDS),
        *_hooks(home / "settings.json", "claude", _TOOL_EVENTS | {"PostToolUseFailure": "after"}, _SECONDS, "Bash"),
        JsonServer(servers_folder / ".claude.json", "mcpServers", {"type": "stdio"} | _server()),
        slash_command,
    ]


def _codex(home: Path) -> list[InstallPart]:
    hooks = _hooks(home / "hooks.json", "codex", _EVENTS, _SECONDS)
    hooks += _hooks(home / "hooks.json", "codex", _TOOL_EVENTS, _SECONDS, "Bash")
    return [_launcher(home), *hooks, TomlServer(home / "config.toml", _server())]


def _dsh(home: Path) -> list[InstallPart]:
    plugin = home / "dream.mjs"
    server = {"serverName": NAME, "transport": "stdio"} | _server()
    rows: list[dict[str, object]] = [
        {"id": "dream-tui", "name": str(plugin)},
        {"id": "dream-tui-mcp", "name": "@deepseek-ai/dsh-mcp-client", "config": server},
    ]
    return [_launcher(home), OwnFile(plugin, _PLUGIN, _plugin(home, "dsh")), YamlRows(home / "cordis.patch.yml", rows)]


def _gemini(home: Path) -> list[InstallPart]:
    run = "!{" + _command(home, "dream") + "}"
    prompt = json.dumps(f"{_REQUEST}\n\n{run}", ensure_ascii=False)
    slash_command = f'# {SIGNATURE}.\ndescription = "{_DESCRIPTION}"\nprompt = {prompt}\n'
    return [
        _launcher(home),
        *_hooks(home / "settings.json", "gemini", _GEMINI_EVENTS, _SECONDS * 1000),
        *_hooks(home / "settings.json", "gemini", _GEMINI_TOOL_EVENTS, _SECONDS * 1000, "run_shell_command"),
        JsonServer(home / "settings.json", "mcpServers", _server()),
        OwnFile(home / "commands/dream.toml", _SLASH, slash_command),
    ]


def _opencode(home: Path) -> list[InstallPart]:
    config = home / "opencode.json"
    if not config.exists() and (home / "opencode.jsonc").exists():
        config = home / "opencode.jsonc"
    server = {"type": "local", "command": [sys.executable, *_MCP], "environment": _environment()}
    return [
        _launcher(home),
        OwnFile(home / "plugins/dream.js", _PLUGIN, _plugin(home, "opencode")),
        JsonServer(config, "mcp", server, trailing_commas=True),
        _markdown_command(home),
    ]


def _markdown_command(home: Path, *more_frontmatter: str) -> InstallPart:
    frontmatter = ["---", f"# {SIGNATURE}.", f"description: {_DESCRIPTION}", *more_frontmatter, "---"]
    body = [_REQUEST, "", f"!`{_command(home, 'dream')}`"]
    return OwnFile(home / "commands/dream.md", _SLASH, "\n".join(frontmatter + body) + "\n")


def _hooks(file: Path, agent: str, events: dict[str, str], timeout: int, tool: str = "") -> list[InstallPart]:
    """Codex's trust covers these definitions, so they must never change. A missing launcher is no failure either."""
    hooks: list[InstallPart] = []
    for event, step in events.items():
        command = f"{_command(file.parent, step)} {agent} || true"
        hooks.append(JsonHook(file, event, {"type": "command", "command": command, "timeout": timeout}, tool))
    return hooks


def _command(home: Path, step: str) -> str:
    return f"/bin/sh {shlex.quote(str(home / LAUNCHER))} {step}"


def _launcher(home: Path) -> InstallPart:
    package = Path(dream_tui.__file__).parent.parent
    values = {"python": sys.executable, "package": package, "data": paths.data_dir(), "config": paths.config_dir()}
    lines = [f"{name}={shlex.quote(str(value))}" for name, value in values.items()]
    environment = _environment()
    if dream_home := environment.pop("DREAM_HOME", None):
        lines.append(f'[ -n "$DREAM_HOME" ] || export DREAM_HOME={shlex.quote(dream_home)}')
    # The agent may run with a project's own Python settings, or with other folders than this shell has.
    lines.append(f"unset PYTHONHOME PYTHONPATH {' '.join(_STORE_VARIABLES)}")
    lines += [f"export {name}={shlex.quote(value)}" for name, value in environment.items()]
    script = _template(LAUNCHER).replace("@SETUP@", "\n".join(lines))
    return OwnFile(home / LAUNCHER, "the script that starts dream", script)


def _plugin(home: Path, agent: str) -> str:
    shared = _template("call.mjs").replace("@AGENT@", json.dumps(agent))
    return shared.replace("@LAUNCHER@", json.dumps(str(home / LAUNCHER))) + _template(f"{agent}.mjs")


def _server() -> dict[str, object]:
    server: dict[str, object] = {"command": sys.executable, "args": _MCP}
    if environment := _environment():
        server["env"] = environment
    return server


def _environment() -> dict[str, str]:
    """The variables that say where dream's files are. Agents give a server almost none of their own."""
    variables = {name: os.environ[name] for name in _STORE_VARIABLES if os.environ.get(name)}
    if python_path := _needed_python_path():
        variables["PYTHONPATH"] = python_path
    if os.environ.get("DREAM_HOME"):
        variables["DREAM_HOME"] = str(paths.data_dir().parent)
    return variables


def _needed_python_path() -> str:
    """Of PYTHONPATH, only what dream itself was found through."""
    needed = {Path(str(module.__file__)).parent.parent for module in (dream_tui, platformdirs)}
    folders = [Path(each).absolute() for each in os.environ.get("PYTHONPATH", "").split(os.pathsep) if each]
    return os.pathsep.join(str(folder) for folder in folders if folder in needed)


def _template(name: str) -> str:
    return (resources.files(__package__) / "templates" / name).read_text(encoding="utf-8")


AGENTS = {
    "claude": Agent("Claude Code", paths.claude_home, _claude, "Start a new session."),
    "codex": Agent(
        "Codex",
        lambda: paths.from_environment("CODEX_HOME", "~/.codex"),
        _codex,
        "Start `codex` once and trust dream's hooks when it asks. Until then it skips them silently.",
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
