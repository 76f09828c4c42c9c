"""Tells of the sessions as a dreamer comes to them."""

from dream_tui.dreaming.read.windows import Window
from dream_tui.dreaming.run.reporter import Reporter


class ReadingProgress:
    def __init__(self, report: Reporter, windows: list[Window], *, hurried: bool) -> None:
        self._report, self._hurried = report, hurried
        self._windows, self._done = len(windows), 0
        self._sessions = len({each.session.id for window in windows for each in window})
        self._begun: set[str] = set()

    def resume(self, done: int) -> None:
        """A batch starts, after this many windows."""
        self._done = done
        self._report.phase("distill", done, self._windows)

    def begin(self, window: Window) -> None:
        new = {each.session.id: each.session for each in window if each.session.id not in self._begun}
        if new:
            self._report.reading(list(new.values()), len(self._begun) + 1, self._sessions, hurried=self._hurried)
            self._begun.update(new)

    def finish(self) -> None:
        self.resume(self._done + 1)


class Untold:
    """For a call that reads no session."""

    def begin(self, window: Window) -> None:
        pass

    def finish(self) -> None:
        pass
