"""Pick a model: those that can be used now come first. litellm is never imported here."""

import asyncio
import os
import sys
from typing import NamedTuple

from dream_tui import settings
from dream_tui.models import choice, prices
from dream_tui.models.agent_cli import programs
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.settings import OFFLINE
from dream_tui.text import one_line
from dream_tui.ui.dialogs.form import Field, Form
from dream_tui.ui.dialogs.picker import Option, Picker, matching
from dream_tui.ui.flows import flow
from dream_tui.ui.keys import key
from dream_tui.ui.render.lines import Part, brief, line
from dream_tui.ui.shell import Shell

_USABLE, _NO_KEY, _UNKNOWN = range(3)
_KEY_STATES: tuple[Part, ...] = (("✓ key set", "good"), "✗ no key ", "? key    ")
_MAKERS = ("anthropic", "openai", "gemini", "deepseek")
"""Listed before those who resell their models."""


class Model(NamedTuple):
    name: str
    api_base: str = ""


async def pick_model(shell: Shell, *, for_all: bool = False, first: bool = False) -> bool:
    picker = ModelPicker(shell, for_all, first)
    if not (model := await shell.ask(picker)):
        return False
    if picker.for_all:
        await shell.configure(None, model=model.name, api_base=model.api_base or None)
        if "model" in settings.stored(shell.workspace):
            await shell.configure(shell.workspace, model=None, api_base=None)
    else:
        # Written also when empty, so that the endpoint for all is not sent this model's key.
        await shell.configure(shell.workspace, model=model.name, api_base=model.api_base)
    if not model.api_base and (obstacle := await asyncio.to_thread(choice.obstacle, model.name)):
        shell.tell(obstacle, "warning")
    return True


class ModelPicker(Picker[Model]):
    BINDINGS = [
        key("enter", "open", "pick", "Pick"),
        key("tab", "scope", "this workspace/all", "For this workspace, or for all"),
        key("ctrl+t", "test", "test", "Make a test call"),
        key("ctrl+o", "endpoint", "endpoint", "List the models of an endpoint"),
    ]

    def __init__(self, shell: Shell, for_all: bool, first: bool) -> None:
        super().__init__("", [])
        self.for_all, self._first = for_all, first
        self._in_use = self._start = Model(shell.settings.model, shell.settings.api_base)
        self._endpoint = shell.settings.api_base
        self._groups: dict[str, list[Option[Model]]] = {"own": _own(), "served": [], "ollama": [], "listed": []}
        self._touched = False

    def begin(self) -> None:
        self._name_scope()
        self.rows.note = ("$ per million tokens in/out · context", "muted")
        self._relist()
        self.load("listed", _listed, lambda found: self._add("listed", found))
        self.load("ollama", lambda: _served(prices.ollama_models(), ""), lambda found: self._add("ollama", found))
        if endpoint := self._endpoint:
            self.load("served", lambda: _served(prices.served_models(endpoint), endpoint), self._add_served)
        if self._first:
            self.load("suggestion", self._suggestion, self._suggest)

    def narrowed(self, query: str) -> list[Option[Model]]:
        found, typed = matching(self.options, query), query.strip()
        if not typed or " " in typed or any(option.label == typed for option in found):
            return found
        endpoint = "" if programs.program_of(typed) or prices.lookup(typed) else self._endpoint
        as_typed = Option(Model(typed, endpoint), typed, f"as typed, at {endpoint}" if endpoint else "as typed")
        resembling = found and typed.casefold() not in found[0].label.casefold()
        return [as_typed, *found] if "/" in typed and resembling else [*found, as_typed]

    def action_move(self, step: int) -> None:
        self._touched = True
        super().action_move(step)

    def action_scope(self) -> None:
        self.for_all = not self.for_all
        self._name_scope()

    @flow
    async def action_endpoint(self) -> None:
        async def connect(typed: str) -> None:
            endpoint = settings.checked("api_base", typed)
            names = await asyncio.to_thread(prices.served_models, endpoint) if endpoint else []
            self._endpoint, self._touched = endpoint, False
            self._start = Model(names[0], endpoint) if names else self._start
            self._add_served(_served(names, endpoint))

        field = Field("Endpoint", self._endpoint, "http://127.0.0.1:8080/v1")
        await self.shell.ask(
            Form([field], connect, "Any server that speaks OpenAI's format. No key is sent to list it.", "list models")
        )

    @flow
    async def action_test(self) -> None:
        if not (option := self.current()):
            return
        self.shell.tell(f"Calling {option.value.name}…")
        name, endpoint = option.value
        command = (
            "-P",
            "-m",
            "dream_tui",
            "model",
            "--test",
            f"--api-base={endpoint}",
            "-w",
            str(self.shell.workspace.path),
        )
        pipe, quiet = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
        child = await asyncio.create_subprocess_exec(
            sys.executable, *command, "--", name, stdin=quiet, stdout=pipe, stderr=pipe
        )
        try:
            said, complaint = (one_line(each.decode(errors="replace")) for each in await child.communicate())
        finally:
            if child.returncode is None:
                child.kill()
        self.shell.tell(
            complaint.removeprefix("dream: ") if child.returncode else said,
            "error" if child.returncode else "information",
        )

    def _name_scope(self) -> None:
        scope = "all workspaces" if self.for_all else self.shell.workspace.name
        self.name_field(f"{'Before the first dream: pick a model' if self._first else 'Model'} for {scope}")

    def _suggestion(self) -> str:
        with Catalog(self.shell.settings) as catalog:
            return choice.suggestion(self.shell.workspace, catalog)

    def _suggest(self, name: str) -> None:
        self._start = Model(name)
        self._relist()

    def _add_served(self, options: list[Option[Model]]) -> None:
        self._add("served", options)

    def _add(self, group: str, options: list[Option[Model]]) -> None:
        self._groups[group] = options
        self._relist()

    def _relist(self) -> None:
        start = self._start or self._in_use
        by_model = {option.value: option for group in self._groups.values() for option in group}
        first = by_model.pop(start, None) or Option(start, start.name, start.api_base)
        self.options = [first, *sorted(by_model.values(), key=lambda option: option.tier)]
        self.rows.show(self.narrowed(self.field.value))
        if not self._touched:
            self.rows.move_to(0)


def _own() -> list[Option[Model]]:
    found = [Option(Model(OFFLINE), OFFLINE, "rule-based; nothing leaves this machine")]
    found.append(Option(Model(choice.AUTO), choice.AUTO, "the model of the latest session"))
    return found + [Option(Model(name), name, ("✓ your subscription", "good")) for name in programs.present()]


def _served(names: list[str], endpoint: str) -> list[Option[Model]]:
    return [Option(Model(name, endpoint), name, (f"✓ {endpoint or 'Ollama'}", "good")) for name in names]


def _listed() -> list[Option[Model]]:
    found = []
    for info in sorted(prices.chat_models(), key=lambda each: each.provider not in _MAKERS):
        variable = prices.key_variable(info.name)
        tier = _UNKNOWN if not variable else _USABLE if os.environ.get(variable) else _NO_KEY
        costs = [f"{1e6 * price:.3g}" for price in (info.input_price, info.output_price) if price is not None]
        facts = f"{'$' + '/'.join(costs) if costs else '':>11} {brief(info.context) if info.context else '':>5}  "
        found.append(Option(Model(info.name), info.name, line(facts, _KEY_STATES[tier]), tier))
    return found
