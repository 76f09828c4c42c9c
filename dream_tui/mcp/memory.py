"""Recalling, proposing and rating entries."""

from typing import Literal

from dream_tui.actions import entries, journal, personal
from dream_tui.actions.recall import recall
from dream_tui.errors import DreamError, UsageError
from dream_tui.mcp.journal import as_answer
from dream_tui.mcp.toolbox import REFERENCE, Answer, Toolbox, within
from dream_tui.memory.entry import Kind


def register(toolbox: Toolbox) -> None:
    @toolbox.tool("reads", needs="use")
    def dream_recall(query: str, limit: int = 5) -> Answer:
        """Search this project's memory and journal, and the user's personal memory, by keywords. Gives the best
        entries and reflections, or none. Where a personal entry and the project's disagree, the project's wins."""
        if not query.strip():
            raise UsageError("The query is empty. Give a few keywords.")
        access, most = toolbox.access(), within("limit", limit, 20)
        found = recall(access, query, most)
        pages = journal.search(journal.read_for_agents(access), query)[: min(most, 5)]
        return {
            "note": REFERENCE,
            "entries": [
                {"id": entry.id, "text": text, "kind": entry.kind, "topic": entry.topic, "personal": is_personal}
                for entry, text, *_, is_personal in found
            ],
            "journal": [as_answer(page) for page in pages],
        }

    @toolbox.tool("adds", needs="contribute")
    def dream_propose(text: str, kind: Kind = "convention", topic: str = "general") -> Answer:
        """Propose one lasting rule or fact about this project, as one self-contained sentence.
        It needs the user's review, and reaches no session before that."""
        saved = entries.propose(toolbox.access(), text, kind, topic)
        entry = saved.entries[0]
        note = (
            "It needs the user's review, in `dream review`."
            if saved.commit
            else f"Nothing was added: it is {entry.status} already."
        )
        return {"id": entry.id, "status": entry.status, "commit": saved.commit, "note": note}

    @toolbox.tool("adds", needs="contribute")
    def dream_feedback(id: str, verdict: Literal["useful", "not_applicable"]) -> Answer:
        """Say whether a recalled entry helped. This changes its rank, and never its status or text."""
        access, entry = personal.find(toolbox.access(), id)
        if entry.status != "active":
            raise DreamError(f"{entry.id} is {entry.status}.", "Rate an entry that dream_recall gave.")
        rated = entries.rate(access, entry, verdict == "useful").entries[0]
        return {"id": rated.id, "useful": rated.useful, "not_applicable": rated.not_applicable}
