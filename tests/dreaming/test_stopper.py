import signal
import threading
from contextlib import suppress

import pytest

from dream_tui.dreaming.run.stopper import Cancelled, Stopper


def wraps_the_stop():
    try:
        signal.raise_signal(signal.SIGTERM)
    except BaseException as error:
        raise ValueError("Error building a validator") from error


def swallows_the_stop():
    with suppress(BaseException):
        signal.raise_signal(signal.SIGTERM)
    threading.Event().wait(30)


@pytest.mark.parametrize("library", [wraps_the_stop, swallows_the_stop])
def test_a_stop_gets_through_a_library_that_catches_it(library, monkeypatch):
    monkeypatch.setattr("dream_tui.dreaming.run.stopper._SECONDS_TO_UNWIND", 1)
    stopper = Stopper()
    with pytest.raises(Cancelled), stopper.listening(), stopper.stoppable():
        library()
    assert signal.alarm(0) == 0


def test_a_failure_without_a_stop_stays_a_failure():
    stopper = Stopper()
    with pytest.raises(ValueError, match="broken"), stopper.listening(), stopper.stoppable():
        raise ValueError("broken")
