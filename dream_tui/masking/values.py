"""Read the value at a place, and judge whether it can be a secret."""

from enum import Enum, auto
from typing import NamedTuple

from dream_tui.masking.labels import Promise
from dream_tui.masking.patterns import MASK, Span, word_set
from dream_tui.text import compiled


class Setting(Enum):
    """How surely what stands at a place is the value itself."""

    LITERAL = auto()
    """In quotes, in an env file, after a flag."""
    FIELD = auto()
    """All that follows `label:` on its line. It may also be a type, a variable or a remark."""
    PROSE = auto()
    """One word among others."""


class Value(NamedTuple):
    text: str
    start: int
    is_quoted: bool


CHOSEN = (Promise.PASSWORD, Promise.SECRET)
_JUDGED_LENGTH = 200
_QUOTED = r"""(?:[bru]?(\\?["']|`)(?:\1\1)?)(?P<value>(?:(?!\1)(?:\\.|[^\n]))*+)"""
_BARE = (
    r"""[“‘«「]?(?P<value>(?:[!#-%(-+\--:=-\[^_a-~¡-ɏ]|&(?!&|\w{1,40}=)|[;,](?![\w ]{1,40}=)(?=\w)"""
    r"""|\](?!\]>)|<(?!/|br\b)|\\(?![nr"]))*+)"""
)
_REFERENCE = r"""(?x)
    # variables and templates
    \$(?:[A-Z_][A-Z0-9_]*|[a-z_]+\d?|[a-z]+(?:[A-Z][a-z]+)+|\d|env:\w+)(?:$|[/:.\[-])
    | \\?\$[{(] | \#?\{ | < | \[ | \( | %[({s] | %\w+%$ | __\w+__$ | .*(?:\$\{|\{\{)
    | (?:os\.environ|process\.env|import\.meta|env[.:\[]|var\.|secrets\.|vault:|arn:|@Microsoft)
    # YAML's own signs, symbols, flags and patterns
    | [|>][+-]?$ | !!?[A-Za-z]+$ | [&*:@][a-z_]+$ | --?[a-z-]+$ | \^.*\$$
    # what is hashed, encrypted or cut short
    | ENC[\[(] | \$(?:2[aby]|argon2\w*|[156y])\$ | (?i:sha-?\d+|md5)[:-] | .*(?:\.{3}|…|\*{3}|•{3})
    # paths, addresses and dates
    | (?:~|\.{1,2})/ | [A-Z]:\\ | /(?:Users|home|etc|run|var|tmp)/
    | (?:/[a-z.][\w.@-]{0,24})+/?$ | [a-z_.-]+(?:/[a-z_.-]+\d?)+/?$
    | [\w./-]+\.(?:json|ya?ml|toml|txt|md|pem|key|env|[jt]sx?|py|go|rs|rb|sh|conf|kdbx|p12|com|org|io)(?::[\d:-]+)?$
    | [a-z][a-z0-9+]*:// | [\w.+-]+@[a-z-]+(?:\.[a-z]{2,})+$ | \d{4}-\d\d-\d\d"""
_CODE = r"""(?x)
    [!&*]?[A-Za-z_][\w.:?>-]*(?:!?\((?![\w!@\#]+\)\w)|\[|<[A-Za-z]+\d{0,2}(?:>|$))  # a call, an index or a type
    | [A-Za-z_]\w*(?:(?:[?!]?\.|::|->)[A-Za-z_]+\d{0,2})+!?$  # a member"""
_CONSTANT = r"[A-Z][A-Z0-9]*(?:_[A-Z]+\d?)+$"
_PLACEHOLDER = r"""(?ix)
    (?:.*[\W_])?(?:your|x{3,}|(?:example|placeholder|redacted|masked|dummy|fake|sample|todo|tbd|here|insert)(?![a-z]))
    | (?:change|replace)[_-]?(?:me|this|it|with) | (?:generate|paste|enter|put|set)[_-]
    | (?:my[_-]?)?(?:pass(?:word|wd)?|pwd?|secret|token|(?:api[_-]?)?key)$"""
_TECHNOLOGY = r"""(?ix)
    (?:oauth|auth|argon|pbkdf|sha|md|aes|rsa|[hrep]s|ed|x|p|secp|base|utf|uuid|saml|fido|tls|ssl|ntlm|hmac|blake|chacha
      |scram|pkcs|rfc|iso|u?int|[uif]|float|bytes|bip|s|ec|ipv|http|wpa|sigv|v|varchar|n?char|cve|mtls|jwt|aws|oidc)
      [-_.]?(?:v|sha-?)?\d{1,5}(?:[.-]\d+)*(?:id|[a-z]|k1|r1|array)?(?:[-_/+].*)?$
    | 1password | 2fa\b | k8s | i18n | e2e\b
    | \d+(?:\.\d+)?[+-]?(?:[kmhsdx]|ms|min|bits?|bytes?|chars?|characters?|days?|digits?)\b"""
_AMOUNT = r"(?i)[-~$]?(?:\d*\.\d+(?:e[+-]?\d+)?|\d+e[+-]\d+|\d{1,3}(?:[_,]\d{3})+|\d+[-/]\d+\+?)$"
_REMARKS = word_set(
    """str string int integer number bool boolean bytes text any none null nil undefined true false yes no on off char
    varchar secretstr object unknown optional mandatory empty blank unset missing hidden same default random invalid
    valid wrong incorrect correct weak strong ok fail todo n/a bcrypt scrypt argon crypt plain plaintext cleartext hash
    vault keychain keyring bitwarden lastpass keepass env environment prompt ask auto reset forgotten input value
    field bearer basic await new async function lambda user username email login below above manual sensitive
    include omit same-origin inherit secure
    required expired changed disabled enabled hashed encrypted unchanged never always"""
)
_SMALL_WORDS = word_set(
    """a an the is are be was not no of in on at to by for from with and or must should your you enter please see set
    use least same as per via if it this that password token secret key de la le el du der die ist muss"""
)
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_SPEAKABLE = r"(?i)(?=.*[aeiouy])(?!.*(?:[^aeiouy]{5}|q[^ul]))[a-z]{3,}$|(?:by|id|to|is|of|in|on|db)$"
_HASH_OR_ID = r"(?i)(?:[0-9a-f]{7,12}|[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$"


def read(text: str, position: int, limit: int = _JUDGED_LENGTH) -> Value:
    """The quoted string or the bare word that starts at `position`, without the punctuation after it."""
    if found := compiled(_QUOTED).match(text, position, position + limit):
        return Value(found["value"], found.start("value"), is_quoted=True)
    found = compiled(_BARE).match(text, position, position + limit)
    assert found
    word = found["value"]
    if not word.endswith("..."):
        word = word.rstrip(".:)]}|?»").removesuffix("**")
    return Value(word, found.start("value"), is_quoted=False)


def secret_at(text: str, position: int, promise: Promise, setting: Setting) -> Span | None:
    value = read(text, position)
    if not is_secret(value, promise, setting):
        return None
    if len(value.text) > _JUDGED_LENGTH // 2:
        value = read(text, position, limit=len(text))
    return value.start, value.start + len(value.text)


def is_secret(value: Value, promise: Promise, setting: Setting) -> bool:
    text = value.text
    if len(text) < 3 or _stands_for_something(value):
        return False
    if promise is Promise.PIN:
        return text.isdecimal() and 4 <= len(text) <= 8
    if promise is Promise.VAGUE:
        return _speaks_for_itself(text)
    if promise is Promise.PASS and compiled(r"(?i)test|.*/").match(text):
        return False
    return is_generated(text) or _is_chosen(text, promise, setting)


def _speaks_for_itself(text: str) -> bool:
    return len(text) >= 16 and is_generated(text) and not is_hash_or_id(text)


def is_generated(text: str) -> bool:
    """Letters and digits take turns, or the case does, and little of it can be spoken."""
    if len(text) < 8 or " " in text or not text.isascii():
        return False
    parts = compiled(r"[A-Za-z0-9]+").findall(text)
    pieces = compiled(_PIECE).findall(text)
    if len(pieces) - len(parts) < max(2, len(parts) // 2 + 1):
        return False
    spoken = sum(len(piece) for piece in pieces if compiled(_SPEAKABLE).match(piece))
    is_choppy = len(pieces) >= 7 and len(text) / len(pieces) < 3
    return is_choppy or spoken < 0.6 * sum(map(len, pieces))


def is_hash_or_id(text: str) -> bool:
    return bool(compiled(_HASH_OR_ID).match(text))


def _stands_for_something(value: Value) -> bool:
    """A variable, a path, a piece of code, the name of a method: all say where the secret is, or what it is like."""
    text = value.text
    if MASK[:-1] in text or compiled(_REFERENCE).match(text) or compiled(_CONSTANT).match(text):
        return True
    if compiled(_TECHNOLOGY).match(text):
        return all(len(part) < 12 for part in compiled(r"[\W_]").split(text))
    if value.is_quoted or not (code := compiled(_CODE).match(text)):
        return False
    return not any(map(is_generated, code[0].split(".")))


def _is_chosen(text: str, promise: Promise, setting: Setting) -> bool:
    """Whether it is a secret that a person thought of."""
    if compiled(_PLACEHOLDER).match(text) or compiled(_AMOUNT).match(text) or text.lower() in _REMARKS:
        return False
    if " " in text:
        return promise in CHOSEN and setting is not Setting.PROSE and _is_passphrase(text)
    if text.isdecimal():
        return len(text) >= _fewest_digits(promise, setting)
    if compiled(r"(?=.*[A-Za-z]).*(?:\d|[!@#$%^&*].)").match(text):
        return _is_word_with_digits(text, promise, setting)
    return _is_plain_word(text, promise, setting)


def _fewest_digits(promise: Promise, setting: Setting) -> int:
    if promise not in CHOSEN:
        return 10  # Tokens are also counted.
    return 6 if setting is Setting.PROSE else 4


def _is_passphrase(text: str) -> bool:
    """And not a message about one, such as "Enter your password"."""
    words = text.split()
    if not text.isascii() or text.startswith(" "):
        return False
    if len(words) >= 12 and text.islower():
        return all(map(str.isalpha, words)) and len(_SMALL_WORDS.intersection(words)) < 2
    is_message = not _SMALL_WORDS.isdisjoint(map(str.lower, words)) or not _REMARKS.isdisjoint(words[-1:])
    return not is_message and bool(compiled(r"[a-z ]+$|.*[\d!]").match(text))


def _is_word_with_digits(text: str, promise: Promise, setting: Setting) -> bool:
    if promise is Promise.PASSWORD:
        return len(text) >= 5
    if compiled(r"[a-z_.:-]+[_.:-]v\d+$").match(text):
        return False
    is_name = compiled(r"(?:[a-z]+\d*[_.:/-])+[a-z]*\d{0,4}$|[A-Z]?[a-z]+(?:[A-Z][a-z]+)+\d?$|[A-Z]+-\d+$").match(text)
    return len(text) >= 6 and (setting is Setting.LITERAL or not is_name)


def _is_plain_word(text: str, promise: Promise, setting: Setting) -> bool:
    if setting is Setting.PROSE or not compiled(r"[A-Za-z][!-~]*$").match(text):
        return False
    if compiled(r"[a-z]{20}|[A-Z]{20}").match(text):
        return True
    if promise not in CHOSEN:
        return setting is Setting.LITERAL and bool(compiled(r"[a-z]{14}").match(text))
    if setting is Setting.LITERAL:
        return not compiled(r"(?:[a-z]+(?:_pass|_secret|Pass|Secret)(?:word)?|Passwor[dt]|Senha)$").match(text)
    if text.count("-") >= 2:
        return promise is Promise.PASSWORD and _is_passphrase(text.replace("-", " "))
    is_lone_word = compiled(r"[a-z]+(?<!ed)(?<!ing)(?<!ly)(?<!able)(?<!tion)(?<!less)$").match(text)
    return promise is Promise.PASSWORD and bool(is_lone_word)
