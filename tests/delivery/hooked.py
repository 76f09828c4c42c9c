"""Run hooks as an agent does, or their Python in this process."""

import json
import subprocess
from unittest.mock import patch

from dream_tui import paths
from dream_tui.actions.access import open_memory
from dream_tui.delivery.hooks import main, stores
from dream_tui.memory import edits
from dream_tui.workspace import Workspace
from tests.helpers import PATIENCE


def remember(project, *texts):
    with open_memory(Workspace(project)).changing() as draft:
        added = [edits.add(draft, text) for text in texts]
    return added, draft.commit


def reply(event, project, agent="codex", **fields):
    stdin = json.dumps({"session_id": "s1", "cwd": str(project)} | fields).encode()
    with patch.object(stores, "_PATIENCE", PATIENCE):  # On a busy machine a hook gives up on memory that is not ready.
        return json.loads(main.answer(event, agent, str(paths.data_dir()), str(paths.config_dir()), "", stdin) or "{}")


def given(event, project, agent="codex", **fields):
    return reply(event, project, agent, **fields).get("hookSpecificOutput", {}).get("additionalContext", "")


def through_shell(home, event, stdin, **options):
    command = json.loads((home / ".codex/hooks.json").read_text())["hooks"][event][0]["hooks"][0]["command"]
    stdin = stdin if isinstance(stdin, bytes) else json.dumps(stdin).encode()
    return subprocess.run(command, shell=True, input=stdin, capture_output=True, timeout=PATIENCE, **options)
