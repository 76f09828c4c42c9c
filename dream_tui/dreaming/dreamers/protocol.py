"""What a dream asks of a dreamer. There are three: `offline`, `model` and `small_model`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from dream_tui.dreaming.dreamers.findings import Finding, Rulings, Verdict
from dream_tui.dreaming.read.windows import Window
from dream_tui.memory.entry import Entry

EntryPair = tuple[Entry, Entry]


@dataclass
class Distilled:
    window: Window
    """With the turns that dives added."""
    findings: list[Finding] = field(default_factory=list)
    reflection: str = ""
    unread: bool = False
    """The model gave no answer, so the window's turns stay due."""
    problem: str = ""
    """Why it is unread, where the cause lies in the window's own text."""


class Dreamer(Protocol):
    def distill(self, batch: Sequence[Window], progress: Callable[[], None]) -> tuple[list[list[Distilled]], str]:
        """The results of the leading windows, and why the reading ended before the others.

        A window has several results if it had to be split. `progress` is called after each window.
        """

    def judge(self, text: str, nearest: Sequence[Entry]) -> Verdict:
        """How a new statement stands to the entries that are most like it."""

    def rule_on(self, pairs: Sequence[EntryPair]) -> Rulings:
        """Whether entries that look alike say the same or contradict each other. Empty if it cannot tell."""

    def close(self) -> None: ...
