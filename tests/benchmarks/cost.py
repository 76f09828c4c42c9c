"""What dreams send to a model: real requests, through litellm, to the tests' scripted server."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dream_tui.actions.access import open_memory
from dream_tui.actions.demo.transcripts import Reply, Transcript
from dream_tui.memory.entry import Entry, new_id
from dream_tui.workspace import Workspace
from tests.benchmarks import Row, history
from tests.model_server import ModelServer, keeping

_MODEL = "openai/gpt-4o"
_RULES = ("Keep the ledger export in cents.", "Name every feature flag after its ticket.")


def measure(scratch: Path, given: Path | None = None) -> Iterator[Row]:
    if not given:
        history.make_history(scratch, 30)
    stores = [store for store in (".claude/projects", ".codex/sessions") if ((given or scratch) / store).is_dir()]
    for store in stores if given else ():  # Copied, since a dream publishes into Claude Code's folder.
        shutil.copytree(f"{given}/{store}", scratch / store)
    raw = sum(file.stat().st_size for store in stores for file in (scratch / store).rglob("*.jsonl"))
    with ModelServer() as server:
        estimate = sum(each["input_tokens"] for each in _dream(server, "--all", "--dry-run"))
        _dream(server, "--all")
    share = sum(request.size for request in server.requests) / raw
    work = f"bytes sent over {raw / 1e6:.1f} MB of sessions, prompts included"
    yield Row(work, f"{share:.2%} in {len(server.requests)} calls", "2%", share <= 0.02)
    counted = _tokens(server)
    error = estimate / counted - 1
    yield Row("`--dry-run` against the model's tokenizer", f"{error:+.0%} on {counted:,}", "25%", abs(error) <= 0.25)
    small, large = (_cost_with(scratch, entries) for entries in (50, 5000))
    result = f"{small:,} tokens at 50 entries, {large:,} at 5,000"
    yield Row("the same new turns against a larger memory", result, "no growth", large <= small * 1.1)


def _cost_with(home: Path, entries: int) -> int:
    project = home / "code" / f"with-{entries}"
    project.mkdir(parents=True)
    with open_memory(Workspace(project)).changing() as draft:
        for number in range(entries):
            text = f"Service {number} keeps its {('ledger', 'flag', 'export')[number % 3]} data in shard s{number}."
            draft.put(Entry(new_id(), text, topic=f"area-{number % 25}"))
    with ModelServer() as server:
        _dream(server, "-w", project)  # Tidying looks at a changed memory once.
        server.requests.clear()
        server.default = keeping(*_RULES)
        Transcript(home, project).add(*(step for rule in _RULES for step in (f"Fix the build. {rule}", Reply("Done."))))
        _dream(server, "-w", project)
    return _tokens(server)


def _dream(server: ModelServer, *words: object) -> Any:
    model = ("--model", _MODEL, "--api-base", f"{server.url}/v1", "--budget", "1000")
    command = [sys.executable, "-m", "dream_tui", "run", "--json", *model, *map(str, words)]
    return json.loads(subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True).stdout)


def _tokens(server: ModelServer) -> int:
    from dream_tui.models.client import litellm

    return sum(litellm.token_counter(_MODEL, messages=request.body["messages"]) for request in server.requests)
