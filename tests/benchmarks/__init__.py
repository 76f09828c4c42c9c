"""`make bench`. Each module has `measure(scratch)`, which yields rows of the table in docs/figures.md."""

from typing import NamedTuple


class Row(NamedTuple):
    work: str
    result: str
    target: str
    met: bool | None
    """None where there was nothing to compare with."""
