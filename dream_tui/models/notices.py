"""What the client tells its caller while it works. The caller decides whether and how to show it."""

from collections.abc import Callable
from typing import NamedTuple


class Streamed(NamedTuple):
    """Whole lines of the model's reasoning, or a whole value of its answer."""

    text: str
    call: int
    reasoning: bool


class Retrying(NamedTuple):
    """The call failed, and is made again after `wait` seconds."""

    cause: str
    attempt: int
    wait: float


class Repairing(NamedTuple):
    """The reply could not be used, and the model is asked once more."""

    problem: str


class Adapting(NamedTuple):
    """The call is made again on other terms, as `text` says."""

    text: str


class Spent(NamedTuple):
    """Totals so far. `cost` is None for a model with no known price."""

    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None


CallNotice = Streamed | Retrying | Repairing | Adapting | Spent
NoticeListener = Callable[[CallNotice], None]
