"""Make one small call, to see that a model works before a dream depends on it."""

import asyncio
import time

import msgspec

from dream_tui.dreaming.dreamers import prompts
from dream_tui.errors import DreamError
from dream_tui.masking import masker
from dream_tui.models import choice
from dream_tui.models.budget import Meter
from dream_tui.models.no_answer import NoAnswer
from dream_tui.models.prices import money
from dream_tui.models.profile import profile
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.settings import OFFLINE, Settings
from dream_tui.workspace import Workspace


class _Ready(msgspec.Struct):
    ready: bool


def try_model(workspace: Workspace, settings: Settings) -> str:
    """Says how it went, or raises with the cause. No transcript is sent."""
    with Catalog(settings) as catalog:
        model, api_base = choice.resolve(settings, workspace, catalog)
    if model == OFFLINE:
        return "The rule-based dreamer needs no model."
    if obstacle := choice.obstacle(model, api_base):
        raise DreamError(obstacle)
    from dream_tui.models.client import Client

    chosen = profile(msgspec.structs.replace(settings, model=model, api_base=api_base))
    meter = Meter(chosen, settings.budget, settings.token_budget, 0, lambda _: None)
    question = [{"role": "user", "content": 'Answer with this JSON object: {"ready": true}'}]
    client, start = Client(chosen, meter, min(settings.timeout, 60), lambda _: None), time.monotonic()
    try:
        asyncio.run(client.ask(question, prompts.record(ready={"type": "boolean"}), _Ready))
    except (DreamError, NoAnswer) as error:
        raise DreamError(masker(settings)(str(error)) or f"The context of {model} is too small.") from None
    return f"{model} answered in {time.monotonic() - start:.1f} s ({money(meter.usage.cost)})."
