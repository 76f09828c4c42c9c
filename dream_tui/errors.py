"""Failures that a user can act on. Each names its cause and, where there is one, the next step."""


class DreamError(Exception):
    """`cause` and `fix` are whole sentences. The message is one after the other."""

    exit_code = 1

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(f"{cause} {fix}" if fix else cause)
        self.cause = cause
        self.fix = fix


class UsageError(DreamError):
    exit_code = 2


class NewerFormat(DreamError):
    pass


class AlreadyRunning(DreamError):
    exit_code = 3


def as_dream_error(error: Exception) -> DreamError:
    """Any exception, with a cause and a next step that a user can read."""
    if isinstance(error, DreamError):
        return error
    if isinstance(error, OSError) and error.strerror:
        place = f"{error.filename2 or error.filename}: " if error.filename else ""
        return DreamError(f"{place}{error.strerror}.", "Check the path, its permissions and the free disk space.")
    if isinstance(error, UnicodeEncodeError):
        name = error.object[max(0, error.start - 40) : error.end + 40]
        return DreamError(f"{name!r} contains a byte that is not UTF-8.", "Type it again, or rename the folder.")
    return DreamError(f"Unexpected {type(error).__name__}: {error}.", "Please report this.")


def explain(error: Exception) -> str:
    return str(as_dream_error(error))
