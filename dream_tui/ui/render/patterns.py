"""How a pattern looks: as a row, and in full with its timeline and its sightings."""

from typing import NamedTuple

from rich.text import Text

from dream_tui import clock
from dream_tui.actions import effects
from dream_tui.actions.effects import Effect, NextStep
from dream_tui.actions.patterns import Recurring, Status
from dream_tui.actions.sightings import Sighted
from dream_tui.text import count, headline, one_line
from dream_tui.ui.render import blocks, timelines
from dream_tui.ui.render.blocks import TextBlock, advice, gap, say, section
from dream_tui.ui.render.lines import brief, joined, line

SIGNS = {
    "14×": "It came up in 14 sessions",
    "demand": "Something that you keep asking for",
    "trap": "A call that keeps failing from one cause",
    "routine": "Several steps that you keep asking for",
    f"▃▆█{timelines.MARK}▁▁": "When it came up, from the first session to the last, and when it was written down",
    "9/20 → 1/15": "In 9 of 20 sessions before that, and in 1 of 15 since",
}
_STYLES: dict[Status, str] = {
    "not in memory": "accent",
    "needs review": "info",
    "in memory": "good",
    "written down": "good",
    "dismissed": "muted",
}
_OPENINGS = {"demand": "You asked for this", "trap": "This failed", "routine": "You asked for these steps"}
_NEXT_STEPS: dict[NextStep, tuple[str, str]] = {
    "reword": ("m", "Reword it, so that it says when it applies and what to do"),
    "pin": ("2", "Pin it in Memory, so that every session starts with it"),
    "instruct": ("b", "Put it in the instruction file"),
    "guard": ("B", "Guard it, so that the command is stopped before it runs"),
    "remember": ("m", "Remember it, so that an agent is told when the command fails"),
}
_LEFT = 8
_LONGEST_STATUS = 47
_ROOM_FOR_A_CHART = 16
_PREVIEWED_LENGTH = 140


class Weaker(NamedTuple):
    """The row that stands for what recurs without looking like a lesson."""

    size: int
    open: bool


class Known(NamedTuple):
    """What takes longer to find out about a pattern that is written down."""

    effect: Effect | None = None
    skill: str = ""


def draw_weaker(fold: Weaker) -> list[Text]:
    title = f"{'▾' if fold.open else '▸'} {count(fold.size, 'weaker pattern')}"
    return [line((title, "muted")), line(("  They may not be worth remembering.", "muted"))]


def draw(recurring: Recurring, known: Known, width: int) -> list[Text]:
    pattern, is_dismissed = recurring.pattern, recurring.status == "dismissed"
    sessions = f"{brief(pattern.sessions)}×".rjust(_LEFT - 1) + " "
    first = line((sessions, "muted" if is_dismissed else "bold"), (one_line(recurring.text), "muted" * is_dismissed))
    columns = max(10, min(30, width - _LEFT - _LONGEST_STATUS - 2))
    styles = "muted" if is_dismissed else "primary", _style(recurring, known)
    (spark,) = timelines.drawn(_bars(recurring, known, columns), *styles)
    kind = (pattern.kind.rjust(_LEFT - 1) + " ", "bad" if pattern.kind == "trap" and not is_dismissed else "muted")
    return [first, line(kind, spark, "  ", (_status(recurring, known), _style(recurring, known)))]


def _bars(recurring: Recurring, known: Known, width: int) -> timelines.Bars:
    mark = known.effect.since if known.effect else recurring.remembered
    return timelines.bars(recurring.starts.values(), recurring.period, mark, width)


def _style(recurring: Recurring, known: Known) -> str:
    effect = known.effect
    return "warning" if effect and effect.still_recurs and not effect.guarded else _STYLES[recurring.status]


def _status(recurring: Recurring, known: Known) -> str:
    effect, words = known.effect, str(recurring.status)
    if effect and effect.guarded:
        words = "guarded"
    elif effect and effect.still_recurs:
        words = "written down, still recurring"
    if not effect and recurring.remembered is None:
        return words
    before, after = (effect or recurring).before, (effect or recurring).after
    if not after.of:
        return f"{words} · no session since"
    since = f"{after.sessions}/{after.of}"
    return f"{words} · {before.sessions}/{before.of} → {since}" if before.of else f"{words} · {since} since"


def details(recurring: Recurring, known: Known, width: int, height: int) -> list[TextBlock]:
    pattern = recurring.pattern
    sessions = f"{_OPENINGS[pattern.kind]} in {count(pattern.sessions, 'session')}"
    text, how_often = say((recurring.text, "bold")), (f"{sessions}, last on {clock.day(pattern.last)}.", "muted")
    if height < _ROOM_FOR_A_CHART:
        steps = _next_steps(recurring, known) if known.effect else []  # The key bar has the plain ones.
        return [text, say(how_often, " ", _standing(recurring, known)), *steps]
    chart = _chart(recurring, known, min(width, 60))
    standing = [say(_standing(recurring, known)), *_background(recurring, known), *_next_steps(recurring, known)]
    return [text, say(how_often), gap(), *chart, gap(), *standing]


def _chart(recurring: Recurring, known: Known, width: int) -> list[TextBlock]:
    bars, style = _bars(recurring, known, width), _style(recurring, known)
    rows = [*timelines.drawn(bars, "primary", style, height=2), timelines.axis(recurring.period, width)]
    if bars.after is not None:
        words = "remembered" if recurring.status == "in memory" else "written down"
        rows.insert(0, timelines.caption(bars, words, style))
    return [say(row, wrap=False) for row in rows]


def _standing(recurring: Recurring, known: Known) -> Text:
    effect, style = known.effect, _style(recurring, known)
    return joined([(effects.standing(recurring, effect), style), effects.counts(effect) if effect else ""], " ")


def _background(recurring: Recurring, known: Known) -> list[TextBlock]:
    if not (effect := known.effect):
        return []
    found = [] if effect.text == recurring.text else blocks.plain(headline(effect.text, 300), lead=("┃ ", "good"))
    if comparison := effects.comparison(effect):
        found.append(say((comparison, "muted")))
    return found


def _next_steps(recurring: Recurring, known: Known) -> list[TextBlock]:
    steps = [_step_in_memory(recurring, known.effect), _skill_step(recurring, known.skill)]
    return [say(meaning, lead=(f"{key}  ", "key")) for key, meaning in filter(None, steps)]


def _step_in_memory(recurring: Recurring, effect: Effect | None) -> tuple[str, str] | None:
    if recurring.status in ("not in memory", "needs review"):
        return "m", "Remember it, so that your agents are told"
    if not effect:
        return None
    if effect.guarded:
        return "B", "Its command is stopped before it runs. Switch that off"
    if effect.file and effect.next_step == "reword":
        return "→", f"Reword that line of {effect.file}, so that it says when it applies and what to do"
    return _NEXT_STEPS[effect.next_step] if effect.next_step else None


def _skill_step(recurring: Recurring, skill: str) -> tuple[str, str] | None:
    if skill:
        return "S", f"Update the skill {skill}, or roll it back"
    is_suitable = recurring.pattern.kind == "routine" and recurring.status != "dismissed"
    return ("S", "Make a skill of it") if is_suitable else None


def sightings(found: list[Sighted], total: int, *, spaced: bool, whole: bool) -> list[TextBlock]:
    """Each can be selected."""
    shown = section("Where it came up") if spaced else []
    for each in found:
        place = each.title if each.has_transcript else "the transcript is gone"
        source = joined([str(clock.day(each.time)), each.agent, place], " · ")
        source.stylize("muted")
        shown.append(say(source, item=each, wrap=False))
        shown += blocks.plain(each.quote if whole else headline(each.quote, _PREVIEWED_LENGTH), "", each, "┃ ")
    if total > len(found):
        shown.append(say((f"Enter shows all {total:,}.", "muted")))
    return shown


def about_weaker() -> list[TextBlock]:
    words = (
        "These came up in three or more sessions too, but read more like talk, or like one piece of work, than like a"
        " lesson. No dream proposes them. You can still remember one."
    )
    return advice(words, ("Enter", "Show or fold them"))


def about_patterns() -> list[TextBlock]:
    kinds = [say(SIGNS[kind], lead=(f"{kind:<9}", "accent")) for kind in _OPENINGS]
    opening = say("This page lists what comes up in three or more of a workspace's sessions. It needs no model.")
    return [opening, gap(), *kinds, gap(), say("Pick another workspace", lead=("W  ", "key"))]
