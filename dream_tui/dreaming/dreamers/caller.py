"""What the two dreamers with a model share: the calls of one run, several at a time and within its budget."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from dream_tui.dreaming.dreamers.protocol import Distilled, Progress
from dream_tui.dreaming.read import windows
from dream_tui.dreaming.read.windows import Window
from dream_tui.dreaming.run import events
from dream_tui.errors import DreamError
from dream_tui.models import notices
from dream_tui.models.messages import Message, Schema
from dream_tui.models.no_answer import BudgetSpent, Halted, LimitReached, Overflow, Refusal, TooDear

if TYPE_CHECKING:
    from dream_tui.models.client import Client

T = TypeVar("T")
ReadWindow = Callable[[Window], Awaitable[list[Distilled]]]


class ModelCaller:
    """No call fails the dream on the spot, since the answers before it were paid for. `close` does, later."""

    def __init__(self, client: "Client", concurrency: int, emit: Callable[[events.Event], None]) -> None:
        self.client = client
        self.concurrency = concurrency
        self.emit = emit
        self.halted = ""
        """Why no more windows are read: the budget, a limit or a failure."""
        self._failure: DreamError | None = None
        self._out_of_order = ""
        """Why no single questions are asked until the next batch."""
        self._runner = asyncio.Runner()

    def read_all(
        self, batch: Sequence[Window], read: ReadWindow, progress: Progress
    ) -> tuple[list[list[Distilled]], str]:
        """The results of the windows that were begun, and why the reading halted, if it did.

        `read` lets every `NoAnswer` through. A window is split as far as that helps, and the rest comes back unread.
        """
        self._out_of_order = ""
        waiting = list(enumerate(batch))
        results: dict[int, list[Distilled]] = {}

        async def read_next() -> None:
            number, window = waiting.pop(0)
            progress.begin(window)
            results[number] = await self._read_in_parts(window, read)
            if not self.halted:
                progress.finish()

        async def read_rest() -> None:
            while waiting and not self.halted:
                await read_next()

        async def work_off() -> None:
            if waiting and not self.client.meter.calls:
                await read_next()  # Alone, it fills the provider's cache and shows what the provider accepts.
            await asyncio.gather(*(read_rest() for _ in range(self.concurrency)))

        self._runner.run(work_off())
        return [results[number] for number in sorted(results)], self.halted

    def ask_and_wait(self, messages: Sequence[Message], schema: Schema, shape: type[T]) -> T:
        """Raises nothing but `NoAnswer`. What a batch has found is worth committing without this answer."""
        if self._out_of_order:
            raise Halted(self._out_of_order)
        try:
            return self._runner.run(self.client.ask(messages, schema, shape))
        except LimitReached as limit:
            self.halt(limit)
            raise
        except DreamError as failure:
            self._out_of_order = str(failure)
            self.emit(events.Note(f"{failure.cause} The dream continues without that answer.", warning=True))
            raise Halted(self._out_of_order) from None

    def halt(self, reason: Exception) -> None:
        if isinstance(reason, LimitReached) and not self.halted:
            self.emit(events.Note(str(reason), warning=True, resumes=reason.resets))
        self.halted = self.halted or str(reason)
        if not isinstance(reason, BudgetSpent):  # What is left of the budget may cover a short question.
            self._out_of_order = str(reason)
        if isinstance(reason, DreamError):
            self._failure = self._failure or reason

    def close(self) -> None:
        """Raises the failure that halted the calls, if one did. So commit first."""
        self._runner.close()
        if self._failure:
            raise self._failure

    async def _read_in_parts(self, window: Window, read: ReadWindow) -> list[Distilled]:
        if self.halted:
            return [Distilled(window, unread=True)]
        try:
            return await read(window)
        except (Halted, DreamError) as reason:
            problem, parts = "", windows.halves_worth_a_call(window) if isinstance(reason, TooDear) else []
            if not parts:
                self.halt(reason)
                return [Distilled(window, unread=True)]
            splitting = "What is left of the budget might not cover this text, so it is sent in parts."
        except Overflow as overflow:
            problem, parts = str(overflow), windows.halves(window)
            splitting = "The text was too long for the model, so it is sent in parts."
        except Refusal as refusal:
            problem, parts = str(refusal), _halves_by_session(window)
            splitting = (
                "The model refused to read these sessions. They are sent in parts, to find the one that it refuses."
            )
        if not parts:
            session = window[0].session.id
            self.emit(events.Note(f"Session {session} was not read. {problem}", warning=True, session=session))
            return [Distilled(window, unread=True, problem=problem)]
        self.emit(events.Note(splitting))
        return [result for part in parts for result in await self._read_in_parts(part, read)]


def _halves_by_session(window: Window) -> list[Window]:
    """Empty if it holds only one session."""
    sessions = list(dict.fromkeys(each.session.id for each in window))
    earlier = sessions[: len(sessions) // 2]
    if not earlier:
        return []
    first = [each for each in window if each.session.id in earlier]
    second = [each for each in window if each.session.id not in earlier]
    return [first, second]


def event_of(notice: notices.CallNotice) -> events.Event:
    match notice:
        case notices.Streamed():
            return events.Thought(notice.text, notice.call, notice.reasoning)
        case notices.Retrying():
            return events.Retry(notice.cause, notice.attempt, notice.wait)
        case notices.Repairing():
            return events.Note(f"The reply could not be used ({notice.problem}). Asking once more.", warning=True)
        case notices.Adapting():
            return events.Note(notice.text)
        case notices.Spent():
            return events.Usage(notice.calls, notice.input_tokens, notice.output_tokens, notice.cost)
