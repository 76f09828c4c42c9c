"""Rows in DeepSeek Harness's patch list."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from dream_tui.delivery.install.parts import Empties, has_open_line, line_end


@dataclass
class YamlRows:
    """One item of DeepSeek Harness's patch list. The file is never constructed, since it may hold `!!js` tags."""

    file: Path
    rows: list[dict[str, object]]
    direct_rows: list[dict[str, object]]
    """As earlier versions wrote them. They work on this machine, and so they stay."""
    summary = "a row for the plugin, and one for the MCP server, which runs `dream mcp`"

    def add(self, text: str, empties: Empties) -> str:
        item, direct = (json.dumps({"insert": rows}, ensure_ascii=False) for rows in (self.rows, self.direct_rows))
        found = [text[node.start_mark.index : node.end_mark.index] for node in self._own(text)]
        if found in ([item], [direct]):
            return text
        text = self.remove(text, empties)
        root = _patch_list(text)
        if root is None:
            return _with_line(text, len(text), f"- {item}")
        if root.flow_style:
            place = text.index("[", root.start_mark.index) + 1
            separator = ", " if root.value else ""
            return text[:place] + item + separator + text[place:]
        indent = " " * root.start_mark.column
        return _with_line(text, root.end_mark.index, f"{indent}- {item}")

    def remove(self, text: str, empties: Empties) -> str:
        for item in reversed(self._own(text)):
            text = _without_item(text, item)
        return text

    def _own(self, text: str) -> list[yaml.Node]:
        """The items that insert dream's rows and no others."""
        root = _patch_list(text)
        if root is None:
            return []
        own_ids = {str(row["id"]) for row in self.rows}
        items = []
        for item in root.value:
            ids = _inserted_ids(item)
            if ids and ids <= own_ids:
                items.append(item)
        return items


def _patch_list(text: str) -> yaml.SequenceNode | None:
    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        message = str(error).replace('in "<unicode string>",', "at")
        raise ValueError(" ".join(message.split())) from None
    if root is None or root.value == "":
        return None
    if not isinstance(root, yaml.SequenceNode):
        raise ValueError("it is not a list")
    return root


def _with_line(text: str, place: int, line: str) -> str:
    head, tail = text[:place], text[place:]
    if has_open_line(head):
        return head + line_end(text) + line + tail
    return head + line + line_end(text) + tail


def _without_item(text: str, item: yaml.Node) -> str:
    head, tail = text[: item.start_mark.index], text[_end_of(item) :]
    root = _patch_list(text)
    if root and root.flow_style:
        return head + re.sub(r"\A\s*, ?", "", tail)
    before_dash = head[: head.rindex("-")].rstrip(" ")
    # One line end goes with the item: its own, or else the one before it.
    if tail:
        return before_dash + re.sub(r"\A[ \t]*\r?\n", "", tail)
    return re.sub(r"\r?\n\Z", "", before_dash)


def _inserted_ids(item: yaml.Node) -> set[str]:
    ids: set[str] = set()
    for rows in _values(item, "insert"):
        if isinstance(rows, yaml.SequenceNode):
            for row in rows.value:
                ids.update(str(name.value) for name in _values(row, "id"))
    return ids


def _values(node: yaml.Node, name: str) -> list[yaml.Node]:
    if not isinstance(node, yaml.MappingNode):
        return []
    return [value for key, value in node.value if key.value == name]


def _end_of(node: yaml.Node) -> int:
    """A block's own end lies past the comments that follow it."""
    if not isinstance(node, yaml.CollectionNode) or node.flow_style:
        return int(node.end_mark.index)
    if isinstance(node, yaml.MappingNode):
        _, last_value = node.value[-1]
        return _end_of(last_value)
    return _end_of(node.value[-1])
