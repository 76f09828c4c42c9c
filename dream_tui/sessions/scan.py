"""Read what is new in one transcript, masked and ready for the catalog. Runs in worker processes."""

import re
import zlib
from functools import partial
from pathlib import Path

import msgspec

from dream_tui.masking import Mask, masker
from dream_tui.sessions import daily_logs
from dream_tui.sessions.lines import Cursor, decoding, is_compressed, read_lines
from dream_tui.sessions.model import Header, Parsed, Parser, UnknownFormat
from dream_tui.sessions.readers import READERS
from dream_tui.settings import Settings
from dream_tui.text import headline

SLICE = 32 << 20
_CALL_LIMIT = 400
_OPEN_CALLS_KEPT = 50
_LATEST_TIME = 253_370_764_800  # The year 9999 starts here; a later time cannot be shown.
_PASTE = re.compile(r'\n*<pasted_content id="(\w+)">\n?(.*?)\n?</pasted_content id="\1">\n*', re.S)
_NEEDED_RECORD = re.compile(rb'"type": ?"(?:user|assistant|response_item|user_message|user/message)"')


class Job(msgspec.Struct):
    agent: str
    path: str
    cursor: bytes | None = None
    state: bytes | None = None


class Scan(msgspec.Struct):
    header: Header
    turns: list[Parsed] = []
    provisional: list[str] = []
    rewound: list[tuple[int, int]] = []
    inherited_before: int = 0
    cursor: bytes | None = None
    state: bytes | None = None
    problem: str = ""
    complete: bool = True


def scan(job: Job, settings: Settings) -> Scan:
    path, mask = Path(job.path), masker(settings)
    if job.agent == daily_logs.AGENT:
        result = Scan(daily_logs.header(path))
        try:
            result.turns = daily_logs.read(path)
        except (OSError, UnknownFormat) as error:
            result.problem = f"{path.name} cannot be read: {error}"
    else:
        result = _scan_transcript(job, path, mask)
    result.header.title = headline(mask(result.header.title), 200)
    result.header.created = _plausible(result.header.created)
    for turn in result.turns:
        turn.time = _plausible(turn.time)
        if turn.text:
            _prepare(turn, mask)
    return result


def checksum(path: str, size: int) -> int:
    """Of both ends of the first `size` bytes: enough to tell an append from a rewrite."""
    with open(path, "rb") as file:
        head = file.read(min(size, 1024))
        file.seek(max(0, size - 1024))
        return zlib.crc32(head + file.read(min(size, 1024)))


def _scan_transcript(job: Job, path: Path, mask: Mask) -> Scan:
    parser = READERS[job.agent].parser(path, job.state)
    cursor = msgspec.msgpack.decode(job.cursor, type=Cursor) if job.cursor else Cursor()
    result = Scan(parser.header)
    stop = float("inf") if is_compressed(path) else cursor.position + SLICE
    try:
        for position, line in read_lines(path, cursor):
            try:
                result.turns += decoding(partial(parser.feed, position=position), line)
            except msgspec.ValidationError:
                if _NEEDED_RECORD.search(line):
                    cursor.report("record of an unknown shape")
            except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
                cursor.report("line that is not UTF-8 JSON")
            if cursor.position > stop:
                result.complete = False
                break
    except (OSError, UnknownFormat) as error:
        result.problem = f"{path.name} cannot be read: {getattr(error, 'strerror', None) or error}"
        result.header = parser.header
        return result
    if cursor.damage:
        damage = ", ".join(f"{problem} ({times}×)" for problem, times in cursor.damage.items())
        result.problem = f"{path.name}: skipped {damage}"
    unfinished = [msgspec.structs.replace(turn) for turn in parser.unfinished()]
    result.turns += unfinished
    result.provisional = [turn.id for turn in unfinished]
    result.header, result.rewound, parser.rewound = parser.header, parser.rewound, []
    result.inherited_before = parser.inherited_before
    result.cursor, result.state = msgspec.msgpack.encode(cursor), _stored(parser, mask)
    return result


def _stored(parser: Parser, mask: Mask) -> bytes:
    """A parser's state goes into the catalog, so the text in it is masked too."""
    recent = list(parser.open_calls.items())[-_OPEN_CALLS_KEPT:]
    parser.open_calls = {call: mask(text)[:_CALL_LIMIT] for call, text in recent}
    parser.header.title = mask(parser.header.title)
    for turn in parser.waiting():
        turn.text = mask(turn.text)
    return msgspec.msgpack.encode(parser)


def _plausible(time: float) -> float:
    return time if 0 < time < _LATEST_TIME else 0.0


def _prepare(turn: Parsed, mask: Mask) -> None:
    if turn.kind == "result" and not turn.failed:
        turn.text = turn.text.partition(":")[0][:40]
    elif turn.kind in ("call", "result"):
        # The margin keeps whole any secret that starts in the part that is kept.
        turn.text = mask(turn.text[: _CALL_LIMIT * 20])[:_CALL_LIMIT]
    else:
        turn.text = mask(turn.text)
    if turn.kind == "human" and "<pasted_content" in turn.text:
        text, spans = "", []
        pieces = _PASTE.split(turn.text)
        for typed, pasted in zip(pieces[::3], pieces[2::3], strict=False):
            text += f"{typed}\n" if typed else ""
            spans.append((len(text), len(text) + len(pasted)))
            text += f"{pasted}\n"
        turn.text, turn.pasted = (text + pieces[-1]).rstrip(), msgspec.json.encode(spans).decode()
