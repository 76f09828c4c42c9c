"""Stop a dream on a signal, at once, but never between its commit and its ledger."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SECONDS_TO_UNWIND = 3
_SECONDS_TO_WIND_UP = 10


class Cancelled(KeyboardInterrupt):
    """A KeyboardInterrupt, since asyncio lets that through from wherever it is raised."""


class Stopper:
    def __init__(self) -> None:
        self.asked = False
        self._held = True
        self._wind_up: Callable[[], None] | None = None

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
    def stoppable(self, wind_up: Callable[[], None] | None = None) -> Iterator[None]:
        """With `wind_up`, a stop calls that, and breaks into the block only if it does not end soon by itself."""
        try:
            self._wind_up, self._held = wind_up, False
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
        if self._held:
            return
        if first and self._wind_up:
            signal.alarm(_SECONDS_TO_WIND_UP)
            self._wind_up()
        elif first or number == signal.SIGALRM:
            signal.alarm(_SECONDS_TO_UNWIND)  # To raise it again, since a library or a finalizer may swallow it.
            raise Cancelled
