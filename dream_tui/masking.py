"""Replace secrets in text. A pattern is tried only where a keyword or a long word makes a secret possible."""

import re
import string
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from dream_tui.settings import Settings
from dream_tui.text import printable, short_hash

MASK = "[masked]"
Mask = Callable[[str], str]
Span = tuple[int, int]

_REVISION = 3
"""Raised when the code below judges a match differently, so that stored text is masked again."""
_TOKENS = (
    r"sk-(?=[\w-]{0,200}[0-9A-Z])[\w-]{20,}",
    r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    r"(?:gh[pousr]|github_pat)_\w{20,}",
    r"gl(?:pat|dt|rt|ptt|cbt|ft|soat|imt|agent|oas)-[\w-]{20,}(?:\.\w+)*",
    r"(?:AKIA|ASIA|ABIA|ACCA)[0-9A-Z]{16}\b",
    r"(?:AIza|ya29\.|GOCSPX-|dckr_pat_|ATATT3|sb_secret_|lsv2_(?:pt|sk)_)[\w-]{24,}",
    r"(?:xox[a-z]|xapp)-[A-Za-z0-9-]{10,}",
    r"(?:hf_|gsk_|r8_|npm_|xai-|pplx-|LTAI(?=\w*\d))[A-Za-z0-9]{20,}",
    r"(?:pypi-Ag|nvapi-|tvly-)[\w-]{30,}",
    r"(?:do[opr]_v1_|shpat_|shpss_|sbp_|dapi|SK|sk_)[0-9a-f]{32,}",
    r"(?:lin_api_|ntn_|sq0(?:csp|atp)-|hvs\.|sntry[su]_)[\w-]{22,}",
    r"SG\.[\w-]{20,200}\.[\w-]{20,}",
    r"AGE-SECRET-KEY-1[0-9A-Z]{50,}",
    r"eyJ[\w=-]{8,2000}+\.[\w=-]{3,}+\.[\w=-]*",
    r"(?:bot)?\d{8,10}:AA[\w-]{33}",
    r"[0-9a-f]{32}-us\d{1,2}\b",
    r"[MNO](?=\w{0,24}\d)[A-Za-z0-9]{23,25}\.[\w-]{6}\.[\w-]{27,}",
)
# A literal "\n" from escaped JSON may stand right before a token.
_TOKEN = rf"(?a)(?:(?<![^\W_])|(?<=\\[nt]))(?=[\w.:=-]{{15}})(?:{'|'.join(_TOKENS)})"
_WORD_SHAPE = bytes(
    ord("w" if chr(code) in string.ascii_letters + string.digits + "_-.:=" else " ") for code in range(256)
)
_LONG_WORD = b"w" * 15

_NAME = r"(?P<name>pass(?:word|wd|phrase)|(?<![a-z])(?:pass|pwd|auth)|secret|token|credentials?|key)"
_SUFFIX = r"(?P<suffix>\d*(?:[_-][a-z0-9]{1,12}){0,3})"
_SIGN = r"(?P<sign>[ \t]*(?::[ \t]*(?:str|string)[ \t]*=|=>|:=|[:=：](?![=:]))[ \t]*)"
_BARE = r"""(?:[^\s"'`&]|&(?!&|\w{1,40}=))++"""
_VALUE = rf"""(?P<quote>\\?["'`])?(?P<secret>(?(quote)(?:(?!(?P=quote))(?:\\.|[^\n]))++|{_BARE}))"""
_SECRET_KEY = (
    r"(?:(?i:(?:api|access|private|secret|account|signing|encryption|master|license|auth|app)[_ -]?key)|_KEY)$"
)
_RANDOM = r"(?=\w*\d)(?=\w*[a-z])(?=\w*[A-Z])[A-Za-z0-9]{24}"
_NOT_A_VALUE = r"""(?ix)\$(?:[A-Za-z_]\w*\W*$|[{(])|\{|<|%[({s]|%\w+%|\[|\*+$|x{3,}$|\.{3}|…|[|>][+-]?$|!!?\w+$
    |(?:str|string|int|integer|number|bool|boolean|bytes|text|any|none|null|nil|undefined|true|false|yes|no
       |required|optional|secretstr|varchar|&str|await|new|bearer|basic)\W*$
    |(?:os\.environ|process\.env|import\.meta|env\[)"""
_AMOUNT = r"(?i)-?\$?(?:\d*\.\d+(?:e[+-]?\d+)?|\d+e[+-]\d+|\d{1,9}|\d{1,3}(?:[_,]\d{3})+)\W*$"
_PATH = r"(?:~|\.{1,2})/\S*$|(?:/[\w.@-]{1,24})+/?$|(?:/[\w.@-]+){3,}/?$(?<![A-Za-z0-9/]{40})"
_CODE = r"[A-Za-z_][A-Za-z_.]*[(\[<]|[a-z]\w*_\w+(?:\[|(?:\.[a-z_]+)+\W*$)|[A-Za-z_]+(?:\??\.[A-Za-z_]+)+\W*$"
_DESCRIBES_A_SECRET = (
    r"(?i)(?:file|path|dir|url|uri|name|type|count|limit|len|length|size|budget|ttl|expiry|timeout|env|var|id|header"
    r"|field|method|mode|endpoint|policy|provider|enabled|required|prefix|usage|_at|_in|rate|seconds|minutes|days)$"
)
_compiled = cache(re.compile)  # On first use: most commands mask nothing.


def _is_literal(found: re.Match[str]) -> bool:
    return not _compiled(_NOT_A_VALUE).match(found["secret"])


def _is_assigned_secret(found: re.Match[str]) -> bool:
    name, value = found["name"].lower(), found["secret"]
    if name == "key" and not _names_a_secret_key(found):
        return bool(_compiled(_RANDOM).match(value[:200]))
    if _is_about_a_secret(found) or _repeats_its_name(found):
        return False
    is_password = name.startswith(("passw", "passp"))
    if len(value) < (3 if is_password else 6):
        return False
    if found["quote"]:
        return is_password or " " not in value
    return _is_bare_secret(found)


def _names_a_secret_key(found: re.Match[str]) -> bool:
    return bool(_compiled(_SECRET_KEY).search(found.string, max(0, found.start() - 12), found.end("name")))


def _is_about_a_secret(found: re.Match[str]) -> bool:
    """A placeholder, a setting such as `token_ttl`, a path, or a number of tokens."""
    value = found["secret"]
    if (
        not _is_literal(found)
        or _compiled(_DESCRIBES_A_SECRET).search(found["suffix"])
        or _compiled(_PATH).match(value)
    ):
        return True
    return found["name"].lower() == "token" and bool(_compiled(_AMOUNT).match(value))


def _repeats_its_name(found: re.Match[str]) -> bool:
    """As in `api_key=api_key`."""
    variable, end = found["secret"].rstrip(",;:.)]}"), found.end("suffix")
    before = found.string[max(0, end - len(variable)) : end].replace("-", "_")
    return variable == before or ("_" in variable and variable.lower() == before.lower())


def _is_bare_secret(found: re.Match[str]) -> bool:
    value = found["secret"]
    if _compiled(_CODE).match(value):
        return False
    if not re.fullmatch(r"[A-Za-z_]+[,;:.)\]}]*", value):
        return True
    if found["sign"] == "=" and value[-1] not in ",:)]}":
        return True
    # A bare word is a secret in a config file, but prose or a variable anywhere else.
    ends_line = found.string[found.end() : found.end() + 2].strip(" ")[:1] in ("", "\n", "\r", "#")
    return ends_line and value.isalpha() and not re.search(_NAME, value, re.I)


class _Rule(NamedTuple):
    keywords: tuple[str, ...]
    """In lower case. The pattern has to match where one of them starts."""
    pattern: str
    accepts: Callable[[re.Match[str]], bool] = _is_literal


_IN_COMMAND = r"(?:\\\r?\n|[^\n]){0,1000}?\s"
_USER_AND_PASSWORD = r"""["']?[^\s:"']{0,200}:(?P<secret>[^\s"']+)"""
_RULES = (
    _Rule(
        ("--",),
        r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:(?s:.{0,16000}?)-----END [A-Z0-9 ]*-----"
        r"|(?:\s+(?:Proc-Type|DEK-Info):.*)*(?:(?:\s|\\n)+[A-Za-z0-9+/=]{16,})*))",
    ),
    _Rule(("hooks",), r"hooks(?:\.slack\.com/services|(?<=\.com/api/webhooks))/(?P<secret>[\w/-]{20,})"),
    _Rule(("://",), r"""://[^\s:/"']{0,200}:(?!\d+[/?#])(?P<secret>[^\s"']{1,200})@(?=[\w\[$-])"""),
    _Rule(("://",), r"://(?P<secret>[A-Za-z0-9_-]{24,})@"),
    _Rule(
        ("auth",),
        r"""(?i)authorization\\?["']?[ \t]*[:=][ \t]*\\?["']?(?:(?:bearer|basic|token|bot|apikey)[ \t]+"""
        r"""|(?=[a-z_-]*[0-9]))(?P<secret>[\w.~+/=:-]{6,})""",
    ),
    _Rule(("bearer ",), r"(?i)\bbearer (?=[a-z_.-]{0,200}\d)(?P<secret>[\w.~+/=-]{16,})"),
    _Rule(("cookie",), r"""(?i)\bcookie["']?:[ \t]*["']?(?P<secret>[\w.-]+=[^\n"']+)"""),
    _Rule(("curl",), rf"curl{_IN_COMMAND}(?:-[A-Za-z]{{0,4}}u ?|--user[ =]){_USER_AND_PASSWORD}"),
    _Rule(("curl",), rf"curl{_IN_COMMAND}(?:-U ?|--proxy-user[ =]){_USER_AND_PASSWORD}"),
    _Rule(("mysql", "pass"), r"""(?:mysql[^\n]{0,200}? -p|(?<=ssh)pass -p ?)["']?(?P<secret>[^\s"']{3,})"""),
    _Rule(("--",), rf"--(?:password|passphrase|token|api-key|(?:client-)?secret) +(?!-)(?![a-z]{{1,5}}\b){_VALUE}"),
    _Rule(
        ("?", "&"),
        r"(?i)[?&](?:[\w-]{0,30}(?:token|secret|password|signature|api[_-]?key)|key|sig|pwd|auth)="
        r"""(?P<secret>[^\s&#"'<>)]{4,})""",
    ),
    _Rule(
        ("pass", "pwd", "secret", "token", "key", "credential", "auth"),
        rf"""(?ai){_NAME}{_SUFFIX}\\?["']?\]?{_SIGN}{_VALUE}""",
        _is_assigned_secret,
    ),
    _Rule(
        ("pass", "key", "token", "secret", "密码"),
        r"""(?ai)(?:(?:password|key|token|secret) is:? |密码[是为:：]+ ?)["'`]?(?=[a-z_!@#-]{0,99}\d)"""
        r"(?P<secret>[\w!@#%^&*+/=-]{6,})",
    ),
)
_BY_KEYWORD = {word: [rule for rule in _RULES if word in rule.keywords] for rule in _RULES for word in rule.keywords}
_RECHECKED = 2000


def masker(settings: Settings) -> Mask:
    """A function that makes text safe to store, send and show."""
    if not settings.mask:
        return printable
    own_patterns = [re.compile(pattern) for pattern in settings.mask_patterns]

    def mask(text: str) -> str:
        text = printable(text)  # First, since a colour code can split a secret in two.
        spans = _secrets(text)
        for pattern in own_patterns:
            spans += (found.span() for found in pattern.finditer(text) if found[0])
        return _replace(text, spans) if spans else text

    return mask


def signature(settings: Settings) -> str:
    """Changes whenever text that was masked earlier would now be masked differently."""
    return short_hash(_REVISION, settings.mask, settings.mask_patterns, _TOKEN, [rule.pattern for rule in _RULES])


def _secrets(text: str) -> list[Span]:
    spans: list[Span] = []
    shape = text.encode("ascii", "replace").translate(_WORD_SHAPE)
    start = shape.find(_LONG_WORD)
    while start >= 0:
        end = shape.find(b" ", start) % (len(shape) + 1)
        spans += map(re.Match.span, _compiled(_TOKEN).finditer(text, start, end))
        start = shape.find(_LONG_WORD, end)
    lowered = text.replace("İ", "i").lower()  # The one letter whose lower case is longer.
    for keyword in _BY_KEYWORD:
        if keyword in lowered:
            for rule in _BY_KEYWORD[keyword]:
                spans += _matches(rule, keyword, text, lowered)
    return spans


def _matches(rule: _Rule, keyword: str, text: str, lowered: str) -> Iterator[Span]:
    match, position = _compiled(rule.pattern).match, 0
    while (position := lowered.find(keyword, position)) >= 0:
        if not (found := match(text, position)):
            position += 1
        elif rule.accepts(found):
            yield found.span("secret")
            position = found.end()
        else:
            # A harmless value can hold a secret, as in auth_url=https://host?password=x.
            position = max(position + 1, found.end() - _RECHECKED)


def _replace(text: str, spans: list[Span]) -> str:
    pieces: list[str] = []
    copied = 0
    for start, end in sorted(spans):
        if start >= copied:
            pieces += (text[copied:start], MASK)
        copied = max(copied, end)
    return "".join(pieces) + text[copied:]
