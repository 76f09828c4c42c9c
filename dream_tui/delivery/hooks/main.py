"""The hooks, as the launcher calls them: the agent's JSON on stdin, and JSON or nothing on stdout.

Launchers on users' machines import `main` from this module by name, so neither may be renamed.
"""

import gc
import json
import os
import sys
from contextlib import suppress

from dream_tui import checkouts, projects
from dream_tui.delivery.hooks import context, files, messages, personal
from dream_tui.delivery.hooks.briefing import Briefing, OwnFiles
from dream_tui.delivery.hooks.stores import Store, detach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PLUGINS = ("dsh", "opencode")
"""These get the index in the system prompt, which no transcript keeps."""
_NOT_TYPED = ("<task-notification>", "<hook_prompt ")


class HookCall:
    def __init__(self, agent: str, data: str, config: str, event: dict[str, object]) -> None:
        self.agent = agent
        self.data = data
        self.event = event
        self.session = str(event.get("session_id") or "")
        self.cwd = os.path.abspath(str(event.get("cwd") or "."))
        self.root = files.project_of(data, self.cwd)
        self.store = f"{data}/workspaces/{projects.data_name(self.root)}"
        self.settings_files = (f"{config}/config.toml", f"{self.store}/settings.toml")

    def start(self) -> tuple[str, str]:
        """The context for the model, and a notice for the user."""
        (of_project,), (of_person,) = self._prepared(files.START)
        start = personal.joined_start(of_project, of_person)
        if not start:
            return "", ""
        own = OwnFiles(self.agent, self.cwd, self.root, start)
        earlier = self._given_before_resume()
        known = own.marks if self.agent in _PLUGINS else own.marks | earlier
        briefing = Briefing(self.agent, start, known, own.has_index)
        context.remember(self.data, self.session, own.marks | earlier | briefing.marks)
        return briefing.text, start["notice"]

    def prompt(self) -> str:
        """The context for the model."""
        prompt = str(self.event.get("prompt") or "")
        if prompt.lstrip().startswith(_NOT_TYPED):
            return ""
        self._note_input()
        (start, of_project), (personal_start, of_person) = self._prepared(files.START, files.RECALL)
        start, passages = start or personal_start, personal.joined_passages(of_project, of_person)
        if not start:
            return ""
        from dream_tui.delivery.hooks import task_recall

        known = context.given(self.data, self.session)
        if known is None:
            known = OwnFiles(self.agent, self.cwd, self.root, start).marks
        if prompt.startswith("<hook_context>"):  # Gemini CLI puts the start hook's text before the first prompt.
            prompt = prompt.partition("</hook_context>")[2]
        chosen = task_recall.chosen(task_recall.matches(prompt, passages, known), passages)
        if chosen:
            context.remember(self.data, self.session, known | {context.given_mark(*each) for each in chosen})
        return messages.for_task(chosen)

    def around_command(self, step: str) -> str:
        """Before a shell command, why it is stopped. After it, the context for the model."""
        from dream_tui.delivery.hooks import tool_calls

        traps = tool_calls.in_effect(*self._prepared(files.START, files.TRAPS))
        if step == "after":
            return tool_calls.reminder(traps, self.agent, self.event)
        if files.project_of(self.data, tool_calls.folder_of(self.event, self.cwd)) != self.root:
            return ""
        return tool_calls.refusal(traps, tool_calls.command_of(self.event), self.data, self.session)

    def stop(self, spelled: str) -> None:
        """The launcher found no hold for the folder, which it knows as `spelled`."""
        detach(["stop", "-w", self.root, f"--spelled={spelled}", f"--session={self.session}"], patience=0)

    def _prepared(self, *names: str) -> "tuple[list[dict[str, Any]], list[dict[str, Any]]]":
        """These files of the project's memory, and of the personal one. They are empty where the session gets none."""
        none: list[dict[str, Any]] = [{} for _ in names]
        own = Store(f"{self.data}/{projects.PERSONAL}", ["--personal"])
        has_personal = os.path.isdir(f"{own.folder}/repo") and files.uses_memory(f"{own.folder}/settings.toml")
        has_project = os.path.isdir(f"{self.store}/repo") or context.has_own_index(self.root) or self._is_misplaced()
        if not ((has_project or has_personal) and self._uses_memory()):
            return none, none
        # Personal memory goes first, since the project's files say which of its entries give way.
        of_person = own.load(*names) if has_personal else []
        of_project = Store(self.store, ["-w", self.root]).load(*names) if has_project else []
        return of_project or none, of_person or none

    def _uses_memory(self) -> bool:
        is_off_for_session = os.path.exists(files.session_file(self.data, self.session, "no-use"))
        return not is_off_for_session and files.uses_memory(*self.settings_files)

    def _is_misplaced(self) -> bool:
        """Whether memory is kept under another folder's name, from where preparing carries it over."""
        git_folder = checkouts.git_folder(self.root)
        if git_folder in ("", f"{self.root}/.git"):
            return False
        return projects.is_stored_elsewhere(self.root, self.data) or context.has_own_index(git_folder)

    def _given_before_resume(self) -> set[int]:
        if self.event.get("source") != "resume":
            return set()
        return context.given(self.data, self.session) or set()

    def _note_input(self) -> None:
        """For the schedule. Where these files cannot be reached, no dream is waiting."""
        with suppress(OSError):
            os.unlink(files.session_file(f"{self.data}/holds", self.session, "idle"))
        with suppress(OSError), open(f"{self.store}/{files.LAST_INPUT}", "wb") as file:
            os.utime(file.fileno())


def _reply(event_name: str, text: str, notice: str = "") -> str:
    reply: dict[str, object] = {}
    if notice:
        reply["systemMessage"] = notice
    if text:
        reply["hookSpecificOutput"] = {"hookEventName": event_name, "additionalContext": text}
    if not reply:
        return ""
    return json.dumps(reply, ensure_ascii=False) + "\n"


def _denial(agent: str, reason: str) -> str:
    """Without a reason it says nothing, since an answer of "allow" would skip the agent's own checks."""
    if not reason:
        return ""
    decision = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
    reply = {"decision": "deny", "reason": reason} if agent == "gemini" else {"hookSpecificOutput": decision}
    return json.dumps(reply, ensure_ascii=False) + "\n"


def answer(event: str, agent: str, data: str, config: str, spelled: str, stdin: bytes) -> str:
    sent = stdin.decode(errors="replace").strip("\ufeff \r\n")
    call = HookCall(agent, data, config, json.loads(sent or "{}"))
    if event == "stop":
        call.stop(spelled)
        return ""
    if event == "start":
        text, notice = call.start()
        return _reply("SessionStart", text, notice)
    if event == "before":
        return _denial(agent, call.around_command(event))
    if event == "after":
        usual_name = "AfterTool" if agent == "gemini" else "PostToolUse"
        return _reply(str(call.event.get("hook_event_name") or usual_name), call.around_command(event))
    event_name = "BeforeAgent" if agent == "gemini" else "UserPromptSubmit"
    return _reply(event_name, call.prompt())


def main() -> None:
    """The launcher discards errors and the exit code, so a failure here costs the session only its memory."""
    gc.disable()
    event, agent, data, config, spelled = sys.argv[1:]
    if event == "mcp":  # An earlier launcher takes it for a hook. Another machine wrote it into shared settings.
        os.execv(sys.executable, [sys.executable, "-P", "-m", "dream_tui", "mcp"])
    reply = answer(event, agent, data, config, spelled, sys.stdin.buffer.read())
    sys.stdout.buffer.write(reply.encode(errors="replace"))
    sys.stdout.flush()
    os._exit(0)  # Freeing thousands of entries one by one would only keep the agent waiting.
