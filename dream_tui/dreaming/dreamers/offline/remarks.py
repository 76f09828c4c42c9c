"""Which clauses of a turn belong together."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from dream_tui.dreaming.dreamers.offline.clauses import Clause
from dream_tui.dreaming.dreamers.offline.weights import ENOUGH, Remark

_OUTLIVES_A_TASK = ("standing", "absolute", "routine", "everywhere")
_LONGEST_TAIL = 160
_TERSE = 240
_LONGEST_LIST = 30


def remarks(clauses: Sequence[Clause]) -> list[Remark]:
    """The remarks of one turn that may last, each with the neighbours that it needs to make sense."""
    runs = [run for _, sentence in groupby(clauses, lambda clause: clause.sentence) for run in runs_of(list(sentence))]
    run_at = {clause.number: run for run in runs for clause in run.clauses}
    terse = sum(len(clause.words.encode()) for clause in clauses) <= _TERSE
    found: list[Remark] = []
    for run in runs:
        if not (run.cues or run.has("maxim")):
            continue
        first, end = run.clauses[0].number, run.clauses[-1].number + 1
        before = found[-1] if found and found[-1].clauses[-1].number >= first - 1 else None
        if before and _adds_nothing(run, before):
            continue
        if run.clauses[-1].introduces or (run.thin and first == 0):
            end = _end_of_announced(clauses, end)
        elif first and run.leans_back and not clauses[first - 1].asks:
            first = _start_with_antecedent(run, before or run_at.get(first - 1))
            if before and before.clauses[0].number == first:
                found.pop()
        while end in run_at and _is_tail(Remark(tuple(clauses[first:end])), run_at[end]):
            end = run_at[end].clauses[-1].number + 1
        if not is_taken_back(clauses, end):
            pleads = any(clause.has("plea") for clause in clauses[first + 1 : end + 1])
            found.append(Remark(tuple(clauses[first:end]), pleads, terse))
    return found


def runs_of(sentence: list[Clause]) -> Iterator[Remark]:
    """What is left of a sentence without its questions, tasks and musings."""
    whole = Remark(tuple(sentence))
    if whole.has("musing"):
        return
    if whole.is_procedure and not sentence[-1].asks:
        yield whole
        return
    run: list[Clause] = []
    after_task = False
    for clause in sentence:
        if clause.has("supposing"):
            break
        is_task = _is_task(clause) and not (run and _governs(run[-1]))
        left_out = is_task or clause.asks or clause.has("chatter") or clause.has("retraction")
        if run and (left_out or _are_two_rules(run[-1], clause)):
            if not all(each.has("frame") for each in run):
                yield Remark(tuple(run))
            run = []
        after_task |= is_task
        if not left_out:
            run.append(clause)
    # After an aside in the middle of a task, the sentence goes back to the task.
    if after_task and len(run) > 1 and not _governs(run[-2]) and not Remark((run[-1],)).cues - {"particular"}:
        run = run[:-1] if Remark(tuple(run[:-1])).score >= ENOUGH else run
    if run:
        yield Remark(tuple(run))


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


def _are_two_rules(one: Clause, other: Clause) -> bool:
    """They are kept apart, so that one can change without the other."""
    return all(clause.has("generic") and clause.has("directive") and "`" in clause.words for clause in (one, other))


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
