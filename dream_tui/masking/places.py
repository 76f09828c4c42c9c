"""Secrets that have no label, but a fixed place in a URL, a header, a command or a statement."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dream_tui.masking import values
from dream_tui.masking.keywords import Hit
from dream_tui.masking.labels import Promise
from dream_tui.masking.patterns import Span
from dream_tui.masking.values import Setting, Value
from dream_tui.text import compiled


class _Place(NamedTuple):
    keyword: str
    """A whole word in lower case. The pattern has to match at its first letter."""
    pattern: str
    """Its group is the secret."""
    promise: Promise | None = Promise.PASSWORD
    """None where the place leaves no doubt."""
    setting: Setting = Setting.LITERAL


_STRING = r"""["']([^"'\n]{1,200})["']"""
_USER_AND_PASSWORD = rf"""\( ?["'][^"'\n]{{1,80}}["'], ?{_STRING} ?\)"""
_PAIR = (
    r"[^\n:]{0,30}?(?::|\bis|\bare|\bwith|\bas)[* ]{1,4}"
    r"`?[\w.@+-]{2,60}`?(?: ?/ ?|:)`?([^\s`/,]{5,100})(?<![.)])(?![^\s`,.)])"
)
"""As in "Login: admin / …"."""
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]|-(?!----)){16,16000}+-----END [A-Z0-9 ]{0,50}-----"
    r"|(?:\s++(?:Proc-Type|DEK-Info):.*)*+(?:(?:\s|\\n)++[A-Za-z0-9+/=]{16,})++)"
)
_SAME_COMMAND = r"(?:[^\s|;&]++|[|;&](?![\s|&])|(?<=\\)\n|[ \t]++){0,60}?(?<=\s)"
_ARGUMENT = r"""(?!-)(?:["']|(?=[^"']))((?<=')[^'\n]+|(?<=")[^"\n]+|[^\s"'`]+)"""
_AFTER_USER = r"""["']?[^\s:"']{0,200}:([^\s"'`]+)"""


def _at(
    keywords: str, pattern: str, promise: Promise = Promise.PASSWORD, setting: Setting = Setting.LITERAL
) -> list[_Place]:
    return [_Place(keyword, pattern, promise, setting) for keyword in keywords.split()]


def _flag(programs: str, flag: str, subcommand: str = "") -> list[_Place]:
    """One letter means a password only to some programs: `mysql -p`, but not `mkdir -p`."""
    pattern = rf"[a-z]{{1,20}}+{subcommand}{_SAME_COMMAND}{flag}{_ARGUMENT}"
    return _at(programs, pattern)


_PLACES = (
    *_flag("mysql mysqldump mysqladmin mysqlsh mariadb unrar", "-p"),
    *_flag("sshpass mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh", "-p ?"),
    *_flag("redis valkey", "-a ", subcommand="-cli"),
    *_flag("sqlcmd zip unzip mosquitto ipmitool", "-P ?"),
    *_flag("ldapsearch ldapadd ldapmodify ldapwhoami", "-w "),
    _Place("login", rf"login {_SAME_COMMAND}-p {_ARGUMENT}"),
    _Place("curl", rf"curl {_SAME_COMMAND}(?:-[A-Za-z]{{0,4}}u ?|--user[ =]){_AFTER_USER}"),
    _Place("curl", rf"curl {_SAME_COMMAND}(?:-U ?|--proxy-user[ =]){_AFTER_USER}"),
    _Place("smbclient", rf"""smbclient {_SAME_COMMAND}-U ?["']?[^\s%]{{1,80}}%([^\s"']{{1,200}})"""),
    _Place("webhooks", r"(?<=\.com/api/)webhooks/([\w/-]{20,})", Promise.TOKEN),
    _Place("slack", r"(?<=hooks\.)slack\.com/(?:services|workflows|triggers)/([\w/-]{20,})", Promise.TOKEN),
    *_at("sig signature", r"(?i)(?<=[?&-])sig(?:nature)?=([\w%+/=-]{12,})", Promise.TOKEN),
    _Place(
        "authorization",
        r"""(?i)authorization\\?["']?\]?[ \t]{0,9}[:=,][ \t]{0,9}\\?["'`]?"""
        r"""(?:(?:bearer|basic|token|bot|apikey) )?([\w.~+/=:-]{6,})""",
        Promise.TOKEN,
    ),
    *_at("auth login httpbasicauth basicauth networkcredential", rf"[A-Za-z]+(?: ?= ?)?{_USER_AND_PASSWORD}"),
    _Place("auth", r"""auth["']: ?["']([A-Za-z0-9+/]{12,}=*)["']""", Promise.TOKEN),
    _Place("bearer", r"(?i)\bbearer ([\w.~+/=-]{12,})", Promise.TOKEN, Setting.PROSE),
    _Place(
        "cookie", r"""(?i)\bcookie["']?(?::[ \t]{0,9}| (?=["']))["']?([\w.-]{1,80}=(?![<$\[{.])[^\n"'`]{6,})""", None
    ),
    _Place("identified", rf"(?i)identified (?:with \w{{1,40}} )?by {_STRING}"),
    _Place("identified", r"(?:IDENTIFIED BY|identified by(?= \S{1,200};)) (\w[\w#$]{3,})"),
    *_at("login log creds credentials", rf"(?i)(?:log ?in|cred[a-z]+)\b{_PAIR}", Promise.SECRET, Setting.PROSE),
    *_flag("openssl", "-k "),
    *_flag("vercel doctl", "-t "),
    _Place("net", rf"net user [\w.-]{{1,60}} (?!/){_ARGUMENT}", setting=Setting.PROSE),
    _Place("rabbitmqctl", rf"rabbitmqctl (?:add_user|change_password) \S{{1,60}} {_ARGUMENT}"),
    _Place("getconnection", rf"getConnection\([^,\n]{{1,200}},[^,\n]{{1,60}}, ?{_STRING}"),
    _Place("jwt", rf"jwt\.(?:sign|verify|encode|decode)\((?:\{{[^}}\n]{{0,200}}\}}|[\w.]{{1,60}}), ?{_STRING}"),
    _Place("jdbc", r"jdbc:oracle:\w{1,9}:\w{1,60}/([^\s@]{1,200})@"),
    _Place("sqlplus", r"sqlplus \w{1,60}/([^\s@]{1,200})"),
    _Place(
        "htpasswd",
        r"""htpasswd -[A-Za-z]{0,4}b[A-Za-z]{0,4} (?:\S{0,200}[./]\S{1,200} )?\w{1,60} ["']?([^\s"']{1,200})""",
    ),
)
_BY_KEYWORD: dict[str, list[_Place]] = {}
for _place in _PLACES:
    _BY_KEYWORD.setdefault(_place.keyword, []).append(_place)

_ECHO = r"""echo (?:-n )?["']?"""
_PIPED = r"""([^\s"']{1,200})["']? ?\|[^\n|]{0,200}"""
_BEFORE_KEYWORD = (
    _Place("chpasswd", rf"{_ECHO}[\w-]{{1,40}}:{_PIPED}chpasswd"),
    _Place("stdin", rf"{_ECHO}{_PIPED}--password-stdin"),
    _Place("sudo", rf"{_ECHO}{_PIPED}sudo -S"),
    _Place("tcp", r":([^\s:]{1,200})@tcp\("),
)
"""The secret comes first, so these are searched in the whole of a text that has the keyword."""
_IN_URLS = (
    _Place("", r"""://[^\s:/"']{0,200}:(?!\d+[/?#])((?:[^\s"':]|:(?!//))+)@(?=[\w\[$-])"""),
    _Place("", r"://([A-Za-z0-9_-]{24,200})@", Promise.TOKEN),
)
WORDS = frozenset(place.keyword for place in (*_PLACES, *_BEFORE_KEYWORD))


def secrets(text: str, hits: list[Hit]) -> list[Span]:
    keywords = {keyword for _, keyword in hits}
    spans = [found.span(1) for place, found in _matches(text, hits, keywords) if _holds_a_secret(place, found)]
    if "key" in keywords and "PRIVATE KEY" in text:
        spans += (found.span() for found in compiled(_PRIVATE_KEY).finditer(text))
    return spans


def _matches(text: str, hits: list[Hit], keywords: set[str]) -> Iterator[tuple[_Place, re.Match[str]]]:
    if not WORDS.isdisjoint(keywords):
        yield from _at_keywords(text, hits)
        yield from _anywhere(text, (place for place in _BEFORE_KEYWORD if place.keyword in keywords))
    if "@" in text and "://" in text:
        yield from _anywhere(text, _IN_URLS)


def _holds_a_secret(place: _Place, found: re.Match[str]) -> bool:
    value = Value(found[1][:200], found.start(1), is_quoted=True)
    return place.promise is None or values.is_secret(value, place.promise, place.setting)


def _at_keywords(text: str, hits: list[Hit]) -> Iterator[tuple[_Place, re.Match[str]]]:
    read_until: dict[str, int] = {}
    for position, keyword in hits:
        for place in _BY_KEYWORD.get(keyword, ()):
            if position >= read_until.get(place.pattern, 0) and (
                found := compiled(place.pattern).match(text, position)
            ):
                read_until[place.pattern] = found.end()
                yield place, found


def _anywhere(text: str, places: Iterable[_Place]) -> Iterator[tuple[_Place, re.Match[str]]]:
    return ((place, found) for place in places for found in compiled(place.pattern).finditer(text))
