"""Failures that a user can act on. Each message names the cause and the mend."""


class DreamError(Exception):
    exit_code = 1


class UsageError(DreamError):
    exit_code = 2


class AlreadyRunning(DreamError):
    exit_code = 3


def explain(error: Exception) -> str:
    if isinstance(error, DreamError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        place = f"{error.filename2 or error.filename}: " if error.filename else ""
        return f"{place}{error.strerror}. Check the path, its permissions and the free disk space."
    return f"Unexpected {type(error).__name__}: {error}. Please report this."
