"""Stream the lines of a plain or zstd-compressed file, from where the last read stopped."""

import io
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from dream_tui.sessions.transcript import Cursor, UnknownFormat

T = TypeVar("T")
RECORD_LIMIT = 64 << 20
EXPANDED_LIMIT = 8 << 30
OVERSIZED = "record over 64 MiB"
_BLOCK = 256 << 10
_MEASURED_FROM = 1 << 20  # Past the header, so that a refused session is still listed in its workspace.
_GREATEST_EXPANSION = 32_768
_COMPRESSED_BLOCK = 256  # Small, since a block's output is held whole.
_FRAME_MAGIC = b"\x28\xb5\x2f\xfd"
_LINE_FEED = 10
_BOM = b"\xef\xbb\xbf"


def is_compressed(path: Path) -> bool:
    return path.suffix in (".zst", ".zstd")


def read_lines(path: Path, cursor: Cursor) -> Iterator[tuple[int, bytes]]:
    """Yield each complete line with its position, moving the cursor past it. A `.json` file is one line."""
    with path.open("rb") as file:
        if path.suffix == ".json":
            if os.fstat(file.fileno()).st_size > RECORD_LIMIT:
                raise UnknownFormat(f"it is one {OVERSIZED}")
            yield 0, file.read(RECORD_LIMIT).removeprefix(_BOM)
        elif is_compressed(path):
            yield from _split(_expand(file, cursor), cursor)
        else:
            file.seek(cursor.position)
            yield from _split(iter(lambda: file.read(_BLOCK), b""), cursor)


class _PartialLine:
    """A line that does not end in the block where it starts. Of an oversized one, only the size is of use."""

    def __init__(self) -> None:
        self.size = 0
        self.content = io.BytesIO()  # Unlike joined pieces, this holds a long line only once.

    @property
    def is_oversized(self) -> bool:
        return self.size > RECORD_LIMIT

    def add(self, piece: bytes) -> None:
        self.size += len(piece)
        if not self.is_oversized:
            self.content.write(piece)

    def skip(self, cursor: Cursor, problem: str) -> None:
        cursor.position += self.size
        cursor.report(problem)


def _split(blocks: Iterator[bytes], cursor: Cursor) -> Iterator[tuple[int, bytes]]:
    partial = _PartialLine()
    for block in blocks:
        for line in io.BytesIO(block):
            if line[-1] != _LINE_FEED:
                partial.add(line)
                continue
            if partial.size:
                partial.add(line)
                if partial.is_oversized:
                    partial.skip(cursor, OVERSIZED)
                    partial = _PartialLine()
                    continue
                line, partial = partial.content.getvalue(), _PartialLine()
            position = cursor.position
            cursor.position = position + len(line)
            if not line.isspace():
                yield position, line.removeprefix(_BOM)
    yield from _last_line(partial, cursor)


def _last_line(partial: _PartialLine, cursor: Cursor) -> Iterator[tuple[int, bytes]]:
    """With no line feed after it, it counts if it is whole JSON. Otherwise the agent may still be writing it."""
    line = partial.content.getvalue().removeprefix(_BOM)
    if partial.is_oversized:
        partial.skip(cursor, OVERSIZED)
    elif b"}\r{" in line:
        partial.skip(cursor, "text whose lines end in CR alone")
    elif partial.size and _is_whole(line):
        position = cursor.position
        cursor.position += partial.size
        yield position, line


def lines_at(path: Path, positions: Iterable[int]) -> Iterator[tuple[int, bytes]]:
    wanted = set(positions)
    if path.suffix == ".jsonl":
        with path.open("rb") as file:
            for position in sorted(wanted):
                file.seek(position)
                yield position, file.readline(RECORD_LIMIT).removeprefix(_BOM)
        return
    last = max(wanted)
    for position, line in read_lines(path, Cursor()):
        if position in wanted:
            yield position, line
        if position >= last:
            return


def decoding(read: Callable[[bytes, int], T], line: bytes, place: int) -> T:
    """JavaScript agents write half a surrogate pair when they cut text, which msgspec rejects and `json` takes."""
    try:
        return read(line, place)
    except msgspec.ValidationError:
        raise
    except ValueError:
        repaired = json.dumps(json.loads(line.decode(errors="replace")), ensure_ascii=False)
        return read(repaired.encode(errors="replace"), place)


def _is_whole(line: bytes) -> bool:
    try:
        msgspec.json.decode(line, type=msgspec.Raw)
    except (ValueError, RecursionError):
        return False
    return True


def _refuse_if_huge(file: BinaryIO) -> None:
    """Counting the bytes takes a small part of the time that reading them as lines would."""
    import zstandard

    if os.fstat(file.fileno()).st_size * _GREATEST_EXPANSION <= EXPANDED_LIMIT:
        return
    resume_at = file.tell()
    file.seek(0)
    stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True, closefd=False)
    size = 0
    with suppress(zstandard.ZstdError):
        while size <= EXPANDED_LIMIT and (block := stream.read(_BLOCK)):
            size += len(block)
    if size > EXPANDED_LIMIT:
        raise UnknownFormat("it is over 8 GiB when decompressed")
    file.seek(resume_at)


def _next_frame(file: BinaryIO, start: int) -> int:
    """Searched by reading: a mapped file that is truncated meanwhile kills the process."""
    while True:
        file.seek(start)
        block = file.read(_BLOCK)
        if _FRAME_MAGIC in block:
            return start + block.index(_FRAME_MAGIC)
        if len(block) < _BLOCK:
            return start + len(block)
        start += _BLOCK - len(_FRAME_MAGIC)


def _expand(file: BinaryIO, cursor: Cursor) -> Iterator[bytes]:
    """Decompress frame by frame, which alone tells a torn last frame from a damaged one."""
    import zstandard

    position, already_read = cursor.frame_position, cursor.position
    decompressor = zstandard.ZstdDecompressor()
    frame, frame_start = decompressor.decompressobj(), file.seek(cursor.frame_offset)
    while compressed := file.read(_COMPRESSED_BLOCK):
        try:
            block = frame.decompress(compressed)
            next_frame = file.tell() - len(frame.unused_data) if frame.eof else None
        except zstandard.ZstdError:
            cursor.report("damaged zstd frame")
            block, next_frame = b"\n", _next_frame(file, frame_start + 1)
        position += len(block)
        if position > EXPANDED_LIMIT:
            cursor.report("tail past 8 GiB when decompressed")
            return
        if position > already_read:
            yield block[max(0, len(block) - (position - already_read)) :]
        if max(already_read, position - len(block)) <= _MEASURED_FROM < position:
            _refuse_if_huge(file)
        if next_frame is not None:
            if position <= cursor.position:
                cursor.frame_offset, cursor.frame_position = next_frame, position
            frame, frame_start = decompressor.decompressobj(), file.seek(next_frame)
