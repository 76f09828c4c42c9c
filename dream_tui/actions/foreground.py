"""While another program has the terminal."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_FROM_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)


@contextmanager
def keys_left_to_child() -> Iterator[None]:
    """Ctrl+C reaches every process of the terminal. If we ignored the signal, the child would inherit that."""
    handlers = {number: signal.signal(number, lambda *_: None) for number in _FROM_KEYBOARD}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
