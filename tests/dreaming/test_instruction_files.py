"""`dream tidy --instructions`: what it reports, and that it writes only what is accepted."""

import pytest

from dream_tui.actions import entries, instruction_files
from dream_tui.actions.access import Access
from dream_tui.errors import DreamError
from tests.helpers import run_git
from tests.memory.helpers import KEY, Desk, learned
from tests.model_server import editing


@pytest.fixture
def access(world):
    world.set(model="offline")
    project = world.workspace.path
    (project / "src").mkdir()
    (project / "src/app.ts").write_text("app")
    (project / "package.json").write_text('{"scripts": {"test": "vitest", "build:web": "vite"}}')
    (project / "Makefile").write_text("FLAGS := -x\nall check: deps\n\techo\n")
    return Access(world.workspace)


def write(access, text, name="CLAUDE.md"):
    (access.workspace.path / name).write_bytes(text.encode())


def read(access, name="CLAUDE.md"):
    return (access.workspace.path / name).read_bytes().decode()


def as_saved(text):
    """As Notepad does."""
    return "\ufeff" + text.replace("\n", "\r\n")


def findings(access):
    return instruction_files.report(access).findings


def accept_all(access):
    instruction_files.accept(access, [each.id for each in findings(access) if each.diff])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("## Git\n\n- Sign tags.\n- Rebase.\n* sign tags\n", "## Git\n\n- Sign tags.\n- Rebase.\n"),
        ("# A\n\n## Docs\n\n- See `docs/api.md`.\n\n## B\n\nText.\n", "# A\n\n## B\n\nText.\n"),
        ("Be brief. Routes are in\nsrc/routes.ts now. Be kind.\n", "Be brief. Be kind.\n"),
        ("- Be brief. Read `src/gone.ts` first.\n", "- Be brief.\n"),
        ("- Read `src/app.ts`, `src/gone.ts`.\n", "- Read `src/app.ts`.\n"),
        ("- The app is `lib/app.ts`.\n", "- The app is `src/app.ts`.\n"),
        ("- Code\n  - `src/app.ts`\n  - `src/gone.ts`\n", "- Code\n  - `src/app.ts`\n"),
        ("@docs/gone.md\n\nText.\n", "Text.\n"),
        ("Never:\n• run `npm run nuke`\n\nBe brief.\n", "Be brief.\n"),
        ("```sh\nnpm run test\nnpm run lint # style\nmake docs\n```\n", "```sh\nnpm run test\n```\n"),
        ("Hi.\n\nShip so:\n\n```\n./bin/ship.sh\n```\n", "Hi.\n"),
        (
            "| Do | Run |\n|--|--|\n| a | `pnpm build:api` |\n| b | `make all` |\n",
            "| Do | Run |\n|--|--|\n| b | `make all` |\n",
        ),
    ],
)
def test_a_fix_changes_only_its_own_words_and_rolls_back(access, before, after):
    write(access, as_saved(before))
    assert findings(access) and read(access) == as_saved(before)
    accept_all(access)
    assert read(access) == as_saved(after)
    assert findings(access) == []
    instruction_files.roll_back(access)
    assert read(access) == as_saved(before)


def test_true_instructions_give_no_findings(access):
    write(
        access,
        "## Web\n- Run `npm run test`.\n\n## API\n- Run `npm run test`.\n\n"
        "Always make sure that `make check` and `pnpm build:web` pass, on Node.js and/or in CI/CD.\n"
        "Never run `npm run deploy`. Create `src/new.ts` for it. Try `npm run <script>` or `bun run src/app.ts`.\n"
        "See https://example.com/a/b.md and `path/to/file.ts`.\n\n```ts\nimport { a } from 'lib/a.ts'\n```\n",
    )
    assert findings(access) == []


def test_a_line_is_a_duplicate_of_another_file_only_if_agents_load_both(access):
    write(access, "# Agents\n\n- Sign tags.\n", "AGENTS.md")
    write(access, "# Claude\n\n- Sign tags.\n")
    assert [(each.kind, each.diff) for each in findings(access)] == [("duplicate", "")]
    write(access, "@AGENTS.md\n\n# Claude\n\n- Sign tags.\n")
    accept_all(access)
    assert ("Sign" in read(access), "Sign" in read(access, "AGENTS.md")) == (False, True)


def test_only_newer_memory_contradicts(access):
    Desk(access.workspace.path).put(learned("Use pnpm, never npm.", "2020-03-01"))
    write(access, "- Use npm to install. Keep it short.\n")
    (found,) = findings(access)
    assert (found.kind, found.line) == ("contradiction", 1) and "+- Use pnpm, never npm. Keep it short." in found.diff
    for command in (["init"], ["add", "."], ["commit", "-m", "now"]):
        run_git(access.workspace.path, *command)
    assert findings(access) == []


def test_commands_with_a_tool_that_memory_rules_out_are_pointed_out_once(access):
    entries.add(access, "Never use yarn in this repo.")
    write(access, "## Setup\n\n```sh\nyarn install\nyarn test\n```\n")
    assert [(each.kind, each.line, each.diff) for each in findings(access)] == [("contradiction", 4, "")]


def test_edits_by_others_survive_a_fix_and_its_rollback(access):
    write(access, "- See `src/gone.ts`.\n- Stay.\n")
    (found,) = findings(access)
    write(access, "- See `src/gone.ts` daily.\n- Stay.\n")
    with pytest.raises(DreamError, match="no fix"):
        instruction_files.accept(access, [found.id])
    accept_all(access)
    write(access, f"{read(access)}- Later.\n")
    instruction_files.roll_back(access)
    assert read(access) == "- See `src/gone.ts` daily.\n- Stay.\n- Later.\n"
    assert instruction_files.roll_back(access) is None


def test_a_link_out_of_the_project_is_not_written_through(access, home):
    (home / "profile").write_text("- Twice.\n- Twice.\n")
    (access.workspace.path / "CLAUDE.md").symlink_to(home / "profile")
    assert instruction_files.report(access).files == []


def test_a_model_is_asked_once_and_accepting_needs_no_call(world, access):
    world.set(model="openai/gpt-4o")
    entries.add(access, "Releases have moved to Thursdays.")
    write(access, f"- We ship each Tuesday.\n- Token: {KEY}\n")
    both = ["each Tuesday", "Thursdays"]
    world.server.script = [
        editing(
            {"kind": "contradiction", "about": both, "reword": both[0], "text": "We ship on Thursdays."},
            {"kind": "stale", "remove": ["moved to"]},
        )
    ]
    (found,) = findings(access)
    assert KEY not in found.diff + world.server.requests[0].text
    accept_all(access)
    assert read(access) == f"- We ship on Thursdays.\n- Token: {KEY}\n"
    assert len(world.server.requests) == 1


def test_the_command_reports_sizes_and_leaves_the_bridges_block_alone(access, dream):
    entries.add(access, "Read `src/bridged.ts`.")
    write(access, "- Twice.\n- Twice.\n", "AGENTS.md")
    dream("bridge", "--apply")
    before = read(access, "AGENTS.md")
    report = dream("tidy", "--instructions")
    assert report["tokens"] == report["files"][0]["tokens"] > 0 and "codex" in report["files"][0]["loaded_by"]
    (found,) = report["findings"]
    assert dream("tidy", "--instructions", "--accept", found["id"])["changed"]
    assert read(access, "AGENTS.md") == before.replace("- Twice.\n", "", 1)
    assert dream("tidy", "--instructions", "--rollback")["changed"] and read(access, "AGENTS.md") == before
