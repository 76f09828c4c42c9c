"""Whole passages, on every way by which memory reaches an agent."""

import pytest

from dream_tui.actions import entries
from dream_tui.actions.access import Access, open_memory
from dream_tui.memory import tombstones
from dream_tui.text import short_hash
from dream_tui.ui.render.entries import details
from dream_tui.workspace import Workspace
from tests.delivery.hooked import given, remember
from tests.helpers import run_git

INDEX = """# Shop

## Releases

To publish, run:

```sh
make ship
```

**Never:**
- push to main
- skip the changelog

## Cleaning

```
make spotless
```

- [Payouts](memory/n1.md) — **Urgent:** money held up
"""
NOTES = {
    "n1": "---\nname: payouts\ndescription: >\n  Refunds stuck\n---\n\nRestart the worker.\n\n**Why:** it hangs.\n",
    "hosts": "## Staging\n\n- Port 8443.\n\n## Production\n\n- Port 8443.\n",
    "tools": "## Thumbnails\n\nRebuild them with:\n\n```\nmake thumbs\n```\n\n"
    "Avoid:\n- committing binaries\n- resizing twice\n",
}


@pytest.fixture
def dream(dream, project):
    (project / "memory").mkdir()
    (project / "MEMORY.md").write_text(INDEX)
    for name, text in NOTES.items():
        (project / "memory" / f"{name}.md").write_text(text)
    remember(project, "Use pnpm.")
    return dream


def id_of(dream, text):
    return next(row["id"] for row in dream("memory", "list") if row["text"] == text)


def test_a_session_starts_with_whole_passages_under_each_heading_once(project, dream):
    text = given("start", project)
    assert (
        "## Shop\n### Releases\n- To publish, run:\n  ```sh\n  make ship\n  ```\n"
        "- **Never:**\n  - push to main\n  - skip the changelog\n"
        "### Cleaning\n- ```\n  make spotless\n  ```\n"
    ) in text
    assert "n1.md (**Urgent:** money held up)" in text
    assert not given("prompt", project, prompt="skip the changelog")


def test_recall_gives_the_passage_once_and_names_the_entry_that_fits(dream):
    [row] = dream("recall", "skipping changelogs when I push")
    assert row["text"] == "## Shop › Releases\n**Never:**\n- push to main\n- skip the changelog"
    assert row["id"] == id_of(dream, "skip the changelog")
    [code] = dream("recall", "cleaning")
    assert (code["id"], code["text"]) == ("", "## Shop › Cleaning\n```\nmake spotless\n```")


def test_a_note_is_found_by_its_label_and_by_stems(dream):
    for prompt in ("a refund is stuck", "payout", "where is my money?"):
        assert [row["text"] for row in dream("recall", prompt)] == ["Restart the worker.\n\n**Why:** it hangs."]
    assert "committing binaries" in dream("recall", "commit")[0]["text"]
    assert dream("recall", "what is the capital of Peru?") == []


def test_equal_lines_under_two_headings_are_two_passages(project, dream):
    assert "## Staging\n- Port 8443." in given("prompt", project, prompt="staging")
    assert "## Production\n- Port 8443." in given("prompt", project, prompt="production")


def test_a_passage_that_can_never_fit_leads_to_its_file(project, dream):
    (project / "memory/seed.md").write_text("Seed the catalogue with:\n\n```\n" + "insert row\n" * 400 + "```\n")
    assert dream("recall", "catalogue")[0]["text"].count("insert row") == 400
    text = given("prompt", project, prompt="catalogue")
    assert "Seed the catalogue with:\n  (This passage is too long" in text
    assert f"{project}/memory/seed.md" in text


def test_the_bridge_holds_passages_and_the_hook_does_not_repeat_them(project, dream):
    picks = [id_of(dream, text) for text in ("push to main", "skip the changelog", "To publish, run:")]
    dream("bridge", "--apply", *(f"--pick={each}" for each in picks))
    block = (project / "AGENTS.md").read_text()
    assert [block.count(part) for part in ("### Shop\n\n#### Releases", "**Never:**", "make ship")] == [1, 1, 1]
    assert "Releases" not in given("start", project)


def test_a_pinned_entry_is_copied_with_its_context_which_never_becomes_its_text(project, dream):
    item = id_of(dream, "resizing twice")
    for each in (item, id_of(dream, "Rebuild them with:")):
        dream("memory", "pin", each)
    index = project / "MEMORY.md"
    assert "- ⟨under: Thumbnails › Avoid:⟩ resizing twice <!--" in index.read_text()
    assert "Rebuild them with: ⟨with: ``` ⏎ make thumbs ⏎ ```⟩" in index.read_text()
    assert "- Avoid:\n  - committing binaries\n  - resizing twice\n" in given("start", project)
    index.write_text(index.read_text().replace("resizing twice", "resizing thrice"))
    assert id_of(dream, "resizing thrice") == item
    (project / "memory/tools.md").write_text((project / "memory/tools.md").read_text().replace("Avoid", "Never"))
    open_memory(Workspace(project)).refreshed()
    assert "⟨under: Thumbnails › Never:⟩ resizing thrice" in index.read_text()


def test_context_shows_what_the_hooks_then_give(project, dream):
    package = project / "pkg"
    package.mkdir()
    (package / "AGENTS.md").write_text("- Use pnpm.\n")
    prompt = "rebuild the thumbnails before I publish"
    shown = dream("context", "--agent", "Codex", prompt, "-w", package)
    assert shown["text"] == given("start", package)
    assert shown["recall"]["text"] == given("prompt", package, prompt=prompt) != ""
    assert shown["left_out"] == [{"text": "Use pnpm.", "why": "the agent loads it from ~/code/shop/pkg/AGENTS.md"}]
    assert [each["why"] for each in shown["recall"]["left_out"]] == ["the session already has it"]
    assert 0 < shown["tokens"] < len(shown["text"])
    dream("switch", "use", "off")
    assert dream("context", "--agent", "codex")["text"] == ""


def test_a_purged_lead_in_leaves_the_copies_in_the_history(project, dream):
    dream("memory", "pin", id_of(dream, "resizing twice"))
    dream("memory", "purge", id_of(dream, "Avoid:"), "--yes")
    history = run_git(Workspace(project).data / "repo", "log", "-p", "--all")
    assert "resizing twice" in history
    assert "Avoid:" not in history + (project / "MEMORY.md").read_text()


def test_the_app_shows_an_entry_with_its_passage(project, dream):
    memory = entries.read(Access(Workspace(project)))
    shown = [block.source for block in details(memory[id_of(dream, "resizing twice")], memory)]
    assert "## Thumbnails\nAvoid:\n- committing binaries\n- resizing twice" in shown
    assert memory.passage_of(id_of(dream, "Use pnpm.")) == ""


def test_tombstones_hash_the_terms_that_earlier_versions_did():
    expected = {short_hash("term", term, length=6) for term in ("committ", "migration", "runn")}
    assert set(tombstones._hashed_terms("Committing migrations running")) == expected
