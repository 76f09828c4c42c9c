"""Replace a file that other programs save at any moment, without ever overwriting a version unseen.

Looking first and renaming afterwards leaves a gap. So the old file is moved aside in the same step, to be read there.
Each function gives False if the file appeared or went meanwhile.
"""

import errno
import os
import stat
import sys
from pathlib import Path

from dream_tui import storage
from dream_tui.text import short_hash

_CURRENT_FOLDER, _EXCHANGE = -100, 2
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


def aside(file: Path) -> Path:
    """Where the version that was replaced lies."""
    return _target(file).with_name(f".dream-{short_hash(file.name)}.old")


def create(file: Path, content: bytes, mode: int) -> bool:
    file.parent.mkdir(parents=True, exist_ok=True)
    storage.write_atomically(aside(file), content, mode=mode)
    return _move_unless_taken(aside(file), _target(file))


def replace(file: Path, content: bytes) -> bool:
    new, target = aside(file), _target(file)
    storage.write_atomically(new, content)
    try:
        new.chmod(stat.S_IMODE(target.stat().st_mode))
        return _exchange(new, target) or _exchange_in_steps(new, target)
    except OSError as error:
        new.unlink(missing_ok=True)
        if isinstance(error, FileNotFoundError):
            return False
        raise


def remove(file: Path) -> bool:
    try:
        if file.is_symlink():
            file.unlink()
        else:
            file.rename(aside(file))
    except FileNotFoundError:
        return False
    return True


def _target(file: Path) -> Path:
    return file.resolve() if file.is_symlink() else file


def _exchange(one: Path, other: Path) -> bool:
    """False where the system cannot, as on NFS. Python has no function for this."""
    import ctypes

    libc = ctypes.CDLL(None, use_errno=True)
    if sys.platform == "darwin":
        failed = libc.renamex_np(bytes(one), bytes(other), _EXCHANGE)
    elif hasattr(libc, "renameat2"):
        failed = libc.renameat2(_CURRENT_FOLDER, bytes(one), _CURRENT_FOLDER, bytes(other), _EXCHANGE)
    else:
        return False
    if failed and (number := ctypes.get_errno()) not in _UNSUPPORTED:
        raise OSError(number, os.strerror(number), str(other))
    return not failed


def _exchange_in_steps(new: Path, target: Path) -> bool:
    """The file is missing for an instant. Whoever saves it then wins, and that is an ordinary edit."""
    waiting = new.rename(new.with_suffix(".tmp"))
    try:
        target.rename(new)
        _move_unless_taken(waiting, target)
    finally:
        waiting.unlink(missing_ok=True)
    return True


def _move_unless_taken(source: Path, target: Path) -> bool:
    try:
        os.link(source, target)
    except OSError:
        if target.exists():
            return False
        source.rename(target)  # The file system has no hard links.
    finally:
        source.unlink(missing_ok=True)
    return True
