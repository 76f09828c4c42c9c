"""Replace secrets in text. Each pattern runs only where one of its keywords occurs."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from dream_tui.settings import Settings
from dream_tui.text import printable, short_hash

MASK = "[masked]"
Mask = Callable[[str], str]

_TOKENS = {
    ("sk-",): r"sk-(?=[\w-]{0,200}[0-9A-Z])[\w-]{20,}",
    ("k_live_", "k_test_", "whsec_"): r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"): r"(?:gh[pousr]|github_pat)_\w{20,}",
    ("glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "glft-"): r"gl(?:pat|dt|rt|ptt|cbt|ft)-[\w-]{20,}(?:\.\w+)*",
    ("akia", "asia", "abia", "acca"): r"(?:AKIA|ASIA|ABIA|ACCA)[0-9A-Z]{16}\b",
    ("aiza", "ya29.", "gocspx-"): r"(?:AIza|ya29\.|GOCSPX-)[\w-]{24,}",
    ("xox", "xapp-"): r"(?:xox[a-z]|xapp)-[A-Za-z0-9-]{10,}",
    ("hf_", "gsk_", "r8_", "npm_", "xai-", "pplx-"): r"(?:hf_|gsk_|r8_|npm_|xai-|pplx-)[A-Za-z0-9]{30,}",
    ("pypi-", "nvapi-", "tvly-"): r"(?:pypi-Ag|nvapi-|tvly-)[\w-]{30,}",
    ("_v1_", "shpat_", "shpss_", "sbp_", "dapi"): r"(?:do[opr]_v1_|shpat_|shpss_|sbp_|dapi)[0-9a-f]{32,}",
    ("lin_api_", "ntn_", "sq0", "hvs.", "sntry"): r"(?:lin_api_|ntn_|sq0(?:csp|atp)-|hvs\.|sntry[su]_)[\w-]{22,}",
    ("sg.",): r"SG\.[\w-]{20,}\.[\w-]{20,}",
    ("age-secret-key-",): r"AGE-SECRET-KEY-1[0-9A-Z]{50,}",
    ("eyj",): r"eyJ[\w=-]{8,}\.[\w=-]{3,}\.[\w=-]*",
    (":aa",): r"\d{8,10}:AA[\w-]{33}",
    ("-us",): r"[0-9a-f]{32}-us\d{1,2}\b",
    ("twilio",): r"SK[0-9a-f]{32}\b",
    ("discord",): r"[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,}",
}
_NAME = (
    r"(?:pass(?:word|wd|phrase)|(?<![a-z])(?:pass|pwd|auth)|secret|token|credentials?"
    r"|(?:api|access|private|secret|account|signing|encryption|master|license|auth|app)[_ -]?key|(?-i:_KEY))"
    r"(?P<suffix>\d*(?:[_-][a-z0-9]{1,12}){0,3})"
)
_VALUE = r"""(?P<quote>\\?["'`])?(?P<secret>(?(quote)(?:(?!(?P=quote))(?:\\.|[^\n]))++|[^\s"'`]++))"""
_NOT_A_VALUE = re.compile(
    r"""\$(?:[A-Za-z_]\w*\W*$|[{(])|\{|<|%[({s]|%\w+%|\[|\*+$|x{3,}$|\.{3}|…|[|>][+-]?$|!!?\w+$
    |(?:str|string|int|integer|number|bool|boolean|bytes|text|any|none|null|nil|undefined|true|false|yes|no
       |required|optional|secretstr|varchar|&str|await|new|bearer|basic)\W*$
    |(?:os\.environ|process\.env|import\.meta|env\[)""",
    re.I | re.X,
)
_PATH = re.compile(r"(?:~|\.{1,2})/\S*$|(?:/[\w.@-]{1,24})+/?$|(?:/[\w.@-]+){3,}/?$(?<![A-Za-z0-9/]{40})")
_CODE = re.compile(r"[A-Za-z_][A-Za-z_.]*[(\[<]|[A-Za-z_]+(?:\??\.[A-Za-z_]+)+\W*$")
_DESCRIBES_A_SECRET = re.compile(
    r"(?:file|path|dir|url|uri|name|type|count|limit|len|length|size|budget|ttl|expiry|timeout|env|var|id|header"
    r"|field|method|mode|endpoint|policy|provider|enabled|required|prefix|usage|at|in|rate|seconds|minutes|days)$",
    re.I,
)


def _is_literal(found: re.Match[str]) -> bool:
    return not _NOT_A_VALUE.match(found["secret"])


def _is_assigned_secret(found: re.Match[str]) -> bool:
    value, sign = found["secret"], found["sign"]
    if not _is_literal(found) or _DESCRIBES_A_SECRET.search(found["suffix"]) or _PATH.match(value):
        return False
    is_password = found[0][:5].lower() in ("passw", "passp")
    if len(value) < (3 if is_password else 6):
        return False
    if found["quote"]:
        return is_password or " " not in value
    if _CODE.match(value):
        return False
    if not re.fullmatch(r"[A-Za-z_]+[,;.)]*", value):
        return True
    if sign == "=" and value[-1] not in ",)":
        return True
    # A bare word is a secret in a config file, but prose or a variable anywhere else.
    ends_line = found.string[found.end() : found.end() + 2].strip(" ")[:1] in ("", "\n", "\r", "#")
    return ends_line and value.isalpha() and not re.search(_NAME, value, re.I)


class _Rule(NamedTuple):
    keywords: tuple[str, ...]
    pattern: str
    accepts: Callable[[re.Match[str]], bool] = _is_literal


_RULES = (
    _Rule(
        ("private key",),
        r"(?P<secret>-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:(?s:.{0,16000}?)-----END [A-Z ]*-----"
        r"|(?:(?:\s|\\n)+[A-Za-z0-9+/=]{16,})*))",
    ),
    # A literal "\n" from escaped JSON may stand right before a token.
    *(_Rule(words, rf"(?a)(?:(?<![^\W_])|(?<=\\n))(?P<secret>{token})") for words, token in _TOKENS.items()),
    _Rule(("hooks.slack", "/webhooks/"), r"(?:hooks\.slack\.com/services|\.com/api/webhooks)/(?P<secret>[\w/-]{20,})"),
    _Rule(("://",), r"""://[^\s:/@"']{0,200}:(?!\d+[/?#])(?P<secret>[^\s"']{1,200})@(?=[\w\[$-])"""),
    _Rule(("://",), r"://(?P<secret>[A-Za-z0-9_-]{24,})@"),
    _Rule(
        ("authorization",),
        r"""(?i)authorization\\?["']?[ \t]*[:=][ \t]*\\?["']?(?:(?:bearer|basic|token|bot|apikey)[ \t]+"""
        r"""|(?=[a-z_-]*[0-9]))(?P<secret>[\w.~+/=:-]{6,})""",
    ),
    _Rule(("bearer ",), r"(?i)\bbearer (?=[a-z_.-]{0,200}\d)(?P<secret>[\w.~+/=-]{16,})"),
    _Rule(("cookie",), r"""(?i)\bcookie["']?:[ \t]*["']?(?P<secret>[\w.-]+=[^\n"']+)"""),
    _Rule(("curl",), r"""\s(?:-[A-Za-z]{0,4}[uU] ?|--(?:proxy-)?user[ =])["']?[^\s:"']*:(?P<secret>[^\s"']+)"""),
    _Rule(("mysql", "sshpass"), r"""(?:mysql\w*[^\n]{0,200}? -p|sshpass -p ?)["']?(?P<secret>[^\s"']{3,})"""),
    _Rule(
        ("--pass", "--token", "--api-key", "secret "),
        rf"--(?:password|passphrase|token|api-key|(?:client-)?secret) +(?!-)(?![a-z]{{1,5}}\b){_VALUE}",
    ),
    _Rule(
        ("?", "&"),
        r"(?i)[?&](?:[\w-]{0,30}(?:token|secret|password|signature|api[_-]?key)|key|sig|pwd|auth)="
        r"""(?P<secret>[^\s&#"'<>)]{4,})""",
    ),
    _Rule(
        ("pass", "pwd", "secret", "token", "key", "credential", "auth"),
        rf"""(?ai){_NAME}\\?["']?\]?(?P<sign>[ \t]*(?::[ \t]*(?:str|string)[ \t]*=|=>|:=|[:=：](?![=:]))[ \t]*){_VALUE}""",
        _is_assigned_secret,
    ),
    _Rule(
        ("password is", "key is", "token is", "secret is", "密码"),
        r"""(?ai)(?:(?:password|key|token|secret) is:? |密码[是为:：]+ ?)["'`]?(?=[a-z_!@#-]{0,99}\d)"""
        r"(?P<secret>[\w!@#%^&*+/=-]{6,})",
    ),
)
_compiled = cache(re.compile)


def masker(settings: Settings) -> Mask:
    """A function that makes text safe to store, send and show."""
    if not settings.mask:
        return printable
    own_patterns = [re.compile(pattern) for pattern in settings.mask_patterns]

    def mask(text: str) -> str:
        text = printable(text)  # First, since a colour code can split a secret in two.
        for pattern in own_patterns:
            text = pattern.sub(lambda found: MASK if found[0] else "", text)
        lowered = text.lower()
        for rule in _RULES:
            for keyword in rule.keywords:
                if keyword in lowered:
                    text = _apply(rule, text)
                    break
        return text

    return mask


def signature(settings: Settings) -> str:
    """Changes whenever text that was masked earlier would now be masked differently."""
    return short_hash(settings.mask, settings.mask_patterns, [rule.pattern for rule in _RULES])


def _apply(rule: _Rule, text: str) -> str:
    pattern = _compiled(rule.pattern)
    pieces, copied, position = [], 0, 0
    while found := pattern.search(text, position):
        if rule.accepts(found):
            pieces += [text[copied : found.start("secret")], MASK]
            copied = position = found.end("secret")
        else:
            # A harmless value can hold a secret, as in auth_url=https://host?password=x.
            position = max(found.start("secret"), found.end() - 2000, found.start() + 1)
    return "".join(pieces) + text[copied:]
