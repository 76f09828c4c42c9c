"""What is sent to a model, and about how many tokens that is."""

from collections.abc import Sequence
from typing import Any

import msgspec

Message = dict[str, str]
Schema = dict[str, Any]
_TOKENS_AROUND_A_MESSAGE = 4
_SCHEMA_BYTES_PER_TOKEN = 6


def tokens(text: str) -> int:
    """An estimate that needs no tokenizer: four ASCII characters to a token, and about one of any other."""
    plain = len(text.encode("ascii", errors="ignore"))
    return round(plain / 3.9 + (len(text) - plain) * 0.8)


def request_tokens(messages: Sequence[Message], schema: Schema) -> int:
    in_messages = sum(tokens(message["content"]) + _TOKENS_AROUND_A_MESSAGE for message in messages)
    return in_messages + len(msgspec.json.encode(schema)) // _SCHEMA_BYTES_PER_TOKEN
