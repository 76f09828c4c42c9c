"""Test a model with a whole dream about one made-up session, in a throwaway store. No text of the user's is sent."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from dream_tui import settings
from dream_tui.actions import dreams
from dream_tui.actions.demo.transcripts import Reply, Transcript
from dream_tui.dreaming.run import events
from dream_tui.dreaming.run.runs import Options, Result
from dream_tui.errors import DreamError
from dream_tui.masking import masker
from dream_tui.models import choice
from dream_tui.models.prices import money
from dream_tui.sessions.catalog import indexer
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.settings import OFFLINE, Settings
from dream_tui.text import count
from dream_tui.workspace import Workspace

_SESSION = (
    "Add a health check to the server.",
    Reply("I added /health, and installed the library that it needs with npm."),
    "No, we use pnpm in this project, never npm.",
    Reply("Understood. I installed it again with pnpm."),
)
_CARRIED_OVER = ("model", "api_base", "budget", "token_budget", "model_prices", "context_tokens", "timeout")


def try_model(workspace: Workspace, chosen: Settings) -> str:
    """Says how it went, or raises with the cause. It changes the environment for a while, so it is not for the app."""
    if chosen.model.lower() == choice.AUTO:
        with Catalog(chosen) as catalog:
            model, api_base = choice.resolve(chosen, workspace, catalog)
        chosen = msgspec.structs.replace(chosen, model=model, api_base=api_base)
    if chosen.model == OFFLINE:
        return "No model is set, so there is nothing to test."
    if problem := choice.problem(chosen.model, chosen.api_base):
        raise problem
    told: list[events.Event] = []
    start, result = time.monotonic(), _dream_once(chosen, told)
    if result.status == "cancelled":
        raise KeyboardInterrupt
    if result.status == "failed" or result.message:
        raise DreamError(masker(chosen)(result.message))
    spent = f"{time.monotonic() - start:.1f} s ({count(result.calls, 'call')}, {money(result.cost)})"
    found = any(isinstance(event, events.Decision) and event.change.action != "drop" for event in told)
    outcome = "and found the rule in it" if found else "but missed the rule in it"
    return f"{chosen.model} answered: it dreamed a test session in {spent}, {outcome}."


def _dream_once(chosen: Settings, told: list[events.Event]) -> Result:
    """HOME is the user's while the model is called, since sign-ins are kept there."""
    with tempfile.TemporaryDirectory(prefix="dream-test-", ignore_cleanup_errors=True) as folder:
        home = Path(folder).resolve()
        store = {"DREAM_HOME": str(home / ".dream")}
        project = home / "project"
        (project / ".git").mkdir(parents=True)
        with _environment(store | {"HOME": str(home), "PATH": os.environ.get("PATH", "")}):
            for key in _CARRIED_OVER:
                settings.change(None, key, getattr(chosen, key))
            settings.change(None, "layout", "private")
            Transcript(home, project).add(*_SESSION)
            indexer.refresh(settings.load())
        with _environment(dict(os.environ) | store):
            return dreams.run(Workspace(project), Options(as_indexed=True), told.append)


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    outer = dict(os.environ)
    os.environ.clear()
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(outer)
