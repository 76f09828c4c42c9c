"""The MCP server in Codex's config.toml. It is appended as text, so that removing it restores every byte."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from dream_tui.delivery.install import servers
from dream_tui.delivery.install.parts import NAME, Empties, has_open_line, line_end
from dream_tui.delivery.install.servers import Server


@dataclass
class TomlServer:
    file: Path
    server: Server
    summary = servers.SUMMARY

    def add(self, text: str, empties: Empties) -> str:
        found = _servers(text).get(NAME)
        if self.server.is_current(self.file, found):
            return text
        text, server = self.remove(text, empties), self.server.renewed(found)
        appended = _with_table(text, server)
        try:
            tomllib.loads(appended)
        except tomllib.TOMLDecodeError:  # The servers are an inline table, which cannot be continued.
            document: Any = tomlkit.parse(text)
            document["mcp_servers"][NAME] = server
            return tomlkit.dumps(document)
        return appended

    def remove(self, text: str, empties: Empties) -> str:
        if not servers.is_own(_servers(text).get(NAME)):
            return text
        text = _without_own_statements(text)
        if NAME not in _servers(text):
            return text
        document: Any = tomlkit.parse(text)  # It is in an inline table, which has no comments to lose.
        del document["mcp_servers"][NAME]
        return tomlkit.dumps(document)


def _servers(text: str) -> dict[str, Any]:
    found = tomllib.loads(text).get("mcp_servers", {})
    if not isinstance(found, dict):
        raise ValueError("mcp_servers is not a table")
    return found


def _without_own_statements(text: str) -> str:
    """tomlkit would also drop the comments after a table, though they tell of the next one."""
    kept: list[str] = []
    table: list[str] = []
    for statement, keys in _statements(text):
        is_header = statement.lstrip().startswith("[")
        if is_header:
            table = keys
        place = table if is_header else table + keys
        if not keys or place[:2] != ["mcp_servers", NAME]:
            kept.append(statement)
        elif is_header and kept and not kept[-1].strip():
            kept.pop()
    rest = "".join(kept)
    return re.sub(r"\r?\n\Z", "", rest) if has_open_line(text) else rest


def _statements(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each header, assignment, comment and blank line, with the keys that it names. One may span lines."""
    statement = ""
    for line in re.findall(r".*\n|.+", text):
        statement += line
        with suppress(tomllib.TOMLDecodeError):
            yield statement, _keys(tomllib.loads(statement))
            statement = ""


def _keys(value: object) -> list[str]:
    """Down to where the value branches."""
    if not isinstance(value, dict) or len(value) != 1:
        return []
    ((key, inner),) = value.items()
    return [key, *_keys(inner)]


def _with_table(text: str, server: dict[str, Any]) -> str:
    """The result ends as the text did, with a line end or without."""
    end = line_end(text)
    table = _table(server, end)
    if not text:
        return table + end
    if has_open_line(text):
        return text + end + end + table
    return text + end + table + end


def _table(server: dict[str, Any], end: str) -> str:
    inline: Any = tomlkit.inline_table()
    inline.update(server)
    lines = [f"{key} = {inline.item(key).as_string()}" for key in server]
    return end.join([f"[mcp_servers.{NAME}]", *lines])
