"""Browse sessions and their turns. Their text was masked as it entered the catalog."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Self

from dream_tui import clock, masking, settings, storage
from dream_tui.errors import DreamError
from dream_tui.sessions.catalog import database
from dream_tui.sessions.catalog.queries import EVERY_SESSION, Catalog
from dream_tui.sessions.catalog.queries import Session as Session
from dream_tui.sessions.catalog.queries import SessionFilter as SessionFilter
from dream_tui.sessions.catalog.queries import Turn as Turn
from dream_tui.workspace import Workspace

if TYPE_CHECKING:
    from dream_tui.memory.entry import Evidence
    from dream_tui.sessions.digest import Excerpt
    from dream_tui.sessions.work import Work as Work

END = 1 << 62
"""A key beyond every turn's."""
_SEARCHED_AT_ONCE = 200
_SMALL_ARCHIVE = 2_000_000


def catch_up(workspace: Workspace, progress: Callable[[int, int], None] | None = None, patience: float = 0) -> None:
    """Read what is new in the agents' stores, unless another process is at it for longer than `patience` seconds."""
    from dream_tui.sessions.catalog.indexer import refresh

    refresh(settings.load(), [workspace], progress, patience)


def stores() -> list[tuple[str, Path]]:
    """Each agent with a folder in which its sessions are looked for."""
    from dream_tui.sessions.readers.stores import roots

    return [(reader.AGENT, root) for reader, root in roots(settings.load())]


def retention() -> dict[str, float]:
    """The days after which each agent deletes a session. Of several stores, the shortest counts."""
    from dream_tui.sessions.readers.stores import roots

    shortest: dict[str, float] = {}
    for reader, root in roots(settings.load()):
        if root.is_dir() and (days := reader.retention_days(root)):
            shortest[reader.AGENT] = min(days, shortest.get(reader.AGENT, days))
    return shortest


class SessionBrowser:
    """The catalog as it is, for one thread. Close it, or use it in a `with`."""

    def __init__(self) -> None:
        self._catalog = Catalog(settings.load())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self._catalog.__exit__(kind, error, trace)

    def close(self) -> None:
        self._catalog.db.close()

    def stamp(self) -> int:
        """Differs from the last answer once another process has changed the catalog, or has made it anew."""
        if not database.file().exists():
            database.connect().close()
        return self._catalog.version()

    def follow_settings(self) -> None:
        """For a browser that lives long: text that is read from a transcript is masked by the settings of the day."""
        self._catalog.mask = masking.masker(settings.load())

    def sessions(
        self,
        workspace: Workspace | None,
        *,
        subagents: bool = False,
        limit: int = -1,
        only: SessionFilter = EVERY_SESSION,
    ) -> list[Session]:
        """Newest first. None stands for all workspaces."""
        return self._catalog.sessions(workspace, subagents=subagents, limit=limit, only=only)

    def session(self, name: str) -> Session:
        """By its id, or the start of it."""
        return self._catalog.session(name)

    def subagents(self, session: Session) -> list[Session]:
        return self._catalog.subagents(session)

    def work(self, session: Session) -> "Work":
        """Its branches, the files that it changed and the commits that it made. This reads the transcript."""
        from dream_tui.sessions.work import work_of

        return work_of(self._catalog, session)

    def turns(
        self, session: Session, after: int = 0, *, backwards: bool = False, typed: bool = False, limit: int = -1
    ) -> Iterator[Turn]:
        return self._catalog.turns(session, after, backwards=backwards, typed=typed, limit=limit)

    def turn(self, turn_id: str, session_id: str) -> Turn | None:
        return self._catalog.turn(turn_id, session_id)

    def texts(self, turns: Iterable[Turn]) -> dict[int, str]:
        """Each turn's whole text, by its key."""
        return self._catalog.texts(turns)

    def quoted(self, turn_id: str, session_id: str) -> tuple[Session, Turn]:
        """Where a quote was said."""
        turn = self.turn(turn_id, session_id)
        if not turn and storage.is_locked(database.lock_file()) and not database.is_complete():
            raise DreamError("The sessions are still being read.", "Try again in a moment.")
        if not turn:
            raise DreamError("That transcript is no longer on this machine.", "The quote stays with the entry.")
        return self._catalog.session_of(turn), turn

    def digest(self, session: Session, limit: int = -1) -> "list[Excerpt]":
        """What a dream would read of the first `limit` turns."""
        from dream_tui.sessions.digest import digest

        return digest(self._catalog, session, limit=limit)[0]

    def next_match(
        self, session: Session, start: int, direction: int, words: list[str], wanted: Callable[[], bool]
    ) -> Turn | None:
        """The first turn beyond `start` that holds one of the casefolded words, for as long as it is `wanted`."""
        other_end = 0 if direction > 0 else END
        for after in start, other_end:
            while wanted():
                batch = list(self.turns(session, after, backwards=direction < 0, limit=_SEARCHED_AT_ONCE))
                if not batch:
                    break
                texts = self.texts(batch)
                for turn in batch:
                    if any(word in texts[turn.key].casefold() for word in words):
                        return turn
                after = batch[-1].key
        return None

    def is_quick_to_read(self, session: Session) -> bool:
        """A compressed transcript is read from its start for every look."""
        packed = (file for file in self._catalog.files(session) if file.suffix != ".jsonl" and file.is_file())
        return sum(file.stat().st_size for file in packed) < _SMALL_ARCHIVE


def heading(session: Session) -> str:
    """The line that opens a session's digest."""
    from dream_tui.sessions import digest

    return digest.heading(session)


def evidence_in(session: Session, turn: Turn, text: str, quote: str) -> "Evidence":
    """The source of an entry that the user makes of a turn. `quote` is a part of the turn's `text`."""
    from dream_tui.memory.entry import Evidence
    from dream_tui.sessions.digest import Excerpt

    start, speaker = text.find(quote), Excerpt(session, turn, text, text).speaker
    span = (start, start + len(quote))
    return Evidence(session.id, turn.id, quote, span, clock.iso(turn.time), speaker, session.agent)
