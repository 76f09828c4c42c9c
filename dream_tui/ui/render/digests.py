"""The preview of a session: where it worked, what it changed, and the gist of what was said."""

from typing import TYPE_CHECKING

from dream_tui import clock
from dream_tui.actions import previews
from dream_tui.actions.previews import Step
from dream_tui.actions.sessions import Session, SessionBrowser
from dream_tui.paths import with_tilde
from dream_tui.text import count, headline, one_line
from dream_tui.ui.render.blocks import TextBlock, gap, say, section
from dream_tui.ui.render.gist import gist
from dream_tui.ui.render.lines import LinePart, joined, line, tail

if TYPE_CHECKING:
    from dream_tui.actions.sessions import Work

_PROMPT, _PLAN, _REPLY = (500, 200), (450, 0), (200, 160)
"""The room for the start, and for the end. A reply ends with the question that the person answers."""
_LINE = 300
_COMMITS_BESIDE = 6
_NAMED = 30
_READ_IN_PASSING = 3000


def preview(
    browser: SessionBrowser, session: Session, remarks: list[TextBlock], limit: int, beside: int
) -> tuple[list[TextBlock], list[TextBlock]]:
    """The digest of `limit` turns, and the changes for a pane `beside` it of that width, if there is one."""
    turns = session.messages + session.tool_calls
    work = browser.work(session) if turns <= _READ_IN_PASSING else None
    said = _conversation(previews.steps(browser, session, limit), is_whole=not 0 < limit < turns)
    if beside:
        return [_facts(session), *remarks, *said], _work_in_full(work, beside)
    return [_facts(session), *_work_in_brief(work), *remarks, *said], []


def _facts(session: Session) -> TextBlock:
    counts = count(session.messages, "message"), count(session.tool_calls, "tool call")
    before = (session.agent, "muted"), (session.branch, "info")
    return say(joined([*before, *((fact, "muted") for fact in (clock.local(session.ended), *counts))]), wrap=False)


def _work_in_brief(work: "Work | None") -> list[TextBlock]:
    """None stands for a session that is too long to read in passing."""
    if work is None:
        return [say(("c lists its commits and changed files.", "muted"))]
    names = ", ".join(file.rpartition("/")[2] for file in work.files[:_NAMED])
    subjects = "; ".join(commit.subject for commit in work.commits[:_NAMED])
    rows = (len(work.commits), "commit", subjects), (len(work.files), "file", names)
    return [say(text, lead=(f"{count(size, noun)}: ", "muted"), wrap=False) for size, noun, text in rows if size]


def _work_in_full(work: "Work | None", width: int) -> list[TextBlock]:
    if work is None:
        return _work_in_brief(work)
    shown = []
    if work.commits:
        shown += section(count(len(work.commits), "commit"))
        shown += [say(f"{each.id[:7]} {each.subject}", wrap=False) for each in work.commits[:_COMMITS_BESIDE]]
        if len(work.commits) > _COMMITS_BESIDE:
            shown.append(say((f"and {len(work.commits) - _COMMITS_BESIDE:,} more", "muted")))
    if work.files:
        shown += section(f"{count(len(work.files), 'file')} changed")
        shown += [say(tail(with_tilde(file), width), wrap=False) for file in work.files]
    if len(work.branches) > 1:
        shown += [*section("Branches"), say(", ".join(work.branches))]
    return shown[1:] or [say(("Its transcript shows no edit and no commit.", "muted"))]


def _conversation(steps: list[Step], *, is_whole: bool) -> list[TextBlock]:
    shown: list[TextBlock] = []
    for before, step in zip([None, *steps], steps, strict=False):
        follows_command = before is not None and before.kind == "command"
        if step.kind in ("prompt", "command", "plan") and not follows_command:
            shown.append(gap())
        shown += _blocks(step)
    if not is_whole:
        shown += [gap(), say(("This is its start. Enter opens the whole session.", "muted"))]
    return shown


def _blocks(step: Step) -> list[TextBlock]:
    match step.kind:
        case "prompt":
            return [_gist(step.text, _PROMPT, ("❯ ", "key"))]
        case "command":
            return [say(headline(step.text, _LINE), lead=("❯ ", "key"), wrap=False)]
        case "plan":
            return [say(("The plan that it was given", "muted"), lead=("❯ ", "key")), _gist(step.text, _PLAN, "  ")]
        case "reply":
            return [_gist(step.text, _REPLY, ("● ", "primary"))]
        case "call":
            return [say((f"  $ {one_line(step.text)}", "muted"), wrap=False)]
        case "failure":
            call = line(("  ✗ failed command ", "bad"), (one_line(step.text), "muted"))
            return [say(call, wrap=False), say((f"    {headline(step.error, _LINE)}", "muted"), wrap=False)]


def _gist(text: str, room: tuple[int, int], lead: LinePart) -> TextBlock:
    return TextBlock(lambda: gist(text, *room), lead=lead)
