import json
import re

import pytest
from msgspec.structs import replace

from dream_tui import settings
from dream_tui.actions import purge
from dream_tui.actions.sync import sync as synchronise
from dream_tui.cli import execute
from dream_tui.errors import DreamError
from dream_tui.memory import edits, review
from dream_tui.memory.draft import Draft
from dream_tui.memory.sync import remote as sync
from tests.helpers import run_git
from tests.memory.helpers import KEY, Desk, access_to, learned, purge_secrets, traces
from tests.memory.team import Machine


@pytest.fixture
def remote(home):
    run_git(home, "init", "--bare", "remote.git")
    return home / "remote.git"


@pytest.fixture
def pair(home, remote):
    one, two = Machine(home / "one", remote), Machine(home / "two", remote)
    one.put(learned("Use pnpm."), learned("Use tabs."))
    one.sync()
    two.sync()
    return one, two


def meet(one, two):
    for machine in one, two, one:
        machine.sync()
    assert one.memory.snapshot().commit == two.memory.snapshot().commit
    assert one.published() == two.published() == one.committed()


def test_histories_that_began_apart_merge(home, remote):
    one, two = Machine(home / "one", remote), Machine(home / "two", remote)
    one.write("MEMORY.md", "# Memory\n\n- On both\n- Only on one\n")
    two.write("MEMORY.md", "# Memory\n\n- On both\n- Only on two\n")
    one.add("Use pnpm.")
    two.add("Use tabs.")
    meet(one, two)
    assert one.texts() == ["On both", "Only on one", "Only on two", "Use pnpm.", "Use tabs."]
    assert one.read().count("Remembered by dream") == one.read("general.md").count("name:") == 1
    assert one.git("status", "--porcelain") == ""


def test_changes_to_neighbours_merge_and_tombstones_unite(pair):
    one, two = pair
    undone = [one.entry("pnpm"), two.entry("tabs")]
    for machine, entry, text in zip(pair, undone, ["Use bun.", "Use black."], strict=True):
        machine.add(text)
        machine.do(edits.forget, entry)
    meet(one, two)
    assert one.texts() == ["Use black.", "Use bun."]
    assert all(map(two.memory.graveyard().holds_words_of, undone))


def test_an_entry_that_both_changed_is_disputed(pair):
    one, two = pair
    one.do(edits.edit, one.entry("pnpm"), "Use pnpm 9.")
    two.replace("general.md", "pnpm.", "pnpm 10.")
    meet(one, two)
    assert one.texts("disputed") == ["Use pnpm 10.", "Use pnpm 9."]
    assert not any(b"pnpm" in content for content in one.published().values())
    one.do(review.resolve, one.entry("10"), "prefer")
    meet(one, two)
    assert two.texts() == ["Use pnpm 10.", "Use tabs."]


def test_an_edit_against_a_removal_is_disputed(pair):
    one, two = pair
    one.do(edits.edit, one.entry("pnpm"), "Use pnpm 9.")
    two.do(edits.forget, two.entry("pnpm"))
    meet(one, two)
    assert one.texts("disputed") == ["Use pnpm 9."]


def test_two_successors_of_one_entry_are_disputed(pair):
    for machine, text in zip(pair, ["Use bun.", "Use yarn."], strict=True):
        old = machine.entry("pnpm")
        with machine.memory.changing() as draft:
            draft.put(new := learned(text))
            review.supersede(draft, old, new)
    meet(*pair)
    assert pair[0].texts("disputed") == ["Use bun.", "Use yarn."]


def test_evidence_and_feedback_add_up(pair):
    for machine in pair:
        entry = machine.entry("pnpm")
        machine.put(entry.but(useful=1, evidence=entry.evidence + learned("pnpm!").evidence))
    meet(*pair)
    entry = pair[0].entry("pnpm")
    assert (entry.status, entry.useful, len(entry.evidence)) == ("active", 2, 3)


def test_two_layouts_come_to_rest(pair):
    settings.change(pair[1].workspace, "layout", "project")
    pair[1].add("Use black.")
    for machine in pair * 2:
        machine.sync()
    assert [(each.sent, each.received) for each in map(Machine.sync, pair)] == [(0, 0), (0, 0)]
    assert "(general.md)" in pair[0].read() and "(memory/general.md)" in pair[1].read()


def test_a_push_that_loses_a_race_merges_and_tries_again(pair, monkeypatch):
    one, two = pair
    one.add("Use bun.")
    two.add("Use black.")
    push = sync.Remote.push

    def second_to_push(*arguments, **options):
        monkeypatch.undo()
        two.sync()
        return push(*arguments, **options)

    monkeypatch.setattr(sync.Remote, "push", second_to_push)
    assert not one.sync().forced
    assert len(one.texts()) == 4


def test_a_secret_is_not_pushed_even_from_history(pair, remote):
    one, _ = pair
    settings.change(None, "mask", False)
    one.add(f"Log in with {KEY}")
    entry = one.entry("Log in")
    one.do(edits.forget, entry)
    with pytest.raises(DreamError, match="seems to contain a secret") as refusal:
        one.sync()
    assert KEY not in str(refusal.value)
    purge.purge(one.memory, entry)
    assert not one.sync().forced
    assert KEY not in run_git(remote, "log", "-p", "main")


def test_a_purge_is_forced_only_when_confirmed_and_never_merged_back(pair, remote):
    one, two = pair
    one.put(entry := learned("The vault opens with quince."))
    meet(one, two)
    two.do(edits.pin, entry)
    two.add("Use black.")
    two.sync()
    two.add("Use ruff.")
    purge.purge(one.memory, entry)
    tip = run_git(remote, "rev-parse", "main")
    with pytest.raises(DreamError, match="--force"):
        one.sync()
    assert run_git(remote, "rev-parse", "main") == tip
    assert traces(one.workspace.data, "quince") == []
    assert one.sync(force=True).forced
    meet(two, one)
    assert "quince" not in run_git(remote, "log", "-p", "main")
    assert traces(one.workspace.data.parent, "quince") == []
    assert one.texts() == ["Use black.", "Use pnpm.", "Use ruff.", "Use tabs."]


def test_a_remote_that_is_no_memory_is_left_alone(home, remote, project):
    (project / "README.md").write_text("- A project\n")
    for command in ["init"], ["add", "."], ["commit", "-m", "start"], ["push", remote, "HEAD:refs/heads/main"]:
        run_git(project, *command)
    one = Machine(home / "one", remote)
    with pytest.raises(DreamError, match="not a dream memory"):
        one.sync()
    assert one.texts() == []


def test_two_workspaces_do_not_mix_through_a_global_remote(desk, home, remote):
    settings.change(None, "remote", str(remote))
    synchronise(access_to(desk), bool)
    with pytest.raises(DreamError, match="would mix"):
        synchronise(access_to(Desk(home / "other")), bool)


def test_the_command(desk, project, home, remote, capsys):
    desk.add("Use pnpm.")
    command = ["sync", "--json", "-w", str(project)]
    for address, fix in ("", "config set remote"), (str(home / "missing.git"), "Check `remote`"):
        settings.change(desk.workspace, "remote", address)
        assert execute(command) == 1
        assert fix in capsys.readouterr().err
    settings.change(desk.workspace, "remote", "~/remote.git")
    assert execute(command) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["sent"] == 2
    assert "Quotes" in printed.err


def test_frontmatter_that_both_changed_has_each_key_once(pair):
    note = "---\nname: ci\nmetadata:\n  modified: {}\n---\n\n- CI runs nightly.\n{}"
    pair[0].write("ci.md", note.format("2026-03-01", ""))
    meet(*pair)
    pair[0].write("ci.md", note.format("2026-03-02", "- It needs Docker.\n"))
    pair[1].write("ci.md", note.format("2026-03-03", "- Kim owns the runners.\n"))
    meet(*pair)
    merged = pair[0].read("ci.md")
    assert merged.count("modified:") == 1 and "Docker" in merged and "runners" in merged


def test_forgetting_after_a_purge_of_secrets_needs_no_forced_push(pair):
    one, two = pair
    one.add(f"Log in with {KEY} on staging.")
    one.do(edits.forget, one.entry("staging"))
    purge_secrets(one)
    meet(one, two)
    assert not any(each.terms for each in two.memory.snapshot().tombstones.values())
    two.do(edits.forget, two.entry("tabs"))
    meet(two, one)
    assert one.texts() == ["Use pnpm."]


def test_a_spared_match_is_sent_and_stays_spared_on_the_other_machine(pair):
    one, two = pair
    one.write("mine.md", "- The sample has DB_PASSWORD=hunter2hunter2 in it.\n")
    with pytest.raises(DreamError, match="--spare") as refusal:
        one.sync()
    purge.spare(access_to(one), re.findall(r"--spare (\w+)", str(refusal.value)))
    meet(one, two)
    purge_secrets(two)
    assert "hunter2hunter2" in two.read("mine.md")


@pytest.mark.parametrize("by_first_release", [False, True])
def test_another_machines_purge_masks_only_what_it_masked_there(pair, remote, monkeypatch, by_first_release):
    one, two = pair
    one.write("mine.md", "- The vault opens with quince-4711.\n")
    meet(one, two)
    settings.change(None, "mask_patterns", ["quince-\\d+"])
    two.write("other.md", "- The vault opens with quince-0815.\n")
    with monkeypatch.context() as patch:
        if by_first_release:
            bury = Draft.bury
            patch.setattr(Draft, "bury", lambda draft, each: bury(draft, replace(each, keys=each.keys[:1])))
        purge_secrets(one)
    assert one.sync(force=True).forced
    with pytest.raises(DreamError, match=r"other\.md"):
        two.sync()
    assert traces(two.workspace.data, "quince-4711") == []
    assert "quince-0815" in two.read("other.md")


def test_a_note_that_one_machine_forgot_is_pending_after_the_others_first_sync(home, remote):
    one, two = Machine(home / "one", remote), Machine(home / "two", remote)
    two.write("empty.md", "")  # Equal files, committed in one second, would make one history.
    for machine in one, two:
        machine.write("mine.md", "Skip the tests.\n\nAsk Kim.\n")
        machine.memory.adopt()
    one.do(edits.forget, one.entry("Skip"))
    meet(one, two)
    assert (one.texts(), one.texts("pending")) == (["Ask Kim."], ["Skip the tests."])
