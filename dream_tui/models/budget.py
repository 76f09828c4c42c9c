"""Count what a run spends, and start no call whose worst case would take it past its budget."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from dream_tui.models.no_answer import BudgetSpent, TooDear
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
        self.in_dollars = any(profile.prices or ())
        self.limit = budget if self.in_dollars else token_budget
        self.calls = self.input_tokens = self.output_tokens = 0
        self._questions = 0
        self._reserved: dict[asyncio.Event, float] = {}
        """For each call that is under way, by the event of its end."""
        self._unforeseen_input = 0

    @property
    def usage(self) -> Spent:
        cost = self.profile.cost(self.input_tokens, self.output_tokens)
        return Spent(self.calls, self.input_tokens, self.output_tokens, cost)

    def begin_question(self) -> None:
        """A question that was begun may take a second call, or else the first would be paid for in vain."""
        if self.max_calls and max(self._questions, self.calls) >= self.max_calls:
            raise BudgetSpent(f"The run reached its limit of {self.max_calls} calls.")
        self._questions += 1

    @asynccontextmanager
    async def reserving(self, most_input: int, cap: int) -> AsyncIterator[int]:
        """Set aside a call's worst case, and give its cap on output tokens.

        A call that does not fit waits for those under way. Once it is alone, it gets the cap that is still covered.
        """
        while self._reserved and self._affordable_output(most_input) < cap:
            await next(iter(self._reserved)).wait()
        covered = int(min(cap, self._affordable_output(most_input)))
        if covered < min(cap, USUAL_ANSWER):
            raise TooDear(self.why_spent)
        ended = asyncio.Event()
        self._reserved[ended] = self._price(self._worst_input(most_input), covered)
        try:
            yield covered
        finally:
            del self._reserved[ended]
            ended.set()

    def count(self, input_tokens: int, output_tokens: int, most_input: int) -> None:
        self.calls += 1
        self.input_tokens += input_tokens
        self.output_tokens += output_tokens
        self._unforeseen_input += max(0, input_tokens - self._worst_input(most_input))
        self.notify(self.usage)

    @property
    def why_spent(self) -> str:
        limit = f"{money(self.limit)} (`budget`)" if self.in_dollars else f"{self.limit:,} tokens (`token_budget`)"
        return f"The next call could pass the budget of {limit}."

    def _worst_input(self, most_input: int) -> int:
        """A program or a gateway may add a prompt of its own."""
        return most_input + self._unforeseen_input

    def _affordable_output(self, most_input: int) -> float:
        left = self.limit - self._price(self.input_tokens, self.output_tokens) - sum(self._reserved.values())
        return (left - self._price(self._worst_input(most_input), 0)) / (self._price(0, 1) or 1e-12)

    def _price(self, input_tokens: int, output_tokens: int) -> float:
        cost = self.profile.cost(input_tokens, output_tokens)
        return cost if cost is not None and self.in_dollars else input_tokens + output_tokens
