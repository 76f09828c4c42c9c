import errno

import pytest

from dream_tui import settings
from dream_tui.errors import DreamError, as_dream_error, explain


def test_a_wrong_setting_keeps_its_cause_apart_from_the_next_step():
    file = settings.file_of(None)
    file.parent.mkdir(parents=True)
    file.write_text('review = "Some. Or not"\n')
    with pytest.raises(DreamError) as raised:
        settings.load()
    assert raised.value.cause == f"{file}: review cannot be 'some. or not'."
    assert raised.value.fix == "Use one of: risky, all, none."
    assert explain(raised.value) == f"{raised.value.cause} {raised.value.fix}"


def test_an_error_of_the_system_names_its_file_and_a_next_step():
    error = as_dream_error(OSError(errno.ENOSPC, "No space left on device", "/data/notes.md"))
    assert error.cause == "/data/notes.md: No space left on device."
    assert "disk space" in error.fix
