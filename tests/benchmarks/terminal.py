"""A program on a real pseudo-terminal, seen as the far end of an SSH connection would see it."""

import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time
from pathlib import Path

_ESCAPES = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]")


class Terminal:
    def __init__(self, command: list[str], home: Path, folder: Path, size: tuple[int, int] = (120, 40)) -> None:
        self.near, self._far = os.openpty()
        fcntl.ioctl(self._far, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        looks = {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        self.since = time.perf_counter()
        self.process = subprocess.Popen(
            command,
            stdin=self._far,
            stdout=self._far,
            stderr=self._far,
            cwd=folder,
            env=environment(home) | looks,
            start_new_session=True,
        )
        self.received = b""

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.near)
        os.close(self._far)

    def press(self, keys: str) -> "Terminal":
        self.received, self.since = b"", time.perf_counter()
        os.write(self.near, keys.encode())
        return self

    def until(self, text: str, patience: float = 90) -> float:
        """Seconds from the last key, or the start, until the text has been drawn."""
        while text.encode() not in _ESCAPES.sub(b"", self.received):
            if not self._read(self.since + patience - time.perf_counter()):
                raise TimeoutError(f"{text!r} did not appear. The last output was {self.received[-500:]!r}")
        return time.perf_counter() - self.since

    def settle(self, quiet: float = 0.15, longest: float = 10) -> int:
        """The bytes since the last key, once nothing has come for a while."""
        deadline = time.perf_counter() + longest
        while self._read(quiet) and time.perf_counter() < deadline:
            pass
        return len(self.received)

    def megabytes(self) -> float:
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.process.pid)])) * 1024 / 1e6

    def _read(self, timeout: float) -> bool:
        ready = timeout > 0 and select.select([self.near], [], [], timeout)[0]
        if ready:
            self.received += os.read(self.near, 1 << 16)
        return bool(ready)


def environment(home: Path) -> dict[str, str]:
    return {"HOME": str(home), "DREAM_HOME": str(home / ".dream"), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
