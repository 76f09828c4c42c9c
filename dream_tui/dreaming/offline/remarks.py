"""Which clauses of a turn belong together, and how strongly they sound like something that lasts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from dream_tui.dreaming.offline.clauses import Clause
from dream_tui.dreaming.offline.language import Language

ENOUGH = 3
WEIGHTS = {
    # Each of these says by itself that the words outlive the task.
    "standing": 4,
    "repeated": 4,
    "absolute": 3,
    "habit": 3,
    "taste": 3,
    "change": 3,
    "trap": 3,
    "routine": 3,
    "definition": 3,
    # These need support.
    "everywhere": 2,
    "generic": 2,
    "choice": 2,
    "directive": 1,
    "contrast": 1,
    "reason": 1,
    "correction": 1,
    # These tie the words to the task at hand.
    "particular": -1,
    "report": -2,
}
_OUTLIVES_A_TASK = ("standing", "absolute", "routine", "everywhere")
_LONGEST_TAIL = 160


@dataclass(frozen=True)
class Remark:
    """Neighbouring clauses that make one point."""

    clauses: tuple[Clause, ...]

    @property
    def language(self) -> Language:
        return self.clauses[0].language

    @cached_property
    def cues(self) -> set[str]:
        return {cue for cue in WEIGHTS if self.has(cue)}

    @cached_property
    def words(self) -> str:
        """One clause a line, so that `^` in a cue is the start of a clause."""
        return "\n".join(clause.words for clause in self.clauses)

    @property
    def score(self) -> int:
        return 0 if self.has("passing") else sum(WEIGHTS[cue] for cue in self.cues)

    @property
    def thin(self) -> bool:
        """It names too little to stand alone, like "always do that"."""
        return len(set(self.language.content(self.words))) < 2 and "`" not in self.words

    def has(self, cue: str) -> bool:
        return self.language.has(cue, self.words)


def remarks(clauses: Sequence[Clause]) -> Iterator[Remark]:
    """The remarks of one turn, each with the neighbours that it needs to make sense."""
    place = {clause.start: index for index, clause in enumerate(clauses)}
    runs = [run for _, sentence in groupby(clauses, lambda clause: clause.sentence) for run in _runs(list(sentence))]
    run_at = {place[clause.start]: run for run in runs for clause in run.clauses}
    taken = 0
    for run in runs:
        first, end = place[run.clauses[0].start], place[run.clauses[-1].start] + 1
        if first < taken:
            continue
        if run.score >= ENOUGH - 1 or run.clauses[-1].introduces:
            announces = run.clauses[-1].introduces or (run.thin and first == 0)
            if announces and end < len(clauses):
                end = _end_of_announced(clauses, end)
            elif first > taken and (run.thin or run.has("refers_back")) and not clauses[first - 1].asks:
                first = place[run_at[first - 1].clauses[0].start] if first - 1 in run_at else first - 1
        while end in run_at and _is_tail(run, run_at[end]):
            end += len(run_at[end].clauses)
        remark = Remark(tuple(clauses[first:end]))
        if end < len(clauses) and clauses[end].has("retraction"):
            continue
        if remark.score >= ENOUGH:
            taken = end
        yield remark


def _runs(sentence: list[Clause]) -> Iterator[Remark]:
    """What is left of a sentence without its questions, tasks and musings."""
    if any(clause.has("musing") for clause in sentence):
        return
    if Remark(tuple(sentence)).has("steps") and not sentence[-1].asks:
        lead = next((index for index, clause in enumerate(sentence) if clause.has("routine")), None)
        if lead is not None:
            yield Remark(tuple(sentence[lead if sentence[lead].introduces else 0 :]))
            return
    run: list[Clause] = []
    for clause in sentence:
        if clause.has("supposing"):
            break
        governed = bool(run) and (run[-1].has("frame") or (run[-1].introduces and Remark((run[-1],)).score >= ENOUGH))
        if not (
            clause.asks or clause.has("chatter") or clause.has("retraction") or (_is_task(clause) and not governed)
        ):
            if run and _is_second_rule(run[-1], clause):
                yield Remark(tuple(run))
                run = []
            run.append(clause)
        elif run:
            if not all(each.has("frame") for each in run):
                yield Remark(tuple(run))
            run = []
    if run:
        yield Remark(tuple(run))


def _is_task(clause: Clause) -> bool:
    return clause.has("task") and not any(map(clause.has, _OUTLIVES_A_TASK))


def _is_second_rule(before: Clause, clause: Clause) -> bool:
    """Two rules in one sentence are kept apart, so that one can change without the other."""
    return all(each.has("generic") and each.has("directive") for each in (before, clause))


def _is_tail(run: Remark, following: Remark) -> bool:
    if len(following.words) > _LONGEST_TAIL or following.has("passing") or run.score < 1:
        return False
    both_tell_of_a_change = "change" in run.cues and following.cues & {"change", "standing"}
    return bool(following.language["tail"].match(following.words) or both_tell_of_a_change)


def _end_of_announced(clauses: Sequence[Clause], start: int) -> int:
    """Past the sentence that a remark announces, or all the items of its list."""
    end = start
    while end < len(clauses) and not clauses[end].asks:
        if clauses[end].sentence != clauses[start].sentence and not clauses[end].listed:
            break
        end += 1
    return end
