"""The door for text that comes from no store: an error, a notification or a crash report."""

from dream_tui import masking, settings
from dream_tui.errors import DreamError


def masked(text: str) -> str:
    try:
        chosen = settings.load()
    except (DreamError, OSError):  # The text may be about just that.
        chosen = settings.DEFAULTS
    return masking.masker(chosen)(text)
