import pytest

from dream_tui.actions import purge
from dream_tui.memory import edits, excerpts, record, review
from dream_tui.memory.entry import Evidence
from dream_tui.memory.markdown import index_moves
from tests.memory.helpers import learned, traces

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


@pytest.mark.parametrize("code", ["```sh\nopen --sesame\n\n```", "~~~\nopen --sesame\n~~~", "    open --sesame"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_forgotten_lead_in_takes_its_code_along_and_brings_it_back(desk, code, end):
    desk.write("tools.md", f"Use tabs.\n\nOpen it with:\n\n{code}\n\nSign tags.\n".replace("\n", end))
    desk.memory.adopt()
    before = desk.published()
    commit = desk.do(edits.forget, desk.entry("Open it"))
    assert desk.read("tools.md").split() == ["Use", "tabs.", "Sign", "tags."] and not desk.notices
    desk.revert(commit)
    assert desk.published() == before


def test_a_moved_lead_in_takes_its_code_along(desk):
    desk.write("tools.md", "Use tabs.\n\nOpen it with:\n\n```\nopen --sesame\n```")
    desk.do(edits.edit, desk.entry("Open it"), topic="access")
    assert desk.read("access.md").endswith("Open it with:\n\n```\nopen --sesame\n```")
    assert "sesame" not in desk.read("tools.md")


def test_a_purged_lead_in_takes_its_code_from_the_files_and_says_that_the_history_has_it(desk):
    write_note(desk, "Open it with:\n\n```\nopen --sesame\n```")
    purge.purge(desk.memory, desk.entry("Open it"))
    assert desk.published().keys() == {"MEMORY.md", "role.md"} and desk.read() == OTHER_LINE
    assert any("The history of vault.md keeps the code" in notice for notice in desk.notices)


@pytest.mark.parametrize(("forgotten", "staying"), [("Never:", "force-push"), ("force-push", "Never:")])
def test_what_stays_of_a_list_and_its_lead_in_is_named(desk, forgotten, staying):
    desk.write("git.md", "Never:\n* force-push\n")
    desk.do(edits.forget, desk.entry(forgotten))
    (notice,) = desk.notices
    assert "stays in git.md" in notice and f"forget {desk.entry(staying).id}" in notice


def test_a_note_goes_when_the_last_of_its_entries_is_rejected(desk):
    write_note(desk, f"{BODY}\n\nIt shuts at noon.")
    desk.put(*(desk.entry(words).but(status="stale") for words in ("marmalade", "noon")))
    desk.do(review.reject, desk.entry("marmalade"))
    assert desk.file("vault.md").exists()
    before = desk.published()
    commit = desk.do(review.reject, desk.entry("noon"))
    assert (desk.read(), desk.file("vault.md").exists()) == (OTHER_LINE, False)
    desk.revert(commit)
    assert desk.published() == before


@pytest.mark.parametrize(
    "frontmatter",
    [
        "---\nname: Vault [old]\ndescription: how it opens\ntype: project\n---\n",
        "\ufeff---\r\nname: 'Vault [old]'\r\ndescription: >-\r\n  how it\r\n  opens\r\n---\r\n",
    ],
)
def test_a_note_is_listed_by_its_own_name_and_description(desk, frontmatter):
    desk.write("vault.md", frontmatter + BODY)
    desk.write("MEMORY.md", f"{OTHER_LINE}\nSign tags.\n")
    desk.add("Use tabs.")
    desk.do(index_moves.list_topic, desk.memory.layout, "vault.md")
    assert desk.read().startswith(f"{OTHER_LINE}- [Vault (old)](vault.md) — how it opens\n\nSign tags.\n")
    desk.do(edits.forget, desk.entry("marmalade"))
    assert "vault" not in desk.read()


def test_a_purge_rewrites_records_as_the_first_release_does_and_then_completes_them(desk):
    secret = learned(BODY)
    quote = Evidence("session-2", "turn-2", f"Sign tags. {BODY}", author="kim@example.org")
    newer = {"about": "project", "meant_for": "git", "activated": secret.created, "author": "kim@example.org"}
    other = learned("Sign tags.", evidence=(quote,), **newer)
    desk.put(secret, other)
    before = desk.entry("Sign tags")
    purge.purge(desk.memory, secret)
    rewritten = desk.git("show", f"HEAD~:.dream/entries/{other.id}.toml")
    assert "[purged]" in rewritten and not any(key in rewritten for key in newer)
    kept = desk.entry("Sign tags")
    assert record.encode(kept) == record.encode(before).replace(BODY.encode(), b"[purged]")


def test_the_code_of_a_forgotten_lead_in_stays_out_when_an_older_copy_is_saved(desk):
    text = "Use tabs.\n\nOpen it with:\n\n```\nopen --sesame\n```\n"
    desk.write("tools.md", text)
    desk.do(edits.forget, desk.entry("Open it"))
    desk.write("tools.md", f"{text}\nSign tags.\n")
    assert (desk.texts(), desk.texts("pending")) == (["Sign tags.", "Use tabs."], ["Open it with:"])
    assert "sesame" not in desk.read("tools.md") and desk.entry("sesame").status == "retired"


@pytest.mark.parametrize("path", ["MEMORY.md", "general.md"])
def test_what_is_indented_under_one_of_dreams_lines_stays_with_it(desk, path):
    desk.add("Use pnpm.")
    desk.add("Sign tags.")
    desk.replace(path, "- Sign tags.", "  - except in docs\n- Sign tags.")
    desk.add("Use tabs.")
    lines = desk.read(path).splitlines()
    assert lines[lines.index("  - except in docs") - 1].startswith("- Use pnpm.")
    passages = [each.text for each in excerpts.of_all(desk.memory.snapshot().placed.documents)]
    assert "- Use pnpm.\n- except in docs" in passages


@pytest.mark.parametrize("line", ["- `vault.md`: quince", "- [[Vault]] quince", "* ⚠️ [Vault](vault.md) — quince"])
def test_a_line_that_names_a_forgotten_note_in_another_way_is_pointed_out(desk, line):
    desk.write("vault.md", NOTE.format(BODY))
    desk.write("MEMORY.md", f"{line}\n- See old-vault.md.\n")
    desk.do(edits.forget, desk.entry("marmalade"))
    (notice,) = desk.notices
    assert "MEMORY.md still names vault.md" in notice and desk.entry("quince").id in notice


def test_a_file_that_is_not_utf_8_is_named_before_the_first_commit(desk):
    desk.write("vault.md", BODY.encode("utf-16"))
    assert desk.entries() == [] and "vault.md is not UTF-8" in desk.notices[0]
