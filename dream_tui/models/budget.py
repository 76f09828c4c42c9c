"""Count what a run spends, and refuse the call that would take it past its budget."""

from collections.abc import Iterator
from contextlib import contextmanager

from dream_tui.models.no_answer import BudgetSpent
from dream_tui.models.notices import NoticeListener, Spent
from dream_tui.models.prices import money
from dream_tui.models.profile import Profile

USUAL_ANSWER = 250
"""In tokens."""


class Meter:
    def __init__(
        self, profile: Profile, budget: float, token_budget: int, max_calls: int, notify: NoticeListener
    ) -> None:
        self.profile, self.max_calls, self.notify = profile, max_calls, notify
        self.limit = budget if profile.prices else token_budget
        self.calls = self.input_tokens = self.output_tokens = 0
        self._reserved = 0.0
        self._underway = 0
        self._surprise = 1.0

    @property
    def usage(self) -> Spent:
        cost = self.profile.cost(self.input_tokens, self.output_tokens)
        return Spent(self.calls, self.input_tokens, self.output_tokens, cost)

    @contextmanager
    def reserving(self, input_tokens: int) -> Iterator[int]:
        """Set aside what a call will likely cost, and give the most output tokens that the budget still covers."""
        if self.max_calls and self.calls + self._underway >= self.max_calls:
            raise BudgetSpent(f"The run reached its limit of {self.max_calls} calls.")
        likely = self._price(input_tokens, min(USUAL_ANSWER, self.profile.output_tokens)) * self._surprise
        left = self.limit - self._price(self.input_tokens, self.output_tokens) - self._reserved
        if likely > left:
            raise BudgetSpent(f"The next call would pass the budget of {self._named_limit()}.")
        affordable = (left - self._price(input_tokens, 0)) / (self._price(0, 1) or 1e-12)
        self._reserved, self._underway = self._reserved + likely, self._underway + 1
        try:
            yield int(min(self.profile.output_tokens, affordable))
        finally:
            self._reserved, self._underway = self._reserved - likely, self._underway - 1

    def count(self, input_tokens: int, output_tokens: int, estimated_input: int) -> None:
        self.calls += 1
        self.input_tokens += input_tokens
        self.output_tokens += output_tokens
        # Reasoning and other tokenizers make calls dearer than they looked.
        self._surprise = max(1.0, self._price(input_tokens, output_tokens) / self._price(estimated_input, USUAL_ANSWER))
        self.notify(self.usage)

    def _named_limit(self) -> str:
        if self.profile.prices:
            return f"{money(self.limit)} (`budget`)"
        return f"{self.limit:,} tokens (`token_budget`)"

    def _price(self, input_tokens: int, output_tokens: int) -> float:
        cost = self.profile.cost(input_tokens, output_tokens)
        return input_tokens + output_tokens if cost is None else cost
