"""Whole dreams against a server that answers as one provider or another does."""

import os
import signal
import threading
import time

import pytest

from dream_tui.actions import dreams, schedule
from dream_tui.dreaming.run import events
from dream_tui.dreaming.run.runs import Options
from dream_tui.models.waits import named_wait
from tests.model_server import Failure, Reply, keeping

RULES = ["Name tables in the plural.", "Indent with tabs.", "Sign every tag.", "Keep prices in cents."]
RULE = RULES[0]
KEEP = keeping(*RULES)
THINKING = Reply(reasoning="Let me think. ", truncated=True)


def work(world, *rules):
    for number, rule in enumerate(rules):
        world.session(rule, days_ago=9 - number)
    world.server.default = KEEP


def notes(world):
    return " ".join(each.text for each in world.told(events.Note))


def reply_format(request):
    return request.body.get("response_format", {}).get("type")


@pytest.mark.parametrize("accepted", ["json_object", None])
def test_a_refused_schema_gives_way_and_what_worked_is_remembered(world, accepted):
    world.set(model="deepseek/deepseek-v4-flash")
    work(world, RULE)
    refusal = Failure(400, "This response_format type is unavailable now")
    world.server.default = lambda request: KEEP(request) if reply_format(request) == accepted else refusal
    assert (world.dream().status, world.texts()) == ("changed", [RULE])
    tried = list(dict.fromkeys(map(reply_format, world.server.requests)))
    assert tried == list(dict.fromkeys(["json_schema", "json_object", accepted]))
    assert '"additionalProperties"' in world.server.requests[-1].texts[0]
    world.server.requests.clear()
    world.session(RULES[1])
    world.dream()
    assert set(map(reply_format, world.server.requests)) == {accepted}


@pytest.mark.parametrize(
    ("model", "lowered"),
    [
        ("deepseek/deepseek-v4-flash", {"thinking": {"type": "disabled"}}),
        ("groq/openai/gpt-oss-120b", {"reasoning_effort": "low"}),
        ("openai/unheard-of", {}),
    ],
)
def test_thinking_that_uses_up_the_cap_is_lowered_and_given_room(world, model, lowered):
    world.set(model=model)
    work(world, RULE)
    world.server.script = [THINKING]
    assert world.dream(output_tokens=1200, max_calls=1).status == "changed"
    first, second = world.server.requests
    assert (first.cap, second.cap) == (1200, 4800)
    assert lowered.items() <= second.body.items() and not lowered.keys() & first.body.keys()


def test_endless_thinking_is_named_and_no_call_is_repeated(world):
    work(world, RULE)
    world.server.default = THINKING
    result = world.dream(output_tokens=1200)
    assert result.status == "failed" and "thinking" in result.message
    assert [request.cap for request in world.server.requests] == [1200, 4800, 16384]


@pytest.mark.parametrize(("name", "think"), [("qwen3:14b", False), ("gpt-oss:20b", "low")])
def test_ollama_is_asked_to_think_little(world, name, think):
    world.set(model=f"ollama_chat/{name}", api_base=world.server.url)
    work(world, RULE)
    assert world.dream().status == "changed"
    assert world.server.requests[0].body["think"] == think


@pytest.mark.parametrize(
    ("model", "fault", "words"),
    [
        ("anthropic/claude-haiku-4-5", Reply(refused=True), "refused"),
        ("openai/gpt-4o", Reply(refused=True), "refused"),
        ("openai/gpt-4o", "I'm sorry, but I can't help with that.", "refused"),
        ("deepseek/deepseek-v4-flash", Failure(400, "Content Exists Risk"), "refused"),
        ("openai/gpt-4o", Failure(400, "This exceeds the context window."), "too long"),
    ],
)
def test_what_a_model_will_not_read_costs_only_its_session(world, model, fault, words):
    world.set(model=model, api_base=world.server.url)
    work(world, *RULES[:3])
    world.server.default = lambda request: fault if RULES[1] in request.turns else KEEP(request)
    result = world.dream()
    assert (result.status, world.texts()) == ("changed", [RULES[0], RULES[2]]) and words in result.message
    assert world.statuses() == ["dreamed", "failed", "dreamed"] and words in world.standings()[1].reason
    world.server.default = KEEP
    world.server.requests.clear()
    assert (world.dream().calls, world.statuses()[1]) == (0, "failed") and "--retry-failed" in notes(world)
    world.dream(retry_failed=True)
    assert world.texts() == sorted(RULES[:3]) and RULES[0] not in world.server.requests[0].turns
    assert world.statuses() == ["dreamed"] * 3


def test_a_refused_session_waits_until_it_grows_or_the_model_changes(world):
    session = world.session(RULE)
    world.server.default = Reply(refused=True)
    assert world.dream().calls == 1 and not world.standings()[0].is_due
    world.dream(model="offline")
    assert world.dream().calls == dreams.estimate(world.workspace, Options()).calls == 0
    assert [world.dream(model="openai/gpt-4o-mini").calls for _ in range(2)] == [1, 0]
    session.add(RULES[1])
    assert [world.dream().calls for _ in range(2)] == [1, 0]


def test_a_failure_keeps_the_answers_on_both_sides_of_it(world):
    work(world, *RULES)
    last_is_answered = threading.Event()

    def respond(request):
        if RULES[1] in request.turns:
            last_is_answered.wait(20)
            return Failure(404)
        if RULES[3] in request.turns:
            last_is_answered.set()
        return KEEP(request)

    world.server.default = respond
    result = world.dream(max_turns=1)
    assert (result.status, world.texts()) == ("failed", sorted({*RULES} - {RULES[1]}))
    assert world.statuses() == ["dreamed", "dreamed", "failed", "dreamed"]


def test_a_refused_dive_keeps_the_findings_before_it(world):
    work(world, RULE)
    dive = {"dive": [{"kind": "turns", "target": "1"}]}
    world.server.script = [lambda request: KEEP(request) | dive, Reply(refused=True)]
    assert (world.dream().calls, world.texts(), world.statuses()) == (2, [RULE], ["dreamed"])


def long_sessions(world):
    for number in range(6):
        world.session(f"Request {number}: " + "change the thing over there. " * 110, days_ago=20 - number)
    work(world, RULE)


def test_a_limit_that_counts_the_cap_lowers_the_cap(world):
    world.set(model="groq/openai/gpt-oss-120b")
    long_sessions(world)

    def respond(request):
        asked = request.size // 4 + request.cap
        too_large = f"Request too large for model `m` on tokens per minute (TPM): Limit 8000, Requested {asked}"
        return Failure(413, too_large, more={"code": "rate_limit_exceeded"}) if asked > 8000 else KEEP(request)

    world.server.default = respond
    assert (world.dream().status, set(world.statuses())) == ("changed", {"dreamed"})
    assert sum(request.size // 4 + request.cap > 8000 for request in world.server.requests) <= 2


def test_an_overflow_in_mid_stream_halves_the_window_and_the_size_is_remembered(world):
    world.set(model="lm_studio/local")
    long_sessions(world)
    overflow = Reply(error="Trying to keep the first 6000 tokens, but it is loaded with context length of only 4096.")
    world.server.default = lambda request: overflow if request.size > 4 * 4096 else KEEP(request)
    assert (world.dream().status, set(world.statuses())) == ("changed", {"dreamed"})
    assert not world.told(events.Retry)
    world.server.requests.clear()
    world.dream(again=True)
    assert max(request.size for request in world.server.requests) <= 4 * 4096


def test_the_wait_in_geminis_reply_is_kept_as_often_as_it_asks(world, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "made-up")
    world.set(model="gemini/gemini-3.5-flash-lite")
    work(world, RULE)
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.02s"}]
    quota = "You exceeded your current quota, please check your plan and billing details."
    world.server.script = [Failure(429, quota, more={"status": "RESOURCE_EXHAUSTED", "details": details})] * 5
    assert world.dream().status == "changed"
    assert [each.wait for each in world.told(events.Retry)] == [0.02] * 5


@pytest.mark.parametrize(
    ("text", "headers", "seconds"),
    [
        ("", {"retry-after": "600"}, 600),
        ("", {"retry-after-ms": "250"}, 0.25),
        ("", {"retry-after": "soon"}, 0),
        ("Please try again in 1m2.5s.", {}, 62.5),
        ("Please try again in 340ms.", {}, 0.34),
        ("Try again in 1 day 2 hours 5 minutes.", {}, 93_900),
        ("Please retry after 7 seconds.", {}, 7),
        ("Try again later.", {}, 0),
    ],
)
def test_waits_are_read_in_each_providers_words(text, headers, seconds):
    assert named_wait(text, headers) == pytest.approx(seconds)


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("5-hour limit reached ∙ resets 3am", "03:00"),
        ("You've hit your limit · resets 1:30pm (Asia/Tokyo)", "04:30"),
        ("You've hit your usage limit. Try again at Mar 3rd, 2099 9:05 PM.", "03-03 21:05"),
    ],
)
def test_a_reset_time_is_read(text, moment):
    wait = named_wait(text, {})
    assert wait > 0 and time.strftime("%m-%d %H:%M", time.gmtime(time.time() + wait + 1)).endswith(moment)


@pytest.mark.parametrize("model", ["openai/gpt-4o", "openai/tiny-1b"])
def test_a_long_wait_is_shown_and_a_stop_keeps_the_answers_before_it(world, model):
    world.set(model=model)
    work(world, "Always name tables in the plural.", "Always indent with tabs.")
    world.server.script = [{"label": "rule"} if "tiny" in model else keeping("Always name tables in the plural.")]
    world.server.default = Failure(429, headers={"retry-after": "1800"})
    waits = []

    def stop_while_waiting(event):
        if isinstance(event, events.Retry):
            waits.append(event.wait)
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGTERM)).start()

    result = dreams.run(world.workspace, Options(max_turns=0 if "tiny" in model else 1), stop_while_waiting)
    assert (result.status, waits, world.statuses()) == ("cancelled", [1800], ["new", "dreamed"])
    assert result.commit and world.texts() == ["Always name tables in the plural."]


def test_a_stop_during_a_dive_keeps_the_findings_before_it(world):
    work(world, RULE)
    release = threading.Event()

    def stop(_request):
        os.kill(os.getpid(), signal.SIGTERM)
        return Reply(wait_for=release)

    world.server.script = [lambda request: KEEP(request) | {"dive": [{"kind": "turns", "target": "1"}]}, stop]
    assert (world.dream().status, world.texts(), world.statuses()) == ("cancelled", [RULE], ["dreamed"])
    release.set()


def test_a_wait_of_hours_defers_the_rest(world):
    world.set(concurrency=1)
    work(world, *RULES[:3])
    world.server.script = [KEEP, Failure(429, headers={"retry-after": "7200"})]
    result = world.dream(max_turns=1)
    assert (result.status, world.statuses(), len(world.server.requests)) == ("changed", ["new", "new", "dreamed"], 2)
    assert "usage limit" in result.message and "2 sessions" in result.message


@pytest.mark.parametrize(
    ("model", "line"),
    [
        ("claude-cli/haiku", {"type": "result", "is_error": True, "result": "5-hour limit reached ∙ resets 3am"}),
        ("codex-cli/default", {"type": "turn.failed", "error": {"message": "You've hit your usage limit."}}),
    ],
)
def test_a_subscriptions_limit_defers_the_dream_and_holds_the_schedule(world, printing, model, line):
    world.set(model=model, api_base=None)
    work(world, RULE)
    printing([line])
    result = world.dream()
    assert (result.status, world.statuses()) == ("unchanged", ["new"])
    assert "limit" in result.message and "up to date" not in result.message and not world.told(events.Retry)
    assert "usage limit resets" in schedule.run_if_due(world.workspace)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (Failure(429, "You exceeded your current quota.", more={"code": "insufficient_quota"}), "credit"),
        (Failure(400, "Model Not Exist"), "name"),
        (Failure(400, "Something odd."), "another model"),
    ],
)
def test_a_lasting_error_names_its_cause_at_once(world, fault, words):
    work(world, RULE)
    world.server.default = fault
    result = world.dream()
    assert (result.status, len(world.server.requests)) == ("failed", 1)
    assert words in result.message and fault.message.rstrip(".") in result.message


def test_a_retired_model_is_still_called_and_offers_its_successor(world):
    world.set(model="deepseek/deepseek-chat")
    work(world, RULE)
    assert world.dream().status == "changed"
    assert "retired" in notes(world) and "dream model deepseek/deepseek-v4-flash" in notes(world)
