"""Stream the lines of a plain or zstd-compressed file, from where the last read stopped."""

import json
import mmap
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

T = TypeVar("T")
RECORD_LIMIT = 64 << 20
EXPANDED_LIMIT = 8 << 30
_BLOCK = 256 << 10
_COMPRESSED_BLOCK = 1024  # zstd expands up to 32,768 times, and a block's output is held whole.
_FRAME_MAGIC = b"\x28\xb5\x2f\xfd"


class Cursor(msgspec.Struct):
    """Positions count decompressed bytes. Only `frame_offset` is a place in a compressed file."""

    position: int = 0
    frame_offset: int = 0
    frame_position: int = 0
    damage: dict[str, int] = {}

    def report(self, problem: str) -> None:
        self.damage[problem] = self.damage.get(problem, 0) + 1


def is_compressed(path: Path) -> bool:
    return path.suffix in (".zst", ".zstd")


def read_lines(path: Path, cursor: Cursor) -> Iterator[tuple[int, bytes]]:
    """Yield each complete line with its position, moving the cursor past it."""
    with path.open("rb") as file:
        if is_compressed(path):
            blocks = _expand(file, cursor)
        else:
            file.seek(cursor.position)
            blocks = iter(lambda: file.read(_BLOCK), b"")
        unfinished: list[bytes] = []
        size = 0
        for block in blocks:
            start = 0
            while (end := block.find(b"\n", start) + 1) > 0:
                position = cursor.position
                cursor.position += size + end - start
                if size + end - start > RECORD_LIMIT:
                    cursor.report("record over 64 MiB")
                else:
                    line = b"".join([*unfinished, block[start:end]]) if size else block[start:end]
                    if not line.isspace():
                        yield position, line.removeprefix(b"\xef\xbb\xbf")
                unfinished, size, start = [], 0, end
            size += len(block) - start
            if size <= RECORD_LIMIT:
                unfinished.append(block[start:])
        if size > RECORD_LIMIT:
            cursor.position += size
            cursor.report("record over 64 MiB")
        elif size and _is_whole(last := b"".join(unfinished).removeprefix(b"\xef\xbb\xbf")):
            cursor.position += size
            yield cursor.position - size, last


def lines_at(path: Path, positions: Iterable[int]) -> Iterator[tuple[int, bytes]]:
    wanted = set(positions)
    if not is_compressed(path):
        with path.open("rb") as file:
            for position in sorted(wanted):
                file.seek(position)
                yield position, file.readline(RECORD_LIMIT).removeprefix(b"\xef\xbb\xbf")
        return
    last = max(wanted)
    for position, line in read_lines(path, Cursor()):
        if position in wanted:
            yield position, line
        if position >= last:
            return


def decoding(read: Callable[[bytes], T], line: bytes) -> T:
    """JavaScript agents write half a surrogate pair when they cut text, which msgspec rejects and `json` takes."""
    try:
        return read(line)
    except msgspec.ValidationError:
        raise
    except ValueError:
        return read(json.dumps(json.loads(line.decode(errors="replace")), ensure_ascii=False).encode(errors="replace"))


def _is_whole(line: bytes) -> bool:
    try:
        msgspec.json.decode(line, type=msgspec.Raw)
    except (ValueError, RecursionError):
        return False
    return True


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
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                block, next_frame = b"\n", content.find(_FRAME_MAGIC, frame_start + 1)
                next_frame = len(content) if next_frame < 0 else next_frame
        position += len(block)
        if position > EXPANDED_LIMIT:
            cursor.report("tail past 8 GiB when decompressed")
            return
        if position > already_read:
            yield block[max(0, len(block) - (position - already_read)) :]
        if next_frame is not None:
            if position <= cursor.position:
                cursor.frame_offset, cursor.frame_position = next_frame, position
            frame, frame_start = decompressor.decompressobj(), file.seek(next_frame)
