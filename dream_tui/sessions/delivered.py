"""What dream's hooks said, where an agent keeps it in a command's output. It must never be learned back."""

import re

_OPENING = "Memory from dream-tui"
BLOCK = rf"{_OPENING}.*?(?:End of the memory from dream-tui\.|\Z)"
GUARD_OPENING = "Memory from dream-tui stopped this command before it ran"
_DELIVERED = re.compile(rf"(?:<hook_context>\s*)?{BLOCK}(?:\s*</hook_context>)?", re.S)


def was_stopped(output: str) -> bool:
    """A guard answered in the command's place, so the command never ran."""
    return GUARD_OPENING in output


def without_memory(output: str) -> str:
    """Blanked and not cut out, so that a quote's span still counts in the whole output."""
    if was_stopped(output):
        return ""
    if _OPENING not in output:  # The pattern has no fixed start, which makes it slow on long outputs.
        return output
    return _DELIVERED.sub(lambda found: " " * len(found[0]), output).rstrip()
