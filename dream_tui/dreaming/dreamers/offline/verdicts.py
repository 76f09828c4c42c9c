"""How a statement stands to the entries nearest to it. In doubt it is added: a wrong supersession loses a rule."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from dream_tui.dreaming.dreamers.findings import Verdict
from dream_tui.dreaming.dreamers.offline.claims import Claim, claim
from dream_tui.dreaming.dreamers.offline.language import language_of
from dream_tui.memory.change import Relation
from dream_tui.memory.entry import Entry
from dream_tui.memory.terms import plain, terms


def judge(text: str, nearest: Sequence[Entry]) -> Verdict:
    """`text` is taken to be the newer statement."""
    if same := [entry for entry in nearest if plain(entry.text) == plain(text)]:
        return Verdict("reinforce", (same[0],))
    found: dict[str, list[Entry]] = defaultdict(list)
    for entry in nearest:
        found[_relation(claim(text), claim(entry.text))].append(entry)
    if found["supersede"]:
        return Verdict("supersede", tuple(found["supersede"]))
    if found["reinforce"]:
        return Verdict("reinforce", (found["reinforce"][0],))
    if found["amend"]:
        # Rules cannot reword a sentence, so the part that still holds is kept with the change after it.
        entry = found["amend"][0]
        return Verdict("revise", (entry,), language_of(text).data["amended"].format(old=entry.text, new=text))
    if found["revise"]:
        return Verdict("revise", (found["revise"][0],), text)
    return Verdict("dispute", tuple(found["dispute"])) if found["dispute"] else Verdict()


def overturns(text: str, entry: Entry) -> bool:
    """It supersedes the entry over a number or a name. A mere word, as in "the handler was removed", won't do."""
    new, old = claim(text), claim(entry.text)
    exact = old.names.union(old.numbers, *old.choices.values())
    is_exact = _rival_values(new, old) or exact & (new.turned_down | new.recalled)
    return bool(is_exact) and _relation(new, old) == "supersede"


def _relation(new: Claim, old: Claim) -> Relation | Literal["amend"]:
    if any(not names & old.scopes.get(group, names) for group, names in new.scopes.items()):
        return "add"
    if any(undoes(new, old) for undoes in (_turns_down, _looks_back_on, _brings_back, _replaces)):
        return "amend" if _changes_a_part(new, old) else "supersede"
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
        picks_a_rival = new.is_news and new.choices.keys() & old.choices.keys()
        if asked_for >= set(thing) and (not old_rest or picks_a_rival or _overlap(rest, old_rest) >= 0.5):
            return not _qualified_apart(new, old, frozenset(thing))
    return False


def _looks_back_on(new: Claim, old: Claim) -> bool:
    """As "staging is on Fly now, I closed the Heroku account" does on "Staging is hosted on Heroku"."""
    news = new.asserted - new.recalled
    rivals = (names for group, names in old.choices.items() if new.choices.get(group, names) > names)
    if any(new.recalled.issuperset(terms(" ".join(names))) for names in rivals):
        return True
    named = old.names.union(terms(" ".join(old.literals)))
    return bool(named & new.recalled and news & old.asserted and news - old.words and not named & news)


def _brings_back(new: Claim, old: Claim) -> bool:
    """The new statement asks for what the old one refused."""
    asked_for = new.asserted - new.turned_down
    return any(
        asked_for - old.asserted >= set(thing)
        and (asked_for - old.asserted == set(thing) or (new.is_news and old.asserted <= asked_for))
        for thing in old.refused + old.abandoned
    )


def _replaces(new: Claim, old: Claim) -> bool:
    """It gives the old statement's subject another number, name or tool."""
    values = _rival_values(new, old)
    if not new.is_news:
        same_subject = new.asserted - values == old.asserted - values and new.literals == old.literals
        one_difference = len(new.numbers - old.numbers) < 2  # With more, they are two rows of a table.
        return bool(values) and same_subject and one_difference and new.scopes == old.scopes
    if old.numbers and new.numbers > old.numbers:  # "30 seconds now, 5 minutes oversold the seats"
        values = frozenset(terms(" ".join(new.numbers)))
    elif not values and new.replaces:
        return _names_another(new, old)
    subject, old_subject = new.asserted - values, old.asserted - values
    if not values or _qualified_apart(new, old, values):
        return False
    if not subject or not old_subject:
        return bool(new.choices.keys() & old.choices.keys())
    return _overlap(subject, old_subject) >= 0.5 or (len(new.subject) > 1 and new.subject <= old.asserted)


def _names_another(new: Claim, old: Claim) -> bool:
    """As "jobs run on Dramatiq now" does after "Jobs run on Celery"."""
    if not new.subject or not new.subject <= old.asserted or not new.asserted - old.words:
        return False
    rest = old.asserted - new.asserted
    names = (old.names | _differing(new.literals, old.literals)) & rest
    is_one_of_two = len(old.parts) > 1 and new.subject == old.parts[0]
    return is_one_of_two or (bool(names) and (len(new.asserted & old.asserted) > 1 or rest == names))


def _changes_a_part(new: Claim, old: Claim) -> bool:
    """Such as development alone, of a rule for development and production."""
    if any(names < old.scopes.get(group, names) for group, names in new.scopes.items()):
        return True
    if new.subject & old.asserted:
        return any(part and not part & new.subject for part in old.parts)
    if any(thing[0] in old.asserted for thing in new.abandoned):
        return False
    return any(len(part) > 1 and not part & (new.asserted | new.turned_down) for part in old.parts)


def _rival_values(new: Claim, old: Claim) -> frozenset[str]:
    """The terms of the numbers or well-known tools on which the two differ."""
    tools = (_differing(names, old.choices.get(group, names)) for group, names in new.choices.items())
    return _differing(new.numbers, old.numbers).union(*tools)


def _differing(ours: frozenset[str], theirs: frozenset[str]) -> frozenset[str]:
    return frozenset(terms(" ".join(ours | theirs)) if ours - theirs and theirs - ours else ())


def _qualified_apart(new: Claim, old: Claim, values: frozenset[str]) -> bool:
    pairs = ((new.qualifiers[word], old.qualifiers[word]) for word in new.qualifiers.keys() & old.qualifiers.keys())
    return any(
        ours not in old.words | values and theirs not in new.words | values
        for ours, theirs in pairs
        if not (ours.startswith(theirs) or theirs.startswith(ours))  # "dev" is short for "development".
    )


def _opposed(one: Claim, other: Claim) -> bool:
    return bool(one.turned_down & (other.asserted - one.asserted - other.turned_down))


def _says_no_more(new: Claim, old: Claim) -> bool:
    if not (new.numbers <= old.numbers and new.literals <= old.literals | old.words):
        return False
    if any(names != old.scopes.get(group) for group, names in new.scopes.items()):
        return False
    if new.words - new.turned_down == old.words and new.asserted:  # "pnpm, never npm" after "pnpm"
        return True
    return bool(new.words) and new.words <= old.words and (len(new.words) > 1 or len(old.words) < 4)


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / max(1, min(len(one), len(other)))
