"""Which file a lesson goes to. A small memory stays in few files, and a topic gets its own once it has grown."""

from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry

GENERAL = "general"
_FIRST_FILES = 2
_WORTH_A_FILE = 4


def file_away(draft: Draft, entry: Entry) -> None:
    """Put an active entry into its topic's file, or else into the general one until its topic has enough company."""
    was_filed = entry.origin not in ("learned", "agent") or entry.topic == GENERAL
    if was_filed or draft.file_for(entry.topic) in draft.documents:
        draft.put(entry)
        return
    placed = [draft.entries[key] for key in draft.where]
    company = [each for each in placed if each.meant_for == entry.topic and each.topic == GENERAL]
    started = {each.topic for each in placed if each.origin != "hand"} - {GENERAL}
    if len(started) >= _FIRST_FILES and len(company) + 1 < _WORTH_A_FILE:
        draft.put(entry.but(topic=GENERAL, meant_for=entry.topic))
        return
    for each in (*company, entry):
        draft.put(each.but(topic=entry.topic, meant_for=""))
