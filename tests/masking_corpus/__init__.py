"""Invented, model-labelled lines for masking.

A line is one text, with ⏎ for a line break. A `HOLE` marks where a secret stands. The secrets are made up when
the line is read, so that no file holds anything that a scanner takes for a leak.
"""

import base64
import random
import re
import string
import uuid
from pathlib import Path

WORDS = ["marmot", "juniper", "lantern", "walnut", "falcon", "harbour", "pepper", "tundra"]
HOLE = "‹(\\w+)›"


def lines(name):
    text = (Path(__file__).parent / f"{name}.txt").read_text(encoding="utf-8")
    return [line.replace("⏎", "\n") for line in text.splitlines() if not line.startswith("## ")]


def invent(kind, chance):
    def drawn(alphabet, length):
        return "".join(chance.choices(alphabet, k=length))

    word, mixed = chance.choice(WORDS), string.ascii_letters + string.digits
    passwords = [
        f"{word}{chance.randrange(10, 99)}",
        f"{word.title()}{chance.randrange(1990, 2030)}!",
        f"{word.title().replace('a', '4').replace('e', '3')}#{chance.randrange(9)}x",
        drawn(mixed, 13) + drawn(string.digits, 1),
    ]
    return {
        "password": chance.choice(passwords),
        "word": word + chance.choice(WORDS),
        "words": " ".join(chance.sample(WORDS, 4)),
        "phrase": "-".join(chance.sample(WORDS, 4)),
        "digits": drawn(string.digits, 6),
        "key": drawn(mixed, chance.choice([20, 32, 40])),
        "lower": drawn(string.ascii_lowercase + "234567", 52),
        "hex": drawn("0123456789abcdef", chance.choice([32, 40])),
        "uuid": str(uuid.UUID(bytes=chance.randbytes(16))),
        "base64": base64.b64encode(chance.randbytes(32)).decode(),
    }[kind]


def filled(line, seed):
    """The line with secrets in it, and as it should be masked."""
    chance = random.Random(f"{seed}{line}")
    return re.sub(HOLE, lambda hole: invent(hole[1], chance), line), re.sub(HOLE, "[masked]", line)
