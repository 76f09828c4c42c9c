"""Run an agent's program as a model and stream its answer. The program ends when the stream does."""

import asyncio
import json
import os
import re
import signal
import tempfile
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from dream_tui.errors import DreamError
from dream_tui.models.agent_cli import calls, programs
from dream_tui.models.agent_cli.accounts import CLAUDE_TOKEN, TOKEN_FOR_HOOKS
from dream_tui.models.agent_cli.calls import AgentQuestion, Invocation, JsonObject, Piece
from dream_tui.text import headline

_LONGEST_LINE = 64 << 20
_SIGN_IN = {
    "claude": f"Run `claude auth login`. Hooks do not get {CLAUDE_TOKEN}: export it as {TOKEN_FOR_HOOKS} too.",
    "codex": "Run `codex login`.",
}
_STATUS_BY_WORDS = {
    413: r"prompt is too long|context[ _](window|length)",
    401: r"not logged in|/login|unauthorized|authenticat|api key|\b401\b",
    429: r"rate.limit|too many requests|\b429\b",
    503: r"overloaded|high demand|disconnected|connection|unable to connect|timed out|(status|error):? 5\d\d",
}


class CommandFailure(DreamError):
    def __init__(self, cause: str, status: int, fix: str = "") -> None:
        """`status` is the HTTP status that the failure amounts to, with 413 for a prompt that is too long."""
        super().__init__(cause, fix)
        self.status = status


class _Running(NamedTuple):
    process: asyncio.subprocess.Process
    output: asyncio.StreamReader
    errors: Path


async def stream(
    name: str,
    messages: Sequence[JsonObject],
    schema: JsonObject | None = None,
    max_tokens: int | None = None,
    timeout: float | None = None,
) -> AsyncGenerator[Piece]:
    """Pieces of text, then one with the token counts. `timeout` is the longest silence."""
    program = programs.program_of(name)
    if problem := programs.missing(program):
        raise CommandFailure(problem.cause, 404, problem.fix)
    model = name.partition("/")[2] or "default"
    question = AgentQuestion(model, _system_prompt(messages), _prompt(messages), schema, max_tokens)
    # An empty folder, so that no project's instructions or settings are picked up.
    with tempfile.TemporaryDirectory(prefix="dream-") as scratch:
        folder = Path(scratch)
        try:
            call = await asyncio.wait_for(_call(program, question, folder), timeout)
            async with _running([program, *call.arguments], call.environment, folder, question.prompt) as running:
                while line := await asyncio.wait_for(running.output.readline(), timeout):
                    for piece in call.read(_record(line)):
                        if piece.failure:
                            raise _failure(program, piece.failure, piece.status)
                        yield piece
                        if piece.finish:
                            return
                raise await _ended_early(program, running)
        except TimeoutError:
            raise CommandFailure(f"`{program}` was silent for {timeout:g} seconds.", 408) from None


async def _call(program: str, question: AgentQuestion, folder: Path) -> Invocation:
    if program == "claude":
        return calls.claude(question, folder)
    async with _running([program, "debug", "models"], {}, folder, "") as running:
        catalog = _record(await running.output.read())
        if not catalog.get("models"):
            raise await _ended_early(program, running)
    return calls.codex(question, folder, catalog)


@asynccontextmanager
async def _running(command: list[str], extra: dict[str, str], folder: Path, prompt: str) -> AsyncIterator[_Running]:
    errors = folder / "errors.txt"
    # The prompt is in no argument, where every user could read it, and in no named file.
    with tempfile.TemporaryFile() as feed, errors.open("wb") as log:
        feed.write(prompt.encode(errors="replace"))
        feed.seek(0)
        process = await asyncio.create_subprocess_exec(
            *command,
            stdin=feed,
            stdout=asyncio.subprocess.PIPE,
            stderr=log,
            cwd=folder,
            env=os.environ | extra | {"DREAM_NO_HOOKS": "1"},  # For hooks that an administrator forces on.
            limit=_LONGEST_LINE,
            start_new_session=True,
        )
    assert process.stdout
    try:
        yield _Running(process, process.stdout, errors)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)  # The whole group: codex is a script that starts the real program.
        await process.wait()


def _system_prompt(messages: Sequence[JsonObject]) -> str:
    return "\n\n".join(each["content"] for each in messages if each["role"] == "system") or "Answer the user."


def _prompt(messages: Sequence[JsonObject]) -> str:
    """Both programs take one message, so a longer exchange is written out. It never opens with a / or a !."""
    turns = (each for each in messages if each["role"] != "system")
    return "\n\n".join(f"<{each['role']}>\n{each['content']}\n</{each['role']}>" for each in turns)


def _record(line: bytes) -> JsonObject:
    try:
        record = json.loads(line)
    except ValueError:
        return {}
    return record if isinstance(record, dict) else {}


async def _ended_early(program: str, running: _Running) -> CommandFailure:
    code = await running.process.wait()
    said = running.errors.read_text(errors="replace").strip()[-400:]
    return _failure(program, said or f"It ended with code {code} and no answer.", 0 if said else 503)


def _failure(program: str, cause: str, status: int) -> CommandFailure:
    guess = next((code for code, words in _STATUS_BY_WORDS.items() if re.search(words, cause, re.I)), 400)
    status = 413 if guess == 413 else status or guess
    fixes = {401: _SIGN_IN[program], 403: _SIGN_IN[program], 404: "Check the model's name.", 429: ""}
    fix = fixes.get(status, f"Check that `{program}` works and is up to date.")
    return CommandFailure(f"`{program}` said: {headline(cause, 400).rstrip('.')}.", status, fix)
