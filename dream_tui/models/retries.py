"""Decide whether a call that failed is made again, and after how long."""

import re
import time

from dream_tui import clock
from dream_tui.models.budget import Meter
from dream_tui.models.faults import Fault
from dream_tui.models.no_answer import LimitReached
from dream_tui.models.profile import Profile

_WAITS = (1, 2, 4)
_RETRY_SPAN = 20
_NAMED_WAITS_IN_VAIN = 5
_LONGEST_WAIT = 3600
"""A dream that is to wait for longer ends, and leaves the rest to a later one."""


class Retries:
    """Of one call."""

    def __init__(self, profile: Profile, meter: Meter) -> None:
        self.profile, self.meter = profile, meter
        self.made = 0
        self._own_waits = list(_WAITS)
        self._deadline = 0.0
        self._answers_at_named_waits: list[int] = []

    def next_wait(self, fault: Fault) -> float:
        """In seconds. Raises if waiting will not help."""
        if fault.kind == "usage_limit":
            raise self._deferral(fault, fault.wait)
        if fault.kind not in ("rate_limit", "passing"):
            raise fault.explained(self.profile)
        self.made += 1
        return self._named(fault) if fault.wait else self._own(fault)

    def _named(self, fault: Fault) -> float:
        """While other calls get through, this one has only lost the race for the next place."""
        if fault.wait > _LONGEST_WAIT:
            raise self._deferral(fault, fault.wait)
        self._answers_at_named_waits.append(self.meter.calls)
        if self._answers_at_named_waits.count(self.meter.calls) > _NAMED_WAITS_IN_VAIN:
            raise self._giving_up(fault)
        return fault.wait

    def _own(self, fault: Fault) -> float:
        self._deadline = self._deadline or time.monotonic() + _RETRY_SPAN
        if not self._own_waits or time.monotonic() + self._own_waits[0] > self._deadline:
            raise self._giving_up(fault)
        return self._own_waits.pop(0)

    def _giving_up(self, fault: Fault) -> Exception:
        is_daily = fault.kind == "rate_limit" and re.search(r"per.?day|free.tier", fault.said, re.I)
        return self._deferral(fault, 0) if is_daily else fault.explained(self.profile)

    def _deferral(self, fault: Fault, wait: float) -> LimitReached:
        resets = time.time() + (wait or _LONGEST_WAIT)
        until = f"until {clock.local(resets)}" if wait else "until it resets"
        reached = f"{self.profile.model} has reached a usage limit, so the rest waits {until}"
        return LimitReached(f"{reached} ({fault.said.rstrip('.')}).", resets)
