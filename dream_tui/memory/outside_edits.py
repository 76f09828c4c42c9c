"""Understand edits that others made to the Markdown: which entries changed, vanished or came back."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from urllib.parse import unquote

from dream_tui import clock
from dream_tui.memory import notes
from dream_tui.memory.change import because
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import INDEX, Entry, Proposal, new_id
from dream_tui.memory.markdown import index, passages, syntax
from dream_tui.memory.markdown.placement import is_section, topic_of
from dream_tui.memory.markdown.syntax import TOPIC_MARK, Block
from dream_tui.memory.older_copies import lines_of, visible
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.terms import plain
from dream_tui.memory.tombstones import Graveyard

_WRITTEN_BACK = because("written_back")
_COUNTED_LINK = re.compile(r"\[(.*)\]\(.*\) — [\d,]+ entr(?:y|ies)")
_WORD = re.compile(r"[^\W\d_]\w*")
_SAME_LINE = 70
_MOST_PAIRS = 250_000


def take_in(
    draft: Draft, files: Mapping[str, bytes | None], graveyard: Callable[[], Graveyard], returned: Collection[bytes]
) -> None:
    """`returned` has the lines that came back with an older copy of their file."""
    before = draft.base
    if content := files.get(INDEX):
        files = {**files, INDEX: _without_borrowed_marks(before, content)}
    draft.rewrite(files, before.records)
    if INDEX in files:
        _follow_index_edits(draft)
    _follow_rewording(draft)
    written, links = _written(draft), _new_links(draft)
    if not written and not links:
        return
    withdrawn = {plain(entry.text): entry for entry in before.entries.values() if entry.status != "active"}
    buried = graveyard()
    for entry in written:
        if entry.id in before.placed.where:
            _take_rewording(draft, before.entries[entry.id], entry, withdrawn, buried)
        else:
            _take_new_line(draft, entry, withdrawn, _was_undone(draft, entry, buried, returned))
    _drop_forgotten_links(draft, [link for link in links if buried.holds_text(link.text)])


def keep_unplaced(draft: Draft, path: str, base: bytes | None, saved: bytes) -> None:
    """Text that was saved and has found no place in the files goes on record, and waits for review."""
    # Dream's own lines in the index do not count, since they are about to be written anew.
    lasting = [block for block in draft.documents.get(path, []) if block.role not in index.OWN]
    unplaced = lines_of(saved) - lines_of(base) - lines_of(syntax.render(lasting))
    if not unplaced:
        return
    blocks = [block for block in syntax.parse(saved) if block.role == "entry"]
    known = {plain(entry.text): entry for entry in draft.entries.values()}
    known |= {plain(entry.text): entry for entry in draft.entries.values() if entry.status == "active"}
    left_out = _left_out(draft, path, blocks)
    for block in blocks:
        if lines_of(block.raw.encode()) & unplaced and not _is_own_link(block):
            known[plain(block.text)] = _put_on_record(draft, path, block, known.get(plain(block.text)), left_out)
            _keep_asides(draft, block, base or b"")


def _keep_asides(draft: Draft, block: Block, base: bytes) -> None:
    """A line may have new words beside its entry's text, as in a comment. It stays on record as it was written."""
    line = visible(block.raw.encode()).decode()
    old = f"{block.text} {base.decode(errors='replace')}"
    if set(_WORD.findall(line)) - set(_WORD.findall(old)):
        draft.put(_written_back(Entry("", line.removeprefix("- "))).but(reason=because("displaced_edit")))


def _left_out(draft: Draft, path: str, saved: list[Block]) -> dict[str, str]:
    """The entries that stand in the file, and not in the version that was saved."""
    texts = {block.text for block in saved}
    standing = (block for block in draft.documents.get(path, []) if block.id in draft.where)
    return {block.id: block.text for block in standing if block.text not in texts}


def _put_on_record(draft: Draft, path: str, block: Block, known: Entry | None, left_out: dict[str, str]) -> Entry:
    entry = known or _written_back(Entry("", block.text))
    if path == INDEX and block.link and block.id in ("", TOPIC_MARK):
        if not known:
            draft.put(entry.but(reason=_WRITTEN_BACK))
    elif entry.status in ("retired", "rejected"):
        alike = [key for key, _ in _pairs(left_out, {"": block.text})]
        target = next((draft.entries[key] for key in (block.id, *alike) if key in draft.where), None)
        if target:
            proposal = Proposal("revise", {target.id: target.text})
            draft.put(entry.but(status="pending", reason=because("displaced_edit"), proposal=proposal, replaced_by=""))
        else:
            _hold(draft, entry if known or path == INDEX else entry.but(topic=topic_of(path)))
    return draft.entries[entry.id]


def _is_own_link(block: Block) -> bool:
    """As dream words a link to a topic, with any count."""
    counted = _COUNTED_LINK.fullmatch(block.text)
    target = unquote(block.link).replace("[", "(").replace("]", ")")
    return bool(counted and target.endswith(f"{counted[1]}.md"))


def _without_borrowed_marks(before: Snapshot, content: bytes) -> bytes:
    """Agents imitate dream's lines, comment and all. Such a line is their own, and is not dream's to write anew."""
    blocks = syntax.parse(content)
    owners: dict[str, Block] = {}
    for block in blocks:
        if block.id in before.placed.where and before.placed.where[block.id] != INDEX:
            owners[block.id] = _closer(before.entries[block.id].text, owners.get(block.id, block), block)
    for number, block in enumerate(blocks):
        is_own_hint = block.id == TOPIC_MARK and not _is_own_link(block)
        if is_own_hint or block.text != owners.get(block.id, block).text:
            blocks[number] = syntax.unmarked(block)
    return syntax.render(blocks)


def _closer(text: str, one: Block, other: Block) -> Block:
    if one is other:
        return one
    from rapidfuzz.fuzz import ratio

    return max(one, other, key=lambda block: ratio(text, block.text))


def _new_links(draft: Draft) -> list[Block]:
    had = {block.text for block in draft.base.placed.documents.get(INDEX, ())}
    return [block for block in draft.documents.get(INDEX, ()) if block.role == "link" and block.text not in had]


def _drop_forgotten_links(draft: Draft, links: list[Block]) -> None:
    """The line of a forgotten note stays out, unless the note has new text."""
    in_use = [path for path, blocks in draft.documents.items() if not notes.is_empty(blocks)]
    for link in links:
        if not any(notes.links_to(link, path) for path in in_use):
            draft.editing(INDEX).remove(link)


def _was_undone(draft: Draft, entry: Entry, buried: Graveyard, returned: Collection[bytes]) -> bool:
    if buried.holds_entry(entry.id) or buried.holds_text(entry.text):
        return True
    if not returned:
        return False
    own_blocks = [block for block in draft.documents[draft.where[entry.id]] if block.id == entry.id]
    return lines_of(syntax.render(own_blocks)).issubset(returned)


def _written(draft: Draft) -> list[Entry]:
    """The entries whose words were not in the Markdown before."""
    before = {key: draft.base.entries[key].text for key in draft.base.placed.where}
    return [draft.entries[key] for key in draft.where if draft.entries[key].text != before.get(key)]


def _take_rewording(draft: Draft, old: Entry, new: Entry, withdrawn: dict[str, Entry], buried: Graveyard) -> None:
    """A wording that was undone waits for review, like a whole entry that was."""
    if plain(old.text) == plain(new.text):
        return
    if not buried.holds_text(new.text):
        draft.put(new.but(reworded=new.origin == "learned"))
        return
    draft.put(new.but(text=old.text))
    known = withdrawn.pop(plain(new.text), None) or _written_back(new)
    if known.status != "pending":
        proposal = Proposal("revise", {old.id: old.text})
        draft.put(known.but(status="pending", reason=_WRITTEN_BACK, proposal=proposal, replaced_by="", disputes=()))


def _take_new_line(draft: Draft, entry: Entry, withdrawn: dict[str, Entry], was_undone: bool) -> None:
    known = draft.base.entries.get(entry.id) or withdrawn.pop(plain(entry.text), None)
    if known and _went_missing(known):
        _identify(draft, entry, known.but(status="active", reason=None))
    elif known:
        _leave_out(draft, entry)
        _hold(draft, known)
    elif was_undone:
        _leave_out(draft, entry)  # `keep_unplaced` puts it up for review.


def _leave_out(draft: Draft, entry: Entry) -> None:
    """Code that came with it would pass for that of the text above. It goes on record, so that it is not lost."""
    path = draft.where[entry.id]
    blocks, position = draft.locate(entry.id)
    code = syntax.render(passages.code_after(blocks, position))
    if lines_of(code) - lines_of(draft.base.content(path)):
        notes.take_code(draft, entry.id)
        text = "\n".join(code.decode().splitlines()).strip()
        if not any(each.text == text for each in draft.entries.values()):
            draft.put(_written_back(Entry("", text)).but(reason=_WRITTEN_BACK))
    draft.remove(entry.id)


def _went_missing(entry: Entry) -> bool:
    return entry.has_reason("vanished") or entry.has_reason("left_out")


def _written_back(entry: Entry) -> Entry:
    return Entry(new_id(), entry.text, entry.kind, status="retired", origin="agent", created=clock.now())


def _hold(draft: Draft, entry: Entry) -> None:
    if entry.status in ("retired", "rejected"):
        entry = entry.but(status="pending", reason=_WRITTEN_BACK, proposal=None, replaced_by="")
    draft.put(entry)


def _identify(draft: Draft, found: Entry, known: Entry) -> None:
    """The block that was read as `found` is really the entry `known`."""
    path = draft.where.pop(found.id)
    blocks = draft.editing(path)
    for number, block in enumerate(blocks):
        if block.role == "entry" and block.id == found.id:
            blocks[number] = Block(block.raw, block.role, block.text, known.id)
    del draft.entries[found.id]
    draft.entries[known.id], draft.where[known.id] = known.but(text=found.text, topic=found.topic), path


def _follow_rewording(draft: Draft) -> None:
    """An unmarked line that was reworded or moved keeps its entry, with the evidence and the pin."""
    before = draft.base
    gone = {key: before.entries[key].text for key in before.placed.where if key not in draft.where}
    new = {key: draft.entries[key].text for key in draft.where if key not in before.entries}
    for old_id, new_key in _pairs(gone, new):
        if gone[old_id] == new[new_key] or before.placed.where[old_id] == draft.where[new_key]:
            _identify(draft, draft.entries[new_key], before.entries[old_id])


def _follow_index_edits(draft: Draft) -> None:
    """A rule in dream's section is a copy, so an edit or a deletion there is one of its entry."""
    blocks = draft.documents.get(INDEX, [])
    had, has = _rules(draft.base.placed.documents.get(INDEX, ())), _rules(blocks)
    for key, rule in has.items():
        _follow_rule(draft, had.get(key), rule)
    missing = {key: rule.text for key, rule in had.items() if key not in has and key in draft.where}
    added = {block.id: block.text for block in blocks if block.role == "entry" and block.id not in draft.base.entries}
    if not any(map(is_section, blocks)):
        # Written anew, so a missing rule is no deletion. One under a new heading is still a copy, and no second entry.
        _drop_copies(draft, missing, added)
        return
    reworded = _follow_reworded_rules(draft, missing, added)
    _retire_deleted(draft, [had[key] for key in missing if key not in reworded], has, blocks)


def _rules(blocks: Iterable[Block]) -> dict[str, Block]:
    return {block.id: block for block in blocks if block.role == "rule"}


def _follow_rule(draft: Draft, old: Block | None, new: Block) -> None:
    entry = draft.entries[new.id]
    if old:
        # Where the entry itself was reworded as well, that edit counts, and this one waits for review.
        if new.text != old.text and entry.text == draft.base.entries[new.id].text:
            standing = entry.but(status="active", reason=None) if _went_missing(entry) else entry
            draft.put(standing.but(text=new.text))
    elif _went_missing(entry):
        draft.put(entry.but(status="active", reason=None))
    elif entry.status != "active":
        _hold(draft, entry)


def _drop_copies(draft: Draft, rules: dict[str, str], added: dict[str, str]) -> None:
    copied = set(map(plain, rules.values()))
    for key, text in added.items():
        if plain(text) in copied:
            draft.remove(key)


def _follow_reworded_rules(draft: Draft, missing: dict[str, str], added: dict[str, str]) -> set[str]:
    """A new line that is like a missing rule is that rule, reworded. Gives the ids of those rules."""
    inactive = (entry for entry in draft.base.entries.values() if entry.status != "active")
    withdrawn = {plain(entry.text) for entry in inactive if (entry.proposal or Proposal()).action != "revise"}
    pairs = _pairs(missing, {key: text for key, text in added.items() if plain(text) not in withdrawn})
    for rule, line in pairs:
        draft.remove(line)
        draft.put(draft.entries[rule].but(text=" ".join(added[line].split())))
    return {rule for rule, _ in pairs}


def _retire_deleted(draft: Draft, missing: list[Block], present: Iterable[str], index: list[Block]) -> None:
    # An agent that writes back the index as it got it lacks the comments, and the rules that came since.
    newest_seen = max((draft.entries[key].created for key in present), default="")
    from_context = not any(block.marked for block in index)
    for rule in missing:
        entry = draft.entries[rule.id]
        unseen = from_context and rule.marked and entry.created > newest_seen
        if entry.origin != "hand" and not unseen:
            draft.put(entry.but(status="retired", reason=because("vanished")))


def _pairs(old: dict[str, str], new: dict[str, str]) -> list[tuple[str, str]]:
    """Ids of texts that are alike, each used once, the most alike first."""
    if not 0 < len(old) * len(new) <= _MOST_PAIRS:
        return []
    from rapidfuzz.fuzz import ratio

    alike = []
    for old_id, old_text in old.items():
        for new_key, new_text in new.items():
            if score := ratio(old_text[:500], new_text[:500], score_cutoff=_SAME_LINE):
                alike.append((score, old_id, new_key))
    pairs: dict[str, str] = {}
    for _, old_id, new_key in sorted(alike, reverse=True):
        if old_id not in pairs and new_key not in pairs.values():
            pairs[old_id] = new_key
    return list(pairs.items())
