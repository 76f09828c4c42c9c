import pytest

from dream_tui.actions import entries
from dream_tui.actions.access import Access
from dream_tui.memory.snapshot import Snapshot
from dream_tui.workspace import Workspace

NOTE = """---
name: build
metadata:
  type: feedback
---
# Build

- Run the linter
  before a commit.

A paragraph.

```
- code, and no entry
```
- Use pnpm. <!-- dream:0123456789 -->
"""


@pytest.mark.parametrize(
    "saved",
    [
        NOTE,
        NOTE.replace("\n", "\r\n"),
        NOTE.replace("\n", "\r"),
        NOTE.replace("\n", "  \n"),
        NOTE.replace(" ", "\xa0"),
        NOTE.replace("\n- ", "\n• "),
        f"\ufeff{NOTE}",
        f"\n\n{NOTE.rstrip()}",
    ],
    ids=["plain", "crlf", "cr", "trailing spaces", "no-break spaces", "dots", "bom", "blank lines"],
)
def test_a_file_gives_the_same_entries_however_it_was_saved(saved):
    entries = Snapshot.of_files({"build.md": saved.encode()}).entries
    assert [each.text for each in entries.values()] == ["Run the linter\nbefore a commit.", "A paragraph.", "Use pnpm."]
    assert entries["0123456789"].kind == "preference"


def test_typed_line_breaks_are_kept_in_one_line_of_markdown(project):
    typed = "Release with:\n\n  make build\n```\n# make ship"
    access = Access(Workspace(project))
    entries.add(access, typed.replace("\n", "\r\n"))
    entries.add(access, "Use pnpm.")
    assert {entry.text for entry in entries.read(Access(Workspace(project))).values()} == {typed, "Use pnpm."}
    assert "make build ⏎ ``` ⏎ # make ship" in (access.for_reading.repo.path / "MEMORY.md").read_text()
