"""Every test runs with a throwaway HOME, a clean environment, and no network but loopback."""

import gc
import os
import socket
import time

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from tests.command_line import CommandLine

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Hypothesis mixes in constants from every module that is loaded, so its examples would depend on which tests ran
# before. It has no setting for this.
providers._get_local_constants = providers.Constants
gc.set_threshold(50_000)

_KEPT = ("PATH", "UPDATE_SNAPSHOTS", "PYTEST_CURRENT_TEST", "PYTEST_XDIST_WORKER")
_LOOPBACK = ("127.0.0.1", "::1", "localhost")
_NOWHERE = "http://127.0.0.1:0"


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since tests often wait for git or a child process."""
    return min(8, (os.cpu_count() or 1) + 1)


def pytest_runtest_logfinish():
    """Collect what the test left, and spare later collections what stays, such as litellm's modules."""
    gc.collect()
    gc.freeze()


@pytest.fixture
def lasting_patch():
    """A monkeypatch that a test's own `monkeypatch.undo()` leaves in place."""
    with pytest.MonkeyPatch.context() as patch:
        yield patch


@pytest.fixture(autouse=True)
def home(tmp_path, lasting_patch):
    folder = (tmp_path / "home").resolve()
    folder.mkdir()
    original = dict(os.environ)
    os.environ.clear()
    os.environ.update({name: original[name] for name in _KEPT if name in original})
    os.environ.update(HOME=str(folder), DREAM_HOME=str(folder / ".dream"), LANG="C.UTF-8", TZ="UTC")
    # Child processes cannot be patched, so their HTTP clients get a proxy that is not there.
    os.environ.update(HTTP_PROXY=_NOWHERE, HTTPS_PROXY=_NOWHERE, NO_PROXY="127.0.0.1,localhost")
    # What a machine offers without any variable: its Ollama, its cloud's sign-in, and git's system settings.
    os.environ.update(OLLAMA_HOST=_NOWHERE, AWS_EC2_METADATA_DISABLED="true", GIT_CONFIG_NOSYSTEM="1")
    time.tzset()
    lasting_patch.chdir(folder)
    yield folder
    os.environ.clear()
    os.environ.update(original)


@pytest.fixture(autouse=True)
def loopback_only(lasting_patch):
    """Refuses any other host, and fails the test even if the refusal is caught."""
    refused = []

    def check(host):
        if host not in _LOOPBACK:
            refused.append(host)
            raise OSError(f"Not loopback: {host}")

    def guarded(connect):
        def guarded_connect(sock, address):
            if sock.family != socket.AF_UNIX:
                check(address[0])
            return connect(sock, address)

        return guarded_connect

    def guarded_look_up(host, *arguments, **options):
        check(os.fsdecode(host or "localhost"))
        return look_up(host, *arguments, **options)

    look_up = socket.getaddrinfo
    lasting_patch.setattr(socket, "getaddrinfo", guarded_look_up)
    lasting_patch.setattr(socket.socket, "connect", guarded(socket.socket.connect))
    lasting_patch.setattr(socket.socket, "connect_ex", guarded(socket.socket.connect_ex))
    yield
    assert not refused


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
