"""Tell a person's words from the text that agents and their host apps send in the person's name."""

from dream_tui.text import compiled

_NOTICE = (
    r"\s*(?:"
    # Output, and messages from tasks and other agents. What follows their closing tag is the program's too.
    r"<(?:command-(?:name|message|args)|local-command-\w+|bash-(?:input|stdout|stderr)|user_shell_command|user_action"
    r"|[\w-]+[-_](?:notification|delegation)|(?:teammate|agent|peer|(?:cross-)?session)-message|scheduled-task"
    r"|heartbeat|turn_aborted|state_snapshot)[\s>]"
    r"|(?:Another Claude session|A peer session|The coordinator) sent a message[^\n]*:\n"
    r"|\[SYSTEM NOTIFICATION|\[Request interrupted by user|\w+ hook feedback:\n|Tool loaded\.\s*\Z"
    r'|\{"task_id":'
    # Instructions and summaries.
    r"|# AGENTS\.md instructions|Base directory for this skill: |Caveat: The messages below were generated"
    r"|This session is being continued from a previous conversation|Another language model started to solve"
    # The /dream command, once an agent has expanded it.
    r"|Repeat this output of dream-tui in one line:"
    # Gemini CLI's own messages.
    r"|I ran the following shell command:|System: (?:Please continue|Potential loop)"
    r"|Here is (?:the user's editor context|a summary of changes in the user's editor context)"
    r")"
)
_WRAPPER = (
    r"(?:system|ide|environment|hook|session|host|editor|browser|codex|collaboration|attached|loaded)[-_][\w-]+"
    r"|[\w-]+[-_](?:reminder|hook|metadata)|[\w-]+-(?:context|instructions?|info)"
    r"|(?:app|workspace|user)_(?:context|info|instructions)|skill|permissions"
)
"""The name of a tag that tells of the program or its state. People's own tags, such as <task> and <logs>, do not."""
_OPENING_WRAPPER = rf"\s*<({_WRAPPER})(?:\s[^<>]*)?>"
_CLOSING_WRAPPER = rf"</({_WRAPPER})>"
_ATTACHED = r"(?s)<(system-reminder|ide_\w+|hook_context)>.*?</\1>"
_AROUND_OWN_WORDS = r"</?(?:user-memory-input|user_query|user_request)>"
_PREAMBLE = r"(?sm)\s*#{1,2} [^\n]+:\n.*?^## My request(?: for Codex)?:\s*"
_PLAN_OPENING = r"\s*(?:Implement the following plan|PLEASE IMPLEMENT THIS PLAN):\s*"
_PLAN_MARKS = ("PLEASE IMPLEMENT THIS PLAN:\n", "If you need specific details from before exiting plan mode")
_PLAN_FEEDBACK = "\n\nUser feedback on this plan:"
_SLASH_COMMAND = r"/([\w:-]+)(?:\s+|$)"
_FOR_THE_PROGRAM = (
    r"add-dir|agents|auth|chat|clear|color|compact|compress|config|context|copy|directory|effort|export|extensions|fast"
    r"|hooks|ide|login|mcp|memory|model|output-style|permissions|plugins?|rename|restore|resume|branch|fork|settings"
    r"|stats|theme|tools|usage"
)
"""Commands that set the program up. Their arguments say nothing to the agent."""


def own_words(message: str) -> str:
    """What a person typed of a message, which may be nothing."""
    has_tags = "<" in message
    text = _without_opening_wrappers(compiled(_ATTACHED).sub("", message)) if has_tags else message
    if compiled(_NOTICE).match(text):
        return ""
    if preamble := compiled(_PREAMBLE).match(text):
        text = text[preamble.end() :]
    if has_tags:
        text = compiled(_AROUND_OWN_WORDS).sub("", _without_closing_wrappers(text.strip()))
    return text.strip()


def _without_opening_wrappers(text: str) -> str:
    start = 0
    while (opening := compiled(_OPENING_WRAPPER).match(text, start)) and not compiled(_NOTICE).match(text, start):
        closing = f"</{opening[1]}>"
        end = text.find(closing, opening.end())
        if end < 0:
            # A wrapper that was cut short has its tag on a line of its own. A person who asks about a tag does not.
            return "" if text.startswith("\n", opening.end()) else text[start:]
        start = end + len(closing)
    return text[start:]


def _without_closing_wrappers(text: str) -> str:
    while closing := compiled(_CLOSING_WRAPPER).fullmatch(text, max(0, text.rfind("</"))):
        start = text.rfind(f"\n<{closing[1]}")
        if start < 0:
            break
        text = text[:start].rstrip()
    return text


def handed_over(message: str, *, is_marked: bool = False) -> tuple[str, str] | None:
    """The plan in a message with which the program starts on an approved one, and what the person added to it."""
    opening = compiled(_PLAN_OPENING).match(message)
    if not (is_marked or (opening and any(mark in message for mark in _PLAN_MARKS))):
        return None
    plan, _, feedback = message[opening.end() if opening else 0 :].partition(_PLAN_FEEDBACK)
    return plan.strip(), feedback.strip()


def slash_command(text: str) -> tuple[str, str] | None:
    """The command in "/name arguments", and the person's words after it. One that sets the program up has neither."""
    command = compiled(_SLASH_COMMAND).match(text)
    if not command:
        return None
    if compiled(_FOR_THE_PROGRAM).fullmatch(command[1]):
        return "", ""
    arguments = text[command.end() :].strip()
    has_words = any(map(str.isalpha, arguments))
    return (f"/{command[1]}", arguments) if has_words else (text.strip(), "")
