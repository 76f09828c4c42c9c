"""Whether two texts take opposite sides on the same words."""

import re
from typing import NamedTuple

from dream_tui.memory.terms import terms
from dream_tui.text import CJK

_CLAUSE_END = re.compile(
    r"(?i)[.!?;:,](?=\s|$)|[()\n。！？；，：—]| [–-] "
    r"|\b(?:but|because|since|unless|until|except|so|pero|sondern|aber|mais)\b|\band (?=always\b)"
)
_NO_NEGATION = re.compile(
    r"(?i)\b(?:(?:do ?n['’]?t|do not|never) (?:forget|hesitate|fail)|not only|why (?:\w+ ){0,2}?(?:\w+n['’]?t|not)"
    r"|you (?:did ?n['’]?t|did not|have ?n['’]?t|have not)|(?:should ?n['’]?t|do ?n['’]?t) (?:we|i)|or not"
    r"|(?:does|is)n['’]?t (?:your|the|it|that|there)"
    r"|no (?:olvides|matter))\b|[别別]忘|不要忘|(\w)[不没沒]\1|不错|不錯|不[过過然同]|[分特区區类類识識级級][别別]"
)
_NEGATOR = re.compile(
    r"(?i)(?<![a-z0-9_-])(?:not|no|never|nor|neither|cannot|\w+n['’]t|dont|doesnt|cant|without|avoid\w*|stop|quit|skip"
    r"|disable|instead of|rather than|nunca|jamás|sin|evita\w*|en (?:vez|lugar) de|nicht|nie|niemals|kein\w*|ohne|statt"
    r"|pas|jamais|sans|não|sem|не|нельзя|никогда|без)(?![^\W" + CJK + r"]|-)|不要|不用|不能|禁止|避免|[不别別勿没沒]"
)
_FORBIDS_WHAT_CAME_BEFORE = re.compile(
    r"(?i)\b(?:(?:is|are) (?:(?:not|never|no longer) (?:allowed|permitted|wanted|needed|used|ok|okay)"
    r"|forbidden|banned|prohibited|off.limits)|(?:must|should|may) (?:not|never) be \w+|verboten|prohibid[oa]s?)\b"
    r"|ないで|ません|하지 ?마"
)
_WITHOUT = re.compile(r"(?i)\b(?:without|sin|ohne|sans|sem)\b")
_ORDER = (re.compile(r"(?i)\bbefore\b"), re.compile(r"(?i)\bafter\b"))
_IS_CJK = re.compile(f"[{CJK}]")
_PULL_REQUEST = re.compile(r"(?i)\bpull[ -]requests?\b")
_STEM = 5


class _Stance(NamedTuple):
    affirmed: set[str]
    negated: set[str]
    heads: set[str]
    """The first word that each negation bears on."""


def stems(text: str) -> list[str]:
    """Short enough to survive a rewording. Chinese comes as single characters, since a rewording moves its pairs."""
    found: list[str] = []
    for term in terms(abbreviated(text)):
        found += term if _IS_CJK.match(term) else [term.removesuffix("s")[:_STEM] or term]
    return found


def abbreviated(text: str) -> str:
    return _PULL_REQUEST.sub("PR", text)


def negates(text: str) -> bool:
    return bool(_NEGATOR.search(text) or _FORBIDS_WHAT_CAME_BEFORE.search(text))


def opposed(one: str, other: str, apart_from: str = "") -> bool:
    """The words of `apart_from` do not count."""
    ignored = set(stems(apart_from))
    first, second = _stance(one, ignored), _stance(other, ignored)
    return _denies(first, second) or _denies(second, first) or (not apart_from and _turns_order_round(one, other))


def _denies(one: _Stance, other: _Stance) -> bool:
    asked_for = other.affirmed - other.negated
    if (one.heads - one.affirmed) & asked_for:
        return True
    # All that they have in common is denied on one side, and the other side denies nothing at all.
    shared = asked_for & (one.affirmed | one.negated)
    return bool(shared) and not other.negated and shared.isdisjoint(one.affirmed)


def _stance(text: str, ignored: set[str]) -> _Stance:
    affirmed: list[str] = []
    negated: list[list[str]] = []
    for clause in _CLAUSE_END.split(_NO_NEGATION.sub(" ", text)):
        if forbidding := _FORBIDS_WHAT_CAME_BEFORE.search(clause):
            negated.append(stems(clause[: forbidding.start()]))
            continue
        opening, *scopes = map(stems, _NEGATOR.split(clause))
        if len(scopes) == 2 and _WITHOUT.search(clause):
            # "Never merge without a review" asks for the review.
            affirmed += opening + scopes[0] + scopes[1]
        elif scopes and not any(scopes):
            negated.append(opening)  # As in German, where "nicht" may end the clause.
        else:
            affirmed += opening
            negated += scopes
    heads = {scope[0] for scope in negated if scope}
    return _Stance(set(affirmed) - ignored, set().union(*negated) - ignored, heads - ignored)


def _turns_order_round(one: str, other: str) -> bool:
    """As "test before you commit" and "test after you commit" do."""
    before, after = _ORDER
    for first, second in (one, other), (other, one):
        early, late = before.search(first), after.search(second)
        if not early or not late or after.search(first) or before.search(second):
            continue
        if set(stems(first[early.end() :])[:2]) & set(stems(second[late.end() :])[:2]):
            return True
    return False
