import json
import os
import shutil
import subprocess
import sys

import pytest

from dream_tui.actions.demo.transcripts import Transcript

SAID = "Don’t use npm here — 一律用 pnpm."


@pytest.fixture
def latin1(home):
    name = "en_US.ISO-8859-1"
    if sys.platform == "darwin":
        return {"LANG": "en_US.ISO8859-1"}
    if shutil.which("localedef"):
        subprocess.run(["localedef", "-i", "en_US", "-f", "ISO-8859-1", home / name], capture_output=True, check=False)
    if (home / name / "LC_CTYPE").exists():
        return {"LOCPATH": str(home), "LANG": name}
    return {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}  # ASCII, which fails in the same ways.


def test_another_locale_gives_the_same_answer(home, latin1):
    project = home / "商店"
    project.mkdir()
    Transcript(home, project).add(SAID)
    command = [sys.executable, "-m", "dream_tui", "search", "pnpm", "--json"]
    done = subprocess.run(command, cwd=project, env=os.environ | latin1, capture_output=True, check=True)
    [hit] = json.loads(done.stdout)
    assert (hit["snippet"], hit["workspace"]) == (SAID, str(project))
