"""The MCP server, as each agent's settings describe it."""

import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dream_tui.delivery.install import launcher
from dream_tui.delivery.install.parts import NAME, NameTaken

SUMMARY = f"the MCP server {NAME}, which runs `dream mcp`"
_MODULE = ["-m", "dream_tui", "mcp"]
_OWN_VARIABLES = (*launcher.STORE_VARIABLES, "PYTHONPATH", "DREAM_HOME")


@dataclass
class Server:
    """A shell finds the launcher, since Codex, opencode and DeepSeek Harness expand neither $HOME nor ~ here."""

    folder: Path
    fixed: dict[str, Any] = field(default_factory=dict)
    """The other keys that the agent needs."""
    one_list: bool = False
    """opencode keeps the arguments in `command`."""

    @property
    def wanted(self) -> dict[str, Any]:
        return self._entry("/bin/sh", "-c", self._script)

    @property
    def direct(self) -> dict[str, Any]:
        """As earlier versions wrote it. It works on this machine alone."""
        entry = self._entry(sys.executable, "-P", *_MODULE)
        variables = launcher.environment()
        return entry | {self._variables: variables} if variables else entry

    def is_current(self, file: Path, found: Any) -> bool:
        """Whether the server that was found needs no change. It may have keys that the user added."""
        if found is None:
            return False
        if not is_own(found):
            raise NameTaken(f"{file} has an MCP server named {NAME} that install did not add, so it stays as it is.")
        *start, script = _words(found)
        if start[-1:] == ["-c"]:
            return launcher.does_the_same(script, self._script)
        return all(found.get(key) == value for key, value in self.direct.items())

    def renewed(self, found: Any) -> dict[str, Any]:
        """With the keys and variables that the user added to the one that was found."""
        kept = dict(found or {})
        variables = kept.pop(self._variables, None)
        if isinstance(variables, dict):
            theirs = {name: value for name, value in variables.items() if name not in _OWN_VARIABLES}
            kept |= {self._variables: theirs} if theirs else {}
        return kept | self.wanted

    @property
    def _script(self) -> str:
        return f"exec {launcher.command(self.folder, 'mcp')}"

    @property
    def _variables(self) -> str:
        return "environment" if self.one_list else "env"

    def _entry(self, program: str, *arguments: str) -> dict[str, Any]:
        if self.one_list:
            return self.fixed | {"command": [program, *arguments]}
        return self.fixed | {"command": program, "args": list(arguments)}


def is_own(server: object) -> bool:
    if not isinstance(server, dict):
        return False
    words = _words(server)
    return " ".join(_MODULE) in " ".join(words) or launcher.step_of(" ".join(words)) == "mcp"


def _words(server: dict[str, Any]) -> list[str]:
    values = (server.get("command", []), server.get("args", []))
    return [str(word) for value in values for word in (value if isinstance(value, list) else [value])]
