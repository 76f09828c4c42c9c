"""The budget, prices, and who is billed."""

import asyncio
import json
import os
import threading

import pytest

from dream_tui import settings
from dream_tui.actions import dreams, models
from dream_tui.dreaming.run import events
from dream_tui.dreaming.run.runs import Options
from dream_tui.errors import UsageError
from dream_tui.memory import edits
from dream_tui.models.budget import Meter
from dream_tui.models.messages import tokens
from dream_tui.models.profile import Profile, profile
from dream_tui.settings import Settings
from tests.model_server import Reply, answer
from tests.models.conftest import last_call

NOTHING = {"type": "result", "result": json.dumps(answer()), "usage": {"input_tokens": 900, "output_tokens": 20}}


def caveats(model):
    return " ".join(map(str, profile(Settings(model)).caveats))


def test_calls_that_each_spend_their_whole_cap_stay_within_the_budget(world):
    world.set(budget=0.4)
    world.session(*(f"Task {number}." for number in range(8)))
    both_under_way = threading.Barrier(2)

    def spend_all(request):
        if len(world.server.requests) in (2, 3):
            both_under_way.wait(20)
        return Reply(answer(), usage=(request.size // 4, request.cap))

    world.server.script, world.server.default = [Reply(answer(), usage=(900, 20))], spend_all
    result = world.dream(max_turns=1)
    assert result.status == "unchanged" and "budget" in result.message
    assert 0.35 < result.cost <= 0.4


@pytest.mark.parametrize("words", ["以后先跑测试再提交代码。", "9f86d081884c7d659a2feaa0c55ad015 "])
def test_the_budget_holds_where_each_byte_is_a_token_and_a_small_one_still_reads(world, words):
    world.set(budget=0.1, model_prices=["openai/gpt-4o=2.5/0.1"])
    for number in range(8):
        world.session(f"Task {number}: {words * 150}")
    world.server.default = lambda request: Reply(answer(), usage=(len(request.text.encode()), 20))
    result = world.dream()
    assert 0.05 < result.cost <= 0.1 and "budget" in result.message
    assert {*world.statuses()} == {"dreamed", "new"}


def test_the_estimate_counts_chinese_hashes_and_tidying(world):
    assert (tokens("以后先跑测试再提交"), tokens("9f86d081884c7d659a2feaa0c55ad015")) == (9, 19)
    with world.memory.changing() as draft:
        for number in range(30):
            edits.add(draft, f"The service number {number} listens on its own port, behind the shared proxy.")
    estimate, result = dreams.estimate(world.workspace, Options()), world.dream()
    assert estimate.calls == result.calls == 1
    assert estimate.input_tokens == pytest.approx(result.input_tokens, rel=0.2)


async def test_a_call_that_does_not_fit_waits_for_the_others():
    meter = Meter(Profile("m", prices=None), 0, 3000, 0, lambda _: None)

    async def call():
        async with meter.reserving(100, 2000) as cap:
            await asyncio.sleep(0)
            meter.count(100, 10, 100)
            return cap

    assert await asyncio.gather(call(), call(), call()) == [2000] * 3


def test_an_unknown_price_is_told_before_the_first_call_and_can_be_given(world):
    world.set(model="openai/unheard-of")
    world.session("Add the basket page.")
    world.server.default = Reply(answer(), usage=(1000, 100))
    assert world.dream().cost is None
    warning = next(each for each in world.told(events.Note) if "no known price" in each.text)
    assert world.events.index(warning) < world.events.index(world.told(events.Usage)[0])
    models.set_price("openai/unheard-of", "9/9")
    models.set_price("openai/unheard-of", "$2 / $10")
    assert world.dream(again=True).cost == pytest.approx(0.003)
    assert not any(each.warning for each in world.told(events.Note))
    with pytest.raises(UsageError, match="per million"):
        models.set_price("openai/unheard-of", "cheap")
    assert len(settings.load().model_prices) == 1


@pytest.mark.parametrize("model", ["anthropic/claude-opus-19-2", "openai/gpt-19.1-sol"])
def test_a_model_newer_than_the_list_is_priced_as_its_dearest_relative(model):
    assert all(profile(Settings(model)).prices) and "counted as" in caveats(model)


def test_a_key_beside_a_claude_sign_in_is_billed_and_has_a_dollar_budget(world, printing, home):
    world.set(model="claude-cli/sonnet", api_base=None)
    world.session("Add the basket page.")
    printing([NOTHING])
    (home / ".claude.json").write_text('{"oauthAccount": {"billingType": "stripe_subscription"}}')
    assert "your subscription" in profile(settings.load()).destination and not caveats("claude-cli/sonnet")
    os.environ["ANTHROPIC_API_KEY"] = "made-up"
    assert "billed to ANTHROPIC_API_KEY" in profile(settings.load()).destination
    assert not any("subscription" in each.reason for each in models.of_programs())
    assert "(`budget`)" in world.dream(budget=0.001).message
    assert world.dream().cost > 0


@pytest.mark.parametrize(
    ("program", "file", "content", "payment"),
    [
        ("claude", ".claude/settings.json", '{"apiKeyHelper": "pass key"}', "billed to"),
        ("claude", ".claude/settings.json", '{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}', "billed to your Amazon"),
        ("claude", ".claude.json", '{"primaryApiKey": "made-up", "oauthAccount": {"a": 1}}', "billed to"),
        ("claude", ".claude.json", "{torn", "no sign-in found"),
        ("codex", ".codex/auth.json", '{"OPENAI_API_KEY": null, "tokens": {"a": 1}}', "your subscription"),
        ("codex", ".codex/auth.json", '{"OPENAI_API_KEY": "made-up"}', "billed to"),
    ],
)
def test_who_pays_is_read_from_the_programs_files(home, program, file, content, payment):
    (home / file).parent.mkdir(exist_ok=True)
    (home / file).write_text(content)
    found = profile(Settings(f"{program}-cli/default"))
    assert payment in found.destination and (found.prices is not None) == ("billed" in payment)


def test_codex_is_said_to_take_no_cap():
    assert "no cap on output" in caveats("codex-cli/default")


def test_a_token_that_hooks_do_not_get_is_warned_of_and_can_be_passed_on(world, printing):
    os.environ["CLAUDE_CODE_OAUTH_TOKEN"] = "made-up"
    assert "DREAM_CLAUDE_TOKEN" in caveats("claude-cli/haiku")
    os.environ["DREAM_CLAUDE_TOKEN"] = os.environ.pop("CLAUDE_CODE_OAUTH_TOKEN")
    world.session("Add the basket page.")
    printing([NOTHING])
    assert world.dream(model="claude-cli/haiku", api_base="").calls == 1
    assert last_call()["environment"]["CLAUDE_CODE_OAUTH_TOKEN"] == "made-up"


def test_a_git_that_is_too_old_is_named_before_anything_is_paid_for(world, bare_path):
    world.session("Add the basket page.")
    (bare_path / "git").unlink()
    (bare_path / "git").write_text("#!/bin/sh\necho git version 2.30.2\n")
    (bare_path / "git").chmod(0o755)
    assert world.dream().message == "git version 2.30.2 is too old. Install git 2.32 or later."
    assert not world.server.requests
