"""A workspace's memory, opened anew for each step as the commands do."""

from dream_tui import settings
from dream_tui.actions import purge
from dream_tui.actions.access import Access
from dream_tui.memory import edits, review, undo
from dream_tui.memory.entry import Entry, Evidence, new_id
from dream_tui.memory.git import history
from dream_tui.memory.snapshot import is_markdown
from dream_tui.memory.store import Memory
from dream_tui.workspace import Workspace
from tests.helpers import run_git

KEY = "ghp_" + "a1B2c3D4e5" * 4


class Desk:
    def __init__(self, project, claude=True):
        self.workspace, self.claude, self.notices = Workspace(project), claude, []

    @property
    def memory(self):
        return Memory(self.workspace, settings.load(self.workspace), lambda: self.claude, self.notices.append)

    @property
    def repo(self):
        return self.workspace.data / "repo"

    def file(self, path="MEMORY.md"):
        return self.memory.layout.place(path)

    def read(self, path="MEMORY.md"):
        return self.file(path).read_text()

    def write(self, path, content):
        self.file(path).parent.mkdir(parents=True, exist_ok=True)
        self.file(path).write_bytes(content if isinstance(content, bytes) else content.encode())

    def replace(self, path, old, new):
        assert old in self.read(path)
        self.write(path, self.read(path).replace(old, new))

    def published(self):
        return {path: file.read_bytes() for path, file in self.memory.layout.files().items()}

    def committed(self):
        head = self.memory.snapshot()
        return {path: head.content(path) for path in head.tree if is_markdown(path)}

    def entries(self, status=None):
        return [each for each in self.memory.refreshed().entries.values() if status in (None, each.status)]

    def texts(self, status="active"):
        return sorted(each.text for each in self.entries(status))

    def entry(self, words):
        (found,) = [each for each in self.entries() if words in each.text and each.origin != "tidy"]
        return found

    def do(self, action, *arguments, **options):
        with self.memory.changing() as draft:
            action(draft, *arguments, **options)
        return draft.commit

    def add(self, text, **options):
        return self.do(edits.add, text, **options)

    def put(self, *entries):
        memory = self.memory
        with memory.changing("dream") as draft:
            for entry in entries:
                draft.put(entry)
        return draft.commit

    def accept(self, entry, text=None):
        return self.do(review.accept, self.memory.layout, entry, text)

    def log(self):
        return history.log(self.memory.repo)

    def revert(self, commit, **options):
        memory = self.memory
        return undo.revert(memory, undo.Request(history.find(memory.repo, commit), **options))

    def git(self, *arguments, check=True):
        return run_git(self.repo, *arguments, check=check)


def learned(text, day="2026-03-01", **fields):
    time = f"{day}T12:00:00.000Z"
    evidence = Evidence("session-1", f"turn-{new_id()}", text, (0, len(text)), time)
    return Entry(new_id(), text, **{"evidence": (evidence,), "created": time} | fields)


def traces(folder, words):
    """The files and git repositories under the folder that hold the words, reachable or not."""
    found = [file for file in folder.rglob("*") if file.is_file() and words.encode() in file.read_bytes()]
    repositories = (each.parent for each in folder.rglob(".git") if each.parent.name == "repo")
    return found + [
        each for each in repositories if words in run_git(each, "cat-file", "--batch-all-objects", "--batch")
    ]


def access_to(desk):
    access = Access(desk.workspace)
    access.for_writing = desk.memory
    return access


def purge_secrets(desk):
    access = access_to(desk)
    return purge.purge_secrets(access, purge.matches(access))
