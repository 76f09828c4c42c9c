"""What is typed while Claude Code works. Its queue's records seldom say which item they take."""

from msgspec import Struct

from dream_tui.sessions.readers.wrappers import own_words, slash_command
from dream_tui.sessions.transcript import Parsed
from dream_tui.text import short_hash


class Queue(Struct):
    """It holds prompts alone: they go before notifications, which may stay queued for ever."""

    prompts: list[Parsed] = []
    absorbed: list[Parsed] = []
    """Given to the agent in mid-turn. Newer versions repeat these as attachments, and older ones never."""
    given: dict[str, int] = {}
    """The positions of the absorbed prompts that became turns since the last prompt."""
    dequeued: bool = False

    def apply(self, operation: str, text: str, time: float, position: int) -> None:
        self.dequeued = operation == "dequeue"
        if operation == "enqueue":
            typed = own_words(text)
            if typed and not slash_command(typed):
                self.prompts.append(Parsed("human", f"{_said(text)}-{time:.0f}", time, typed, position=position))
        elif operation == "popAll":
            self.prompts.clear()
        elif operation == "remove":
            removed = _saying(text, self.prompts) if text else self.prompts
            if removed:
                self.absorbed.append(removed[0])
                self.prompts.remove(removed[0])

    def take_absorbed(self) -> list[Parsed]:
        turns, self.absorbed = self.absorbed, []
        self.given |= {turn.id.partition("-")[0]: turn.position for turn in turns}
        return turns

    def attached(self, text: str) -> None:
        """The text has a record of its own."""
        self.absorbed = [turn for turn in self.absorbed if not turn.id.startswith(_said(text))]

    def prompted(self, text: str) -> int | None:
        """A prompt has a record. Gives its position in the queue, if it was mistaken for an item that was removed."""
        self.attached(text)
        waiting = _saying(text, self.prompts)
        mistaken = self.given.get(_said(text)) if self.dequeued and not waiting else None
        for turn in waiting[:1] or self.prompts[:1]:
            self.prompts.remove(turn)
        self.given, self.dequeued = {}, False
        return mistaken


def _saying(text: str, turns: list[Parsed]) -> list[Parsed]:
    return [turn for turn in turns if turn.id.startswith(_said(text))]


def _said(text: str) -> str:
    """Starts a queued turn's id, and so finds the turn again after its text was masked."""
    return short_hash("human", text.strip())
