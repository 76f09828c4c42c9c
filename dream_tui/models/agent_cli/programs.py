"""Claude Code and Codex as models, for people with a subscription and no key."""

import shutil

from dream_tui.errors import DreamError

PROGRAMS = {"claude": ("sonnet", "haiku", "opus"), "codex": ("default",)}
MAKERS = {"claude": "anthropic", "codex": "openai"}


def program_of(model: str) -> str:
    """The program behind a name such as claude-cli/sonnet. Empty for any other model."""
    return next((program for program in PROGRAMS if model.partition("/")[0] == f"{program}-cli"), "")


def present() -> list[str]:
    """Names for the picker. Any other name that the program accepts works too."""
    return [f"{program}-cli/{name}" for program, names in PROGRAMS.items() if not missing(program) for name in names]


def missing(program: str) -> DreamError | None:
    if shutil.which(program):
        return None
    fix = "Install it, or pick another model with `dream model`."
    return DreamError(f"The program `{program}` is not on PATH.", fix)
