"""Excerpts as a digest gives them, without a catalog."""

from dream_tui.actions.demo.transcripts import Reply, Run
from dream_tui.dreaming.dreamers import offline
from dream_tui.sessions.catalog.queries import Session, Turn
from dream_tui.sessions.digest import Excerpt


def excerpts(*steps, session="one"):
    owner = Session(1, session, "claude", "", "", 0, 0, 0, 0, 0, False, "", "", "", 0, "")
    made = []

    def add(kind, text, command="", failed=False):
        key = len(made)
        turn = Turn(key, 1, f"t{key}", kind, 0, command or text, failed, False, False, False, False, "", 0, 0, 0)
        made.append(Excerpt(owner, turn, text, text))

    for step in steps:
        if isinstance(step, Run):
            add("call", f"Bash: {step.command}")
            if step.failed:
                add("result", step.output, f"Bash: {step.command}", failed=True)
        elif isinstance(step, Reply):
            add("assistant", step.text)
        else:
            add("human", step)
    return made


def kept(*steps):
    return [finding.statement for finding in offline.find(excerpts(*steps))]
