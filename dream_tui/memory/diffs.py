"""Diffs of changes that are not yet made."""

import difflib
from collections.abc import Callable

from dream_tui.memory import review
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import INDEX, Entry
from dream_tui.memory.markdown import index, syntax
from dream_tui.memory.publish.layout import Layout
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.tidy_step import TidyStep


def of_step(snapshot: Snapshot, layout: Layout, entry: Entry, mask: Callable[[str], str]) -> str:
    """It comes from carrying the step out on a draft, so it shows all that accepting it would do."""
    step = TidyStep.kept_in(entry)
    if not step or entry.status != "pending":
        return ""
    draft = Draft(snapshot)
    if review.outdated(draft, entry):
        return ""
    review.carry_out(draft, layout, step)
    index.rebuild(draft, layout)
    changed = []
    for path in sorted(snapshot.parsed.keys() | draft.documents.keys(), key=lambda path: (path == INDEX, path)):
        old, new = snapshot.content(path) or b"", syntax.render(draft.documents.get(path, []))
        if old != new:
            changed.append(unified(path, old.decode(), new.decode(), mask, context=2))
    return "\n".join(changed)


def unified(name: str, old: str, new: str, mask: Callable[[str], str], context: int = 3) -> str:
    """Each side is masked whole, since a secret can span lines."""

    def masked_lines(text: str) -> list[str]:
        return mask("\n".join(text.splitlines())).splitlines()

    rows = difflib.unified_diff(masked_lines(old), masked_lines(new), f"a/{name}", f"b/{name}", n=context, lineterm="")
    return "\n".join(rows)
