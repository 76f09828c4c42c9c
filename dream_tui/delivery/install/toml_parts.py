"""The MCP server in Codex's config.toml. It is appended as text, so that removing it restores every byte."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from dream_tui.delivery.install.parts import NAME, SERVER, Empties, has_open_line, is_current, is_own, line_end


@dataclass
class TomlServer:
    file: Path
    server: dict[str, Any]
    summary = SERVER

    def add(self, text: str, empties: Empties) -> str:
        if is_current(self.file, self._servers(text).get(NAME), self.server):
            return text
        text = self.remove(text, empties)
        appended = _with_table(text, self.server)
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
        blank_line_and_table = end + table + end
        if end + blank_line_and_table in text:
            return text.replace(blank_line_and_table, "", 1)
        if end + table in text:
            return text.replace(end + table, "", 1)
        # Someone has laid the table out differently.
        document: Any = tomlkit.parse(text)
        del document["mcp_servers"][NAME]
        return tomlkit.dumps(document)

    def _servers(self, text: str) -> dict[str, Any]:
        servers = tomllib.loads(text).get("mcp_servers", {})
        if not isinstance(servers, dict):
            raise ValueError("mcp_servers is not a table")
        return servers


def _with_table(text: str, server: dict[str, Any]) -> str:
    """The result ends as the text did, with a line end or without."""
    end = line_end(text)
    table = _table(server, end)
    if not text:
        return table + end
    if has_open_line(text):
        return text + end + table
    return text + end + table + end


def _table(server: dict[str, Any], end: str) -> str:
    inline: Any = tomlkit.inline_table()
    inline.update(server)
    lines = [f"{key} = {inline.item(key).as_string()}" for key in server]
    return end.join([f"[mcp_servers.{NAME}]", *lines])
