"""How a statement stands to the entries nearest to it. In doubt it is added: a wrong supersession loses a rule."""

from collections.abc import Sequence

from dream_tui.dreaming.findings import Relation, Verdict
from dream_tui.dreaming.offline.claims import Claim, claim
from dream_tui.memory.entry import Entry
from dream_tui.memory.terms import plain, terms


def judge(text: str, nearest: Sequence[Entry]) -> Verdict:
    """`text` is taken to be the newer statement."""
    if same := [entry for entry in nearest if plain(entry.text) == plain(text)]:
        return Verdict("reinforce", (same[0],))
    new = claim(text)
    relations = [(_relation(new, claim(entry.text)), entry) for entry in nearest]
    for wanted in "supersede", "reinforce", "revise", "dispute":
        if targets := tuple(entry for found, entry in relations if found == wanted):
            if wanted in ("supersede", "dispute"):
                return Verdict(wanted, targets)
            return Verdict(wanted, targets[:1], text if wanted == "revise" else "")
    return Verdict()


def relation(old: str, new: str) -> Relation:
    return "reinforce" if plain(old) == plain(new) else _relation(claim(new), claim(old))


def _relation(new: Claim, old: Claim) -> Relation:
    if any(not names & old.scopes.get(group, names) for group, names in new.scopes.items()):
        return "add"
    # A rule for development alone takes nothing from one that also covers production.
    narrower = any(names < old.scopes.get(group, names) for group, names in new.scopes.items())
    if _turns_down(new, old) or _brings_back(new, old) or _renames(new, old):
        return "dispute" if narrower else "supersede"
    if values := _rival_values(new, old):
        subject, old_subject = new.asserted - values, old.asserted - values
        if subject == old_subject and (subject or new.choices):
            return "supersede" if new.announces_change else "dispute"
        shared = len(subject & old_subject)
        if new.announces_change and not narrower and 2 * shared >= min(len(subject), len(old_subject)):
            return "supersede" if shared or new.choices else "add"
        return "add"
    if new.scopes.get("place") != old.scopes.get("place") or _opposed(new, old) or _opposed(old, new):
        return "add"
    if _says_no_more(new, old):
        return "reinforce"
    if len(old.words) > 1 and old.words < new.words and new.scopes == old.scopes:
        return "revise"
    return "add"


def _turns_down(new: Claim, old: Claim) -> bool:
    """The new statement refuses what the old one asks for, and is about the same matter."""
    for thing in new.refused:
        named = thing & old.asserted - new.asserted
        if not named or any(named & also for also in old.refused):
            continue
        rest, old_rest = new.asserted - thing, old.asserted - thing
        if thing <= old.asserted and (new.announces_change or not old_rest or _overlap(rest, old_rest) >= 0.5):
            return True
    return False


def _brings_back(new: Claim, old: Claim) -> bool:
    """The new statement asks for what the old one refused."""
    return any(
        thing <= new.asserted
        and not thing <= old.asserted
        and not any(thing & also for also in new.refused)
        and (new.asserted == thing or (new.announces_change and not old.asserted - new.asserted))
        for thing in old.refused
    )


def _renames(new: Claim, old: Claim) -> bool:
    """A kind of name has one prefix and one suffix."""
    same_slot = all(
        group in new.scopes and new.scopes[group] == old.scopes.get(group) for group in ("element", "affix")
    )
    return same_slot and bool(new.literals and old.literals) and not old.literals & new.literals


def _rival_values(new: Claim, old: Claim) -> frozenset[str]:
    """The terms of the numbers, names or tools on which the two differ."""
    pairs = [(names, old.choices.get(group, names)) for group, names in new.choices.items()]
    pairs += [(new.numbers, old.numbers), (new.literals, old.literals)]
    differing = (
        ours | theirs for ours, theirs in pairs if ours and theirs and not theirs <= ours and not ours <= theirs
    )
    values = [value for names in differing for value in names]
    return frozenset([*values, *terms(" ".join(values))])


def _opposed(one: Claim, other: Claim) -> bool:
    return any(thing & other.asserted - one.asserted for thing in one.refused)


def _says_no_more(new: Claim, old: Claim) -> bool:
    if not (new.words and new.numbers <= old.numbers and new.literals <= old.literals | old.words):
        return False
    shared = new.words & old.words
    return new.words <= old.words and (len(shared) > 1 or len(old.words) < 4)


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / max(1, min(len(one), len(other)))
