"""What is sent to a model, and about how many tokens that is."""

import json
import re
from collections.abc import Sequence
from typing import Any

import msgspec

Message = dict[str, str]
Schema = dict[str, Any]
_TOKENS_AROUND_A_MESSAGE = 4
_SCHEMA_BYTES_PER_TOKEN = 6
_MOST_AROUND_A_MESSAGE = 20
_LONG_RUN = re.compile(r"[A-Za-z0-9]{20,}")


def tokens(text: str) -> int:
    """An estimate that needs no tokenizer.

    A token is about four ASCII characters, two of a hash or of another alphabet, or one Chinese character.
    """
    plain = len(text.encode("ascii", errors="ignore"))
    extra_bytes = _size(text) - len(text)
    in_hashes = sum(len(run) for run in _LONG_RUN.findall(text) if not run.isalpha())
    return round(plain / 3.9 + in_hashes / 3 + extra_bytes / 2)


def most_tokens(messages: Sequence[Message], schema: Schema) -> int:
    """No tokenizer makes more than one token of a byte, whatever the text."""
    in_messages = sum(_size(message["content"]) + _MOST_AROUND_A_MESSAGE for message in messages)
    return in_messages + len(json.dumps(schema))


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def request_tokens(messages: Sequence[Message], schema: Schema) -> int:
    in_messages = sum(tokens(message["content"]) + _TOKENS_AROUND_A_MESSAGE for message in messages)
    return in_messages + len(msgspec.json.encode(schema)) // _SCHEMA_BYTES_PER_TOKEN
