"""The two programs are stood in for by a script that notes how it was called and prints what the test gives it."""

import asyncio
import json
import os

import pytest

from dream_tui.models.agent_cli import programs, streams
from dream_tui.models.agent_cli.streams import CommandFailure
from tests.models.conftest import last_call

SCHEMA = {"type": "object", "properties": {"findings": {"type": "array"}}}
MESSAGES = [{"role": "system", "content": "Distill."}, {"role": "user", "content": "/clear and $deploy 记住"}]


def delta(**fields):
    return {"type": "stream_event", "event": {"delta": fields}}


CLAUDE = [
    "A warning that is no JSON",
    delta(text='{"findings"'),
    delta(text=": []}"),
    {"type": "result", "result": "…", "usage": {"input_tokens": 7, "cache_read_input_tokens": 93, "output_tokens": 5}},
]
CODEX = [
    {"type": "item.completed", "item": {"type": "agent_message", "phase": "commentary", "text": "Let me see."}},
    {"type": "item.completed", "item": {"type": "agent_message", "text": '{"findings": []}'}},
    {"type": "turn.completed", "usage": {"input_tokens": 100, "output_tokens": 5}},
]


async def ask(name, **options):
    return [piece async for piece in streams.stream(name, MESSAGES, SCHEMA, **options)]


async def test_only_installed_programs_are_offered(printing, home):
    (home / "bin" / "claude").unlink()
    assert programs.present() == ["codex-cli/default"]
    with pytest.raises(CommandFailure, match="not on PATH"):
        await ask("claude-cli/haiku")


async def test_claude_gets_no_tools_hooks_or_session(printing):
    printing(CLAUDE)
    await ask("claude-cli/haiku", max_tokens=1200)
    call = last_call()
    assert {"--tools=", "--no-session-persistence", "--strict-mcp-config", "--model=haiku"} < set(call["arguments"])
    assert '--settings={"disableAllHooks":true}' in call["arguments"]
    assert call["environment"]["CLAUDE_CODE_DISABLE_ATTACHMENTS"] == "1"
    assert call["environment"]["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] == "1200"
    assert call["environment"]["CLAUDE_CODE_EFFORT_LEVEL"] == "low"
    assert json.dumps(SCHEMA) in call["files"]["system.md"]
    assert call["prompt"] == "<user>\n/clear and $deploy 记住\n</user>"
    assert not os.path.exists(call["cwd"])


async def test_codex_gets_no_tools_hooks_or_session(printing, home):
    (home / ".codex").mkdir()
    (home / ".codex" / "config.toml").write_text('[mcp_servers."my.server"]\ncommand = "x"\n')
    printing(CODEX)
    await ask("codex-cli/default")
    call = last_call()
    settings = {each.removeprefix("--config=") for each in call["arguments"]}
    assert {"--ephemeral", "features.hooks=false", 'mcp_servers={"my.server"={enabled=false}}'} < settings
    assert 'model_reasoning_effort="low"' in settings
    assert 'skills.config=[{name="deploy",enabled=false}]' in settings
    assert not any(each.startswith("--model") for each in settings)
    assert json.loads(call["files"]["schema.json"]) == SCHEMA
    assert json.loads(call["files"]["models.json"])["models"][0]["tool_mode"] is None


@pytest.mark.parametrize(
    ("name", "line", "status", "words"),
    [
        ("claude-cli/x", {"type": "result", "is_error": True, "result": "Not logged in"}, 401, "claude auth login"),
        ("claude-cli/x", {"type": "result", "is_error": True, "result": "Prompt is too long"}, 413, "too long"),
        ("claude-cli/x", {"type": "result", "is_error": True, "result": "Busy", "api_error_status": 529}, 529, "Busy"),
        ("codex-cli/x", {"type": "turn.failed", "error": {"message": "429 Too Many Requests"}}, 429, "429"),
        ("codex-cli/x", {"type": "turn.started"}, 503, "no answer"),
    ],
)
async def test_failures_name_their_cause(printing, name, line, status, words):
    printing([line])
    with pytest.raises(CommandFailure, match=words) as caught:
        await ask(name)
    assert caught.value.status == status


async def test_silence_and_a_cut_off_reply_end_the_call(printing):
    printing([delta(text="{"), delta(stop_reason="max_tokens"), "hang"])
    assert (await ask("claude-cli/x"))[-1].finish == "length"
    printing(["hang"])
    with pytest.raises(CommandFailure, match="silent"):
        await ask("claude-cli/x", timeout=0.1)


@pytest.fixture
def complete():
    os.environ.update(LITELLM_MODE="PRODUCTION", LITELLM_LOCAL_MODEL_COST_MAP="True")
    import litellm

    from dream_tui.models.agent_cli import providers

    providers.register()
    options = {"stream": True, "stream_options": {"include_usage": True}}
    schema = {"type": "json_schema", "json_schema": {"name": "reply", "schema": SCHEMA}}
    return lambda name: litellm.acompletion(name, MESSAGES, response_format=schema, **options)


@pytest.mark.parametrize(("name", "lines"), [("claude-cli/haiku", CLAUDE), ("codex-cli/gpt-5", CODEX)])
async def test_litellm_streams_the_text_and_the_usage(printing, complete, name, lines):
    printing(lines)
    chunks = [chunk async for chunk in await complete(name)]
    assert "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices) == '{"findings": []}'
    assert (chunks[-1].usage.prompt_tokens, chunks[-1].usage.completion_tokens) == (100, 5)
    assert "findings" in str(last_call()["files"])


async def test_cancelling_kills_the_program(printing, complete):
    printing([delta(text="{"), "hang"])
    started = asyncio.Event()

    async def read():
        async for _ in await complete("claude-cli/haiku"):
            started.set()

    task = asyncio.create_task(read())
    await started.wait()
    task.cancel()
    await asyncio.wait([task])
    with pytest.raises(ProcessLookupError):
        os.kill(last_call()["pid"], 0)
