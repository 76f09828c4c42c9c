import itertools
import time

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from dream_tui.actions import dreams
from dream_tui.actions.demo.transcripts import Transcript
from dream_tui.dreaming.run.runs import Options
from dream_tui.memory import edits
from dream_tui.memory.draft import Draft, differences
from dream_tui.memory.entry import INDEX
from dream_tui.memory.markdown import index, syntax
from dream_tui.memory.markdown.merge import merge
from dream_tui.memory.publish.layout import Layout
from dream_tui.memory.snapshot import Snapshot
from tests.memory.helpers import Desk, learned

PIECES = [
    "- ",
    "* ",
    "1. ",
    "• ",
    "# ",
    "> ",
    "  ",
    "\t",
    "\n",
    "\n\n",
    "\r\n",
    "\r",
    "```",
    "---",
    "===",
    "<!--",
    "-->",
]
PIECES += ["<div>", "[a](b.md)", "[a]: b", "word", "汉字", "\ufeff", "\u2028", "\x0c", "\xa0", "\x85", "name: x"]
PIECES += [" <!-- dream:0123456789 -->", " <!-- dream:topic -->", "## Remembered by dream\n"]
documents = st.lists(st.sampled_from(PIECES), max_size=25).map(lambda pieces: "".join(pieces).encode())
lists = st.lists(st.integers(0, 12), unique=True)
TOOLS = ["pnpm", "ruff", "tabs", "pytest", "docker", "sqlite"]
ACTIONS = ["add", "edit", "forget", "append", "reword", "fill", "dream", "revert", "revert"]
_projects = itertools.count()


@settings(max_examples=400)
@given(documents | st.binary())
def test_any_markdown_survives_being_read_and_written(content):
    draft = Draft(Snapshot.of_files({"notes.md": content, INDEX: content}))
    assert [syntax.render(blocks) for blocks in draft.documents.values()] == [content, content]


@settings(max_examples=400)
@given(documents, documents)
def test_an_entry_added_to_any_markdown_is_found_again_and_changes_no_other(topic, top):
    draft = Draft(base := Snapshot.of_files({"general.md": topic, INDEX: top}))
    draft.put(entry := learned("Use pnpm."))
    index.rebuild(draft, Layout())
    files = {path: syntax.render(blocks) for path, blocks in draft.documents.items()}
    assert files["general.md"].startswith(topic)
    texts = {key: each.text for key, each in Snapshot.of_files(files).entries.items()}
    assert texts == {key: each.text for key, each in base.entries.items()} | {entry.id: entry.text}


@given(lists, lists, lists)
def test_a_merge_keeps_what_either_added_and_drops_what_either_removed(base, ours, theirs):
    merged = merge(*(b"".join(b"- %d\n" % number for number in side) for side in (base, ours, theirs)))
    expected = {each for each in {*ours, *theirs} if each not in base or (each in ours and each in theirs)}
    assert sorted(int(line[2:]) for line in merged.splitlines()) == sorted(expected)


def act(desk, home, action, pick, number):
    """Does one thing, and gives the ids of the entries that it may change."""
    entries = sorted(desk.entries("active"), key=lambda each: each.text)
    entry, words = entries[pick % len(entries)], f"w{number}a w{number}b w{number}c"
    path = [INDEX, "general.md", "mine.md"][pick % 3]
    present = desk.read(path) if desk.file(path).exists() else ""
    if action == "add":
        desk.add(f"Added {words}.", topic=["general", "mine", "build"][pick % 3])
    elif action == "edit":
        desk.do(edits.edit, entry, f"Edited {words}.")
    elif action == "forget":
        desk.do(edits.forget, entry)
    elif action == "append":
        desk.write(path, present + f"\n* Written {words}\n")
    elif action == "reword":
        desk.replace(f"{entry.topic}.md", entry.text, f"{entry.text} x{number}")
    elif action == "fill":
        room = max(0, 195 - len(desk.read().splitlines()) if desk.file().exists() else 0)
        lines = "".join(f"- f{number}x{line} g{number}x{line}\n" for line in range(room))
        if room:
            desk.write(INDEX, lines + desk.read())
    elif action == "dream":
        said = f"From now on, always use {TOOLS[pick % len(TOOLS)]} in this project."
        Transcript(home, desk.workspace.path, start=time.time() - 3600 + 60 * number).add(said)
        result = dreams.run(desk.workspace, Options(review="none" if pick % 2 else "risky"))
        assert result.status != "failed", result.message
        return {
            each.id
            for each in desk.entries()
            if each.origin == "learned" or (pick % 2 and each.topic in ("MEMORY", "notes"))
        }
    elif action == "revert":
        commits, snapshots = desk.log()[:-1], desk.memory.snapshots
        commit = commits[pick % len(commits)]
        desk.revert(commit.id)
        changes = differences(snapshots.at(commit.parent).entries, snapshots.at(commit.id).entries)
        return {(old or new).id for old, new in changes}
    return {entry.id} if action in ("edit", "forget", "reword") else set()


@settings(max_examples=8, phases=[Phase.generate])  # Shrinking through real git takes minutes.
@given(st.lists(st.tuples(st.sampled_from(ACTIONS), st.integers(0, 50)), min_size=6, max_size=10))
def test_any_sequence_of_changes_keeps_the_promises(home, steps):
    desk = Desk(home / f"project-{next(_projects)}")
    desk.workspace.path.mkdir()
    desk.write("mine.md", "# Mine\n\nA first paragraph.\n")
    for number, (action, pick) in enumerate([("add", 0), *steps]):
        if not desk.entries("active"):
            desk.add(f"Something k{number}.")
        before = desk.memory.refreshed()
        touched = act(desk, home, action, pick, number)
        after = desk.memory.refreshed()
        assert {
            old.id for old, _ in differences(before.entries, after.entries) if old and old.origin != "tidy"
        } <= touched
        blocks = after.placed.documents.get(INDEX, [])
        if any(block.role in index.OWN for block in blocks):
            assert index.Size.of(blocks).lines <= 200 and index.Size.of(blocks).characters <= 25_000
        assert desk.published() == desk.committed()
