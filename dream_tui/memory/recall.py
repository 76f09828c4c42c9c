"""Which passages bear on a prompt. Hooks import this, so it uses only the standard library."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from dream_tui.memory.terms import stems

MOST_ENTRIES = 3
MOST_CHARACTERS = 3000
TOO_LITTLE = "it shares too few distinctive words with the prompt"
FAR_BEHIND = "it matches far less well than the best entry"
TermTable = tuple[dict[str, str], list[int], list[tuple[int, int]], list[str]]
"""The positions of the texts that hold each term, each text's length, each note's range, and the everyday terms.

The texts are the passages, and after them the notes' labels.
"""
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75
_PROMPT_READ = 20_000
_LONG_PROMPT = 40
_SHARE_OF_BEST = 0.3
_EVERYDAY_WEIGHT = 0.34
_EVERYDAY = """
    add another anything ask back bad best better between big both call change check code come continue create
    day did different done down each else end even ever every everything explain few file find fine first fix
    general get give go goes going good got great hello help hi keep know last less like little long look made make
    many may mean might more most much need new next nothing off ok okay old other out over own part people please
    prefer problem project put question really remember right run running same say see set short show since small
    something start still such sure take tell thank thing think through time today try two under until up update
    user very want way well whether within without work write yes yet
    able above across actually almost already among around away became become below bring during either enough far
    five four having however implement later least leave line list maybe often once per quite rather read seem
    several someone sometimes soon step three together turn usually week went whole word year
    代码 文件 项目 问题 修改 添加 需要 现在 今天 如何 继续 进行 时候 用户 运行 谢谢"""
_PARTICLES = frozenset("的了是在我你他请把和与就都也这那个不要用一吗呢吧给")


class Match:
    """A passage that shares words with the prompt, or whose note's label does."""

    __slots__ = ("held", "position", "score", "shared")

    def __init__(self, position: int, score: float, shared: list[str], held: str) -> None:
        self.position, self.score, self.shared = position, score, shared
        self.held = held
        """Why it is not delivered."""


class Note:
    """The `words` of a file's name, description and index hint, and the positions of its passages."""

    def __init__(self, label: str, start: int, stop: int) -> None:
        self.label, self.start, self.stop = " ".join(dict.fromkeys(label.split())), start, stop


def words(text: str) -> str:
    """A text in the form that `invert` reads."""
    return " ".join(stems(text))


def invert(passages: Iterable[str], notes: Sequence[Note] = ()) -> TermTable:
    """From each passage's `words`. Positions are packed as text, so that a hook unpacks only those that it asks for."""
    places, lengths = defaultdict(list), []
    for position, document in enumerate([*passages, *(note.label for note in notes)]):
        name, found = str(position), document.split()
        lengths.append(len(found))
        for term in found:
            places[term].append(name)
    packed = {term: " ".join(names) for term, names in places.items()}
    everyday = sorted(packed.keys() & set(stems(_EVERYDAY)))
    return packed, lengths, [(note.start, note.stop) for note in notes], everyday


def rank(prompt: str, table: TermTable) -> Iterator[Match]:
    """By BM25, best first. Those that share too little with the prompt come last, and are held."""
    places, lengths, notes, everyday = table
    asked = set(stems(_ends_of(prompt)))
    counts = {term: Counter(map(int, places[term].split())) for term in sorted(asked & places.keys())}
    if not counts:
        return
    weights = {term: _EVERYDAY_WEIGHT if term in everyday or _says_little(term) else 1.0 for term in counts}
    overlap = _Overlap(counts, weights, lengths, notes)
    # One telling word is enough, but a long prompt shares one with nearly anything.
    needed = 2 if len(asked) > _LONG_PROMPT else 1
    best, weak = 0.0, []
    for position in _best_first(overlap.scores):
        if overlap.telling[position] < needed:
            weak.append(position)
            continue
        best = best or overlap.scores[position]
        yield overlap.match(position, FAR_BEHIND if overlap.scores[position] < best * _SHARE_OF_BEST else "")
    for position in weak:
        yield overlap.match(position, TOO_LITTLE)


def choose(
    matches: Iterator[Match], size: Callable[[int], int], objection: Callable[[int], str], most: int, room: int
) -> Iterator[Match]:
    """The matches again, now also held where there is an objection to the entry or no room for it."""
    taken = 0
    for match in matches:
        match.held = match.held or objection(match.position)
        if match.held:
            yield match
            continue
        if taken == most:
            match.held = f"{most} entries match better" if most > 1 else "another entry matches better"
        elif size(match.position) > room:
            match.held = f"it does not fit in {MOST_CHARACTERS:,} characters"
        else:
            taken += 1
            room -= size(match.position)
        yield match


def _ends_of(prompt: str) -> str:
    """What is asked stands before or after a long paste."""
    if len(prompt) <= _PROMPT_READ:
        return prompt
    half = _PROMPT_READ // 2
    return f"{prompt[:half]} {prompt[-half:]}"


class _Overlap:
    """What each passage has in common with a prompt. `counts` tells how often each text holds each asked term."""

    def __init__(
        self,
        counts: dict[str, Counter[int]],
        weights: dict[str, float],
        lengths: list[int],
        notes: list[tuple[int, int]],
    ) -> None:
        self._counts, self._weights, self._lengths = counts, weights, lengths
        self.scores, self.telling = [0.0] * len(lengths), [0.0] * len(lengths)
        self._labels: dict[int, int] = {}
        self._score_texts()
        self._add_labels(notes)

    def match(self, position: int, held: str) -> Match:
        return Match(position, self.scores[position], self._shared(position), held)

    def _shared(self, position: int) -> list[str]:
        label = self._labels.get(position)
        return [term for term, found in self._counts.items() if position in found or label in found]

    def _score_texts(self) -> None:
        scores, telling, lengths = self.scores, self.telling, self._lengths
        fixed = _SATURATION * (1 - _LENGTH_WEIGHT)
        per_word = _SATURATION * _LENGTH_WEIGHT * len(lengths) / sum(lengths)
        for term, found in self._counts.items():
            weight = self._weights[term]
            rarity = math.log((len(lengths) + 1) / (len(found) + 0.5))
            most = weight * rarity * (_SATURATION + 1)
            for position, times in found.items():
                scores[position] += most * times / (times + fixed + per_word * lengths[position])
                telling[position] += weight

    def _add_labels(self, notes: list[tuple[int, int]]) -> None:
        """A label counts for its note's best passage, or else its first, so that one note does not fill every place."""
        first_label = len(self.scores) - len(notes)
        for label, (start, stop) in enumerate(notes, first_label):
            if self.scores[label]:
                best = max(range(start, stop), key=self.scores.__getitem__)
                self._labels[best] = label
                self.scores[best] += self.scores[label]
                self.telling[best] = sum(self._weights[term] for term in self._shared(best))
        del self.scores[first_label:]


def _best_first(scores: list[float]) -> list[int]:
    scored = [position for position, score in enumerate(scores) if score]
    return sorted(scored, key=scores.__getitem__, reverse=True)


def _says_little(term: str) -> bool:
    return len(term) == 1 or term.isdigit() or not _PARTICLES.isdisjoint(term)
