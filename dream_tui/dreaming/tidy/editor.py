"""Ask a model what a good editor would change on a page, and keep only what code can carry out without harm."""

import time
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple, get_args

import msgspec

from dream_tui import clock
from dream_tui.dreaming.dreamers.caller import ModelCaller
from dream_tui.dreaming.dreamers.prompts import advice, list_of, one_of, prompt, record
from dream_tui.dreaming.tidy.pages import Item, Page
from dream_tui.dreaming.tidy.remarks import Remarks
from dream_tui.dreaming.write.bearing import unfounded
from dream_tui.masking import MASK, Mask
from dream_tui.memory.entry import Evidence
from dream_tui.memory.markdown import passages, sections, syntax
from dream_tui.models.messages import Schema, request_tokens, tokens
from dream_tui.text import headline, one_line, printable

EditKind = Literal["merge", "contradiction", "unclear", "stale", "index_line"]
MOST_PAGES = 3
"""Calls in one dream or report."""
_LARGEST_PAGE = 16_000
_LONGEST_WHY = 400
_NUMBER: Schema = {"type": "integer"}
_TEXT: Schema = {"type": "string"}
# The reason comes before the change, so that the change follows from it.
_CHANGE = record(
    kind=one_of(get_args(EditKind)),
    about=list_of(_NUMBER),
    said=list_of(_NUMBER),
    why=_TEXT,
    remove=list_of(_NUMBER),
    reword=_NUMBER,
    text=_TEXT,
)
SCHEMA = record(changes=list_of(_CHANGE))


class _Change(msgspec.Struct):
    kind: EditKind
    about: list[int] = []
    said: list[int | str] | None = None
    why: str = ""
    remove: list[int] | None = None
    reword: int | None = None
    text: str | None = None


class _Answer(msgspec.Struct):
    changes: list[_Change] = []


class Edit(NamedTuple):
    """One problem, and its whole cure."""

    kind: EditKind
    why: str
    evidence: tuple[Evidence, ...]
    kept: list[Item]
    removed: list[Item]
    reworded: Item | None
    text: str

    @property
    def changing(self) -> list[Item]:
        """The reworded item first."""
        return [self.reworded, *self.removed] if self.reworded else self.removed


def page_room(window: int) -> int:
    """The tokens of notes in one call. The rest of the window is for remarks."""
    return min(_LARGEST_PAGE, window * 4 // 5)


def likely_request(page: Page, window: int, *, has_remarks: bool) -> int:
    """In tokens. The remarks are guessed, since finding them takes a search."""
    notes = page.render(lambda _: "")
    remarks = min(page_room(window) // 4, tokens(notes) // 2) if has_remarks else 0
    return request_tokens([{"content": prompt("tidy.md")}, {"content": notes}], SCHEMA) + remarks


class Editor:
    def __init__(self, caller: ModelCaller, remarks: Remarks, mask: Mask, guidance: str) -> None:
        self.caller, self.remarks, self.mask = caller, remarks, mask
        self.page_room = page_room(caller.client.profile.window)
        self.opening = {"role": "system", "content": prompt("tidy.md") + advice(mask(guidance))}

    def edits(self, page: Page, remark_on: Callable[[Item], str], task: str = "") -> list[Edit]:
        said = self.remarks.about((item.block.text for item in page.due), self.page_room // 4)
        parts = [f"Notes to edit. Today is {clock.day(time.time())}. {task}".strip(), page.render(remark_on)]
        if said:
            rows = (f"S{number} ({each.time[:10]}) {one_line(each.quote)}" for number, each in enumerate(said, 1))
            parts.append("\n".join(["Remarks", *rows]))
        question = self.mask("\n\n".join(parts))
        answer = self.caller.ask_and_wait([self.opening, {"role": "user", "content": question}], SCHEMA, _Answer)
        edits = filter(None, (self._edit(change, page, said) for change in answer.changes))
        return [edit for edit in edits if _is_complete(edit, page) and self._can_be_written(edit, question)]

    def _edit(self, change: _Change, page: Page, said: list[Evidence]) -> Edit | None:
        items = dict(enumerate(page.items, 1))
        changing = {*(change.remove or ()), change.reword} - {0, None}
        if not changing.union(change.about) <= items.keys():
            return None
        return Edit(
            change.kind,
            headline(self.mask(change.why), _LONGEST_WHY),
            _cited(said, change.said or []),
            kept=[items[number] for number in dict.fromkeys(change.about) if number not in changing],
            removed=[item for number, item in items.items() if number in changing - {change.reword}],
            reworded=items.get(change.reword or 0),
            text=_without_bullet(printable(change.text or "")),
        )

    def _can_be_written(self, edit: Edit, shown: str) -> bool:
        """New text stays one item, invents no name or number, and never puts the mask where a secret was."""
        if not edit.reworded:
            return True
        block = edit.reworded.block
        if MASK in self.mask(f"{block.text}\n{edit.text}") or edit.text == block.text or "<!--" in edit.text:
            return False
        parsed = syntax.parse(syntax.reworded(block, edit.text, "\n").raw.encode())
        return [each.role for each in parsed] == ["entry"] and not unfounded(edit.text, shown)


def _cited(said: list[Evidence], numbers: list[int | str]) -> tuple[Evidence, ...]:
    wanted = {str(number).lstrip("Ss") for number in numbers}
    return tuple(each for number, each in enumerate(said, 1) if str(number) in wanted)


def _without_bullet(text: str) -> str:
    text = text.strip()
    bullet = syntax.bullet_of(syntax.Block(text))
    return text.removeprefix(bullet).strip()


def _is_complete(edit: Edit, page: Page) -> bool:
    """Something must stay of a merge or a contradiction, and nothing may be left without what it belongs to."""
    changes = bool(edit.changing)
    has_parts = {
        "merge": bool(edit.removed and (edit.kept or edit.reworded)),
        "contradiction": changes and bool(edit.kept),
        "unclear": not changes and len(edit.kept) > 1,
        "stale": changes,
        "index_line": bool(edit.reworded) and not edit.removed,
    }
    return has_parts[edit.kind] and bool(edit.why) and not any(_orphans(edit.removed, page))


def _orphans(removed: list[Item], page: Page) -> Iterator[bool]:
    """For each item, whether its code, its list or its "Why" would be left behind."""
    going = {(item.path, item.position) for item in removed}
    for path, position, _ in removed:
        around = passages.surroundings(page.documents[path])[position]
        yield bool(around.attached) or any((path, each) not in going for each in sections.dependants(around, position))
