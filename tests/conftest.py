"""Every test runs with a throwaway HOME, a clean environment, and no network but loopback."""

import os
import socket
import time

import pytest
from hypothesis import HealthCheck, settings

from tests.command_line import CommandLine

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

_KEPT = ("PATH", "UPDATE_SNAPSHOTS", "PYTEST_CURRENT_TEST", "PYTEST_XDIST_WORKER")


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since tests often wait for git or a child process."""
    return min(8, (os.cpu_count() or 1) + 1)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = (tmp_path / "home").resolve()
    folder.mkdir()
    original = dict(os.environ)
    os.environ.clear()
    os.environ.update({name: original[name] for name in _KEPT if name in original})
    os.environ.update(HOME=str(folder), DREAM_HOME=str(folder / ".dream"), LANG="C.UTF-8", TZ="UTC")
    # Child processes cannot be patched, so their HTTP clients get a proxy that is not there.
    os.environ.update(HTTP_PROXY="http://127.0.0.1:0", HTTPS_PROXY="http://127.0.0.1:0", NO_PROXY="127.0.0.1,localhost")
    time.tzset()
    monkeypatch.chdir(folder)
    connect = socket.socket.connect

    def loopback_only(sock, address):
        assert isinstance(address, str) or address[0] in ("127.0.0.1", "::1", "localhost"), f"Not loopback: {address}"
        return connect(sock, address)

    monkeypatch.setattr(socket.socket, "connect", loopback_only)
    yield folder
    os.environ.clear()
    os.environ.update(original)


@pytest.fixture
def project(home):
    folder = home / "code" / "shop"
    (folder / ".git").mkdir(parents=True)
    return folder


@pytest.fixture
def dream(project, capsys, monkeypatch):
    """The command line, in the project's folder."""
    monkeypatch.chdir(project)
    return CommandLine(capsys)
