"""Rows in DeepSeek Harness's patch list."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from dream_tui.delivery.install.parts import Empties, line_end


@dataclass
class YamlRows:
    """One item of DeepSeek Harness's patch list. The file is never constructed, since it may hold `!!js` tags."""

    file: Path
    rows: list[dict[str, object]]
    summary = "a row for the plugin, and one for the MCP server, which runs `dream mcp`"

    def add(self, text: str, empties: Empties) -> str:
        item = json.dumps({"insert": self.rows}, ensure_ascii=False)
        if any(text[node.start_mark.index : node.end_mark.index] == item for node in self._own(text)):
            return text
        text = self.remove(text, empties)
        root, end = self._list(text), line_end(text)
        if root and root.flow_style:
            place = text.index("[", root.start_mark.index) + 1
            return text[:place] + item + (", " if root.value else "") + text[place:]
        place = root.end_mark.index if root else len(text)
        line = " " * (root.start_mark.column if root else 0) + f"- {item}"
        return text[:place] + (line + end if text[:place][-1:] in "\n" else end + line) + text[place:]

    def remove(self, text: str, empties: Empties) -> str:
        for node in reversed(self._own(text)):
            head, tail = text[: node.start_mark.index], text[_end_of(node) :]
            if (root := self._list(text)) and root.flow_style:
                text = head + re.sub(r"\A\s*, ?", "", tail)
            else:
                head = head[: head.rindex("-")].rstrip(" ")
                text = head + re.sub(r"\A[ \t]*\r?\n", "", tail) if tail else re.sub(r"\r?\n\Z", "", head)
        return text

    def _own(self, text: str) -> list[yaml.Node]:
        root, own = self._list(text), {str(row["id"]) for row in self.rows}
        return [item for item in (root.value if root else ()) if (ids := _inserted(item)) and ids <= own]

    def _list(self, text: str) -> yaml.SequenceNode | None:
        try:
            root = yaml.compose(text, yaml.SafeLoader)
        except yaml.YAMLError as error:
            raise ValueError(" ".join(str(error).replace('in "<unicode string>",', "at").split())) from None
        if root is None or root.value == "":
            return None
        if not isinstance(root, yaml.SequenceNode):
            raise ValueError("it is not a list")
        return root


def _inserted(item: yaml.Node) -> set[str]:
    def values(node: yaml.Node, name: str) -> list[yaml.Node]:
        return [value for key, value in node.value if key.value == name] if isinstance(node, yaml.MappingNode) else []

    rows = [row for found in values(item, "insert") if isinstance(found, yaml.SequenceNode) for row in found.value]
    return {str(name.value) for row in rows for name in values(row, "id")}


def _end_of(node: yaml.Node) -> int:
    """A block's own end lies past the comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _end_of(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
    return int(node.end_mark.index)
