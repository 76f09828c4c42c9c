"""Whether the installed opencode can run the installed plugin. Earlier plugins were for version 1 alone."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import suppress

from dream_tui import instructions
from dream_tui.delivery.install.agents import AGENTS
from dream_tui.delivery.install.parts import SIGNATURE

_PATIENCE = 10


def is_for_version_1_alone() -> bool:
    plugin = _text()
    return SIGNATURE in plugin and "export default" not in plugin


def is_installed() -> bool:
    return SIGNATURE in _text()


def program_version() -> int:
    """The highest major version on the PATH, where version 2 may stand beside version 1. Zero if none tells it."""
    programs = {os.path.realpath(found) for name in ("opencode", "opencode2") if (found := shutil.which(name))}
    return max(map(_asked_for_version, programs), default=0)


def _asked_for_version(program: str) -> int:
    # Even this makes its folders, so it is given some that are thrown away.
    with suppress(OSError, subprocess.TimeoutExpired), tempfile.TemporaryDirectory() as scratch:
        folders = {f"XDG_{name}_HOME": scratch for name in ("CONFIG", "DATA", "CACHE", "STATE")}
        said = subprocess.run(
            [program, "--version"],
            env=os.environ | folders | {"TMPDIR": scratch},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PATIENCE,
            check=False,
        )
        if version := re.search(rb"(\d+)\.\d+\.\d+", said.stdout):
            return int(version[1])
    return 0


def _text() -> str:
    return instructions.read(str(AGENTS["opencode"].home() / "plugins/dream.js"))
