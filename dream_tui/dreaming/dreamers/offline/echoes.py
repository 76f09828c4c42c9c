"""A correction that sounds like a one-off is a rule once it comes back in another session."""

from pathlib import Path

from dream_tui.dreaming.dreamers.offline.statements import candidates, quote_of
from dream_tui.dreaming.dreamers.offline.verdicts import judge
from dream_tui.dreaming.dreamers.offline.weights import Remark
from dream_tui.memory.entry import Entry
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.sessions.digest import Excerpt
from dream_tui.sessions.search import search
from dream_tui.workspace import Workspace

_HITS = 8
_LONGEST_TURN = 1200


def said_in_another_session(catalog: Catalog, excerpt: Excerpt, remark: Remark) -> bool:
    if "particular" in remark.cues or not remark.cues & {"contrast", "correction"}:
        return False
    said = quote_of(excerpt, remark)
    telling = sorted(dict.fromkeys(remark.language.content(said)), key=lambda term: (not term.isascii(), -len(term)))
    for hit in search(catalog, " ".join(telling[:2]), Workspace(Path(excerpt.session.workspace)), _HITS):
        text = hit.turn.text
        if hit.session.id == excerpt.session.id or hit.turn.role != "human" or len(text) > _LONGEST_TURN:
            continue
        earlier = Excerpt(hit.session, hit.turn, text, text)
        for other in candidates(earlier):
            if judge(said, [Entry(hit.turn.id, quote_of(earlier, other))]).relation in ("reinforce", "revise"):
                return True
    return False
