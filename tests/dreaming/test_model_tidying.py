"""What a model proposes about the memory that is there, and what code makes of it."""

import re

import pytest

from dream_tui.actions import entries, history, review
from dream_tui.actions.access import Access
from dream_tui.dreaming.run import events
from dream_tui.dreaming.tidy.pages import Binder
from dream_tui.memory.markdown import syntax
from tests.memory.helpers import KEY
from tests.model_server import Failure, answer, editing

INDEX = "# Notes\n\n- [Deploys](memory/deploys.md) — stuff\n\n## Tools\n\n- Install with npm.\n\n## Style\n\n- Tabs.\n"
DEPLOYS = (
    "---\nname: deploys\ndescription: How releases go out\n---\n\n"
    "- Packages are installed with pnpm.\n- Releases go out on Tuesdays.\n- We ship on Tuesdays, before 15:00.\n"
    f"- The robot's token is {KEY}.\n\nNever sign:\n- Release tags\n\nRoll back so:\n\n```sh\nmake undo\n```\n"
)


@pytest.fixture
def files(world):
    (world.workspace.path / "memory").mkdir()
    found = {"index": world.workspace.path / "MEMORY.md", "deploys": world.workspace.path / "memory/deploys.md"}
    found["index"].write_text(INDEX)
    found["deploys"].write_text(DEPLOYS)
    return found


def queue(world):
    return entries.read(Access(world.workspace)).queue()


def test_each_edit_is_one_proposal_whose_diff_is_what_accepting_does(world, files):
    world.session("We install packages with pnpm since the npm lockfile broke.")
    both = ["Install with npm", "installed with pnpm"]
    world.server.script = [
        answer(),
        editing(
            {"kind": "contradiction", "about": both, "remove": both[:1], "said": [1]},
            {
                "kind": "merge",
                "remove": ["We ship"],
                "reword": "go out on",
                "text": "Releases go out on Tuesdays, before 15:00.",
            },
            {"kind": "index_line", "reword": "[Deploys]", "text": "release days and rolling back"},
            {"kind": "stale", "remove": ["Tabs."]},
        ),
    ]
    assert world.dream().pending == 4
    asked = world.server.requests[-1].text
    assert "description: How releases go out" in asked and "make undo" in asked and KEY not in asked
    assert (files["index"].read_text(), files["deploys"].read_text()) == (INDEX, DEPLOYS)
    access = Access(world.workspace)
    memory = entries.read(access)
    (contradiction,) = [each for each in memory.queue() if each.sides]
    assert "lockfile broke" in contradiction.evidence[0].quote
    assert {"-## Tools", "-- Install with npm."} <= set(memory.diff_of(contradiction.id).splitlines())
    assert all(KEY not in memory.diff_of(each.id) for each in memory.queue())

    saved = review.accept(access, memory.pending())
    assert queue(world) == []
    assert files["index"].read_text().startswith("# Notes\n\n- [Deploys](memory/deploys.md) — release days and rolling")
    assert "npm" not in files["index"].read_text() and "Tabs" not in files["index"].read_text()
    assert files["deploys"].read_text() == DEPLOYS.replace("Tuesdays.\n- We ship on ", "")
    history.revert_commits(access, [saved.commit])
    assert (files["index"].read_text(), files["deploys"].read_text()) == (INDEX, DEPLOYS)


def test_a_note_that_is_merged_into_another_goes_with_its_index_line(world, files):
    twin = files["deploys"].with_name("shipping.md")
    twin.write_text("---\nname: shipping\n---\n\nTuesday is release day.\n\n**Why:** It is quiet.\n")
    files["index"].write_text(f"{INDEX}- [Shipping](memory/shipping.md) — the day\n")
    text = "Releases go out on Tuesdays, as it is quiet."
    world.server.script = [
        editing({"kind": "merge", "remove": ["release day", "Why"], "reword": "go out", "text": text})
    ]
    world.dream(review="none")
    assert not twin.exists() and files["index"].read_text() == INDEX
    assert text in files["deploys"].read_text()


def test_edits_that_would_do_harm_are_dropped(world, files):
    world.server.script = [
        editing(
            {"kind": "stale", "remove": ["Never sign"]},
            {"kind": "stale", "remove": ["Roll back so"]},
            {"kind": "stale", "reword": "robot's token", "text": "The robot has a token."},
            {"kind": "stale", "reword": "Tabs.", "text": "Indent with `prettier`."},
            {"kind": "stale", "reword": "Install with npm", "text": ""},
            {"kind": "merge", "remove": ["We ship", "go out on"]},
            {"kind": "stale", "remove": ["[Deploys]"]},
            {"kind": "stale", "remove": [99]},
        )
    ]
    result = world.dream(review="none")
    assert (result.calls, result.pending) == (1, 0)
    assert (files["index"].read_text(), files["deploys"].read_text()) == (INDEX, DEPLOYS)


def test_the_model_is_asked_only_after_a_change_and_a_refused_edit_stays_away(world, files):
    world.server.default = editing({"kind": "stale", "reword": "Tabs.", "text": "Use tabs."})
    assert (world.dream().calls, world.dream().calls) == (1, 0)
    review.reject(Access(world.workspace), queue(world))
    assert world.dream().calls == 0
    files["index"].write_text(f"{INDEX}- Short lines.\n")
    world.server.default = editing({"kind": "stale", "reword": "Tabs.", "text": "Always tabs."})
    result = world.dream()
    assert (result.calls, result.pending) == (1, 0)
    first, second = (request.body["response_format"] for request in world.server.requests)
    assert first == second


def test_an_unclear_contradiction_is_flagged_until_a_side_goes(world, files):
    world.server.script = [editing({"kind": "unclear", "about": ["Install with npm", "installed with pnpm"]})]
    world.dream()
    world.dream()
    assert sum(bool(each.flag) for each in world.entries()) == 2
    files["index"].write_text(INDEX.replace("- Install with npm.\n", ""))
    world.dream()
    assert not any(each.flag for each in world.entries())


def test_the_model_is_told_of_a_missing_file_that_rules_cannot_judge(world, files):
    files["index"].write_text(f"{INDEX}- Seed with `scripts/seed.py`.\n")
    world.dream()
    assert "; scripts/seed.py is not in the project] - Seed with" in world.server.requests[0].text


def test_preferring_the_other_side_of_a_contradiction_keeps_all_of_that_side(world, files):
    files["index"].write_text(f"{INDEX}\nShip on Fridays.\n\n**Why:** Nobody works then.\n")
    world.server.script = [editing({"kind": "contradiction", "about": ["go out"], "remove": ["Fridays", "Why"]})]
    world.dream()
    access = Access(world.workspace)
    memory = entries.read(access)
    review.resolve(access, memory[memory.queue()[0].proposal.changes[0]], "prefer")
    assert "Fridays.\n\n**Why:**" in files["index"].read_text() and "- Releases go" not in files["deploys"].read_text()
    assert queue(world) == []


def test_a_failed_call_costs_only_the_advice(world, files):
    world.server.script = [Failure(400)]
    assert world.dream().status != "failed"
    assert any("has not tidied" in note.text for note in world.told(events.Note))
    assert world.dream().calls == 1


def test_a_page_of_a_large_memory_brings_the_passages_that_it_may_repeat():
    def note(subject):
        return syntax.parse(f"## {subject}\n\nMind these:\n- The {subject} job is slow.\n- Ask first.\n".encode())

    documents = {f"{number}.md": note(f"job{number}") for number in range(60)} | {"new.md": note("job42")}
    (page,) = Binder(documents, 600).pages(lambda item: item.path == "new.md")
    shown = page.render(lambda item: "")
    assert re.search(r"File 42.md\n  ## job42\n\[\d+\] Mind these:\n\[\d+\] - The job42 job is slow.", shown)
    assert len(page.items) < 20
