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
    if _turns_down(new, old) or _brings_back(new, old) or _renames(new, old) or _replaces(new, old):
        # A rule for development alone cannot retire one that also covers production.
        narrower = any(names < old.scopes.get(group, names) for group, names in new.scopes.items())
        return "dispute" if narrower else "supersede"
    if new.scopes.get("place") != old.scopes.get("place") or _opposed(new, old) or _opposed(old, new):
        return "add"
    if values := _rival_values(new, old):
        subjects = sorted((new.asserted - values, old.asserted - values), key=len)
        unclear = len(subjects[0]) > 1 and subjects[0] < subjects[1] and new.scopes == old.scopes
        return "dispute" if unclear and len(subjects[1] - subjects[0]) == 1 and new.choices else "add"
    if _says_no_more(new, old):
        return "reinforce"
    if len(old.words) > 1 and old.words < new.words and new.scopes == old.scopes and old.literals <= new.literals:
        return "revise"
    return "add"


def _turns_down(new: Claim, old: Claim) -> bool:
    """The new statement gives up or refuses what the old one asks for."""
    asked_for = old.asserted - old.turned_down
    for thing in new.abandoned + new.refused:
        if thing[0] not in asked_for - new.asserted:
            continue
        rest, old_rest = new.asserted - set(thing), old.asserted - set(thing)
        if thing in new.abandoned and (asked_for >= set(thing) or len(asked_for & new.words) > 1):
            return True
        if asked_for >= set(thing) and (not old_rest or _overlap(rest, old_rest) >= 0.5):
            return True
    return False


def _brings_back(new: Claim, old: Claim) -> bool:
    """The new statement asks for what the old one refused."""
    asked_for = new.asserted - new.turned_down
    return any(
        asked_for - old.asserted >= set(thing)
        and (asked_for - old.asserted == set(thing) or (new.is_news and old.asserted <= asked_for))
        for thing in old.refused + old.abandoned
    )


def _renames(new: Claim, old: Claim) -> bool:
    """A kind of name has one prefix and one suffix."""
    same_slot = all(
        group in new.scopes and new.scopes[group] == old.scopes.get(group) for group in ("element", "affix")
    )
    return same_slot and bool(new.literals and old.literals) and not old.literals & new.literals


def _replaces(new: Claim, old: Claim) -> bool:
    """It gives the old statement's subject another number, name or tool."""
    values = _rival_values(new, old)
    if not new.is_news:
        same_subject = new.asserted - values == old.asserted - values and new.literals == old.literals
        return bool(values) and same_subject and new.scopes == old.scopes
    if old.numbers and new.numbers > old.numbers:  # "30 seconds now, 5 minutes oversold the seats"
        values = frozenset(terms(" ".join(new.numbers)))
    elif not values and new.replaces and new.asserted - old.words and not old.names & new.words:
        values = old.names | _differing(new.literals, old.literals)
    subject, old_subject = new.asserted - values, old.asserted - values
    if not values or _qualified_apart(new, old, values):
        return False
    if not subject or not old_subject:
        return bool(new.choices.keys() & old.choices.keys())
    return _overlap(subject, old_subject) >= 0.5


def _rival_values(new: Claim, old: Claim) -> frozenset[str]:
    """The terms of the numbers or well-known tools on which the two differ."""
    tools = (_differing(names, old.choices.get(group, names)) for group, names in new.choices.items())
    return _differing(new.numbers, old.numbers).union(*tools)


def _differing(ours: frozenset[str], theirs: frozenset[str]) -> frozenset[str]:
    return frozenset(terms(" ".join(ours | theirs)) if ours - theirs and theirs - ours else ())


def _qualified_apart(new: Claim, old: Claim, values: frozenset[str]) -> bool:
    pairs = ((new.qualifiers[word], old.qualifiers[word]) for word in new.qualifiers.keys() & old.qualifiers.keys())
    return any(ours not in old.words | values and theirs not in new.words | values for ours, theirs in pairs)


def _opposed(one: Claim, other: Claim) -> bool:
    return bool(one.turned_down & (other.asserted - one.asserted - other.turned_down))


def _says_no_more(new: Claim, old: Claim) -> bool:
    if not (new.numbers <= old.numbers and new.literals <= old.literals | old.words):
        return False
    if any(names != old.scopes.get(group) for group, names in new.scopes.items()):
        return False
    return bool(new.words) and new.words <= old.words and (len(new.words) > 1 or len(old.words) < 4)


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / max(1, min(len(one), len(other)))
