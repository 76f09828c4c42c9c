"""Which clauses of a turn belong together."""

from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile

from dream_tui.dreaming.dreamers.offline.clauses import Clause
from dream_tui.dreaming.dreamers.offline.weights import ENOUGH, Remark

_OUTLIVES_A_TASK = ("standing", "absolute", "routine", "everywhere")
_LONGEST_TAIL = 160
_TERSE = 240
_LONGEST_LIST = 30


def remarks(clauses: Sequence[Clause]) -> list[Remark]:
    """The remarks of one turn that may last, each with the neighbours that it needs to make sense."""
    turn = _Turn(clauses)
    for run in turn.runs:
        if run.cues or run.has("maxim"):
            turn.consider(run)
    return turn.found


class _Turn:
    """A turn's runs of clauses, and the remarks that were made of them so far."""

    def __init__(self, clauses: Sequence[Clause]) -> None:
        self.clauses = clauses
        self.runs = list(runs_by_sentence(clauses))
        self.run_at = {clause.number: run for run in self.runs for clause in run.clauses}
        self.terse = sum(len(clause.words.encode()) for clause in clauses) <= _TERSE
        self.found: list[Remark] = []

    def consider(self, run: Remark) -> None:
        before = self._remark_before(run)
        if before and _adds_nothing(run, before):
            return
        first, end = run.clauses[0].number, run.clauses[-1].number + 1
        if run.clauses[-1].introduces or (run.thin and first == 0):
            end = _end_of_announced(self.clauses, end)
        elif first and run.leans_back and not self.clauses[first - 1].asks:
            first = self._join_antecedent(run, before)
        self._keep(first, self._end_of_tails(first, end))

    def _remark_before(self, run: Remark) -> Remark | None:
        """The last one found, if nothing stands between it and the run."""
        if self.found and self.found[-1].clauses[-1].number >= run.clauses[0].number - 1:
            return self.found[-1]
        return None

    def _join_antecedent(self, run: Remark, before: Remark | None) -> int:
        """Gives the clause at which the two start. A remark that is taken in is not kept on its own."""
        first = _start_with_antecedent(run, before or self.run_at.get(run.clauses[0].number - 1))
        if before and before.clauses[0].number == first:
            self.found.pop()
        return first

    def _end_of_tails(self, first: int, end: int) -> int:
        while end in self.run_at and _is_tail(Remark(tuple(self.clauses[first:end])), self.run_at[end]):
            end = self.run_at[end].clauses[-1].number + 1
        return end

    def _keep(self, first: int, end: int) -> None:
        if not is_taken_back(self.clauses, end):
            pleads = any(clause.has("plea") for clause in self.clauses[first + 1 : end + 1])
            self.found.append(Remark(tuple(self.clauses[first:end]), pleads, self.terse))


def runs_by_sentence(clauses: Sequence[Clause]) -> Iterator[Remark]:
    for _, sentence in groupby(clauses, lambda clause: clause.sentence):
        yield from _runs_of(list(sentence))


def _runs_of(sentence: list[Clause]) -> Iterator[Remark]:
    """What is left of a sentence without its questions, tasks and musings."""
    whole = Remark(tuple(sentence))
    if whole.has("musing"):
        return
    if whole.is_procedure and not sentence[-1].asks:
        yield whole
        return
    ended, last, has_task = _cut(sentence)
    for run in ended:
        if not all(clause.has("frame") for clause in run):
            yield Remark(tuple(run))
    if has_task and _returns_to_the_task(last):
        last = last[:-1]
    if last:
        yield Remark(tuple(last))


def _cut(sentence: list[Clause]) -> tuple[list[list[Clause]], list[Clause], bool]:
    """The runs that end within the sentence, the run that reaches its end, and whether a task was left out."""
    ended: list[list[Clause]] = []
    run: list[Clause] = []
    has_task = False
    for clause in takewhile(lambda clause: not clause.has("supposing"), sentence):
        is_task = _is_task(clause) and not (run and _governs(run[-1]))
        has_task |= is_task
        left_out = is_task or _states_nothing(clause)
        if run and left_out:
            ended.append(run)
            run = []
        if not left_out:
            run.append(clause)
    return ended, run, has_task


def _states_nothing(clause: Clause) -> bool:
    return clause.asks or clause.has("chatter") or clause.has("retraction")


def _returns_to_the_task(run: list[Clause]) -> bool:
    """After an aside in the middle of a task, the last clause goes back to the task."""
    if len(run) < 2 or _governs(run[-2]) or Remark((run[-1],)).cues - {"particular"}:
        return False
    return Remark(tuple(run[:-1])).score >= ENOUGH


def is_taken_back(clauses: Sequence[Clause], end: int) -> bool:
    return any(clause.has("retraction") for clause in clauses[end : end + 2])


def _adds_nothing(run: Remark, before: Remark) -> bool:
    """It is part of a remark that is kept already, or only comments on it."""
    comments = run.leans_back and not run.has("directive") and not run.clauses[-1].introduces
    return before.score >= ENOUGH and (comments or before.clauses[-1].number >= run.clauses[0].number)


def _start_with_antecedent(run: Remark, antecedent: Remark | None) -> int:
    start = run.clauses[0].number
    if not antecedent:  # A task stands before it, which only a clear cue turns into a rule.
        return start - 1 if run.score >= ENOUGH else start
    return antecedent.clauses[0].number if len(antecedent.words) <= 2 * _LONGEST_TAIL else start


def _is_task(clause: Clause) -> bool:
    return clause.has("task") and not any(map(clause.has, _OUTLIVES_A_TASK))


def _governs(clause: Clause) -> bool:
    """Like "from now on," it makes a rule of the command that follows."""
    return clause.has("frame") or (clause.introduces and Remark((clause,)).score >= ENOUGH)


def _is_tail(remark: Remark, following: Remark) -> bool:
    """It gives the reason for a remark, an exception, the rule behind a complaint, or the other half of a change."""
    if len(following.words) > _LONGEST_TAIL or len(remark.words) > 2 * _LONGEST_TAIL or following.has("passing"):
        return False
    if remark.cues & {"decision", "choice"} and "reason" not in remark.cues and following.score < ENOUGH:
        return len(remark.clauses) == 1
    if remark.has("complaint") and following.clauses[0].sentence == remark.clauses[0].sentence + 1:
        return True
    both = remark.cues | following.cues
    halves = all(each.cues & {"change", "update", "standing", "generic"} for each in (remark, following))
    return bool(following.language["tail"].match(following.words) or (halves and "change" in both))


def _end_of_announced(clauses: Sequence[Clause], start: int) -> int:
    """Past the sentence that a remark announces, or all the items of its list."""
    end = start
    while end < min(len(clauses), start + _LONGEST_LIST) and not clauses[end].asks:
        if clauses[end].sentence != clauses[start].sentence and not clauses[end].listed:
            break
        end += 1
    return end
