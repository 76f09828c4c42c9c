"""Where dream keeps its files, and what a search has to load."""

import subprocess
import sys

import platformdirs
import pytest

from dream_tui import paths


@pytest.mark.parametrize("elsewhere", [None, "", "relative", "/somewhere/else"])
def test_the_folders_are_the_platforms_own(monkeypatch, elsewhere):
    monkeypatch.delenv("DREAM_HOME")
    for kind in ("CONFIG", "DATA", "CACHE") if elsewhere is not None else ():
        monkeypatch.setenv(f"XDG_{kind}_HOME", elsewhere)
    assert paths.config_dir() == platformdirs.user_config_path(paths.APP)
    assert paths.data_dir() == platformdirs.user_data_path(paths.APP)
    assert paths.cache_dir() == platformdirs.user_cache_path(paths.APP)


def test_a_search_loads_neither_memory_nor_what_only_people_need(project):
    script = "import sys, dream_tui.cli; dream_tui.cli.execute(['search', 'tabs', '--json']); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], cwd=project, capture_output=True, text=True, check=True)
    loaded = set(done.stdout.split())
    assert "dream_tui.sessions.search" in loaded
    assert loaded.isdisjoint({"dream_tui.memory", "dream_tui.dreaming", "platformdirs", "rich", "subprocess"})
