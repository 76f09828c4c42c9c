"""Tidying leaves no lead-in without its list, and no list without its lead-in."""

from dream_tui.actions import instruction_files
from dream_tui.actions.access import Access
from tests.memory.helpers import run_git


def test_the_only_item_of_a_list_is_flagged_and_not_paused(world, project):
    (project / "bin").mkdir()
    (project / "bin/seed.sh").write_text("seed")
    for command in "init", "add .", "commit -m add", "rm bin/seed.sh", "commit -m remove":
        run_git(project, *command.split())
    (project / "MEMORY.md").write_text(content := "To seed:\n* run bin/seed.sh\n\nSign tags.\n")
    world.dream(model="offline", review="none")
    assert (project / "MEMORY.md").read_text() == content
    assert [entry.text for entry in world.entries() if entry.flag] == ["run bin/seed.sh"]


def test_fixes_to_a_lead_in_and_to_its_list_are_both_written(world, project):
    world.set(model="offline")
    (project / "src").mkdir()
    (project / "src/app.ts").write_text("app")
    (project / "package.json").write_text('{"scripts": {"test": "vitest"}}')
    (project / "CLAUDE.md").write_text("Read `src/gone.ts`. Then:\n- Run `npm run lint`.\n- Push.\n")
    access = Access(world.workspace)
    instruction_files.accept(access, [each.id for each in instruction_files.report(access).findings])
    assert (project / "CLAUDE.md").read_text() == "Then:\n- Push.\n"
