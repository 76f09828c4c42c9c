"""What the next session of an agent is told, and what it is not."""

from dream_tui.actions.context import Context, Told
from dream_tui.paths import with_tilde
from dream_tui.text import count, headline
from dream_tui.ui.render import blocks
from dream_tui.ui.render.blocks import TextBlock, gap, say, section
from dream_tui.ui.render.lines import line

_BAR = ("┃ ", "border")
_LEFT_OUT_LENGTH = 200


def size(found: Context) -> str:
    added = found.for_prompt.tokens if found.for_prompt else 0
    from_hooks, own = found.start.tokens + added, sum(file.tokens for file in found.own_files)
    return f"{_tokens(from_hooks)} from dream, {own:,} from files" if own else _tokens(from_hooks)


def given(found: Context, prompt: str) -> list[TextBlock]:
    """The hooks' words as they are, not rendered. The prompt's come first, to be in sight while it is typed."""
    shown = _warning(found)
    if found.for_prompt:
        shown += _part(f"With the prompt “{headline(prompt, 60)}”", found.for_prompt, "Recall adds nothing.")
    shown += _part("At the start of a session", found.start, _why_nothing(found))
    if not found.for_prompt:
        shown += [gap(), say("Type a prompt, to see what recall would add.", lead=("p  ", "key"))]
    if found.own_files:
        shown += section(f"{found.agent.title} loads these files by itself")
        shown += [say(with_tilde(path), (f" · {_tokens(tokens)}", "muted")) for path, tokens in found.own_files]
    if found.own_index:
        shown += [*section("The memory index that it loads"), *blocks.plain(found.own_index.rstrip(), lead=_BAR)]
    return shown[1:]


def _warning(found: Context) -> list[TextBlock]:
    title = found.agent.title
    if found.switched_off:
        text = f"Using memory is switched off ({found.switched_off}). The setting use_memory switches it on."
    elif found.agent.delivers:
        return []
    elif found.agent.state in ("absent", "not installed"):
        text = f"Dream is not installed in {title}, so it gets only the files that it loads. Press I to install."
    else:
        text = f"Dream's hooks in {title} are {found.agent.state}, so it may get none of this. Press I to fix that."
    return [gap(), say((text, "warning"))]


def _part(when: str, told: Told, instead: str) -> list[TextBlock]:
    if not told.text:
        return [*section(when), say(instead)]
    heading = say((when, "heading"), (f" · {_tokens(told.tokens)}", "muted"))
    return [gap(), heading, *blocks.plain(told.text.rstrip(), lead=_BAR)]


def _why_nothing(found: Context) -> str:
    if found.own_index:
        return f"Dream adds nothing, because {found.agent.title} loads the memory index by itself."
    if found.switched_off or found.start.left_out or found.on_demand or found.not_active:
        return "Dream adds nothing. The reasons are under “Left out”."
    return "Dream adds nothing, because memory is empty. Press d to dream, or 2 to add an entry."


def left_out(found: Context) -> list[TextBlock]:
    if found.switched_off:
        return [say("Everything is left out while using memory is switched off.")]
    shown = _reasons("With the prompt", found.for_prompt) if found.for_prompt else []
    shown += _reasons("At the start", found.start)
    if found.on_demand:
        entries = count(found.on_demand, "entry is", "entries are")
        shown += [gap(), say(f"{entries} outside the index, and sent only with a matching prompt.")]
    if found.not_active:
        entries = count(found.not_active, "entry is", "entries are")
        shown += [gap(), say(f"{entries} not active, and never sent. Press 2 and see “Not active”.")]
    return shown[1:] or [say(("Nothing is left out.", "muted"))]


def _reasons(when: str, told: Told) -> list[TextBlock]:
    shown = []
    for why, texts in told.by_reason().items():
        shown += [gap(), say(line((when, "heading"), f", {len(texts):,} left out because {why}:"))]
        shown += [say((headline(text, _LEFT_OUT_LENGTH), "muted"), lead="  ", wrap=False) for text in texts]
    return shown


def _tokens(number: int) -> str:
    return f"about {count(number, 'token')}" if number else "0 tokens"
