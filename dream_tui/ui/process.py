"""The app as a process on a terminal: stray bytes, signals, and being put in the background."""

import codecs
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from textual.app import App
from textual.drivers import linux_driver

_ENDING = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)
_SECONDS_TO_RESTORE = 2


def tolerate_stray_bytes() -> None:
    """Textual decodes keys strictly, and has no setting for it."""
    vars(linux_driver)["getincrementaldecoder"] = lambda name: partial(codecs.getincrementaldecoder(name), "replace")


@contextmanager
def restoring_terminal(app: App[Any]) -> Iterator[None]:
    """A signal that ends the app still ends it at once, but leaves the terminal as the app found it."""

    def end(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        signal.alarm(_SECONDS_TO_RESTORE)  # A terminal that is gone may never take what is written to it.
        with suppress(Exception), app.suspend():
            signal.raise_signal(number)
        signal.raise_signal(number)

    handlers = {number: signal.signal(number, end) for number in _ENDING}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def has_shell_to_return_to() -> bool:
    """`ssh -t host dream` starts none, so nobody could bring a suspended app back."""
    return "SSH_TTY" not in os.environ or os.getsid(0) != os.getpgrp()


def suspend(app: App[Any]) -> None:
    """The whole job stops, so that the shell also takes over where `make` started the app."""
    with app.suspend():
        os.killpg(0, signal.SIGSTOP)
