"""Pick a model: a few that work here are suggested, and the rest are one step away. litellm is never imported here."""

import asyncio
import sys
from subprocess import DEVNULL, PIPE
from typing import NamedTuple

from dream_tui import settings
from dream_tui.actions import models
from dream_tui.errors import DreamError
from dream_tui.settings import OFFLINE
from dream_tui.text import one_line
from dream_tui.ui.dialogs.form import Field, Form
from dream_tui.ui.dialogs.picker import Option, Picker, matching
from dream_tui.ui.flows import flow
from dream_tui.ui.keys import key
from dream_tui.ui.render.lines import LinePart, brief, line
from dream_tui.ui.shell import Shell
from dream_tui.workspace import Workspace

_KEY_STATES: dict[bool | None, tuple[LinePart, int]] = {
    True: (("✓ key set", "good"), 0),
    False: ("✗ no key ", 1),
    None: ("? key    ", 2),
}
"""By whether a model's key is set: how that reads, and the model's tier in the list."""
_SHORTLISTED = ("successor", "served", "suggested", "own")


class Model(NamedTuple):
    name: str
    api_base: str = ""


_THE_REST = Model("")
"""The row that leads to all the others."""


async def pick_model(shell: Shell, *, for_all: bool = False, first: bool = False) -> bool:
    picker = ModelPicker(shell, for_all, first)
    if not (model := await shell.ask(picker)):
        return False
    await shell.write(lambda: models.pick(shell.workspace, model.name, model.api_base, for_all=picker.for_all))
    if warning := await asyncio.to_thread(_warning, model, shell.workspace):
        shell.tell(warning, "warning")
    return True


def _warning(model: Model, workspace: Workspace) -> str:
    obstacle = "" if model.api_base else models.obstacle(model.name)
    return obstacle or " ".join(models.caveats(workspace, *model))


async def _test_call(model: Model, workspace: Workspace) -> str:
    """In another process, since importing litellm would hold up the keys for seconds."""
    command = [sys.executable, "-P", "-m", "dream_tui", "model", "--test", f"--api-base={model.api_base}"]
    command += ["-w", str(workspace.path), "--", model.name]
    child = await asyncio.create_subprocess_exec(*command, stdin=DEVNULL, stdout=PIPE, stderr=PIPE)
    try:
        answer, complaint = await child.communicate()
    finally:
        if child.returncode is None:
            child.kill()
    if child.returncode:
        raise DreamError(one_line(complaint.decode(errors="replace")).rpartition("dream: ")[2])
    return one_line(answer.decode(errors="replace"))


class ModelPicker(Picker[Model]):
    BINDINGS = [
        key("enter", "open", "pick", "Pick"),
        key("tab", "scope", "this workspace/all", "For this workspace, or for all"),
        key("ctrl+t", "test", "test", "Test it with a dream about a made-up session"),
        key("ctrl+o", "endpoint", "endpoint", "List the models of an endpoint"),
    ]

    def __init__(self, shell: Shell, for_all: bool, first: bool) -> None:
        super().__init__("", [])
        self.for_all, self._first = for_all, first
        self._on_top = Model(shell.settings.model, shell.settings.api_base)
        self._endpoint = shell.settings.api_base
        self._groups: dict[str, list[Option[Model]]] = {group: [] for group in (*_SHORTLISTED, "rest")}
        self._groups["own"] = _own()
        self._touched = self._shows_all = self._has_costs = False

    def begin(self) -> None:
        self._name_scope()
        self._relist()
        self.load("suggested", lambda: models.suggested(self.shell.workspace), self._suggest)
        self.load("successor", lambda: _successor(self._on_top), lambda found: self._add("successor", found))
        self.load("rest", _rest, lambda found: self._add("rest", found))
        if endpoint := self._endpoint:
            self.load("served", lambda: _served(models.served_models(endpoint), endpoint), self._add_served)

    def narrowed(self, query: str) -> list[Option[Model]]:
        typed = query.strip()
        if not typed and not self._shows_all:
            self.rows.note = ("estimated for this workspace's sessions" if self._has_costs else "", "muted")
            return self._shortlist()
        self.rows.note = ("$ per million tokens in/out · context", "muted")
        found = matching(self.options, query)
        if not typed or " " in typed or any(option.value.name == typed for option in found):
            return found
        as_typed = self._as_typed(typed)
        only_resembled = found and typed.casefold() not in found[0].label.casefold()
        if "/" in typed and only_resembled:
            return [as_typed, *found]
        return [*found, as_typed]

    def _shortlist(self) -> list[Option[Model]]:
        few = {option.value for group in _SHORTLISTED for option in self._groups[group]} | {self._on_top}
        shown = [option for option in self.options if option.value in few]
        return [*shown, Option(_THE_REST, "All models…", "or type to search them")]

    def _as_typed(self, name: str) -> Option[Model]:
        if self._endpoint and not models.is_known(name):
            return Option(Model(name, self._endpoint), name, f"as typed, at {self._endpoint}")
        return Option(Model(name), name, "as typed")

    def action_move(self, step: int) -> None:
        self._touched = True
        super().action_move(step)

    def action_open(self) -> None:
        option = self.current()
        if option and option.value == _THE_REST:
            self._shows_all, self._touched = True, False
            self._relist()
        else:
            super().action_open()

    def action_scope(self) -> None:
        self.for_all = not self.for_all
        self._name_scope()

    @flow
    async def action_endpoint(self) -> None:
        async def connect(typed: str) -> None:
            endpoint = settings.checked("api_base", typed)
            names = await asyncio.to_thread(models.served_models, endpoint) if endpoint else []
            self._endpoint, self._touched = endpoint, False
            self._on_top = Model(names[0], endpoint) if names else self._on_top
            self._add_served(_served(names, endpoint))

        field = Field("Endpoint", self._endpoint, "http://127.0.0.1:8080/v1")
        await self.shell.ask(
            Form([field], connect, "Any server that speaks OpenAI's format. No key is sent to list it.", "list models")
        )

    @flow
    async def action_test(self) -> None:
        option = self.current()
        if not option or option.value == _THE_REST:
            return
        self.shell.tell(f"Calling {option.value.name} with a test dream…")
        self.shell.tell(await _test_call(option.value, self.shell.workspace))

    def _name_scope(self) -> None:
        scope = "all workspaces" if self.for_all else self.shell.workspace.name
        self.name_field(f"{'Before the first dream: pick a model' if self._first else 'Model'} for {scope}")

    def _suggest(self, suggested: list[models.Suggestion]) -> None:
        def show(costs: dict[str, models.Costs]) -> None:
            self._has_costs = bool(costs)
            self._add("suggested", [_suggested(each, str(costs.get(each.name, ""))) for each in suggested])

        if self._first and suggested:
            self._on_top = Model(suggested[0].name)
        show({})
        self.load("costs", lambda: models.costs(self.shell.workspace, [each.name for each in suggested]), show)

    def _add_served(self, options: list[Option[Model]]) -> None:
        self._add("served", options)

    def _add(self, group: str, options: list[Option[Model]]) -> None:
        self._groups[group] = options
        self._relist()

    def _relist(self) -> None:
        by_model: dict[Model, Option[Model]] = {}
        for group in self._groups.values():
            for option in group:
                by_model.setdefault(option.value, option)
        first = by_model.pop(self._on_top, None) or Option(self._on_top, self._on_top.name, self._on_top.api_base)
        self.options = [first, *sorted(by_model.values(), key=lambda option: option.tier)]
        self.rows.show(self.narrowed(self.field.value))
        if not self._touched:
            self.rows.move_to(0)


def _own() -> list[Option[Model]]:
    return [
        Option(Model(OFFLINE), f"No model ({OFFLINE})", "nothing leaves this machine"),
        Option(Model(models.AUTO), models.AUTO, "the model of the latest session"),
    ]


def _suggested(suggestion: models.Suggestion, costs: str) -> Option[Model]:
    return Option(Model(suggestion.name), suggestion.name, (f"✓ {costs or suggestion.reason}", "good"))


def _successor(saved: Model) -> list[Option[Model]]:
    if not (name := models.successor(saved.name)):
        return []
    retired = Option(saved, saved.name, ("retired", "warning"))
    return [retired, Option(Model(name, saved.api_base), name, ("its successor", "good"))]


def _rest() -> list[Option[Model]]:
    programs = [Option(Model(name), name, payment) for name, payment in models.of_programs()]
    return programs + _served(models.ollama_models(), "") + _listed()


def _served(names: list[str], endpoint: str) -> list[Option[Model]]:
    return [Option(Model(name, endpoint), name, (f"✓ {endpoint or 'Ollama'}", "good")) for name in names]


def _listed() -> list[Option[Model]]:
    found = []
    for info, has_key in models.listed():
        key_state, tier = _KEY_STATES[has_key]
        context = brief(info.context) if info.context else ""
        facts = f"{_prices(info.input_price, info.output_price):>11} {context:>5}  "
        found.append(Option(Model(info.name), info.name, line(facts, key_state), tier))
    return found


def _prices(*per_token: float | None) -> str:
    per_million = [f"{1e6 * price:.3g}" for price in per_token if price is not None]
    return "$" + "/".join(per_million) if per_million else ""
