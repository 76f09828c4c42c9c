"""What one agent is told becomes an entry, reaches every agent, and goes again."""

import time
from pathlib import Path

from tests.model_server import keeping
from tests.proof.machine import AGENTS, INSTALLED, check

RULE = "always name release branches after a seabird"
OTHER_RULE = "always sort the release branches of the tariff importer"
NOTE = "The {{tariff}} importer reads cents, never euros."
"""Hand-written in a topic file, so that only per-task recall brings it. The braces are a template to one agent."""


def dreamed(machine, folder):
    """The entries, once the dream that a stop hook detached has ended."""
    deadline = time.monotonic() + 180
    while not (entries := machine.dream(folder, "memory", "list")) and time.monotonic() < deadline:
        time.sleep(1)
    return entries


def prove(machine, dreamer):
    shop = machine.project("shop")
    dreamer.default = keeping(RULE, OTHER_RULE, NOTE)
    # `codex exec` counts as a script, whose findings would wait for review.
    machine.dream(shop, "install", *INSTALLED, "--model", "openai/any", "--api-base", dreamer.url, "--review", "none")
    machine.ask("codex", shop, f"From now on, {RULE}.")
    entries = dreamed(machine, shop)
    yield check("Codex's stop hook starts a dream that learns the rule", RULE in str(entries).lower())
    commit = machine.dream(shop, "log")[0]["commit"]
    repo = next(each["repo"] for each in machine.dream(shop, "workspaces") if each["path"] == str(shop))
    Path(repo, "importer.md").write_text(f"- {NOTE}\n")
    for agent in AGENTS:
        request = machine.ask(agent, shop, "Say hello.").lower()
        yield check(f"{agent} is sent the rule, once", request.count(RULE) == 1)
        yield check(f"{agent} is sent no note that does not fit", NOTE.lower() not in request)
        yield check(f"{agent} starts the MCP server", "dream_recall" in request or "mcp__dream" in request)
        request = machine.ask(agent, shop, "Why does the tariff importer fail on the release branches?")
        yield check(f"{agent} is sent the note that fits, once", request.count(NOTE) == 1)
        yield check(f"{agent} is not sent the rule again with it", request.lower().count(RULE) == 1)
    for agent in AGENTS:
        folder = machine.project(f"other-{agent}")
        request = machine.ask(agent, folder, f"From now on, {OTHER_RULE}.")
        yield check(
            f"{agent} is sent neither in another workspace", RULE not in request.lower() and NOTE not in request
        )
        yield check(f"{agent} starts a dream there", bool(dreamed(machine, folder)))
    machine.dream(shop, "run")
    said = [each["quote"].lower() for entry in machine.dream(shop, "memory", "list") for each in entry["evidence"]]
    shown = any(NOTE in request.turns for request in dreamer.requests if request.kind == "distill")
    yield check("nothing that was delivered is dreamed or learned back", not shown and len(said) == 1)
    machine.dream(shop, "revert", commit)
    for agent in AGENTS:
        request = machine.ask(agent, shop, "What do we call release branches?")
        yield check(f"{agent} is not sent the rule after the revert", RULE not in request.lower())
    machine.dream(shop, "uninstall")
    for name, text in machine.settings.items():
        yield check(f"uninstall restores {name}", (machine.home / name).read_text().startswith(text))
