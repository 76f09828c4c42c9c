import errno
import io
import json
import sys

import pytest

from dream_tui.actions import dreams, purge
from dream_tui.actions import runs as run_actions
from dream_tui.actions.demo.transcripts import Transcript
from dream_tui.cli import execute
from dream_tui.dreaming import journal
from dream_tui.dreaming.run import events, runs
from dream_tui.errors import AlreadyRunning
from dream_tui.memory import edits
from dream_tui.memory.change import Change, because
from dream_tui.memory.entry import Proposal
from dream_tui.memory.git.repository import Repository
from dream_tui.memory.publish import swap
from dream_tui.memory.purge import history_rewrite, purges
from tests.memory.helpers import KEY, access_to, learned, purge_secrets, traces

SECRET = "The vault opens with quince-marmalade, says ops."


def purged(desk, name):
    memory = desk.memory
    return purge.purge(memory, purges.find(memory, name))


def test_a_purge_leaves_no_trace_and_the_rest_of_history(desk, home):
    first = desk.add("Use pnpm.")
    desk.put(entry := learned(SECRET), *(learned(f"Rule {number}.") for number in range(30)))
    desk.put(learned("Ask ops.", status="pending", proposal=Proposal("supersede", {entry.id: SECRET})))
    desk.put(learned("Ops know the vault.", evidence=entry.evidence))
    desk.revert(desk.do(edits.edit, entry, "The vault opens with quince-jelly."))
    later = desk.add("Use tabs.")
    run = runs.file_of(desk.workspace, "run-1")
    run.parent.mkdir()
    happened = [
        events.Thought("so the phrase is quince-marmalade"),
        events.Decision(Change("add", entry.id, SECRET, "dream", because("supersedes", other=SECRET)), SECRET),
        events.Diff("general.md", [f"- {SECRET}"], []),
        events.Committed(later, f"Dream: added {entry.id}: {SECRET[:30]}…"),
    ]
    run.write_bytes(b"".join(map(events.encode, happened)) + b'{"event":"note","text":"quince')
    journal.add(desk.workspace, str, f"Learned that {SECRET[:32]}…", [SECRET, "Use tabs."])
    texts, length = desk.texts(), len(desk.log())

    assert purged(desk, entry.id) == length - 1
    assert traces(home, "quince") == []
    assert desk.texts() == [text for text in texts if text != SECRET]
    assert desk.log()[-2].id == first
    assert desk.published() == desk.committed()
    assert desk.git("status", "--porcelain") + desk.git("fsck") == ""
    assert desk.memory.graveyard().purged_spans() == {entry.evidence[0].turn: [entry.evidence[0].span]}
    assert journal.read(desk.workspace)[0].lessons == ["[purged]", "Use tabs."]
    desk.revert(runs.result(desk.workspace, "run-1").commit)
    assert "Use tabs." not in desk.texts()


def test_hand_written_text_is_purged_in_each_of_its_wordings(desk, home):
    desk.write("mine.md", f"- Keep this\r\n- {SECRET}\r\n  quince, again\r\n- And this\r\n")
    desk.add("Use pnpm.")
    desk.write("mine.md", desk.file("mine.md").read_bytes().replace(b"says ops", b"say ops"))
    purged(desk, desk.entry("vault").id)
    assert traces(home, "quince") == []
    assert desk.file("mine.md").read_bytes() == b"- Keep this\r\n- And this\r\n"


def test_an_entry_that_was_forgotten_can_still_be_purged(desk, home):
    desk.put(entry := learned(SECRET))
    desk.do(edits.forget, entry)
    purged(desk, entry.id[:6])
    assert traces(home, "quince") == []


@pytest.mark.parametrize(
    ("owner", "name"), [(history_rewrite.HistoryExport, "rewrite"), (Repository, "drop_unreachable")]
)
def test_a_purge_that_was_cut_off_is_finished_by_doing_it_again(desk, home, monkeypatch, owner, name):
    desk.put(entry := learned(SECRET))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(owner, name, lambda *_: 1 / 0)
        purged(desk, entry.id)
    purged(desk, entry.id)
    assert traces(home, "quince") == []


def test_a_secret_that_is_in_no_entry_is_masked_everywhere(desk, home):
    desk.write("mine.md", f"Log in so:\r\n\r\n```\r\nlogin {KEY}\r\n```\r\n")
    desk.add(f"The key is {KEY}")
    purge_secrets(desk)
    assert traces(home, KEY[:16]) == []
    assert desk.file("mine.md").read_bytes() == b"Log in so:\r\n\r\n```\r\nlogin [masked]\r\n```\r\n"


def test_a_purge_waits_for_no_dream(desk):
    desk.put(entry := learned(SECRET))
    with runs.exclusively(desk.workspace), pytest.raises(AlreadyRunning):
        purged(desk, entry.id)


def test_the_command_needs_a_yes(desk, project, capsys):
    desk.put(entry := learned(SECRET))
    command = ["memory", "purge", entry.id, "-w", str(project), "--json"]
    assert execute(command) == 2
    assert desk.texts() == [SECRET]
    assert execute([*command, "--yes"]) == 0
    assert json.loads(capsys.readouterr().out)["id"] == entry.id
    assert desk.texts() == []


def test_what_a_real_dream_learned_is_purged_and_not_learned_again(desk, home, project):
    Transcript(home, project).add("From now on, always unlock the vault with quince.", "Always use pnpm here.")
    dreams.run(desk.workspace, runs.Options(review="none"))
    purged(desk, desk.entry("quince").id)
    assert traces(desk.workspace.data, "quince") == []
    assert dreams.run(desk.workspace, runs.Options(review="none", again=True)).status == "unchanged"
    assert traces(desk.workspace.data, "quince") == []
    assert len(desk.texts()) == 1


def test_a_purge_names_the_files_that_repeat_the_words(desk):
    desk.write("vault.md", f"---\ndescription: {SECRET.lower()}\n---\n\n{SECRET}\n\nAsk Kim first.\n")
    desk.add("Use pnpm.")
    purged(desk, desk.entry("quince").id)
    assert [each.split()[0] for each in desk.notices if "mask_patterns" in each] == ["vault.md"]


def test_a_purge_holds_while_the_folder_cannot_be_written(desk, home, monkeypatch):
    def refuse(file, *_):
        raise PermissionError(errno.EACCES, "Permission denied", str(file))

    desk.write("mine.md", f"- Use pnpm.\n- {SECRET}\n- Log in with {KEY}\n")
    desk.memory.adopt()
    with monkeypatch.context() as patch:
        patch.setattr(swap, "replace", refuse)
        desk.do(edits.edit, desk.entry("pnpm"), "Use bun.")
        purged(desk, desk.entry("quince").id)
        purge_secrets(desk)
        assert any(f"{desk.file('mine.md')} still contains" in notice for notice in desk.notices)
        desk.write("mine.md", desk.read("mine.md") + "- Written meanwhile\n")
        desk.entries()
        assert traces(desk.workspace.data, "quince") + traces(desk.workspace.data, KEY[:12]) == []
    assert desk.texts(None) == ["Log in with [masked]", "Use bun.", "Written meanwhile"]
    assert traces(home, "quince") + traces(home, KEY[:12]) == []


def test_the_command_shows_each_match_and_spares_the_harmless(desk, project, monkeypatch, capsys):
    desk.write("mine.md", f"- Log in with {KEY} today.\n- The sample has DB_PASSWORD=hunter2hunter2 in it.\n")
    command = ["memory", "purge", "--secrets", "-w", str(project)]
    assert execute([*command, "--list", "--json"]) == 0
    lines = [match["places"][0]["line"] for match in json.loads(capsys.readouterr().out)]
    assert lines == ["- Log in with [masked] today.", "- The sample has DB_PASSWORD=[masked] in it."]
    assert (execute(command), execute([*command, "--spare", "nothing"])) == (2, 1)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", typed := io.StringIO("p\nv\ns\ny\n"))
        typed.isatty = lambda: True
        assert execute(command) == 0
    assert KEY[:8] not in "".join(capsys.readouterr())
    assert execute([*command, "--yes"]) == 0
    assert desk.texts() == ["Log in with [masked] today.", "The sample has DB_PASSWORD=hunter2hunter2 in it."]


def test_a_run_is_shown_masked_by_todays_rules(desk):
    run = runs.file_of(desk.workspace, "run-1")
    run.parent.mkdir(parents=True)
    decision = events.Decision(Change("add", "", f"Use {KEY}", "dream"), f"it is {KEY}")
    run.write_bytes(b"".join(map(events.encode, [events.Note("Hello"), decision, events.Finished("failed", KEY)])))
    workspace = desk.workspace
    for shown in (
        list(run_actions.watch(workspace, None)),
        run_actions.poll(workspace, "run-1", 0),
        run_actions.past(workspace),
    ):
        assert "[masked]" in repr(shown) and KEY not in repr(shown)


def test_a_secret_that_was_spared_by_mistake_is_purged_with_its_hash(desk, home):
    desk.add(f"Log in with {KEY}")
    (match,) = purge.matches(access_to(desk))
    purge.spare(access_to(desk), [match.id])
    desk.revert("HEAD")
    purge_secrets(desk)
    assert traces(home, KEY[:12]) + traces(home, match.id) == []


def test_reverting_a_purge_does_not_let_it_be_learned_again(desk):
    desk.put(entry := learned(SECRET))
    purged(desk, entry.id)
    desk.revert("HEAD")
    assert desk.memory.graveyard().holds_words_of(entry)
