"""When hand-written entries came into a memory. They have no record that would say so."""

from dream_tui.memory.entry import Entry
from dream_tui.memory.git import history
from dream_tui.memory.snapshot import Snapshots


class Arrivals:
    """Reads the log once, however many entries it is asked about."""

    def __init__(self, snapshots: Snapshots) -> None:
        self._repo = snapshots.repo
        self._oldest_first = history.log(self._repo)[::-1]
        first_commits = (commit for commit in self._oldest_first if not commit.parent)
        self._found = {key for commit in first_commits for key in snapshots.at(commit.id).entries}

    def time_of(self, entry: Entry) -> float:
        """Zero if it was there before dream first saw the memory."""
        if entry.id in self._found:
            return 0
        naming = next((commit for commit in self._oldest_first if f" {entry.id}: " in commit.message), None)
        commits = [naming] if naming else history.of_entry(self._repo, entry)
        return commits[-1].time if commits and commits[-1].parent else 0
