"""The forms in which an entry is written."""

from collections.abc import Callable
from typing import cast

from dream_tui.actions import editor, entries
from dream_tui.actions.access import Access
from dream_tui.actions.sessions import Session, Turn, evidence_in
from dream_tui.actions.views import EntryView
from dream_tui.memory.entry import INDEX_TOPIC, KINDS, Evidence, Kind
from dream_tui.text import one_line
from dream_tui.ui.dialogs.form import Field, Form
from dream_tui.ui.shell import Shell, terminal_lent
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
    with terminal_lent(shell):
        edited = editor.run(shell.access(workspace), entry)
    await shell.change(workspace, lambda access: editor.save(access, edited))


def _fields(title: str, text: str, kind: Kind, topic: str, expires: str = "") -> list[Field]:
    return [
        Field(title, text, "One self-contained rule or fact", long=True),
        Field("Kind", kind, choices=KINDS),
        Field("Topic", topic),
        Field("Expires", expires, "YYYY-MM-DD"),
    ]
