"""The real app on a pseudo-terminal."""

import os
import signal
import sys
import termios
import time

import pytest

from tests.benchmarks.terminal import Terminal
from tests.ui.driving import entries, store

EDITOR = """#!/bin/sh
trap 'echo "Deploy with make release." > "$1"; exit 0' INT
echo editor is open
while :; do sleep 0.05; done
"""
LEAVES_ALTERNATE_SCREEN = b"\x1b[?1049l"


def started(home, shop, *variables):
    terminal = Terminal(["/usr/bin/env", *variables, sys.executable, "-m", "dream_tui"], home, shop.path)
    terminal.until("Sessions")
    return terminal


def echoes(terminal):
    return bool(termios.tcgetattr(terminal.near)[3] & termios.ECHO)


def test_the_app_survives_ctrl_c_in_the_editor_a_stray_byte_and_ctrl_z(home, shop):
    store(shop, "Deploy with make ship.")
    editor = home / "editor"
    editor.write_text(EDITOR)
    editor.chmod(0o755)
    with started(home, shop, f"EDITOR={editor}") as terminal:
        terminal.press("2").until("make ship")
        terminal.press("lE").until("editor is open")
        os.killpg(terminal.process.pid, signal.SIGINT)
        terminal.until("make release")
        os.write(terminal.near, b"/caf\xe9 menu")
        terminal.until("caf\ufffd menu")
        terminal.press("\x1a")
        while not os.WIFSTOPPED(os.waitpid(terminal.process.pid, os.WUNTRACED | os.WNOHANG)[1]):
            assert time.perf_counter() < terminal.since + 60
            terminal.settle(0.05)
        assert echoes(terminal)
        terminal.press("")
        os.killpg(terminal.process.pid, signal.SIGCONT)
        terminal.until("Memory")
        assert not echoes(terminal)
    assert list(entries(shop)) == ["Deploy with make release."]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_the_terminal_as_it_was(home, shop, number):
    with started(home, shop) as terminal:
        terminal.process.send_signal(number)
        while terminal.process.poll() is None:
            terminal.settle(0.05)
        terminal.settle(0.05)
        assert terminal.process.returncode == -number
        assert LEAVES_ALTERNATE_SCREEN in terminal.received
        assert echoes(terminal)
