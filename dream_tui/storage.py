"""Atomic writes, numbered TOML files, and locks that die with their process."""

import fcntl
import os
import stat
import time
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from dream_tui.errors import DreamError, NewerFormat

T = TypeVar("T")
TOML_FORMAT = 1

held_locks: set[int] = set()
"""Descriptors of this process's locks, which a forked worker has to close."""


def private_dir(path: Path) -> Path:
    if not path.is_dir():
        private_dir(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def write_atomically(path: Path, content: bytes, *, mode: int = 0o600, durable: bool = True) -> None:
    """Replace the file that `path` leads to, keeping its permissions."""
    path = path.resolve()
    private_dir(path.parent)
    temporary = path.with_name(f".dream-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if path.exists():
                os.fchmod(file.fileno(), stat.S_IMODE(path.stat().st_mode))
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def read_if_present(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def check_format(name: object, found: object, known: int) -> None:
    if not isinstance(found, int):
        raise DreamError(f"{name} has an unreadable format number ({found!r}).", f"Set it back to {known}.")
    if found > known:
        raise NewerFormat(f"{name} has format {found}, and this dream-tui reads up to {known}.", "Upgrade dream-tui.")


def parse_toml(name: object, content: bytes) -> dict[str, Any]:
    try:
        table = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise DreamError(f"{name} is not UTF-8 text.", "Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise DreamError(f"{name} is not valid TOML: {error}.", "Correct that line.") from None
    check_format(name, table.pop("format", TOML_FORMAT), TOML_FORMAT)
    return table


def decode_toml(name: object, content: bytes, shape: type[T]) -> T:
    return convert(name, parse_toml(name, content), shape)


def convert(name: object, table: dict[str, Any], shape: type[T]) -> T:
    try:
        return msgspec.convert(table, shape)
    except msgspec.ValidationError as error:
        raise DreamError(f"{name} has a wrong value: {error}.", "Correct it.") from None


def load_toml(path: Path, shape: type[T]) -> T | None:
    content = read_if_present(path)
    return None if content is None else decode_toml(path, content, shape)


def save_toml(path: Path, value: object) -> None:
    write_atomically(path, msgspec.toml.encode({"format": TOML_FORMAT} | msgspec.to_builtins(value)))


@contextmanager
def locked(path: Path, patience: float) -> Iterator[int | None]:
    """Hold an OS lock and give its descriptor, or None if another holder outlasts `patience` seconds."""
    private_dir(path.parent)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    held_locks.add(descriptor)
    try:
        yield descriptor if _wait_for_lock(descriptor, patience) else None
    finally:
        held_locks.discard(descriptor)
        # Closed rather than unlocked, so that a child that was handed the descriptor keeps the lock.
        os.close(descriptor)


def is_locked(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return not _try_lock(file.fileno(), fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def _wait_for_lock(descriptor: int, patience: float) -> bool:
    deadline = time.monotonic() + patience
    while not _try_lock(descriptor, fcntl.LOCK_EX):
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.02)
    return True


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
