"""The rules of this package, as a dreamer."""

from collections.abc import Sequence
from dataclasses import replace

from dream_tui.dreaming.dreamers import offline
from dream_tui.dreaming.dreamers.findings import Question, Verdict
from dream_tui.dreaming.dreamers.protocol import Distilled, Progress
from dream_tui.dreaming.read.windows import Window


class OfflineDreamer:
    def distill(self, batch: Sequence[Window], progress: Progress) -> tuple[list[list[Distilled]], str]:
        results = []
        for window in batch:
            progress.begin(window)
            found = [replace(each, by_rules=True) for each in offline.find(window)]
            results.append([Distilled(window, [*found, *offline.possible_reversals(window, found)])])
            progress.finish()
        return results, ""

    def compare(self, questions: Sequence[Question]) -> dict[str, Verdict]:
        return {}

    def close(self) -> None:
        pass
