import random

import pytest

from dream_tui import settings
from dream_tui.actions import entries, purge, skills
from dream_tui.actions.sync import sync
from dream_tui.errors import DreamError
from dream_tui.memory import edits, review
from dream_tui.memory.draft import Draft
from tests.helpers import run_git
from tests.memory.helpers import access_to, learned, traces
from tests.memory.team import Machine

ANN, BOB, CAT = "ann@example.com", "bob@example.com", "cat@example.com"
NOTE = "---\nname: deploys\n---\n\n## Never run\n\nIt drops the tables.\n\n```sh\nmake reset\n```\n"


@pytest.fixture
def remote(home):
    run_git(home, "init", "--bare", "remote.git")
    return home / "remote.git"


@pytest.fixture
def machine(home, remote):
    return lambda name, email: Machine(home / name, remote, email)


@pytest.fixture
def pair(machine):
    """Bob has accepted Ann's entry."""
    ann, bob = machine("ann", ANN), machine("bob", BOB)
    ann.put(learned("Use pnpm."))
    meet(ann, bob)
    bob.accept_all()
    return ann, bob


def meet(*machines):
    return [each.sync() for each in machines][-1]


def run(machine, dream, *words):
    machine.sit_down()
    return dream(*words, "-w", machine.workspace.path), dream.errors


def test_nothing_of_a_teammates_is_delivered_before_review(machine, dream):
    ann, bob = machine("ann", "Ann@Example.com"), machine("bob", BOB)
    ann.write("deploys.md", NOTE)
    ann.write("MEMORY.md", "- [Deploys](deploys.md) — what not to run\n- Ask Kim.\n")
    ann.put(learned("Use pnpm.", pinned=True))
    assert meet(ann, bob).pending == 4
    assert bob.delivered() == ""
    rows, _ = run(bob, dream, "review")
    assert {(row["author"], row["by_teammate"]) for row in rows} == {(ANN, True)}
    assert run(bob, dream, "log")[0][0]["teammate"] == ANN
    run(bob, dream, "review", "accept", "--all")
    assert bob.published() == ann.published()
    assert {(each.author, each.pinned) for each in bob.entries()} == {(ANN, False)}
    assert bob.entry("pnpm").evidence[0].author == ANN


def supersede(ann, words="pnpm", text="Use bun."):
    old = ann.entry(words)
    with ann.memory.changing() as draft:
        draft.put(new := learned(text))
        review.supersede(draft, old, new)


def test_their_changes_wait_and_accepting_them_can_be_reverted(machine):
    ann, bob = machine("ann", ANN), machine("bob", BOB)
    ann.put(learned("Use pnpm."), learned("Use tabs."), learned("Ask Kim."))
    meet(ann, bob)
    bob.accept_all()
    before = bob.texts(), bob.published()
    ann.do(edits.edit, ann.entry("tabs"), "Use spaces.")
    supersede(ann)
    ann.do(edits.forget, ann.entry("Kim"))
    ann.write("general.md", ann.read("general.md") + "\n## Setup\n\n```sh\nmake\n```\n")
    assert meet(ann, bob).pending == 4
    assert (bob.texts(), bob.published()) == before
    commit = bob.accept_all()
    assert bob.texts() == ann.texts() and "make" in bob.delivered()
    bob.revert(commit)
    assert bob.texts() == before[0] and "make" not in bob.delivered()
    assert meet(bob, ann).pending == 0


def test_a_later_change_takes_the_place_of_one_that_waits(pair):
    ann, bob = pair
    ann.write("deploys.md", NOTE)
    ann.add("Use tabs.")
    meet(ann, bob)
    ann.replace("deploys.md", "make reset", "make wipe")
    ann.do(edits.forget, ann.entry("tabs"))
    meet(ann, bob)
    assert len(bob.waiting()) == 1
    bob.accept_all()
    assert bob.read("deploys.md") == ann.read("deploys.md")


def test_a_decision_reaches_my_other_machine_and_nobody_else(machine, pair, remote):
    ann, bob = pair
    ann.add("Use tabs.")
    ann.write("mine.md", "- Ask Kim.\n- Ask Lee.\n")
    meet(ann, bob)
    shared = run_git(remote, "rev-parse", "main^{tree}")
    bob.do(review.reject, bob.entry("tabs"))
    bob.accept(next(each for each in bob.waiting() if "Lee" in each.text))
    desk, cat = machine("desk", BOB), machine("cat", CAT)
    meet(bob, desk, cat, ann)
    assert run_git(remote, "rev-parse", "main^{tree}") == shared
    assert run_git(remote, "show", "main:.dream/format") == "1\n"  # So the first release can go on reading it.
    for each in bob, desk:
        assert (each.texts(), each.texts("pending")) == (["Ask Lee.", "Use pnpm."], ["Ask Kim."])
    assert len(ann.texts()) == len(cat.waiting()) == 4
    assert [(each.sent, each.received, each.pending) for each in map(Machine.sync, pair)] == [(0, 0, 0)] * 2


def test_my_other_changes_do_not_carry_their_wording_past_review(machine, pair):
    ann, bob = pair
    ann.do(edits.edit, ann.entry("pnpm"), "Use bun.")
    meet(ann, bob)
    bob.do(edits.pin, bob.entry("pnpm"))
    desk = machine("desk", BOB)
    meet(bob, desk, ann)
    assert (ann.texts(), ann.waiting()) == (["Use bun."], [])
    assert "bun" not in desk.delivered()


def test_my_two_machines_still_settle_their_clashes_in_a_team(machine, pair):
    _, bob = pair
    desk = machine("desk", BOB)
    bob.add("Use tabs.")
    meet(bob, desk)
    for each, text in (bob, "Use black."), (desk, "Use ruff."):
        supersede(each, "tabs", text)
        each.do(edits.edit, each.entry("pnpm"), f"{text} And pnpm.")
        each.add("Ask Kim.")
    bob.do(edits.forget, bob.entry("Kim"))
    meet(bob, desk, bob)
    for each in bob, desk:
        assert (each.texts(), len(each.texts("disputed")), each.texts("pending")) == ([], 4, ["Ask Kim."])


def test_trusted_and_unknown_authors_need_no_review(machine):
    old, ann, bob = machine("old", ""), machine("ann", ANN), machine("bob", BOB)
    settings.change(bob.workspace, "trusted_authors", "cat@example.com, ANN@example.com")
    old.add("Use tabs.")
    ann.add("Use pnpm.")
    meet(old, ann, old, bob)
    assert old.texts() == ann.texts() == bob.texts() == ["Use pnpm.", "Use tabs."]
    assert (bob.entry("pnpm").author, bob.entry("tabs").author) == (ANN, "")


@pytest.mark.parametrize("answer", ["accept", "keep"])
def test_their_purge_asks_once(machine, pair, remote, dream, answer):
    ann, bob = pair
    ann.put(entry := learned("The vault opens with quince."))
    meet(ann, bob)
    bob.accept_all()
    desk = machine("desk", BOB)
    meet(bob, desk)
    purge.purge(ann.memory, entry)
    assert ann.sync(force=True).forced
    result, told = run(bob, dream, "sync", "--yes")
    assert [each["author"] for each in result["purges"]] == [ANN] and "--purges" in told
    assert "quince" in bob.delivered()
    assert run(bob, dream, "sync", "--purges", answer)[0]["purges"] == []
    purged = [row for row in run(bob, dream, "log")[0] if row["subject"].startswith("Purge")]
    assert [(row["by"], row["teammate"]) for row in purged] == [("sync", ANN)] * (answer == "accept")
    if answer == "keep":
        bob.do(edits.edit, bob.entry("quince"), "The vault opens with quince, mostly.")
    assert [each.sync().purges for each in (bob, desk, ann)] == [[], [], []]
    for each in bob, desk:
        assert bool(traces(each.workspace.data, "quince")) == (answer == "keep")
    assert "quince" not in run_git(remote, "log", "-p", "--all")
    assert traces(ann.workspace.data, "quince") == []


def test_their_purge_reaches_a_line_that_still_waits(pair):
    ann, bob = pair
    ann.write("vault.md", "# Vault\n\nIt opens with quince.\n\nAsk Kim.\n")
    meet(ann, bob)
    purge.purge(ann.memory, ann.entry("quince"))
    ann.sync(force=True)
    (question,) = bob.sync().purges
    bob.sync(purges={question.id: True})
    assert traces(bob.workspace.data, "quince") == []


def test_a_team_moves_to_an_empty_remote_without_anyones_private_history(machine, pair, home):
    ann, bob = pair
    desk = machine("desk", BOB)
    ann.add("Use tabs.")
    meet(ann, bob)
    bob.do(review.reject, bob.entry("tabs"), "Ann is wrong as usual")
    bob.add("Ask Kim.")
    meet(bob, desk)
    run_git(home, "init", "--bare", "new.git")
    for each in bob, desk, ann:
        settings.change(each.workspace, "remote", str(home / "new.git"))
    meet(bob, desk)
    sent = run_git(home / "new.git", "log", "-p", "--all")
    assert "Ask Kim." in sent and not any(words in sent for words in ("as usual", "tabs", "pnpm"))
    meet(ann, bob, desk)
    assert [each.text for each in ann.waiting()] == ["Ask Kim."]
    for each in bob, desk:
        assert (each.texts(), each.texts("pending")) == (["Ask Kim.", "Use pnpm."], [])
    assert not any(each.sync().sent for each in (ann, bob, desk))


def test_making_their_entry_personal_stays_on_my_side(pair, dream):
    ann, bob = pair
    run(bob, dream, "memory", "move", bob.entry("pnpm").id, "--personal")
    assert meet(bob, ann, bob).pending == 0
    assert (ann.texts(), ann.waiting(), bob.entries()) == (["Use pnpm."], [], [])


def test_their_entry_makes_no_skill_before_review(pair):
    ann, bob = pair
    ann.add("To release, tag the commit.")
    meet(ann, bob)
    access = access_to(bob)
    with pytest.raises(DreamError, match="Accept it first"):
        skills.preview(access, entries.read(access).pending()[0])


def test_quotes_are_named_before_the_first_push_only(machine, remote, dream):
    ann = machine("ann", ANN)
    ann.add("Use pnpm.")
    with pytest.raises(DreamError, match="Nothing was sent"):
        sync(access_to(ann), bool, may_share=bool)
    assert run_git(remote, "for-each-ref") == ""
    assert "Quotes from your conversations" in run(ann, dream, "sync")[1]
    ann.add("Use tabs.")
    assert "Quotes" not in run(ann, dream, "sync")[1]


def act(chance, machine, number):
    """Each text names its writer and is new."""
    text = f"Rule {number} of {machine.email}."
    active = sorted(machine.entries("active"), key=lambda entry: entry.text)
    step = chance.choice(["add", "write", "reword", "forget"] if active else ["add", "write"])
    if step == "add":
        machine.add(text)
    elif step == "write":
        before = machine.read("notes.md") if machine.file("notes.md").exists() else ""
        machine.write("notes.md", f"{before}- {text}\n")
    elif step == "reword":
        machine.do(edits.edit, chance.choice(active), text)
    else:
        machine.do(edits.forget, chance.choice(active))


def test_three_people_with_two_machines_each_come_to_rest(machine, seed=1, rounds=5):
    chance = random.Random(seed)
    people = {email: [machine(f"{email}-{n}", email) for n in (1, 2)] for email in (ANN, BOB, CAT)}
    accepted = {email: set() for email in people}
    for number in range(rounds):
        email = chance.choice(list(people))
        here = chance.choice(people[email])
        here.sync()
        for offer in sorted(here.waiting(), key=lambda entry: entry.text):
            if chance.random() < 0.5 and not review.outdated(Draft(here.memory.snapshot()), offer):
                here.accept(offer)
                accepted[email].update([offer.text, *(offer.proposal.wording if offer.proposal else "").split("\n")])
            elif chance.random() < 0.5:
                here.do(review.reject, offer)
        act(chance, here, number)
        here.sync()
    everyone = [each for machines in people.values() for each in machines]
    assert not any(each.sync().sent for each in everyone)
    for email, (one, two) in people.items():
        assert (one.texts(), one.texts("pending")) == (two.texts(), two.texts("pending"))
        assert all(email in text or any(text in seen for seen in accepted[email]) for text in one.texts())
