"""The hooks, as the launcher calls them: the agent's JSON on stdin, and JSON or nothing on stdout."""

import gc
import json
import os
import sys
import time
from contextlib import suppress

from dream_tui import projects
from dream_tui.delivery.hooks import briefing, context, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PATIENCE, _RETRY_SECONDS = 2.0, 600
_PLUGINS = ("dsh", "opencode")
"""These get the index in the system prompt, which no transcript keeps."""
_NOT_TYPED = ("<task-notification>", "<hook_prompt ")


class Call:
    def __init__(self, agent: str, data: str, config: str, event: dict[str, object]) -> None:
        self.agent, self.data, self.event = agent, data, event
        self.session = str(event.get("session_id") or "")
        self.cwd = os.path.abspath(str(event.get("cwd") or "."))
        self.root = files.project_of(data, self.cwd)
        self.store = f"{data}/workspaces/{projects.data_name(self.root)}"
        self.settings_files = (f"{config}/config.toml", f"{self.store}/settings.toml")

    def start(self) -> tuple[str, str]:
        """The context for the model, and a notice for the user."""
        if not (found := self._prepared()):
            return "", ""
        (prepared,) = found
        loaded, native = self._loaded(prepared)
        resumed = self.event.get("source") == "resume"
        earlier = (context.given(self.data, self.session) or set()) if resumed else set()
        known = loaded if self.agent in _PLUGINS else loaded | earlier
        now = time.time()
        entries = [
            (place, heading, text)
            for place, heading, text, expiry, marks in prepared["index"]
            if not 0 < expiry < now and not known.issuperset(marks) and not context.marks(text) <= known
        ]
        topics = [] if native else [line for line in prepared["topics"] if not context.marks(line) <= known]
        text = briefing.index(self.agent, entries, topics, prepared["folder"])
        context.remember(self.data, self.session, loaded | earlier | context.marks(text))
        return text, prepared["notice"]

    def prompt(self) -> tuple[str, str]:
        prompt = str(self.event.get("prompt") or "")
        if prompt.lstrip().startswith(_NOT_TYPED):
            return "", ""
        self._note_input()
        if not (found := self._prepared(files.RECALL)):
            return "", ""
        from dream_tui.delivery.hooks import recalling

        start, prepared = found
        known = context.given(self.data, self.session)
        if known is None:
            known, _ = self._loaded(start)
        if prompt.startswith("<hook_context>"):  # Gemini CLI puts the start hook's text before the first prompt.
            prompt = prompt.partition("</hook_context>")[2]
        chosen = recalling.for_prompt(prompt, prepared["texts"], prepared["index"], prepared["expiries"], known)
        if chosen:
            context.remember(self.data, self.session, known.union(*map(context.marks, chosen)))
        return briefing.for_task(chosen), ""

    def stop(self, spelled: str) -> None:
        """The launcher found no hold for the folder, which it knows as `spelled`."""
        _detach(["stop", "-w", self.root, f"--spelled={spelled}", f"--session={self.session}"], 0)

    def _prepared(self, *names: str) -> "list[dict[str, Any]]":
        """The start file, then those named. None of them if this session is to get no memory."""
        if os.path.exists(files.session_file(self.data, self.session, "no-use")):
            return []
        has_memory = os.path.isdir(f"{self.store}/repo") or context.has_own_index(self.root)
        if not (has_memory and files.uses_memory(*self.settings_files)):
            return []
        wanted = [f"{self.store}/{name}" for name in (files.START, *names)]
        found = list(map(files.load, wanted))
        watched = found[0].get("watched", {})
        present = {path: files.modified(path) for path in watched}
        if present != watched or not all(found):
            self._catch_up([present, *map(files.modified, wanted), int(time.time() // _RETRY_SECONDS)])
            found = list(map(files.load, wanted))
        return found if all(found) else []

    def _catch_up(self, state: list[object]) -> None:
        """Have the memory prepared again, but not over and over for one state that cannot be mended."""
        tried = f"{self.store}/prepared/tried.json"
        if files.load(tried).get("state") != state:
            with suppress(OSError):
                files.save(tried, {"state": state})
                # Whoever holds the lock prepares the memory too, and is not waited for.
                _detach(["prepare", "-w", self.root], 0 if files.is_locked(f"{self.store}/write.lock") else _PATIENCE)

    def _loaded(self, start: "dict[str, Any]") -> tuple[set[int], bool]:
        """The marks of what the agent loads by itself, and whether the index is among it."""
        native = context.auto_memory(self.agent, self.root, start["published"], start["is_claudes"])
        return context.marks(f"{native}\n{context.instructions(self.agent, self.cwd)}"), bool(native)

    def _note_input(self) -> None:
        """For the schedule. Where these files cannot be reached, no dream is waiting."""
        with suppress(OSError):
            os.unlink(files.session_file(f"{self.data}/holds", self.session, "idle"))
        with suppress(OSError), open(f"{self.store}/{files.LAST_INPUT}", "wb") as file:
            os.utime(file.fileno())


def _detach(arguments: list[str], patience: float) -> None:
    import subprocess

    command, quiet = [sys.executable, "-P", "-m", "dream_tui", "hook", *arguments], subprocess.DEVNULL
    child = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True)
    with suppress(subprocess.TimeoutExpired):
        child.wait(patience)


def answer(event: str, agent: str, data: str, config: str, spelled: str, stdin: bytes) -> str:
    call = Call(agent, data, config, json.loads(stdin.decode(errors="replace").strip("\ufeff \r\n") or "{}"))
    if event == "stop":
        call.stop(spelled)
        return ""
    text, notice = call.start() if event == "start" else call.prompt()
    name = "SessionStart" if event == "start" else "BeforeAgent" if agent == "gemini" else "UserPromptSubmit"
    reply: dict[str, object] = {"systemMessage": notice} if notice else {}
    if text:
        reply["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": text}
    return json.dumps(reply, ensure_ascii=False) + "\n" if reply else ""


def main() -> None:
    """The launcher discards errors and the exit code, so a failure here costs the session only its memory."""
    gc.disable()
    event, agent, data, config, spelled = sys.argv[1:]
    reply = answer(event, agent, data, config, spelled, sys.stdin.buffer.read())
    sys.stdout.buffer.write(reply.encode(errors="replace"))
    sys.stdout.flush()
    os._exit(0)  # Freeing thousands of entries one by one would only keep the agent waiting.
