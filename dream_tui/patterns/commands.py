"""Tool calls as the commands that they ran. This reads shell loosely, to compare commands and never to run them."""

import json
from dataclasses import dataclass
from functools import cached_property

from dream_tui.text import compiled

GAP = "…"

_SHELLS = r"(?i)bash|shell|(?:run_)?shell_command|exec(?:_command)?|local_shell|powershell|pwsh"
_EDITORS = r"(?i)(?:write|(?:multi|notebook)?edit|apply_patch|patch|replace|str_replace\w*)(?:_file)?"
_BOOKKEEPERS = r"(?i)todo\w*|task(?:create|update|list|get)|\w*plan\w*|toolsearch|askuser\w*"
_READERS = r"(?i)(?:read|view)(?:_file)?"
_FINDERS = r"(?i)glob|grep|ls|list\w*|search\w*"

_HERE_DOCUMENT = r"(?s)(?:\"\$\(cat )?<<-?\s*['\"]?(\w+)['\"]?.*?(?:\n\s*\1\b(?:\s*\)\")?|\Z)"
_TOKEN = (
    r"""(?s)&&|\|\||[;|\n]|\#[^\n]*"""
    r"""|(?:"(?:\\.|\$\([^()]*\)|[^"])*+(?:"|\Z)|'[^']*(?:'|\Z)|\$\([^)]*\)?|\\.|[^\s;|"'&]|&(?!&))+"""
)
_IN_SCRIPT = r"""\bexec_command\(\s*\{[^{}]*?\bcmd"?\s*:\s*("(?:\\["\\/bfnrt]|[^"\\\n])*")"""
_SEPARATORS = ("&&", "||", ";", "|", "\n")
_REDIRECTION = r"(?s)[\d&]?(?:>>?|<)(.*)"
_KEYWORDS = ("do", "then", "else", "if", "until", "while", "!", "(", "{", "time", "\\\n")
_ABSOLUTE_PATH = r"(?<![\w.:/~-])~?(?:/[^\s/'\"`:)]+){2,}((?:/[^\s/'\"`:)]+){3})"
_PLAIN_WORD = r"-{0,2}[A-Za-z][\w:,+-]*|[A-Z_]+=\S*"
_WORD = r"[a-z][a-z0-9]{2,}"

_LOOKS = (
    r"(?:cd|pwd|ls|cat|head|tail|less|echo|printf|grep|rg|find|fd|tree|wc|sort|uniq|cut|tr|tee|awk|sed(?! -i)"
    r"|jq|which|type|file|stat|du|diff|test|true|for|done|fi|exit|date|xargs|\[\[?|\w+=\S*$"
    r"|(?:\S+ )?git(?: -C \S+)? (?:status|diff|log|show|branch|ls-files|rev-parse|blame|remote))(?: |$)"
)
"""Commands that only look around or pass text on. They neither cause a failure elsewhere nor fix one."""
_LEADS_UP = r"(?:\S+ )?git(?: -C \S+)? (?:add|stash|fetch)\b|mkdir |source |export "
_PREPARES = (
    r"(?<![\w/.])(?:install|ci|sync|build|compile|generate|codegen|migrate|seed|setup|init|start|up|login|switch|pull"
    r"|rebase|stash|fetch|rm|clean|p?kill|mkdir|chmod|source|export|unset|activate|use|fix|fmt|format|write|tidy"
    r"|make$)(?![\w/.]|:check)"
)


@dataclass(frozen=True)
class Command:
    """One program with its arguments, or for any other tool, the tool's name with its main argument."""

    words: tuple[str, ...]
    in_shell: bool = True

    def __str__(self) -> str:
        return " ".join(self.words)

    @cached_property
    def only_looks(self) -> bool:
        if self.in_shell:
            return compiled(_LOOKS).match(str(self)) is not None
        return any(compiled(tools).fullmatch(self.words[0]) for tools in (_READERS, _FINDERS, _BOOKKEEPERS))

    @property
    def leads_up(self) -> bool:
        """It usually stands before the command that the line is about."""
        return compiled(_LEADS_UP).match(str(self)) is not None

    @property
    def prepares(self) -> bool:
        """It changes the surroundings, as a test or a check does not."""
        return self.in_shell and not self.only_looks and compiled(_PREPARES).search(" ".join(self.outline)) is not None

    @cached_property
    def head(self) -> tuple[str, ...]:
        """Such as `bun run build`, whichever flags and files come with it."""
        return tuple(word for word in self.outline if not word.startswith("-"))[:3]

    @cached_property
    def outline(self) -> tuple[str, ...]:
        """The program, subcommands and flags, without the paths, numbers and texts that differ each time."""
        return (self.words[0], *filter(compiled(_PLAIN_WORD).fullmatch, self.words[1:]))

    @cached_property
    def terms(self) -> frozenset[str]:
        """Of all but its quoted texts, such as a commit's message."""
        return terms_of(" ".join(word for word in self.words if " " not in word))


@dataclass(frozen=True)
class Call:
    """A call as the catalog describes it: the tool's name, a colon, and its main argument."""

    text: str

    @property
    def tool(self) -> str:
        return self.text.partition(":")[0]

    @property
    def argument(self) -> str:
        return self.text.partition(": ")[2]

    @property
    def is_shell(self) -> bool:
        return compiled(_SHELLS).fullmatch(self.tool) is not None

    @property
    def edits(self) -> bool:
        return compiled(_EDITORS).fullmatch(self.tool) is not None

    @property
    def reads(self) -> bool:
        return compiled(_READERS).fullmatch(self.tool) is not None

    @property
    def scripted(self) -> list["Call"]:
        """The shell calls in a script, from which Codex runs its commands."""
        lines = compiled(_IN_SCRIPT).findall(self.argument) if self.tool == "exec" else []
        return [Call(f"shell: {json.loads(line, strict=False)}") for line in lines]

    @cached_property
    def commands(self) -> list[Command]:
        if self.is_shell:
            return [Command(tuple(words)) for words in _split(self.argument) if words]
        words = (self.tool, short_paths(" ".join(self.argument.split())))
        return [Command(tuple(filter(None, words)), in_shell=False)] if self.tool else []


def terms_of(text: str) -> frozenset[str]:
    return frozenset(compiled(_WORD).findall(text.lower()))


def short_paths(text: str) -> str:
    """The end of a path is the same in every checkout and worktree."""
    return compiled(_ABSOLUTE_PATH).sub(rf"{GAP}\1", text)


def _split(line: str) -> list[list[str]]:
    commands: list[list[str]] = [[]]
    redirected = False
    for token in compiled(_TOKEN).findall(compiled(_HERE_DOCUMENT).sub(GAP, line)):
        redirection = compiled(_REDIRECTION).fullmatch(token)
        if token in _SEPARATORS:
            commands.append([])
        elif not (redirection or redirected or token[0] == "#" or (token in _KEYWORDS and not commands[-1])):
            commands[-1].append(short_paths(" ".join(token.split())))
        redirected = redirection is not None and not redirection[1]  # Its file is the next token.
    return commands
