"""The script that starts dream. It alone knows this machine, so the settings that name it can be shared."""

import os
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

import platformdirs

import dream_tui
from dream_tui import paths
from dream_tui.delivery.install.parts import LAUNCHER, Empties, OwnFile

STORE_VARIABLES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")
_MACHINE = re.compile(r"^if is_here (.*); then\n(?:    .*\n)*fi\n", re.M)
_CALL = re.compile(rf"""/{LAUNCHER}['"]*\s+(\w+)""")
_WORD = re.compile(r"""(?:'[^']*'|"[^"]*"|\\.|[^\s'"])+""")
_EXPANSION = re.compile(r"""'[^']*'|"[^"]*"|\A~(?=/)|[^'"]+""")
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(?::-([^}]*))?\}")


@dataclass
class Launcher(OwnFile):
    """It has a block for each machine, since a whole agent folder may be shared too."""

    def add(self, text: str, empties: Empties) -> str:
        template = super().add(text, empties)
        own = _own_block(self.file)
        blocks = [found[0] for found in _MACHINE.finditer(text) if found[0] == own or _is_another_machine(found[1])]
        if own not in blocks:
            blocks.append(own)
        return template.replace("@SETUP@\n", "".join(blocks))


def command(folder: Path, step: str) -> str:
    """With a tilde, which every agent leaves to the shell. Some would expand $HOME by themselves, or ask about it."""
    launcher = folder / LAUNCHER
    if inside := within_home(launcher):
        return f"/bin/sh ~/{shlex.quote(inside)} {step}"
    return f"/bin/sh {shlex.quote(str(launcher))} {step}"


def within_home(file: Path) -> str:
    """Empty for a file that lies elsewhere."""
    return str(file.relative_to(Path.home())) if file.is_relative_to(Path.home()) else ""


def step_of(written: str) -> str:
    """What a shell command asks of a launcher, on whichever machine. Empty for any other command."""
    found = _CALL.search(written)
    return found[1] if found else ""


def does_the_same(written: str, wanted: str) -> bool:
    """Whether both run the same launcher here, for the same step, however its path is spelled."""
    return step_of(written) == step_of(wanted) and _launcher_in(written) == _launcher_in(wanted)


def environment() -> dict[str, str]:
    """The variables that say where dream's files are. Agents give a server almost none of their own."""
    variables = {name: os.environ[name] for name in STORE_VARIABLES if os.environ.get(name)}
    if python_path := _needed_python_path():
        variables["PYTHONPATH"] = python_path
    if os.environ.get("DREAM_HOME"):
        variables["DREAM_HOME"] = str(paths.data_dir().parent)
    return variables


def _launcher_in(written: str) -> Path | None:
    word = next((word for word in _WORD.findall(written) if f"/{LAUNCHER}" in word), "")
    try:
        (path,) = shlex.split(_EXPANSION.sub(_expanded, word))
    except ValueError:  # The shell would not see one word either.
        return None
    return Path(path)


def _expanded(piece: re.Match[str]) -> str:
    if piece[0] == "~":
        return shlex.quote(str(Path.home()))
    return piece[0] if piece[0].startswith("'") else _VARIABLE.sub(_value, piece[0])


def _value(variable: re.Match[str]) -> str:
    return os.environ.get(variable[1] or variable[2]) or _VARIABLE.sub(_value, variable[3] or "")


def _own_block(launcher: Path) -> str:
    package = Path(dream_tui.__file__).parent.parent
    values = {"python": sys.executable, "package": package, "data": paths.data_dir(), "config": paths.config_dir()}
    lines = [f"{name}={shlex.quote(str(value))}" for name, value in values.items()]
    variables = environment()
    if dream_home := variables.pop("DREAM_HOME", None):
        lines.append(f'[ -n "$DREAM_HOME" ] || export DREAM_HOME={shlex.quote(dream_home)}')
    # The agent may run with a project's own Python settings, or with other folders than this shell has.
    lines.append(f"unset PYTHONHOME PYTHONPATH {' '.join(STORE_VARIABLES)}")
    lines += [f"export {name}={shlex.quote(value)}" for name, value in variables.items()]
    machine = shlex.join([sys.executable, str(Path.home()) if within_home(launcher) else ""])
    return f"if is_here {machine}; then\n" + "".join(f"    {line}\n" for line in lines) + "fi\n"


def _is_another_machine(arguments: str) -> bool:
    """Whether the script's `is_here` is false for them. The block that it does pick is ours to replace."""
    python, home = shlex.split(arguments)
    if home and os.path.realpath(home) != os.path.realpath(Path.home()):
        return True
    return python != sys.executable and not os.path.exists(python)


def _needed_python_path() -> str:
    """Of PYTHONPATH, only what dream itself was found through."""
    needed = {Path(str(module.__file__)).parent.parent for module in (dream_tui, platformdirs)}
    folders = [Path(each).absolute() for each in os.environ.get("PYTHONPATH", "").split(os.pathsep) if each]
    return os.pathsep.join(str(folder) for folder in folders if folder in needed)
