"""Who the user is to their teammates."""

import re
from pathlib import Path

from dream_tui.memory.git import process

NOBODY = "dream@localhost"
"""The address on commits whose author is unknown, which includes all of the first release."""


def own_email() -> str:
    """The global `user.email`. Empty if there is none. A project's own git settings have no say."""
    asked = process.git_as_user(Path("/"), "config", "--show-scope", "--get-all", "user.email")
    rows = asked.stdout.decode(errors="replace").splitlines()
    found = [row.removeprefix("global\t") for row in rows if row.startswith("global\t")]
    return normal(found[-1]) if found else ""


def normal(email: str) -> str:
    """As addresses are stored and compared. Empty for an unknown author."""
    address = re.sub(r"[<>\s\x00-\x1f\x7f]", "", email).lower()
    return "" if address == NOBODY else address
