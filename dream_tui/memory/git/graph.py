"""How the commits that lead to one tip follow each other, and who made them."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from dream_tui.memory.git import identity
from dream_tui.memory.git.repository import Repository


class Bookmark(msgspec.Struct, frozen=True):
    """Names a commit also after a purge, which changes ids but keeps times and the shape of the history."""

    commit: str
    time: int
    depth: int
    email: str


class Node(NamedTuple):
    bookmark: Bookmark
    parents: list[str]


class Graph:
    def __init__(self, repo: Repository, tip: str) -> None:
        self.tip = tip
        self.nodes: dict[str, Node] = {}
        """Parents come before their children."""
        for row in repo.text("log", "--topo-order", "--reverse", "--format=%H %ct %P%x00%ae", tip).split("\n"):
            facts, _, address = row.partition("\0")
            commit, time, *parents = facts.split()
            depth = 1 + max((self.bookmark(each).depth for each in parents), default=0)
            self.nodes[commit] = Node(Bookmark(commit, int(time), depth, identity.normal(address)), parents)

    def bookmark(self, commit: str) -> Bookmark:
        return self.nodes[commit].bookmark

    def authors(self, but_for: "Graph | None" = None) -> set[str]:
        """The known ones."""
        commits = self.nodes.keys() - but_for.nodes.keys() if but_for else self.nodes
        return {self.bookmark(each).email for each in commits} - {""}

    def find(self, wanted: Bookmark | None) -> str | None:
        if not wanted or wanted.commit in self.nodes:
            return wanted.commit if wanted else None
        alike = (key for key in self.nodes if self.bookmark(key) == msgspec.structs.replace(wanted, commit=key))
        return next(alike, None)

    def pushed_since(self, start: str | None) -> list[Bookmark]:
        """The states that a remote went through, oldest first. A sync's merge has the remote as its last parent."""
        return list(self._back_to(start, side=-1))[::-1]

    def made_since(self, start: str) -> list[Bookmark]:
        """The states that this machine went through, oldest first."""
        return list(self._back_to(start, side=0))[::-1]

    def _back_to(self, start: str | None, side: int) -> Iterator[Bookmark]:
        later = {start}
        for commit, node in self.nodes.items():
            if not start or later.intersection(node.parents):
                later.add(commit)
        current: str | None = self.tip
        while current and current != start:
            yield self.bookmark(current)
            parents = [each for each in self.nodes[current].parents if each in later]
            current = parents[side] if parents else None
