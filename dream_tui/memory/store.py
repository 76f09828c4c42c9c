"""A workspace's memory. Every change goes through `changing`: take in outside edits, commit, publish."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

from dream_tui import paths, storage
from dream_tui.errors import DreamError, explain
from dream_tui.masking import masker
from dream_tui.memory import leftovers, tombstones
from dream_tui.memory.change import Author
from dream_tui.memory.draft import Draft
from dream_tui.memory.git import message
from dream_tui.memory.git.repository import Files, Repository, blob_id
from dream_tui.memory.intake import Intake
from dream_tui.memory.markdown import index, syntax
from dream_tui.memory.markdown.merge import merge
from dream_tui.memory.publish.layout import Layout, markdown_in
from dream_tui.memory.publish.publisher import Edit, Publisher
from dream_tui.memory.publish.state import load_state
from dream_tui.memory.snapshot import FORMAT_FILE, PERSONAL_MARK, Snapshot, Snapshots, is_markdown
from dream_tui.settings import Settings
from dream_tui.workspace import Workspace

_LOCK_PATIENCE = 60
_PUBLISH_ROUNDS = 5


class Memory:
    def __init__(
        self,
        workspace: Workspace,
        settings: Settings,
        has_claude_sessions: Callable[[], bool] = bool,
        notify: Callable[[str], None] = lambda _: None,
        deliver: Callable[["Memory"], None] = lambda _: None,
    ) -> None:
        """`deliver` is called under the write lock whenever HEAD has moved."""
        self.workspace, self.settings = workspace, settings
        self.repo = Repository(workspace.data / "repo")
        self.snapshots = Snapshots(self.repo, paths.cache_dir() / "memory" / f"{workspace.data.name}.msgpack")
        self._has_claude_sessions, self._notify, self._deliver = has_claude_sessions, notify, deliver
        self._said: set[str] = set()
        self._intent = self.repo.dot_git / "dream-unfinished"
        self._taken_from_repository: Files = {}
        self._hold, self._is_holding = workspace.data / "unpublished", False

    @cached_property
    def publisher(self) -> Publisher:
        state = load_state(self.workspace, self.settings, self._has_claude_sessions)
        return Publisher(self.workspace, self.repo, state, self.notify)

    @property
    def layout(self) -> Layout:
        return self.publisher.layout

    def notify(self, text: str) -> None:
        if text and text not in self._said:
            self._said.add(text)
            self._notify(text)

    def snapshot(self) -> Snapshot:
        """HEAD, or before the first commit the files as they are. Changes nothing."""
        head = self.snapshots.head()
        return head if head.commit else Snapshot.of_files(self.publisher.read())

    def refreshed(self) -> Snapshot:
        """As `snapshot`, after committing outside edits and finishing any publishing."""
        if self.repo.head():
            try:
                with self.locked():
                    self.settle()
            except (DreamError, OSError) as error:
                self.snapshots.head()  # Raises if the memory cannot even be read.
                self.notify(explain(error))
        found = self.snapshot()
        if not found.commit:
            self._warn_of_unreadable(found.parsed, found.parsed)
        return found

    def adopt(self) -> None:
        """Make the first commit, if there are files to make it of."""
        if not self.repo.head() and self.publisher.read():
            with self.locked():
                self.settle()

    def graveyard(self) -> tombstones.Graveyard:
        return tombstones.Graveyard(tombstones.all_of(self.snapshots, self.snapshots.head()))

    @contextmanager
    def changing(self, by: Author = "you") -> Iterator[Draft]:
        """One commit, unless the draft stays as it is or the block raises. Keep the block short: it holds the lock."""
        with self.locked():
            self._release_hold()
            # The first commit fixes the layout, so with no memory yet it waits for a real change.
            blank = not (self.repo.dot_git.exists() or self.publisher.read())
            if not blank:
                self.settle()
            draft = Draft(Snapshot() if blank else self.snapshots.latest)
            yield draft
            if blank:
                if draft.files().keys() == {FORMAT_FILE}:
                    return
                self._start({})
                draft.base = self.snapshots.latest
            if self._commit(draft, by):
                self._publish()
                self.repo.pack()
                for notice in leftovers.notices(draft) if by == "you" else ():
                    self.notify(masker(self.settings)(notice))

    @contextmanager
    def locked(self) -> Iterator[None]:
        if self.repo.lock:
            yield
            return
        with storage.locked(self.workspace.register() / "write.lock", _LOCK_PATIENCE) as lock:
            if lock is None:
                raise DreamError("Another dream process has been writing this memory for a minute.", "Try again.")
            self.repo.lock = (lock,)
            self.__dict__.pop("publisher", None)  # Another process may have published since.
            try:
                yield
            finally:
                self.repo.lock = ()

    @contextmanager
    def unpublished(self) -> Iterator[None]:
        """For a change that browsing brings about. It is published with the next dream or ordinary change."""
        with self.locked():
            self._hold.touch(0o600)
            self._is_holding = True
            try:
                yield
            finally:
                self._is_holding = False

    @property
    def is_unpublished(self) -> bool:
        return self._hold.exists()

    def _release_hold(self) -> None:
        if not self._is_holding:
            self._hold.unlink(missing_ok=True)

    @contextmanager
    def moving_head(self) -> Iterator[None]:
        """Have the working tree follow HEAD, in the next process if this one dies on the way."""
        storage.write_atomically(self._intent, (self.snapshots.latest.commit or "").encode(), durable=False)
        yield
        self._finish_check_out(self.snapshots.latest.tree)

    def settle(self) -> None:
        """With the lock held: finish what a crash left, commit outside edits, and publish."""
        if self.repo.dot_git.is_dir():
            self.repo.clear_stale_locks()
        if not self.snapshots.head().commit:
            self._start(self.publisher.read())
        if obstacle := self.repo.obstacle():
            raise obstacle
        if self._intent.exists():
            before = self._intent.read_text()
            self._finish_check_out(self.repo.tree(before) if before else {})
        if self.publisher.state.head not in ("", self.snapshots.latest.commit) and self._head_is_by_hand():
            self._commit(Draft(self.snapshots.latest), "outside", rebuild_anyway=True)
        self._take_in_repository()
        self.publisher.recover(self.snapshots.latest)
        self._take_in_displaced()
        self._take_in_published()
        self._publish()

    def _start(self, found: dict[str, bytes]) -> None:
        self.repo.create()
        self.publisher.state.bases.clear()  # The repository may be a lost one's successor.
        if not found and self.settings.layout == "auto":
            self.publisher.keep_apart()
        draft = Draft(Snapshot())
        draft.rewrite(found, {})
        draft.subject = "The memory as it was found"
        if self.workspace.is_personal:
            draft.extra[PERSONAL_MARK] = b"This is a personal memory. Dream never merges it with a project's.\n"
        self.publisher.save()
        self._commit(draft, "outside")

    def _head_is_by_hand(self) -> bool:
        return "\nDream-By: " not in self.repo.message(self.snapshots.latest.commit or "HEAD")

    def _finish_check_out(self, before: dict[str, str]) -> None:
        after = self.snapshots.head().tree
        changed = {path: after.get(path) for path, _ in before.items() ^ after.items()}
        earlier = {path: before[path] for path in changed if path in before and is_markdown(path)}
        contents = self.repo.blobs([*filter(None, changed.values()), *earlier.values()])
        files = {path: contents[blob] if blob else None for path, blob in changed.items()}
        self._check_out(files, {path: contents.get(blob) for path, blob in earlier.items()})
        self._intent.unlink()

    def _check_out(self, files: Files, earlier: Files) -> None:
        """An edit that was made in the working tree meanwhile stays there, for the next commit."""
        for path in filter(is_markdown, files):
            known = self._taken_from_repository.pop(path, earlier.get(path))
            files[path] = merge(known, files[path], storage.read_if_present(self.repo.path / path))
        self.repo.check_out(files)

    def _take_in_repository(self) -> None:
        edits = self._edits_in_repository()
        self._taken_from_repository = {path: edit.content for path, edit in edits.items()}
        self._take_in(edits)
        if self._taken_from_repository:  # These edits changed no file, but still lie in the working tree.
            self._check_out({path: self.snapshots.latest.content(path) for path in self._taken_from_repository}, {})

    def _edits_in_repository(self) -> dict[str, Edit]:
        head = self.snapshots.latest
        found: Files = dict.fromkeys(filter(is_markdown, head.tree))
        found |= {path: (self.repo.path / path).read_bytes() for path in markdown_in(self.repo.path)}
        changed = (path for path, new in found.items() if new is None or blob_id(new) != head.tree.get(path))
        return {path: Edit(head.content(path), found[path]) for path in changed}

    def _take_in_published(self) -> None:
        edits = self.publisher.edits()
        every_file_changed = edits.keys() >= self.publisher.state.bases.keys()
        emptied = every_file_changed and not any((edit.content or b"").strip() for edit in edits.values())
        intake = self._take_in(edits, emptied=emptied)
        self.publisher.acknowledge(intake.edits, self.snapshots.latest)
        if edits and emptied and (commit := intake.draft.commit):
            self.notify(f"Another program emptied {self.layout.folder}. `dream revert {commit[:8]}` brings it back.")

    def _take_in_displaced(self) -> bool:
        displaced = self.publisher.displaced()
        self._take_in(displaced)
        self.publisher.drop_displaced()
        return bool(displaced)

    def _take_in(self, edits: dict[str, Edit], *, emptied: bool = False) -> Intake:
        intake = Intake(self.snapshots.latest, self.settings, edits)
        if not edits:
            return intake
        if emptied and intake.head.active:
            intake.draft.subject = "Outside edit: the memory folder was emptied"
            intake.draft.trailers.append(("Reason", "emptied"))
        intake.run(self.repo, self.graveyard, self.publisher.is_checked_out)
        self._commit(intake.draft, "outside")
        for notice in intake.notices():
            self.notify(notice)
        return intake

    def _commit(self, draft: Draft, by: Author, *, rebuild_anyway: bool = False) -> str | None:
        if draft.fast_forward:
            with self.moving_head():
                self.repo.move_head(draft.fast_forward, draft.base.commit)
            draft.commit = draft.fast_forward
            return draft.commit
        if not (rebuild_anyway or draft.also_merges or draft.files()):
            return None
        if draft.base.commit:
            self.notify(index.rebuild(draft, self.layout))
        files = draft.files()
        self._warn_of_unreadable(draft.documents, files)
        if files or draft.also_merges:
            parents = list(filter(None, [draft.base.commit, draft.also_merges]))
            with self.moving_head():
                draft.commit = self.repo.commit(files, message.compose(draft, files, by), parents)
        return draft.commit

    def _warn_of_unreadable(self, documents: Mapping[str, list[syntax.Block]], among: Iterable[str]) -> None:
        for path in among:
            if syntax.is_opaque(documents.get(path, [])):
                self.notify(f"{path} is not UTF-8 text, so it is kept but its entries are not read. Save it as UTF-8.")

    def _publish(self) -> None:
        try:
            for _ in range(0 if self.is_unpublished else _PUBLISH_ROUNDS):
                if self._publish_once():
                    break
                self._take_in_published()
        except OSError as error:
            self.notify(f"The change is committed, but not yet written to the memory folder. {explain(error)}")
        self._deliver_if_moved()
        self.publisher.save()

    def _publish_once(self) -> bool:
        """False if someone else wrote meanwhile."""
        try:
            undisturbed = self.publisher.publish(self.snapshots.latest)
            # This also gives a writer that had a replaced file open the time to finish.
            self._deliver_if_moved()
        finally:
            displaced = self._take_in_displaced()
        return undisturbed and not displaced

    def _deliver_if_moved(self) -> None:
        if self.publisher.state.head != self.snapshots.latest.commit:
            self._deliver(self)
            self.publisher.state.head = self.snapshots.latest.commit or ""
