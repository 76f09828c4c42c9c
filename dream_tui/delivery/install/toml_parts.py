"""The MCP server in Codex's config.toml. It is appended as text, so that removing it restores every byte."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from dream_tui.delivery.install.parts import NAME, SERVER, Empties, is_current, is_own, line_end


@dataclass
class TomlServer:
    file: Path
    server: dict[str, Any]
    summary = SERVER

    def add(self, text: str, empties: Empties) -> str:
        if is_current(self.file, self._servers(text).get(NAME), self.server):
            return text
        text = self.remove(text, empties)
        end = line_end(text)
        appended = text + (end if text else "") + _table(self.server, end) + (end if text[-1:] in "\n" else "")
        try:
            tomllib.loads(appended)
        except tomllib.TOMLDecodeError:  # The servers are an inline table, which cannot be continued.
            document: Any = tomlkit.parse(text)
            document["mcp_servers"][NAME] = self.server
            return tomlkit.dumps(document)
        return appended

    def remove(self, text: str, empties: Empties) -> str:
        server = self._servers(text).get(NAME, {})
        if not is_own(server):
            return text
        end = line_end(text)
        table = _table(server, end)
        if text.startswith(table + end):
            return text.removeprefix(table + end)
        if end + table in text:
            return text.replace(end + table + end if end * 2 + table + end in text else end + table, "", 1)
        document: Any = tomlkit.parse(text)
        del document["mcp_servers"][NAME]
        return tomlkit.dumps(document)

    def _servers(self, text: str) -> dict[str, Any]:
        servers = tomllib.loads(text).get("mcp_servers", {})
        if not isinstance(servers, dict):
            raise ValueError("mcp_servers is not a table")
        return servers


def _table(server: dict[str, Any], end: str) -> str:
    inline: Any = tomlkit.inline_table()
    inline.update(server)
    return end.join([f"[mcp_servers.{NAME}]", *(f"{key} = {inline.item(key).as_string()}" for key in server)])
