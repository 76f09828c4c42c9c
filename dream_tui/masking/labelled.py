"""Secrets beside their label: in settings, code, markup and sentences."""

import re
from collections.abc import Iterator

from dream_tui.masking import values
from dream_tui.masking.labels import Label, Promise
from dream_tui.masking.patterns import MASK, Span, word_set
from dream_tui.masking.values import Setting
from dream_tui.text import compiled

_QUOTE = r"""\\?["']"""
_LABEL_END = rf"""(?:{_QUOTE}|`)?\]?(?: ?\([\w ,.-]{{1,30}}\))?[*_]{{0,2}}(?:</(?:b|strong|code)>)?"""
_TYPE = r"(?::[ ]?&?(?:str|[Ss]tring|bytes|SecretStr)|[ ]string|\[\])"
_SIGN = rf"(?:is:|{_TYPE}[ ]?=|=>|[:?]=|[!=]==?|->|[:=：→](?![=:]))"
_MARKUP = r"(?:(?:\*\*|__|\*)(?=[\s`\w])[ \t]{0,40})?(?:</(?:b|strong)> ?)?(?:\*\*(?=\w)|<code>)?"
_ASSIGNMENT = rf"{_LABEL_END}(?P<sign>[ \t]{{0,40}}{_SIGN}[ \t]{{0,40}}){_MARKUP}"
_LITERAL_FOLLOWS = rf"""(?x)
    # name: DB_PASSWORD, value: …  and its forms in JSON, XML attributes and Terraform
    (?:{_QUOTE})?[,\s{{]{{1,60}}(?:type\ ?=\ ?string\s{{1,40}})?
      (?:{_QUOTE})?(?:Parameter)?(?i:value|default)(?:{_QUOTE})?\ {{0,9}}[:=]\ ?
    # <password>…  <entry key="password">…  <key>Password</key><string>…
    | (?:</\w{{1,9}}|")>\s{{0,40}}<(?:string|value)>
    | ["']?(?:\ [\w:]{{1,20}}="[^"\n]{{0,200}}"){{0,3}}>
      (?:<!\[CDATA\[|(?=[^<\n]{{1,999}}</)|\s{{1,40}}(?=[^\s<]{{1,999}}\s{{1,40}}</))
    # setPassword("…")  env.TOKEN || "…"  password: SecretStr = SecretStr("…")
    | (?:\(|["']?[\])]?\ (?:\|\||\?\?|or)[ ]
      |\ ?:?=\ ?(?:\[\]byte|SecretStr|String::from|ConvertTo-SecureString)[(\ ])(?=["'])
    # password: |
    | :\ [|>][+-]?\n\ {{1,40}}"""
_QUOTED_IN_SENTENCE = r"""(?: (?:for|of|on) [\w -]{1,30}?)?(?: (?:is|was|to):?)? (?=["'][^\n"']{6,100}["'])"""
_LAST_CELL = r"[*`]{0,2} {0,40}\| {0,40}(?=[a-z-]{1,60} {0,40}\|(?:\n(?![|:\s]{0,9}-)|$))"
_LINE_BELOW = r"[*:：]{0,3} ?\n\s{0,20}(?=[^\s,;|]{1,999}(?:\n|$))"
_NEXT_ARGUMENT = r"""["']?\)?(?:, ?|\.(?:fill|type|send_keys|unwrap_or)\()(?=["'])"""
_CALL_BEFORE = r"""(?i)(?:define|env\w*|get|fetch|set\w*|put|add\w*|fill|type|label|config)(?:\(["'][\w.#]*| :)$"""
_COMMANDS = word_set("ENV ARG set setx setenv config #define login WITH ENCRYPTED LOGIN with encrypted")
_COMMAND_BEFORE = (
    r"\b(?:(?:ENV|ARG|setx?|setenv|config|define) (?:-\w+ )?[\w.:/]*|login \S+\s+|(?i:with|encrypted|login) )$"
)
_DIRECTIVES = ("requirepass", "masterauth", "rootpw", "bindpw", "auth_pass", "wpa-psk")
_NEXT_WORD = r"""["']?(?: --body| -b)?[ \t]{1,40}(?:N(?='))?(?!-)"""
_LINE_END = r"[*`]{0,2}[ \t]{0,80}(?:\n|$|#|\\n)"
_SENTENCE = (
    r"[^\n.?!;。]{0,160}+(?:[.?!;](?=\S)[^\n.?!;。]{0,40}+){0,4}(?:(?<=[:：*])\s{1,20}(?:```\w{0,9}\n)?[^\n]{0,160})?"
)
_IN_WORD = r"[!#-&(-+.-9=?-Z^_a-z~-]"
_CANDIDATE = rf"(?<!{_IN_WORD})(?![A-Za-z][a-z./_)-]*+(?!{_IN_WORD}))[A-Za-z0-9$@#!+/]{_IN_WORD}{{5,}}"
"""A word that is more than small letters."""
_LINK_BEFORE = (
    r"(?i)(?:\b(?:is|was|to|be|now|s|ist|lautet|est|es|era|é|è|är|er|on|jest|je|adalah|là|это)\b:?|[:：=—–→|]| -"
    r"""|[是为為成了はが는은]|\A)[\s*"'`“「«]*$"""
)
_ID_BEFORE = (
    r"(?i)\b(?:commit|sha\d*|hash|id|uuid|digest|checksum|fingerprint|version|branch|session|request|run|in)\W*$"
)
_VALUE_BEFORE = (
    r"""(?<!\S)(\S{6,}) (?:(?:in|into|to) (?:the )?\S+ )?(?:is|as|for) (?:the|my|our|your) (?:[\w-]+ ){0,2}$"""
)
_PIN = r"(?: code)?(?: for [\w ]{1,30}?)? is:? (\d{4,8})\b"
_LONE_KEY = r"""[\s`"'](?=[A-Za-z0-9]{20})(?=[a-z0-9]{0,20}[A-Z])(?=[A-Za-z]{0,30}\d)([A-Za-z0-9]++)(?![/_=(-]|\.\w)"""
_NEARBY = 120
_MOST_WORDS_BETWEEN = 9


def secrets(text: str, labels: list[Label]) -> Iterator[Span]:
    masked_until = 0
    for label in labels:
        if label.start >= masked_until and (span := _secret_of(text, label)):
            masked_until = span[1]
            yield span


def _secret_of(text: str, label: Label) -> Span | None:
    if text.startswith(":-", label.end):  # A shell's default value.
        return values.secret_at(text, label.end + len(":-"), label.promise, Setting.LITERAL)
    if assignment := compiled(_ASSIGNMENT).match(text, label.end):
        setting = _setting_of(text, label, assignment)
        if span := values.secret_at(text, assignment.end(), label.promise, setting):
            return span
    if position := _literal_after(text, label):
        return values.secret_at(text, position, label.promise, Setting.LITERAL)
    return _in_table_or_below(text, label) or _in_sentence(text, label)


def _in_table_or_below(text: str, label: Label) -> Span | None:
    if found := compiled(_LAST_CELL).match(text, label.end):
        return values.secret_at(text, found.end(), label.promise, Setting.FIELD)
    found = compiled(_LINE_BELOW).match(text, label.end)
    return _if_meant(text, found.end(), ":", label.promise) if found else None


def _in_sentence(text: str, label: Label) -> Span | None:
    if label.promise is Promise.PIN:
        found = compiled(_PIN).match(text, label.end)
        return found.span(1) if found else None
    if label.promise is Promise.PASS and not text.startswith(" is ", label.end):
        return None
    if label.promise in values.CHOSEN and (found := compiled(_QUOTED_IN_SENTENCE).match(text, label.end)):
        return values.secret_at(text, found.end(), label.promise, Setting.LITERAL)
    return _later_in_sentence(text, label) or _earlier_in_sentence(text, label) or _key_nearby(text, label)


def _setting_of(text: str, label: Label, assignment: re.Match[str]) -> Setting:
    value = values.read(text, assignment.end())
    end = value.start + len(value.text)
    if value.is_quoted:
        is_markdown = text[assignment.end()] == "`"
        return Setting.FIELD if is_markdown else Setting.LITERAL
    if assignment["sign"] == "=":
        is_argument = text[end : end + 1] in (",", ")")
        return Setting.PROSE if is_argument else Setting.LITERAL
    if not compiled(_LINE_END).match(text, end):
        return Setting.PROSE
    is_variable = compiled(r"[A-Z]+_[A-Z_]+").fullmatch(text, label.start, label.end)
    return Setting.LITERAL if is_variable and text[label.end : value.start] == ": " else Setting.FIELD


def _literal_after(text: str, label: Label) -> int | None:
    """Where the value starts, in a syntax that has no `=` or `:` between it and the label."""
    if found := compiled(_LITERAL_FOLLOWS).match(text, label.end):
        return found.end()
    if found := compiled(_NEXT_ARGUMENT).match(text, label.end):
        return found.end() if _precedes(_CALL_BEFORE, text, label.start) else None
    found = compiled(_NEXT_WORD).match(text, label.end)
    if found and _takes_next_word(text, label, found.end()):
        return found.end()
    return None


def _takes_next_word(text: str, label: Label, position: int) -> bool:
    """After a flag, in a Dockerfile, in SQL or in .netrc. Prose also names flags: "the --token option"."""
    name = text[label.start : label.end]
    if name in _DIRECTIVES or (name == "PASSWORD" and text.startswith("'", position)):
        return True
    if not name.startswith("-") and not _follows_command(text, label):
        return False
    word = compiled(r"[A-Za-z]{1,40}\b(?![-\d@!#$%&*+])").match(text, position)
    return not word or _is_argument(text, label, word)


def _is_argument(text: str, label: Label, word: re.Match[str]) -> bool:
    """A plain word has to be long and to end its command, which must not read as a sentence."""
    name = text[label.start : label.end]
    if name.isalpha() and name.islower() and not _precedes(r"login \S+\s+$", text, label.start):
        return False
    return len(word[0]) > 6 and bool(compiled(r" ?(?:\n|$|-|\\)").match(text, word.end()))


def _follows_command(text: str, label: Label) -> bool:
    before = text[max(0, label.start - 80) : label.start].split()[-3:]
    return not _COMMANDS.isdisjoint(before) and bool(_precedes(_COMMAND_BEFORE, text, label.start))


def _precedes(pattern: str, text: str, position: int) -> re.Match[str] | None:
    return compiled(pattern).search(text, max(0, position - 100), position)


def _later_in_sentence(text: str, label: Label) -> Span | None:
    """In any language: "the password for staging is …", "das Passwort lautet …"."""
    sentence = compiled(_SENTENCE).match(text, label.end)
    assert sentence
    for word in compiled(_CANDIDATE).finditer(text, label.end, sentence.end()):
        between = text[label.end : word.start()]
        if MASK in between or "${" in between or len(between.split()) > _MOST_WORDS_BETWEEN:
            return None
        is_quoted = between.endswith(("`", '"', "'")) and text.startswith(between[-1], word.end())
        if span := _if_meant(text, word.start() - 1 if is_quoted else word.start(), between, label.promise):
            return span
    return None


def _if_meant(text: str, position: int, between: str, promise: Promise) -> Span | None:
    if not _is_meant(values.read(text, position).text, between, promise):
        return None
    return values.secret_at(text, position, promise, Setting.PROSE)


def _is_meant(word: str, between: str, promise: Promise) -> bool:
    """The looser a word's tie to the label, the more it has to look like a secret."""
    if compiled(_ID_BEFORE).search(between):
        return False
    is_linked = bool(compiled(_LINK_BEFORE).search(between))
    if values.is_hash_or_id(word):
        return is_linked and len(word) > 12 and len(between.split()) < 7
    if values.is_generated(word):
        return (is_linked or len(word) >= 12) and _is_opaque(word)
    return promise in values.CHOSEN and is_linked and bool(compiled(r"(?![\d_-]*$)[\w!@#$%^&*+-]+$|\d+$").match(word))


def _is_opaque(word: str) -> bool:
    """No name, path or assignment that merely has a generated part."""
    return not compiled(r"(?:req|msg|toolu|call|cus|ses|run|user|org|pk)_|//|.*=[^=]|[a-z.-]+/[a-z]{2}").match(word)


def _earlier_in_sentence(text: str, label: Label) -> Span | None:
    """As in "use … as the password"."""
    if not _precedes(r" (?:is|as|for) (?:the|my|our|your) ", text, label.start):
        return None
    if not (found := _precedes(_VALUE_BEFORE, text, label.start)):
        return None
    return _if_meant(text, found.start(1), "", label.promise)


def _key_nearby(text: str, label: Label) -> Span | None:
    """Even in the next sentence, a long random word is the key that was spoken of."""
    if label.promise is Promise.VAGUE:
        return None
    found = compiled(_LONE_KEY).search(text, label.end, label.end + _NEARBY)
    if not found or MASK in text[label.end : found.start()]:
        return None
    return _if_meant(text, found.start(1), text[label.end : found.start(1)], Promise.VAGUE)
