"""Stop a dream on a signal, at once, but never between its commit and its ledger."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SECONDS_TO_UNWIND = 3


class Cancelled(KeyboardInterrupt):
    """A KeyboardInterrupt, since asyncio lets that through from wherever it is raised."""


class Stopper:
    def __init__(self) -> None:
        self.asked = False
        self._held = True

    @contextmanager
    def listening(self) -> Iterator[None]:
        """A lost terminal is no reason to stop."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        before = {each: signal.signal(each, self._receive) for each in (signal.SIGTERM, signal.SIGINT, signal.SIGALRM)}
        before[signal.SIGHUP] = signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGTERM})
        try:
            yield
        finally:
            signal.alarm(0)
            for each, handler in before.items():
                signal.signal(each, handler)

    @contextmanager
    def stoppable(self) -> Iterator[None]:
        try:
            self._held = False
            if self.asked:
                raise Cancelled
            yield
        except Exception:
            if self.asked:  # The stop landed in a library that wrapped it in an error of its own.
                raise Cancelled from None
            raise
        finally:
            self._held = True

    def _receive(self, number: int, _frame: object) -> None:
        first, self.asked = not self.asked, True
        if not self._held and (first or number == signal.SIGALRM):
            signal.alarm(_SECONDS_TO_UNWIND)  # To raise it again, since a library or a finalizer may swallow it.
            raise Cancelled
