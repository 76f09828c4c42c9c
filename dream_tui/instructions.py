"""The instruction files that each agent loads by itself, found as that agent finds them.

Where an agent's behaviour is in doubt a file counts as not loaded: a rule that arrives twice does less harm than one
that never arrives. Hooks import this, so it does without pathlib and typing.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator

from dream_tui import agent_settings
from dream_tui.projects import is_within

Loaded = dict[str, str]
"""By path, the part of each file's text that reaches the model."""

CODEX_BYTES = 32_768
CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_DSH_BYTES = 65_536
_DSH_FILES = ("AGENTS.md", "CLAUDE.md", "AGENTS.local.md", "CLAUDE.local.md")
_IMPORT_DEPTH = 4
_LARGEST_FILE = 1 << 20
# Left for `re` to compile at first use, since most files need none of them.
_CODE = r"(?ms)^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)|`[^`\n]+`"
_COMMENT = r"(?ms)^[ \t]*<!--.*?-->"
_IMPORT = r"(?<!\S)@((?:\\ |\S)*[\w/])"
_SCOPED_RULE = r"(?s)\s*---\s*\n(?:(?!\n---).)*?\bpaths\s*:"


def loaded_by(agent: str, cwd: str) -> Loaded:
    """What a session of the agent that starts in this folder has, the user's own files included."""
    return _AGENTS[agent](cwd) if agent in _AGENTS else {}


def of_project(root: str) -> list[str]:
    """The project's files that some agent loads, or would if no other file hid them. A linked file comes once."""
    paths = [f"{root}/{name}" for name in ("AGENTS.md", *CLAUDE_FILES, "GEMINI.md")]
    for agent in _AGENTS:
        paths += loaded_by(agent, root)
    by_real_path: dict[str, str] = {}
    for path in sorted(paths, key=os.path.islink):
        if is_within(path, root) and path.lower().endswith(".md") and os.path.isfile(path):
            by_real_path.setdefault(os.path.realpath(path), path)
    return list(by_real_path.values())


def read(path: str) -> str:
    """Empty for anything but a readable file of an ordinary size."""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > _LARGEST_FILE:
            return ""
        with open(path, encoding="utf-8-sig", errors="replace", newline="") as file:
            return file.read()
    except OSError:
        return ""


def claude_home() -> str:
    return _home("CLAUDE_CONFIG_DIR", "~/.claude")


def claude_settings(root: str) -> dict[str, object]:
    """The user's, overridden by the project's."""
    project = f"{root}/.claude"
    chosen: dict[str, object] = {}
    for file in (f"{claude_home()}/settings.json", f"{project}/settings.json", f"{project}/settings.local.json"):
        chosen |= agent_settings.read(file)
    return chosen


def claude_files(cwd: str) -> list[str]:
    """Claude Code's own files in this folder and all above it. Any one of them hides every AGENTS.md."""
    paths = _existing(_folders_down_to(cwd), CLAUDE_FILES)
    return [path for path in paths if path != f"{claude_home()}/CLAUDE.md"]


def gemini_names(cwd: str) -> list[str]:
    """Those of `context.fileName`, which add to GEMINI.md."""
    chosen: object = []
    for folder in (_gemini_home(), f"{cwd}/.gemini"):
        context = agent_settings.read(f"{folder}/settings.json").get("context")
        if isinstance(context, dict):
            chosen = context.get("fileName", chosen)
    return [*_strings(chosen), "GEMINI.md"]


def imports(path: str, text: str) -> list[str]:
    """The paths that a file names after an @. They are relative to the file, and none counts in code."""
    if "@" not in text:
        return []
    prose = re.sub(_CODE, " ", re.sub(_COMMENT, "", text))
    names = (os.path.expanduser(name.replace("\\ ", " ")) for name in re.findall(_IMPORT, prose) if "\0" not in name)
    return [os.path.normpath(os.path.join(os.path.dirname(path), name)) for name in names]


def _claude(cwd: str) -> Loaded:
    home, folders = claude_home(), _folders_down_to(cwd)
    loaded = _with_imports([f"{home}/CLAUDE.md", *_claude_rules(home)], within="/")
    own = claude_files(cwd)
    rules = [path for folder in folders for path in _claude_rules(f"{folder}/.claude")]
    # An import from outside the session's folder waits for the user's approval.
    loaded |= _with_imports(_not_excluded(own + rules, cwd), within=cwd)
    if not own:
        loaded |= _texts(_not_excluded(_existing(folders, ("AGENTS.md", ".claude/AGENTS.md")), cwd))
    return {path: re.sub(_COMMENT, "", text) if "<!--" in text else text for path, text in loaded.items()}


def _claude_rules(folder: str) -> Iterator[str]:
    """A rule with `paths` is loaded only once the session touches such a path."""
    for parent, _, names in os.walk(f"{folder}/rules"):
        for name in sorted(names):
            if name.endswith(".md") and not re.match(_SCOPED_RULE, read(f"{parent}/{name}")):
                yield f"{parent}/{name}"


def _not_excluded(paths: list[str], cwd: str) -> list[str]:
    patterns = _strings(claude_settings(cwd).get("claudeMdExcludes")) if paths else []
    if not patterns:
        return paths
    from fnmatch import fnmatch

    return [path for path in paths if not any(fnmatch(path, pattern) for pattern in patterns)]


def _codex(cwd: str) -> Loaded:
    def in_folder(folder: str) -> list[str]:
        return _existing([folder], ("AGENTS.override.md", "AGENTS.md"))[:1]

    loaded = _texts(in_folder(_home("CODEX_HOME", "~/.codex")))
    room = CODEX_BYTES
    for folder in _folders_in_repository(cwd):
        for path, text in _texts(in_folder(folder)).items():
            if room > 0:
                loaded[path] = text.encode()[:room].decode(errors="ignore")
            room -= len(text.encode())
    return loaded


def _dsh(cwd: str) -> Loaded:
    """Over its budget it drops the broadest files, and then cuts the last."""
    paths = [f"{_home('DSH_HOME', '~/.dsh')}/AGENTS.md", *_existing(_folders_in_repository(cwd), _DSH_FILES)]
    loaded = _texts(paths)
    while len(loaded) > 1 and len("".join(loaded.values()).encode()) > _DSH_BYTES:
        del loaded[next(iter(loaded))]
    return {path: text.encode()[:_DSH_BYTES].decode(errors="ignore") for path, text in loaded.items()}


def _gemini(cwd: str) -> Loaded:
    home, names, folders = _gemini_home(), gemini_names(cwd), _folders_in_repository(cwd)
    return _with_imports(_existing([home], names), home) | _with_imports(_existing(folders, names), folders[0])


def _opencode(cwd: str) -> Loaded:
    """Its plugin says which version asks. Otherwise, once version 2 has run here, only what both load is sure."""
    version = os.environ.get("DREAM_OPENCODE_VERSION")
    if version == "2":
        paths = _opencode_2(cwd)
    elif version == "1" or not os.path.exists(f"{_opencode_home()}/service.json"):
        paths = _opencode_1(cwd)
    else:
        paths = sorted(set(_opencode_1(cwd)).intersection(_opencode_2(cwd)))
    return _texts(paths + _opencode_configured(cwd))


def _opencode_1(cwd: str) -> list[str]:
    """One AGENTS.md anywhere in the project hides every CLAUDE.md there."""
    folders = _opencode_project(cwd)
    own = _existing([_opencode_home()], ["AGENTS.md"])
    project = _existing(folders, ["AGENTS.md"])
    if not any(name.startswith("OPENCODE_DISABLE_CLAUDE_CODE") for name in os.environ):
        own = own or [os.path.expanduser("~/.claude/CLAUDE.md")]
        project = project or _existing(folders, ["CLAUDE.md"])
    return own + project


def _opencode_2(cwd: str) -> list[str]:
    """It reads no CLAUDE.md, and looks above the repository as far as the user's home."""
    folders, home = _opencode_project(cwd), os.path.realpath(os.path.expanduser("~"))
    if folders and is_within(cwd, home):
        folders = [folder for folder in _folders_down_to(cwd) if is_within(folder, home)]
    return _existing([_home("OPENCODE_CONFIG_DIR", _opencode_home()), *folders], ["AGENTS.md"])


def _opencode_configured(cwd: str) -> list[str]:
    """The `instructions` of all its settings add up. A relative pattern counts from each folder of the project."""
    folders = _opencode_project(cwd)
    places = [_home("OPENCODE_CONFIG_DIR", _opencode_home()), *folders, *(f"{each}/.opencode" for each in folders)]
    patterns: list[str] = []
    for place in places:
        chosen = agent_settings.read(f"{place}/opencode.json") | agent_settings.read(f"{place}/opencode.jsonc")
        patterns += [os.path.expanduser(each) for each in _strings(chosen.get("instructions")) if "\0" not in each]
    if not patterns:
        return []
    from glob import glob

    return [
        os.path.normpath(os.path.join(folder, path))
        for pattern in patterns
        for folder in (["/"] if os.path.isabs(pattern) else folders)
        for path in sorted(glob(pattern, root_dir=folder, recursive=not os.path.isabs(pattern)))
    ]


def _opencode_project(cwd: str) -> list[str]:
    is_ignored = os.environ.get("OPENCODE_DISABLE_PROJECT_CONFIG") or os.environ.get("OPENCODE_CONFIG_PROJECT_DISABLE")
    return [] if is_ignored else _folders_in_repository(cwd)


def _opencode_home() -> str:
    return f"{_home('XDG_CONFIG_HOME', '~/.config')}/opencode"


_AGENTS: dict[str, Callable[[str], Loaded]] = {
    "claude": _claude,
    "codex": _codex,
    "dsh": _dsh,
    "gemini": _gemini,
    "opencode": _opencode,
}


def _with_imports(paths: list[str], within: str) -> Loaded:
    loaded = newest = _texts(paths)
    for _ in range(_IMPORT_DEPTH):
        named = [each for path, text in newest.items() for each in imports(path, text) if each not in loaded]
        newest = _texts(each for each in named if is_within(os.path.realpath(each), os.path.realpath(within)))
        loaded = loaded | newest
    return loaded


def _texts(paths: Iterable[str]) -> Loaded:
    return {path: text for path in paths if (text := read(path))}


def _existing(folders: Iterable[str], names: Iterable[str]) -> list[str]:
    paths = (os.path.normpath(os.path.join(folder, name)) for folder in folders for name in names)
    return list(filter(os.path.isfile, paths))


def _folders_down_to(cwd: str) -> list[str]:
    folders = [cwd]
    while (parent := os.path.dirname(folders[0])) != folders[0]:
        folders.insert(0, parent)
    return folders


def _folders_in_repository(cwd: str) -> list[str]:
    """From the top of the checkout. Outside git, an agent looks only in its own folder."""
    folders = _folders_down_to(cwd)
    tops = [number for number, folder in enumerate(folders) if os.path.exists(f"{folder}/.git")]
    return folders[tops[-1] :] if tops else [cwd]


def _strings(setting: object) -> list[str]:
    return [each for each in (setting if isinstance(setting, list) else [setting]) if isinstance(each, str)]


def _gemini_home() -> str:
    return f"{_home('GEMINI_CLI_HOME', '~')}/.gemini"


def _home(variable: str, default: str) -> str:
    return os.path.normpath(os.path.expanduser(os.environ.get(variable) or default))
