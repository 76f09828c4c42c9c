"""A throwaway home with a made-up history, on which everything really works."""

import os
import tempfile
import time
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from dream_tui import clock, settings
from dream_tui.actions import dreams, patterns, welcome
from dream_tui.actions.access import Access, open_memory
from dream_tui.actions.demo.transcripts import Reply, Run, Say, Step, Transcript
from dream_tui.dreaming.run import runs
from dream_tui.dreaming.run.runs import Options
from dream_tui.memory import edits
from dream_tui.memory.publish import claude_folder
from dream_tui.workspace import Workspace

_POINTS_ELSEWHERE = ("XDG_", "DREAM_", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "DSH_HOME", "GEMINI_CLI_HOME", "OPENC")
# Put together here, so that no file of the project holds something that scanners take for a key.
_FAKE_KEY = "sk_" + "live_" + "4eD3m0" * 4
_SESSION_LENGTH = 1800


@contextmanager
def throwaway_home(model: str | None = None, api_base: str | None = None) -> Iterator[Workspace]:
    """Points this process, and those that it starts, at the demo's home. Gives the project to open."""
    outer = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="dream-demo-", ignore_cleanup_errors=True) as folder:
        home = Path(folder).resolve()
        for name in [name for name in outer if name.startswith(_POINTS_ELSEWHERE)]:
            del os.environ[name]
        os.environ.update(HOME=str(home), DREAM_HOME=str(home / ".dream"))
        try:
            yield furnish(home, model, api_base)
        finally:
            for workspace in Workspace.stored():
                runs.stop(workspace)
                while runs.is_running(workspace):
                    time.sleep(0.05)
            os.environ.clear()
            os.environ.update(outer)


def furnish(home: Path, model: str | None = None, api_base: str | None = None) -> Workspace:
    """The earlier commits come from real dreams over the earlier sessions."""
    settings.change(None, "model", model or settings.OFFLINE)
    settings.change(None, "api_base", api_base)
    if settings.load().model == settings.OFFLINE:
        settings.change(None, "review", "none")  # Or else its findings would all wait, and nothing would show.
    story = tomllib.loads(files(__name__).joinpath("story.toml").read_text(encoding="utf-8"))
    for name, project in story["projects"].items():
        folder = home / "code" / name
        (folder / ".git").mkdir(parents=True)
        _write_files(folder, project.get("files", {}))
        _write_files(claude_folder.memory_folder(folder), project.get("memory", {}))
    for scene in story["scenes"]:
        with clock.set_back(scene["days_ago"] * clock.DAY):
            _play(scene, story["moments"], home)
    welcome.begin_now()
    return Workspace(home / "code" / next(iter(story["projects"])))


def _write_files(folder: Path, texts: dict[str, str]) -> None:
    for path, text in texts.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")


def _play(scene: dict[str, Any], moments: dict[str, list[dict[str, str]]], home: Path) -> None:
    workspace = Workspace(home / "code" / scene["project"])
    if "turns" in scene:
        start = clock.stamp() - _SESSION_LENGTH
        turns = [each for turn in scene["turns"] for each in moments.get(turn.get("moment"), [turn])]
        Transcript(home, workspace.path, scene["agent"], start, scene["title"]).add(*map(_step, turns))
    if "dream" in scene:
        dreams.run(workspace, Options(model=settings.OFFLINE, review=scene["dream"]))
    for words in scene.get("remember", ()):
        _remember(Access(workspace), words)
    if "add" in scene:
        with open_memory(workspace).changing() as draft:
            edits.add(draft, scene["add"], topic=scene["topic"])


def _remember(access: Access, words: str) -> None:
    (found,) = [each for each in patterns.listed(access) if words in each.text]
    patterns.remember(access, found.pattern)


def _step(turn: dict[str, Any]) -> Step:
    if "run" in turn:
        return Run(turn["run"], turn.get("fails") or turn.get("gives", ""), "fails" in turn)
    return Say(turn["say"].replace("FAKE_KEY", _FAKE_KEY)) if "say" in turn else Reply(turn["reply"])
