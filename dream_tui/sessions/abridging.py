"""Cut a reply, a call, an error or a log down to what a reader of the digest needs. What stays is word for word."""

import re
from itertools import groupby

from dream_tui.text import CJK, shorten

_ERROR_LINES = 3
_ERROR_LINE = 160
_OUTPUT_SEARCHED = 8000
_DUMP = 240
_DUMP_LINES = 5
_TELLS_OF_ERROR = re.compile(
    r"(?i)error|fatal|fail|panic|exception|denied|refused|blocked|missing|unknown|unrecogni[sz]ed|unexpected|illegal"
    r"|invalid|not found|no such|no matches|cannot|can't|could not|unable to|requires?\b|must\b|exceeds|instead\b"
)
_SAYS_NOTHING = re.compile(r"(?i)exit code \d+$|\$ |at \S|[\W\d]*$|.*\b0 (?:errors?|fail)|.*exited with code \d+$")
_ASIDE = re.compile(r"(?i).{0,30}\bwarn|[>\s]*\d+[\d\s]*[│|]|[✓✔]|\(pass\)")
"""A warning, a line of code or a test that passed."""
_ROUTINE = re.compile(
    r"\berror (?:TS|CS)\d+|\berror\[E\d+\]|^\S+\.\w+:\d+:\d+:? |\bAssertionError\b|^\s*expect\(|\bexpect\(received\)"
    r"|^--- FAIL: |\blint/\w+/|[Ww]ould (?:reformat|have printed)|[Ss]ibling tool call|parallel tool call",
    re.M,
)
"""A compiler, a linter or an assertion objects to the code in hand."""
_CHANGE_OF_FOLDER = re.compile(r"(?<=: )cd /\S+ && ")
_FOLDERS = re.compile(r"(?<![\w.:/~-])/(?:[^\s/'\"]+/){3,}(?=[^\s/]+/)")
_TABLE_ROW = re.compile(r"^[ \t]*\|.*\|[ \t]*\n?", re.M)
_PROSE = re.compile(rf"\s{{0,4}}(?:[-*•]\s|\d+[.)]\s|[^\W\d_][^\s=:{{(]*(?: [^\s={{}}]+){{2}}|.*[{CJK}]{{4}})")
_LOG_LINE = re.compile(
    r"\s+at \S|\s*File \".*\", line \d|.*\.\w+:\d+(?::\d+)?\)?\s*$"
    r"|.{0,40}\b\d\d:\d\d:\d\d\b|\W*(?:DEBUG|INFO|WARN|ERROR)\b"
)


def reply(text: str, limit: int) -> str:
    """More of the end, which has the question that a person answers."""
    text = text.strip()
    if len(text) > limit:
        text = _TABLE_ROW.sub("", text) or text
    if len(text) <= limit:
        return text
    return f"{text[: limit * 2 // 5].rstrip()} […] {text[-(limit * 3 // 5) :].lstrip()}"


def call(text: str, limit: int) -> str:
    return shorten(bare_call(text), limit)


def bare_call(text: str) -> str:
    bare = _CHANGE_OF_FOLDER.sub("", text.strip().replace(" 2>&1", ""), count=1)
    return _FOLDERS.sub("…/", bare)


def error(output: str) -> str:
    chosen = error_lines(output)
    room = _ERROR_LINE * 2 if len(chosen) == 1 else _ERROR_LINE
    return "\n".join(shorten(line, room) for line in chosen)


def error_lines(output: str) -> list[str]:
    """The first lines that say what went wrong, or else the first that say anything."""
    stripped = (line.strip() for line in shorten(output, _OUTPUT_SEARCHED).splitlines())
    lines = list(dict.fromkeys(line for line in stripped if not _SAYS_NOTHING.match(line)))
    telling = sorted(filter(_TELLS_OF_ERROR.search, lines), key=lambda line: bool(_ASIDE.match(line)))
    chosen = (telling or lines or [output.strip()])[:_ERROR_LINES]
    return [_FOLDERS.sub("…/", line) for line in chosen]


def is_routine(output: str) -> bool:
    return bool(_ROUTINE.search(shorten(output, _OUTPUT_SEARCHED)))


def without_dumps(text: str) -> str:
    """Not every agent marks a paste. A run of lines with no sentence in it is one."""
    pieces = []
    for is_prose, group in groupby(text.splitlines(keepends=True), _is_prose):
        lines = list(group)
        run = "".join(lines)
        is_dump = not is_prose and sum(not line.isspace() for line in lines) > _DUMP_LINES
        pieces.append(shorten(run, _DUMP) if is_dump else run)
    return "".join(pieces)


def _is_prose(line: str) -> bool:
    return bool(_PROSE.match(line)) and not _LOG_LINE.match(line[:_OUTPUT_SEARCHED])
