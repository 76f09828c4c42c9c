"""The forms in which an entry is written."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import cast

from textual.app import SuspendNotSupported

from dream_tui.actions import entries
from dream_tui.actions.access import Access
from dream_tui.actions.sessions import Session, Turn, evidence_in
from dream_tui.actions.views import EntryView
from dream_tui.errors import DreamError
from dream_tui.memory.entry import INDEX_TOPIC, KINDS, Evidence, Kind
from dream_tui.text import one_line
from dream_tui.ui.dialogs.form import Field, Form
from dream_tui.ui.shell import Shell
from dream_tui.workspace import Workspace

_LONGEST_QUOTE = 1000


async def add(
    shell: Shell,
    workspace: Workspace,
    text: str = "",
    topic: str = "general",
    evidence_for: Callable[[str], tuple[Evidence, ...]] = lambda _: (),
) -> EntryView | None:
    """`text` and `topic` fill the form."""
    added: list[EntryView] = []

    async def save(text: str, kind: str, topic: str, expires: str) -> None:
        def action(access: Access) -> entries.Saved:
            return entries.add(
                access, text, cast(Kind, kind), topic, expires=expires.strip(), evidence=evidence_for(text)
            )

        saved = await shell.change(workspace, action)
        added.extend(saved.entries)

    fields = _fields(f"New entry in {workspace.name}", text, "convention", "general" if topic == INDEX_TOPIC else topic)
    await shell.ask(Form(fields, save))
    return added[-1] if added else None


async def remember(shell: Shell, workspace: Workspace, session: Session, turn: Turn, text: str) -> None:
    opening = text[:_LONGEST_QUOTE].rstrip()

    def evidence_for(kept: str) -> tuple[Evidence, ...]:
        quote = kept.strip() if kept.strip() in text else opening
        return (evidence_in(session, turn, text, quote),)

    await add(shell, workspace, one_line(opening), evidence_for=evidence_for)


async def edit(shell: Shell, workspace: Workspace, entry: EntryView) -> None:
    async def save(text: str, kind: str, topic: str, expires: str) -> None:
        await shell.change(
            workspace,
            lambda access: entries.edit(access, entry, text, cast(Kind, kind), topic.strip(), expires.strip()),
        )

    fields = _fields("Edit the entry", entries.text_for_form(entry), entry.kind, entry.topic, entry.expires)
    await shell.ask(Form(fields, save))


async def edit_outside(shell: Shell, workspace: Workspace, entry: EntryView) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    before = entries.text_for_editor(shell.access(workspace), entry)
    descriptor, name = tempfile.mkstemp(".md", "dream-entry-")
    with open(descriptor, "w", encoding="utf-8") as file:
        file.write(before + "\n")
    try:
        with shell.suspend():
            failed = subprocess.run(f"{editor} {shlex.quote(name)}", shell=True, check=False).returncode
    except SuspendNotSupported:
        failed = 1
    if failed:
        os.unlink(name)
        raise DreamError(f"`{editor}` failed, so nothing was saved.", "Check $EDITOR, or press e to edit here.")
    try:
        text = Path(name).read_text(encoding="utf-8-sig")
        await shell.change(workspace, lambda access: entries.edit(access, entry, text))
    except (DreamError, UnicodeDecodeError) as error:
        cause = str(error) if isinstance(error, DreamError) else "The text is not UTF-8."
        raise DreamError(cause, f"What you wrote is in {name}.") from None
    os.unlink(name)


def _fields(title: str, text: str, kind: Kind, topic: str, expires: str = "") -> list[Field]:
    return [
        Field(title, text, "One rule or fact that stands on its own", long=True),
        Field("Kind", kind, choices=KINDS),
        Field("Topic", topic),
        Field("Expires", expires, "YYYY-MM-DD"),
    ]
