from dream_tui.actions import purge
from dream_tui.memory import edits
from tests.memory.helpers import traces

NOTE = "---\nname: vault\ndescription: how quince opens it\n---\n\n{}\n"
BODY = "The vault opens with marmalade."
OTHER_LINE = "- [Role](role.md) — who the user is\n"


def write_note(desk, body=BODY):
    desk.write("vault.md", NOTE.format(body))
    desk.write("role.md", "She leads the team.\n")
    desk.write("MEMORY.md", "- [Vault](./vault.md) — quince is the way in\n" + OTHER_LINE)
    desk.memory.adopt()


def test_a_forgotten_note_goes_with_its_line_and_comes_back_with_it(desk):
    write_note(desk)
    before = desk.published()
    commit = desk.do(edits.forget, desk.entry("marmalade"))
    assert (desk.read(), desk.file("vault.md").exists()) == (OTHER_LINE, False)
    desk.write("MEMORY.md", before["MEMORY.md"])
    desk.entries()
    assert desk.read() == OTHER_LINE
    desk.revert(commit)
    assert desk.published() == before


def test_what_stays_of_a_note_is_named(desk):
    write_note(desk, f"{BODY}\n\n**Why:** ops said so.")
    desk.do(edits.forget, desk.entry("marmalade"))
    (notice,) = desk.notices
    assert all(part in notice for part in ("vault.md", "MEMORY.md", "the way in", desk.entry("ops").id))


def test_a_purged_note_leaves_the_history_with_every_wording_of_its_line(desk, home):
    write_note(desk)
    desk.replace("MEMORY.md", "is the way in", "opens it")
    purge.purge(desk.memory, desk.entry("marmalade"))
    assert traces(home, "quince") + traces(home, "marmalade") == []
    assert desk.read() == OTHER_LINE


def test_a_moved_note_takes_its_frontmatter_and_line_along(desk):
    write_note(desk)
    entry = desk.entry("marmalade")
    desk.do(edits.edit, entry, topic="access")
    assert desk.read("access.md") == NOTE.format(BODY)
    assert desk.read() == "- [Vault](./access.md) — quince is the way in\n" + OTHER_LINE
    assert not desk.file("vault.md").exists()
    assert desk.entry("marmalade") == entry.but(topic="access")
