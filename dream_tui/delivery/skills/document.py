"""The text of a SKILL.md. Its frontmatter says that dream wrote it, and shows whether anyone has changed it since."""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from dream_tui.errors import UsageError
from dream_tui.masking import Mask
from dream_tui.memory.entry import Entry
from dream_tui.text import count, headline, one_line, printable, short_hash

_NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_LONGEST_NAME = 64
_WORDS_IN_NAME = 4
_NOT_IN_NAME = re.compile(r"(?i)^[^:]*:(?=\s*\(?1[.)])|\(?\d+[.)]|\b(?:a|an|and|the|then|to)\b")
_LONGEST_SUMMARY = 700
_REQUESTS_SHOWN = 3
_STEP_NUMBER = re.compile(r"(?:^|(?<=[\s:：。]))[(（]?(\d{1,2})(?:[)）]\s*|\.\s+)")
_RUN_ON_LOADING = re.compile(r"!(?=`)|(?<=```)!|\$(?=ARGUMENTS)")
"""Claude Code runs !`command` and fills in $ARGUMENTS as it loads a skill."""
_STAMP = re.compile(r'  dream-entry: "(.*)"\n  dream-wording: "(.*)"\n(  dream-checksum: "(.*)"\n)')


class Stamp(NamedTuple):
    entry: str
    wording: str
    """A hash of the entry's text when the skill was written."""
    edited: bool


def checked_name(name: str) -> str:
    if not _NAME.fullmatch(name) or len(name) > _LONGEST_NAME:
        raise UsageError(
            f"{headline(name)!r} cannot be a skill's name.",
            f"Use at most {_LONGEST_NAME} lowercase letters and digits, with single hyphens between them.",
        )
    return name


def suggested_name(entry: Entry) -> str:
    words = re.findall(r"[a-z][a-z0-9]{0,14}", _NOT_IN_NAME.sub(" ", entry.text).lower())
    return "-".join(words[:_WORDS_IN_NAME]) or f"routine-{entry.id[:4]}"


def wording_of(entry: Entry) -> str:
    return short_hash(entry.text, length=8)


def render(entry: Entry, name: str, mask: Mask) -> str:
    text = printable(mask(entry.text)).strip()
    opening = [
        "---",
        f"name: {_quoted(name)}",
        f"description: {_quoted(_description(text, name))}",
        "metadata:",
        f"  dream-entry: {_quoted(entry.id)}",
        f"  dream-wording: {_quoted(wording_of(entry))}",
    ]
    body = [f"# {_title(name).capitalize()}", "", *_steps(text), *_requests(entry, mask)]
    head = "\n".join(opening) + "\n"
    rest = "---\n\n" + _RUN_ON_LOADING.sub(r"\g<0> ", "\n".join(body)) + "\n"
    return f"{head}  dream-checksum: {_quoted(short_hash(head + rest))}\n{rest}"


def stamp_of(text: str) -> Stamp | None:
    """None for a skill that dream did not write. Git may have changed the line ends of one that it did."""
    text = "\n".join(text.splitlines()).rstrip() + "\n"
    found = _STAMP.search(text.partition("\n---\n")[0] + "\n")
    if not found:
        return None
    entry, wording, checksum_line, checksum = found.groups()
    return Stamp(entry, wording, edited=short_hash(text.replace(checksum_line, "", 1)) != checksum)


def _quoted(text: str) -> str:
    """A JSON string is also a YAML one."""
    return json.dumps(text, ensure_ascii=False)


def _title(name: str) -> str:
    return name.replace("-", " ")


def _description(text: str, name: str) -> str:
    # Some agents refuse a description with angle brackets.
    summary = headline(text, _LONGEST_SUMMARY).replace("<", "‹").replace(">", "›")
    return f'Use when the user asks for "{_title(name)}" or for these steps. {summary}'


def _steps(text: str) -> list[str]:
    """Steps that are numbered within one line become a list. Any other text stays as it was written."""
    lead_in, *parts = _STEP_NUMBER.split(text)
    numbers, steps = parts[::2], parts[1::2]
    counts_up = numbers == [str(number) for number in range(1, len(numbers) + 1)]
    if "\n" in text or len(steps) < 2 or not counts_up:
        return text.splitlines()
    listed = [f"{number}. {step.strip().rstrip(',;')}" for number, step in zip(numbers, steps, strict=True)]
    return [lead_in.strip(), "", *listed] if lead_in.strip() else listed


def _requests(entry: Entry, mask: Mask) -> Iterator[str]:
    typed = [each for each in entry.evidence if each.speaker == "user"]
    if not typed:
        return
    sessions = count(len({each.session for each in typed}), "session")
    yield from ("", "## Where this comes from", "", f"Memory cites {sessions}. The user's words are only examples:", "")
    turns = [list(quotes) for _, quotes in groupby(typed, lambda each: each.turn)]
    days = {" … ".join(each.quote for each in quotes): quotes[0].time[:10] for quotes in turns}
    for said, day in list(days.items())[-_REQUESTS_SHOWN:]:
        yield one_line(f"- “{headline(mask(said), 300)}” {day}")
