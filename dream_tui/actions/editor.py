"""Change an entry's text in the user's own editor."""

import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from dream_tui.actions import entries
from dream_tui.actions.access import Access
from dream_tui.actions.entries import Saved
from dream_tui.actions.foreground import keys_left_to_child
from dream_tui.actions.views import EntryView
from dream_tui.errors import DreamError

_AT_ONCE = 1.5
"""Nobody reads an entry and quits within so many seconds."""


class Edited(NamedTuple):
    entry: EntryView
    file: Path
    hint: str
    """For an editor that did not wait."""


def run(access: Access, entry: EntryView) -> Edited:
    """In the main thread, with the terminal free. `save` comes next."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    before = (entries.text_for_editor(access, entry) + "\n").encode()
    with tempfile.NamedTemporaryFile(suffix=".md", prefix="dream-entry-", delete=False) as written:
        written.write(before)
    file, started = Path(written.name), time.monotonic()
    with keys_left_to_child():
        # The trap keeps the shell that stands between us alive too.
        done = subprocess.run(["sh", "-c", f'trap : INT QUIT; {editor} "$1"', "sh", file], check=False)
    is_changed = file.is_file() and file.read_bytes() != before
    if done.returncode and is_changed:
        raise DreamError(f"`{editor}` failed, so the entry stays as it is.", f"What you wrote is in {file}.")
    if done.returncode:
        file.unlink(missing_ok=True)
        raise DreamError(f"`{editor}` failed, so nothing was saved.", "Check $VISUAL and $EDITOR.")
    if not is_changed and time.monotonic() - started < _AT_ONCE:
        return Edited(entry, file, f"`{editor}` returned at once. Have it wait for you, as in EDITOR='code --wait'.")
    return Edited(entry, file, "")


def save(access: Access, edited: Edited) -> Saved:
    """The file stays if its text cannot be taken."""
    if edited.hint:
        access.notify(edited.hint)
    try:
        saved = entries.edit(access, edited.entry, edited.file.read_text(encoding="utf-8-sig"))
    except (DreamError, UnicodeDecodeError) as error:
        cause = str(error) if isinstance(error, DreamError) else "The text is not UTF-8."
        raise DreamError(cause, f"What you wrote is in {edited.file}.") from None
    edited.file.unlink()
    return saved
