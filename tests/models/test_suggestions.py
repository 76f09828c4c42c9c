"""What is offered, and the test of a model."""

import os

import pytest

from dream_tui import paths, settings
from dream_tui.actions import doctor, models
from dream_tui.actions.model_check import try_model
from dream_tui.errors import DreamError
from dream_tui.models import prices
from dream_tui.sessions.catalog.indexer import refresh
from tests.model_server import Failure, Reply, keeping
from tests.ui.listing_server import serving

PNPM = "we use pnpm in this project, never npm"


def names(world):
    return [each.name for each in models.suggested(world.workspace)]


def test_suggestions_follow_what_the_user_has(world, bare_path, home):
    assert (names(world), models.suggestion(world.workspace)) == ([], "offline")
    (bare_path / "claude").touch(0o755)
    assert not names(world)
    (home / ".claude.json").write_text('{"oauthAccount": {"accountUuid": "a"}}')
    os.environ["DEEPSEEK_API_KEY"] = "made-up"
    with serving(b'{"data": [{"id": "qwen3:14b"}, {"id": "nomic-embed-text"}]}') as os.environ["OLLAMA_HOST"]:
        providers = [name.partition("/")[0] for name in names(world)]
    assert providers == ["claude-cli", "claude-cli", "deepseek", "ollama_chat"]


def test_each_key_gets_a_current_model_and_the_list_stays_short(world, bare_path):
    providers = {"anthropic", "openai", "gemini", "deepseek", "groq", "mistral"}
    os.environ.update({f"{provider.upper()}_API_KEY": "made-up" for provider in providers})
    found = [prices.lookup(name) for name in names(world)]
    assert {info.provider for info in found} == providers and len(found) <= 7
    assert not any(info.retires or info.successor for info in found)


def test_the_backlog_and_a_usual_day_are_priced(world):
    for days_ago in (1, 3, 5):
        world.session("Change the thing over there. " * 50, days_ago=days_ago)
    refresh(settings.load())
    cheap, dear = "anthropic/claude-haiku-4-5", "anthropic/claude-opus-5-5"
    costs = models.costs(world.workspace, [cheap, dear, "ollama_chat/qwen3:14b"])
    assert list(costs) == [cheap, dear]
    assert costs[dear].backlog == pytest.approx(4 * costs[cheap].backlog)
    assert costs[cheap].backlog / 3 <= costs[cheap].usual_day < costs[cheap].backlog


def test_models_that_cannot_run_are_not_listed():
    listed = {each.info.name for each in models.listed()}
    assert len(listed) > 1000
    assert not {name for name in listed if name.startswith(("vertex_ai/", "github_copilot/", "chatgpt/"))}
    assert not listed & {"openai/gpt-5-mini", "deepseek/deepseek-chat", "openai/gpt-audio-1.5"}


def test_a_saved_model_that_was_retired_gives_way_to_its_successor(world):
    world.set(model="gemini/gemini-2.5-flash")
    assert any("retired" in check.detail for check in doctor.examine(world.workspace) if check.status == "warning")
    models.switch_to_successor(world.workspace)
    assert settings.load().model == "gemini/gemini-3.5-flash-lite" and not models.successor(settings.load().model)


def test_the_model_test_is_a_dream_that_leaves_no_trace(world):
    world.session("A private matter.")
    world.server.default = keeping(PNPM)
    before = dict(os.environ), set(world.home.rglob("*"))
    checks = doctor.examine(world.workspace, test_model=True)
    assert any("found the rule" in check.detail for check in checks)
    assert (before[0].items() <= os.environ.items(), set(world.home.rglob("*"))) == (True, before[1])
    assert not paths.cache_dir().exists()
    (request,) = world.server.requests
    assert PNPM in request.text and "private matter" not in request.text


@pytest.mark.parametrize(
    ("reply", "words"), [({"ready": True}, "cannot be used"), (Reply(refused=True), "refused"), (Failure(401), "KEY")]
)
def test_the_model_test_fails_where_a_dream_would(world, reply, words):
    world.server.default = reply
    with pytest.raises(DreamError, match=words):
        try_model(world.workspace, settings.load())
