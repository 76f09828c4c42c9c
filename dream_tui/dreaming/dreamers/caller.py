"""What the two dreamers with a model share: the calls of one run, several at a time and within its budget."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from dream_tui.dreaming.dreamers.protocol import Distilled
from dream_tui.dreaming.read.windows import Window
from dream_tui.dreaming.run import events
from dream_tui.models import notices
from dream_tui.models.budget import BudgetSpent
from dream_tui.models.messages import Message, Schema

if TYPE_CHECKING:
    from dream_tui.models.client import Client

T = TypeVar("T")
ReadWindow = Callable[[Window], Awaitable[list[Distilled]]]


class ModelCaller:
    def __init__(self, client: "Client", concurrency: int, emit: Callable[[events.Event], None]) -> None:
        self.client = client
        self.concurrency = concurrency
        self.emit = emit
        self._runner = asyncio.Runner()

    def read_all(
        self, batch: Sequence[Window], read: ReadWindow, progress: Callable[[], None]
    ) -> tuple[list[list[Distilled]], str]:
        """The results of the leading windows that the budget covered, and what ended it, if anything did."""
        queue = _WindowQueue(batch, read, progress)
        self._runner.run(self._work_off(queue))
        return queue.leading_results(), queue.spent

    def ask_and_wait(self, messages: Sequence[Message], schema: Schema, shape: type[T]) -> T:
        return self._runner.run(self.client.ask(messages, schema, shape))

    def close(self) -> None:
        self._runner.close()

    async def _work_off(self, queue: "_WindowQueue") -> None:
        if queue.waiting and not self.client.meter.calls:
            await queue.read_next()  # Alone, it fills the provider's cache and shows what a call really costs.
        await asyncio.gather(*(queue.read_rest() for _ in range(self.concurrency)))


class _WindowQueue:
    def __init__(self, batch: Sequence[Window], read: ReadWindow, progress: Callable[[], None]) -> None:
        self.waiting = list(enumerate(batch))
        self.spent = ""
        self._read = read
        self._progress = progress
        self._results: dict[int, list[Distilled]] = {}

    async def read_next(self) -> None:
        number, window = self.waiting.pop(0)
        try:
            self._results[number] = await self._read(window)
        except BudgetSpent as reason:
            self.spent = str(reason)
        else:
            self._progress()

    async def read_rest(self) -> None:
        while self.waiting and not self.spent:
            await self.read_next()

    def leading_results(self) -> list[list[Distilled]]:
        """Up to the first window that was not read."""
        results: list[list[Distilled]] = []
        while len(results) in self._results:
            results.append(self._results[len(results)])
        return results


def event_of(notice: notices.CallNotice) -> events.Event:
    match notice:
        case notices.Streamed():
            return events.Thought(notice.text, notice.call, notice.reasoning)
        case notices.Retrying():
            return events.Retry(notice.cause, notice.attempt, notice.wait)
        case notices.Repairing():
            return events.Note(f"The reply could not be used ({notice.problem}). Asking once more.", warning=True)
        case notices.Spent():
            return events.Usage(notice.calls, notice.input_tokens, notice.output_tokens, notice.cost)
