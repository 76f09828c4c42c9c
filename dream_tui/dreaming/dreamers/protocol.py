"""What a dream asks of a dreamer. There are three: `offline`, `model` and `small_model`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from dream_tui.dreaming.dreamers.findings import Finding, Question, Verdict
from dream_tui.dreaming.read.windows import Window
from dream_tui.patterns.pattern import Pattern


@dataclass
class Distilled:
    window: Window
    """With the turns that dives added."""
    findings: list[Finding] = field(default_factory=list)
    reflection: str = ""
    shown: frozenset[str] = frozenset()
    """The ids of the entries and notes that the model saw with it."""
    patterns: list[Pattern] = field(default_factory=list)
    """Those that the model was asked about."""
    dismissed: list[Pattern] = field(default_factory=list)
    unread: bool = False
    """The model gave no answer, so the window's turns stay due."""
    problem: str = ""
    """Why it is unread, where the cause lies in the window's own text."""


class Progress(Protocol):
    def begin(self, window: Window) -> None: ...

    def finish(self) -> None:
        """One more window is done."""


class Dreamer(Protocol):
    def distill(self, batch: Sequence[Window], progress: Progress) -> tuple[list[list[Distilled]], str]:
        """The results of the leading windows, and why the reading ended before the others.

        A window has several results if it had to be split.
        """

    def compare(self, questions: Sequence[Question]) -> dict[str, Verdict]:
        """How new statements stand to what is like them, by their ids. The rules decide about those left out."""

    def close(self) -> None: ...
