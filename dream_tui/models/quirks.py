"""Remember what a model turned out to need, so that the next dream does not find it out again."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from dream_tui import clock, paths, storage
from dream_tui.text import short_hash

ReplyFormat = Literal["schema", "json", "prompt"]
_FORMAT = 1
_KEPT_FOR = 7 * clock.DAY
"""Providers gain features, and people change their plans and servers."""


class Quirks(msgspec.Struct, frozen=True):
    reply_format: ReplyFormat = "schema"
    thinks_too_long: bool = False
    request_limit: int = 0
    """The most tokens in a request and its reply, where the server has named a limit."""


def recall(model: str, api_base: str) -> Quirks:
    file = _file(model, api_base)
    with suppress(OSError, ValueError):
        if time.time() - file.stat().st_mtime < _KEPT_FOR:
            return msgspec.json.decode(file.read_bytes(), type=Quirks)
    return Quirks()


def remember(model: str, api_base: str, quirks: Quirks) -> None:
    with suppress(OSError):  # Without it, the next dream only makes one call more.
        storage.write_atomically(_file(model, api_base), msgspec.json.encode(quirks), durable=False)


def _file(model: str, api_base: str) -> Path:
    return paths.cache_dir() / f"models-{_FORMAT}" / f"{short_hash(model, api_base)}.json"
