"""Read what is new in one transcript, masked and ready for the catalog. Runs in worker processes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from dream_tui.masking import Mask, masker
from dream_tui.sessions import titles
from dream_tui.sessions.readers import daily_logs
from dream_tui.sessions.readers.lines import decoding
from dream_tui.sessions.readers.stores import READERS
from dream_tui.sessions.transcript import Cursor, Header, Parsed, Parser, TranscriptSource, UnknownFormat
from dream_tui.settings import Settings
from dream_tui.text import compiled, headline, one_line, printable, short_hash

COLUMNS = (
    "kind",
    "id",
    "time",
    "text",
    "part",
    "failed",
    "inherited",
    "ordinal",
    "position",
    "pasted",
    "scripted",
    "after_stop",
)
SLICE = 8 << 20
_TURNS_PER_SLICE = 20_000
_CALL_LIMIT = 400
_CALL_MARGIN = 20 * _CALL_LIMIT
"""It keeps whole any secret that starts in the part of a call that is kept."""
_OPEN_CALLS_KEPT = 50
_LATEST_TIME = 253_370_764_800  # The year 9999 starts here; a later time cannot be shown.
_PASTE = r'(?s)\n*<pasted_content id="(\w+)">\n?(.*?)\n?</pasted_content id="\1">\n*'
_NEEDED_RECORD = (
    rb'"type": ?"(?:user|assistant|response_item|user_message|UserMessage|gemini|session|session_meta|text|tool'
    rb'|(?:user|assistant)/message|tool/(?:call|result))"|^{"(?:session|message)":'
)
_TOOL_RECORD = (
    rb'"type": ?"(?:(?P<said>text)"|tool_(?:use|result)"|tool/|\w+_call(?:_output)?"|token_count"|reasoning"'
    rb'|progress"|exec_command_|CommandExecution")'
)
_RECORD_HEAD = 1000


class Job(msgspec.Struct):
    source: TranscriptSource
    checksum: int | None = None
    cursor: bytes | None = None
    state: bytes | None = None
    size_before: int = 0
    without_tools: bool = False


class Scan(msgspec.Struct):
    path: str
    header: Header
    values: list[Any] = []
    """The turns' `COLUMNS` end to end, as SQLite binds them fastest."""
    provisional: list[str] = []
    revised: list[Parsed] = []
    rewound: list[tuple[int, int]] = []
    inherited_before: int = 0
    cursor: bytes | None = None
    state: bytes | None = None
    problem: str = ""
    bytes_read: int = 0
    complete: bool = True
    """A file that is not complete is due at the next refresh, whether it has changed or not."""


def scan(job: Job, settings: Settings) -> Iterator[Scan]:
    """In slices of bounded size. A file that is gone gives no more of them."""
    mask = masker(settings)
    scan_file = _scan_log if job.source.agent == daily_logs.AGENT else _scan_transcript
    with suppress(FileNotFoundError):
        for result in scan_file(job, mask):
            header = result.header
            header.id = one_line(header.id) or short_hash(job.source.path)
            header.parent, header.model = one_line(header.parent), one_line(header.model)
            header.title, header.created = headline(header.title, titles.LONGEST), _plausible(header.created)
            yield result


def _mask_header(header: Header, mask: Mask) -> None:
    header.title = mask(header.title)
    header.branches = mask("\n".join(header.branches)).splitlines()
    header.changed = mask("\n".join(header.changed)).splitlines()


def _scan_log(job: Job, mask: Mask) -> Iterator[Scan]:
    path = Path(job.source.path)
    result = Scan(job.source.path, daily_logs.header(path))
    _mask_header(result.header, mask)
    with _reporting(result):
        result.values = _values(daily_logs.read(path), mask)
    yield result


def _scan_transcript(job: Job, mask: Mask) -> Iterator[Scan]:
    path, reader = Path(job.source.path), READERS[job.source.agent]
    parser = reader.parser(path, job.state)
    cursor = msgspec.msgpack.decode(job.cursor, type=Cursor) if job.cursor else Cursor()
    failure = Scan(job.source.path, parser.header)
    turns: list[Parsed] = []
    start = cursor.position
    with _reporting(failure):
        for position, line in reader.STORE.read_lines(path, cursor):
            if job.without_tools and _is_about_a_tool(line):
                continue
            try:
                turns += decoding(parser.feed, line, position)
            except msgspec.ValidationError:
                if compiled(_NEEDED_RECORD).search(line):
                    cursor.report("record of an unknown shape")
            except (ValueError, TypeError, AttributeError, LookupError, OverflowError, RecursionError):
                cursor.report("line that is not UTF-8 JSON")
            if cursor.position > start + SLICE or len(turns) > _TURNS_PER_SLICE:
                yield _slice(job, parser, cursor, turns, mask, bytes_read=cursor.position - start)
                turns, start = [], cursor.position
        yield _slice(job, parser, cursor, turns, mask)
        return
    _mask_header(parser.header, mask)
    failure.header = parser.header
    yield failure


def _is_about_a_tool(line: bytes) -> bool:
    """By the first telling type in its head, which spares decoding it. A record in doubt is read."""
    found = compiled(_TOOL_RECORD).search(line, 0, _RECORD_HEAD)
    return bool(found and not found["said"])


@contextmanager
def _reporting(result: Scan) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise
    except (OSError, UnknownFormat) as error:
        reason = getattr(error, "strerror", None) or error
        result.problem = one_line(f"{Path(result.path).name} cannot be read: {reason}")
        result.complete = isinstance(error, UnknownFormat)
    except MemoryError:
        result.problem = one_line(f"{Path(result.path).name} cannot be read: there is not enough memory.")
        result.complete = False


def _slice(job: Job, parser: Parser, cursor: Cursor, turns: list[Parsed], mask: Mask, bytes_read: int = 0) -> Scan:
    """`bytes_read` is given for every slice but a file's last."""
    _mask_header(parser.header, mask)
    unfinished = [msgspec.structs.replace(turn) for turn in parser.unfinished()]
    result = Scan(job.source.path, msgspec.structs.replace(parser.header), _values(turns + unfinished, mask))
    latest = {turn.id: turn for turn in turns} if parser.revised else {}
    result.revised = [latest[name] for name in dict.fromkeys(parser.revised) if name in latest]
    result.provisional = [turn.id for turn in unfinished]
    result.bytes_read = bytes_read
    result.complete = not bytes_read
    result.rewound, result.inherited_before = parser.rewound, parser.inherited_before
    parser.revised, parser.rewound, parser.inherited_before = [], [], 0
    if cursor.damage:
        damage = ", ".join(f"{problem} ({times}×)" for problem, times in cursor.damage.items())
        result.problem = one_line(f"{Path(result.path).name}: skipped {damage}")
    result.cursor, result.state = msgspec.msgpack.encode(cursor), _stored(parser, mask)
    return result


def _stored(parser: Parser, mask: Mask) -> bytes:
    """A parser's state goes into the catalog, so the text in it is masked too."""
    recent = list(parser.open_calls.items())[-_OPEN_CALLS_KEPT:]
    parser.open_calls = {call: mask(text)[:_CALL_LIMIT] for call, text in recent}
    for turn in parser.waiting():
        turn.text = mask(turn.text)
    return msgspec.msgpack.encode(parser)


def _plausible(time: float) -> float:
    return time if 0 < time < _LATEST_TIME else 0.0


def _values(turns: list[Parsed], mask: Mask) -> list[Any]:
    values: list[Any] = []
    for turn in turns:
        if turn.text:
            _prepare(turn, mask)
        # A unary plus makes an int of a bool, which SQLite binds faster.
        values += (turn.kind, turn.id, _plausible(turn.time), turn.text, turn.part, +turn.failed, +turn.inherited)
        values += (turn.ordinal, turn.position, turn.pasted, +turn.scripted, +turn.after_stop)
    return values


def _prepare(turn: Parsed, mask: Mask) -> None:
    if turn.kind == "result" and not turn.failed:
        tool = turn.text.partition(":")[0][:40]
        turn.text = tool if tool.isprintable() else printable(tool)
    elif turn.kind in ("call", "result"):
        turn.text = _masked_call(turn.text[:_CALL_MARGIN], mask)
    else:
        turn.text = mask(turn.text)
    if turn.kind == "human" and "<pasted_content" in turn.text:
        turn.text, spans = _without_paste_tags(turn.text)
        turn.pasted = msgspec.json.encode(spans).decode()


@lru_cache(maxsize=1024)
def _masked_call(call: str, mask: Mask) -> str:
    """Agents run the same commands, and open the same files, again and again."""
    return mask(call)[:_CALL_LIMIT]


def _without_paste_tags(tagged: str) -> tuple[str, list[tuple[int, int]]]:
    """The text with each paste on lines of its own, and the spans of those pastes."""
    text, spans, position = "", [], 0
    for paste in compiled(_PASTE).finditer(tagged):
        typed, pasted = tagged[position : paste.start()], paste[2]
        if typed:
            text += f"{typed}\n"
        spans.append((len(text), len(text) + len(pasted)))
        text += f"{pasted}\n"
        position = paste.end()
    return (text + tagged[position:]).rstrip(), spans
