"""How strongly a remark sounds like something that lasts."""

from dataclasses import dataclass
from functools import cached_property

from dream_tui.dreaming.dreamers.offline.clauses import Clause
from dream_tui.dreaming.dreamers.offline.language import Language

ENOUGH = 3
EXPLICIT = ("standing", "repeated")
"""These say outright that the words outlive the task, and are worth four points."""
STRONG = ("absolute", "habit", "taste", "decision", "change", "trap", "routine", "definition", "ban")
"""Three points."""
WEAK = {
    "everywhere": {"directive", "contrast", "restriction", "generic", "norm", "quirk", "maxim", "timeless"},
    "generic": {"directive", "contrast", "restriction", "reason", "correction", "norm", "timeless"},
    "norm": {"directive", "contrast", "restriction", "reason", "correction", "timeless", "craft"},
    "choice": {"contrast", "reason", "dated", "timeless"},
    "update": {"contrast", "reason", "dated", "timeless"},
    "quirk": {"directive", "reason", "restriction", "timeless"},
    "maxim": {"restriction", "contrast", "reason"},
    "ruling": {"reason", "timeless", "craft"},
}
"""Two points, and one more for each of the cues listed with it."""
DOUBTS = {"particular": 1, "report": 2, "product": 2}
"""What ties the words to the task at hand, and the points that it costs."""
HINTS = ("directive", "contrast", "reason", "correction", "restriction", "dated", "craft")
_NO_FEATURE_REQUEST = {*EXPLICIT, "absolute", "habit", "definition", "craft"}
"""With one of these, a remark about a button is still a rule."""
_TIMELESS_TERMS = 3
_MOST_CLAUSES_OF_A_POINT = 5
"""In a longer run, weak cues meet by chance."""


@dataclass(frozen=True)
class Remark:
    """Neighbouring clauses that make one point."""

    clauses: tuple[Clause, ...]
    pleads: bool = False
    """It leads up to "fix it", as the description of a fault does."""
    terse: bool = False
    """Its turn is short. In a long one, any weak cue is bound to turn up by chance."""

    @property
    def language(self) -> Language:
        return self.clauses[0].language

    @cached_property
    def words(self) -> str:
        """One clause a line, so that `^` in a cue is the start of a clause."""
        return "\n".join(clause.words for clause in self.clauses)

    @cached_property
    def cues(self) -> set[str]:
        cues = set(filter(self.has, (*EXPLICIT, *STRONG, *WEAK.keys() - {"ruling"}, *HINTS, *DOUBTS)))
        if {"directive", "contrast"} <= cues:
            cues.add("ruling")
        if "craft" in cues and self._terms < 2:  # A bare "don't commit" holds only until the next turn.
            cues.discard("craft")
        if "craft" not in cues or not any(clause.has("ban") and clause.has("craft") for clause in self.clauses):
            cues.discard("ban")
        if "product" in cues and (cues & _NO_FEATURE_REQUEST or not self.clauses[0].has("product")):
            cues.discard("product")
        if self.is_procedure:
            cues.add("routine")
        # Talk of the task is full of "the", "it" and "this". Rules name things.
        if cues and self.terse and self._terms >= _TIMELESS_TERMS and not self.has("pointing"):
            cues.add("timeless")
        return cues if cues & {"timeless", "everywhere"} and self.terse else cues - {"maxim"}

    @cached_property
    def score(self) -> int:
        if not self.cues or self.has("passing"):
            return 0
        points = [4 for cue in EXPLICIT if cue in self.cues] + [3 for cue in STRONG if cue in self.cues]
        if len(self.clauses) <= _MOST_CLAUSES_OF_A_POINT:
            is_fault = self.pleads and not {"generic", "restriction"} <= self.cues
            base = 0 if is_fault else 2
            points += [base + len(WEAK[cue] & self.cues) for cue in WEAK.keys() & self.cues]
        return max(points, default=1) - sum(DOUBTS.get(cue, 0) for cue in self.cues)

    @property
    def merit(self) -> float:
        """About 1 for a plain rule. A weak cue is more often wrong, and so is any cue within a long request."""
        if self.cues.intersection(EXPLICIT):
            return 1.2
        return (1.0 if self.cues.intersection(STRONG) else 0.7) * (1.0 if self.terse else 0.8)

    @property
    def thin(self) -> bool:
        """It names too little to stand alone, like "always do that"."""
        if self.has("unnamed"):
            return True
        if self._terms > 1 or "`" in self.words:
            return False
        return not self._terms or not self.cues & {"directive", "habit", "change"} or self.has("refers_back")

    @property
    def is_fragment(self) -> bool:
        """It still opens with "that" or "because", or ends in a colon: the rest was not found in its turn."""
        if self.clauses[-1].introduces:
            return True
        opening = self.language["refers_back"].search(self.words)
        return opening is not None and len(set(self.language.content(opening[0]))) < 2

    @property
    def leans_back(self) -> bool:
        return self.thin or self.has("refers_back")

    @property
    def is_procedure(self) -> bool:
        """Ordered steps for an occasion that comes again."""
        return len(self.clauses) > 2 and self.has("steps") and (self.has("routine") or self.has("occasion"))

    @cached_property
    def _terms(self) -> int:
        return len(set(self.language.content(self.words)))

    def has(self, cue: str) -> bool:
        return self.language.has(cue, self.words)
