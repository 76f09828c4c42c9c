"""Ask before history is rewritten."""

from collections.abc import Callable

from dream_tui.actions import purge
from dream_tui.actions.purge import MatchView
from dream_tui.actions.views import EntryView
from dream_tui.errors import DreamError
from dream_tui.text import count, headline
from dream_tui.ui.dialogs.basic import Question
from dream_tui.ui.dialogs.form import Field, Form
from dream_tui.ui.render.blocks import TextBlock, gap, say
from dream_tui.ui.shell import Shell
from dream_tui.workspace import Workspace

_PURGE, _SPARE, _VIEW = "purge", "it is harmless", "view the value"


async def ask_and_purge(shell: Shell, workspace: Workspace, entry: EntryView | None) -> None:
    """Without an entry, go through all that looks like a secret."""
    if entry:
        what = f"“{headline(entry.text, 60)}” and its quotes"
        if others := await shell.before_asking(lambda: purge.also_from(shell.access(workspace), entry)):
            what += f", also in {' and '.join(others)},"
        await _confirm(shell, what, lambda: purge.purge_entry(shell.access(workspace), entry))
    else:
        await _go_through_matches(shell, workspace)


async def _go_through_matches(shell: Shell, workspace: Workspace) -> None:
    matches = await shell.write(lambda: purge.matches(shell.access(workspace)))
    if not matches:
        shell.tell("Nothing here looks like a secret, apart from what you marked as harmless.")
        return
    chosen, spared = [], []
    for number, match in enumerate(matches, 1):
        answer = await _judge(shell, match, f"Is this a secret? {number} of {len(matches)}")
        if answer is None:
            return
        if answer == _PURGE:
            chosen.append(match)
        else:
            spared.append(match.id)
    if spared:
        await shell.write(lambda: purge.spare(shell.access(workspace), spared))
        shell.tell(f"Marked {count(len(spared), 'match', 'matches')} as harmless.")
    if chosen:
        what = count(len(chosen), "secret")
        await _confirm(shell, what, lambda: purge.purge_secrets(shell.access(workspace), chosen))


async def _judge(shell: Shell, match: MatchView, title: str) -> str | None:
    answers = {"p": _PURGE, "s": _SPARE}
    answer = await shell.ask(Question(title, _in_context(match, match.hint), answers | {"v": _VIEW}))
    if answer == _VIEW:
        answer = await shell.ask(Question(title, _in_context(match, match.revealed()), answers))
    return answer


def _in_context(match: MatchView, value: str) -> list[TextBlock]:
    shown = []
    for name, before, after in match.places:
        shown += [say((name, "muted")), say(before, (value, "warning"), after, lead="  "), gap()]
    return [*shown, say(("A harmless match stays as it is, and sync will send it.", "muted"))]


async def _confirm(shell: Shell, what: str, carry_out: Callable[[], object]) -> None:
    async def confirm(word: str) -> None:
        if word.strip().lower() != "purge":
            raise DreamError("Type the word purge, or press Esc to cancel.")
        await shell.write(carry_out)
        shell.tell("Purged.")

    remark = f"Removes {what} from all history, runs and the journal. This cannot be undone."
    await shell.ask(Form([Field("Type purge to continue")], confirm, remark, "purge"))
