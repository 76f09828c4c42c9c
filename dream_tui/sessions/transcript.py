"""What every agent's transcript is turned into, and what a reader has to offer."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

import msgspec

TurnKind = Literal["human", "assistant", "thinking", "call", "result", "context", "note"]
IN_TRANSCRIPT_ONLY = ("thinking", "result", "context")
"""Kinds whose text the catalog does not hold. It is fetched by position."""
_EDITING = re.compile(r"(?i)(?:(?:multi|notebook)?edit|write|replace)(?:_file)?: (.+)")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.M)


class TranscriptSource(NamedTuple):
    """A transcript as it stood when it was listed."""

    agent: str
    path: str
    size: int
    mtime: int


class Cursor(msgspec.Struct):
    """Positions count decompressed bytes. Only `frame_offset` is a place in a compressed file."""

    position: int = 0
    frame_offset: int = 0
    frame_position: int = 0
    damage: dict[str, int] = {}

    def report(self, problem: str) -> None:
        self.damage[problem] = self.damage.get(problem, 0) + 1


class Parsed(msgspec.Struct, array_like=True, gc=False):
    """A turn as a reader finds it.

    For a result, `text` is the command that it answers. Context has a text only where it sets the agent to work: a
    slash command's name, or a plan that was handed over, which is `scripted`.
    """

    kind: TurnKind
    id: str
    time: float
    text: str = ""
    part: int = 0
    failed: bool = False
    inherited: bool = False
    ordinal: int = 0
    position: int = 0
    pasted: str = ""
    scripted: bool = False
    after_stop: bool = False


class Header(msgspec.Struct):
    """What a file says about its session, as far as it was read."""

    id: str = ""
    cwd: str = ""
    title: str = ""
    parent: str = ""
    model: str = ""
    subagent: bool = False
    scripted: bool = False
    created: float = 0.0
    cuts_at: int | None = None
    """The ordinal from which this file replaces the session's earlier files."""
    remote: str = ""
    """With the branches and files, what tells whose worktree `cwd` was, once it is deleted."""
    branches: list[str] = []
    """The last is the one that the session was on at its end."""
    changed: list[str] = []
    """The files that the agent's tools have written."""

    def note_branch(self, branch: str) -> None:
        if branch and branch != "HEAD":
            self.branches = [*(each for each in self.branches if each != branch), branch]

    def note_changed(self, files: Iterable[str]) -> None:
        for file in files:
            if file not in self.changed:
                self.changed.append(file)


class Parser(msgspec.Struct):
    """Reads one file line by line. Its fields are stored, so that reading can resume after an append."""

    header: Header = msgspec.field(default_factory=Header)
    rewound: list[tuple[int, int]] = []
    """Spans of positions whose turns the user took back."""
    revised: list[str] = []
    """Ids of turns that were given before and have changed since."""
    inherited_before: int = 0
    open_calls: dict[str, str] = {}
    stopped: bool = False
    """Whether the person has interrupted the agent or refused a call, and neither has gone on since."""

    def feed(self, line: bytes, position: int) -> Iterable[Parsed]:
        raise NotImplementedError

    def unfinished(self) -> Iterable[Parsed]:
        """Turns that stand unless lines yet to be written say otherwise."""
        return ()

    def waiting(self) -> Iterable[Parsed]:
        """Every turn that the parser holds in its own fields."""
        return ()

    def typed(self, text: str, *, scripted: bool = False) -> Parsed:
        after_stop, self.stopped = self.stopped, False
        return Parsed("human", "", 0, text, part=-1, scripted=scripted, after_stop=after_stop)

    def succeeded(self, call: str) -> None:
        if edit := _EDITING.match(call):
            self.header.note_changed([edit[1]])
        elif "*** Begin Patch\n" in call:
            self.header.note_changed(_PATCHED.findall(call))


class Store(Protocol):
    """How an agent's records are got at. For all but a database, this is the module `files`."""

    def sources(self, agent: str, paths: Iterable[str]) -> Iterator[TranscriptSource]: ...

    def read_lines(self, path: Path, cursor: Cursor) -> Iterator[tuple[int, bytes]]: ...

    def lines_at(self, path: Path, positions: Iterable[int]) -> Iterator[tuple[int, bytes]]: ...


class Reader(Protocol):
    """One agent's store. Each reader is a module with these names."""

    AGENT: str
    STORE: Store

    def home(self) -> Path: ...

    def find(self, root: Path) -> Iterable[str]: ...

    def parser(self, path: Path, saved: bytes | None) -> Parser: ...

    def body(self, line: bytes, part: int) -> str:
        """The text of a turn that the catalog left in the transcript."""

    def titles(self, root: Path) -> dict[str, str]:
        """Session names that the agent keeps outside its transcripts."""

    def retention_days(self, root: Path) -> float | None: ...


class UnknownFormat(Exception):
    """The file as a whole cannot be read."""


def text_of(content: Any) -> str:
    """The text in a message's content: a string, or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        if "image" in str(content.get("type")):
            return "[image]"
        return text_of(content.get("text") or content.get("content"))
    return content if isinstance(content, str) else ""


def name_turns(turns: list[Parsed], record_id: str) -> None:
    """Number a record's turns. One that has an id already takes it as an ending, and leaves the others' as they are."""
    number = 0
    for turn in turns:
        if turn.id:
            turn.id = record_id + turn.id
        else:
            turn.id = f"{record_id}:{number}" if number else record_id
            number += 1


class _Arguments(msgspec.Struct):
    skill: Any = None
    command: Any = None
    cmd: Any = None
    file_path: Any = None
    filePath: Any = None
    notebook_path: Any = None
    dir_path: Any = None
    path: Any = None
    pattern: Any = None
    query: Any = None
    url: Any = None
    description: Any = None
    message: Any = None
    name: Any = None


_decode_arguments = msgspec.json.Decoder(_Arguments).decode


def describe_call(name: str, arguments: str | msgspec.Raw) -> str:
    """A tool's name with the one argument that says what it did."""
    try:
        main = next(filter(None, msgspec.structs.astuple(_decode_arguments(arguments))), "")
    except ValueError:
        main = arguments if isinstance(arguments, str) else ""
    return f"{name}: {command_line(main)}" if main else name


def command_line(command: object) -> str:
    if not isinstance(command, list):
        return str(command)
    if len(command) == 3 and command[1] in ("-c", "-lc"):  # A shell, and the script that it is given.
        return str(command[2])
    return " ".join(map(str, command))
