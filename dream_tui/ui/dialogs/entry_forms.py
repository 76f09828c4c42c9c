"""The forms in which an entry is written."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import cast

from textual.app import SuspendNotSupported

from dream_tui import clock
from dream_tui.errors import DreamError
from dream_tui.memory import edits
from dream_tui.memory.entry import INDEX_TOPIC, KINDS, Entry, Evidence, Kind
from dream_tui.sessions.catalog.queries import Session, Turn
from dream_tui.sessions.digest import Excerpt
from dream_tui.text import one_line
from dream_tui.ui.dialogs.form import Field, Form
from dream_tui.ui.shell import Shell
from dream_tui.workspace import Workspace

_LONGEST_QUOTE = 1000


async def add(
    shell: Shell,
    workspace: Workspace,
    draft: Entry,
    evidence: Callable[[str], tuple[Evidence, ...]] = lambda _: (),
) -> Entry | None:
    """`draft` fills the form."""
    added: list[Entry] = []

    async def save(text: str, kind: str, topic: str, expires: str) -> None:
        await shell.change(
            workspace,
            lambda changes, _: added.append(
                edits.add(changes, text, cast(Kind, kind), topic, evidence=evidence(text), expires=expires.strip())
            ),
        )

    topic = "general" if draft.topic == INDEX_TOPIC else draft.topic
    await shell.ask(Form(_fields(f"New entry in {workspace.name}", draft.but(topic=topic)), save))
    return added[-1] if added else None


async def remember(shell: Shell, workspace: Workspace, session: Session, turn: Turn, text: str) -> None:
    opening = text[:_LONGEST_QUOTE].rstrip()

    def evidence(kept: str) -> tuple[Evidence, ...]:
        quote = kept.strip() if kept.strip() in text else opening
        start, speaker = text.find(quote), Excerpt(session, turn, text, text).speaker
        span = (start, start + len(quote))
        return (Evidence(session.id, turn.id, quote, span, clock.iso(turn.time), speaker, session.agent),)

    await add(shell, workspace, Entry("", one_line(opening)), evidence)


async def edit(shell: Shell, workspace: Workspace, entry: Entry) -> None:
    async def save(text: str, kind: str, topic: str, expires: str) -> None:
        wishes = text, cast(Kind, kind), topic.strip(), expires.strip()
        await shell.change(workspace, lambda changes, _: edits.edit(changes, entry, *wishes))

    shown = entry.but(text=editable(shell, entry.text))
    await shell.ask(Form(_fields("Edit the entry", shown), save))


def editable(shell: Shell, text: str) -> str:
    """A form would either show the secret or save the mask over it."""
    if one_line(shell.mask(text)) != one_line(text):
        raise DreamError("This text holds a secret, which the app does not show. E edits it in your editor.")
    return text


async def edit_outside(shell: Shell, workspace: Workspace, entry: Entry) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    descriptor, name = tempfile.mkstemp(".md", "dream-entry-")
    with open(descriptor, "w", encoding="utf-8") as file:
        file.write(entry.text + "\n")
    try:
        with shell.suspend():
            failed = subprocess.run(f"{editor} {shlex.quote(name)}", shell=True, check=False).returncode
    except SuspendNotSupported:
        failed = 1
    if failed:
        os.unlink(name)
        raise DreamError(f"`{editor}` failed, so nothing was saved. Check $EDITOR, or press e to edit here.")
    try:
        text = Path(name).read_text(encoding="utf-8-sig")
        await shell.change(workspace, lambda changes, _: edits.edit(changes, entry, text))
    except (DreamError, UnicodeDecodeError) as error:
        cause = error if isinstance(error, DreamError) else "The text is not UTF-8."
        raise DreamError(f"{cause} What you wrote is in {name}.") from None
    os.unlink(name)


def _fields(title: str, entry: Entry) -> list[Field]:
    return [
        Field(title, entry.text, "One rule or fact that stands on its own", long=True),
        Field("Kind", entry.kind, choices=KINDS),
        Field("Topic", entry.topic),
        Field("Expires", entry.expires, "YYYY-MM-DD"),
    ]
