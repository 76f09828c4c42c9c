"""Names that announce a secret, such as `DB_PASSWORD`, `apiKeyProd`, "API key" and "Passwort"."""

import re
import string
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from dream_tui.masking.keywords import Hit
from dream_tui.masking.patterns import word_set
from dream_tui.text import compiled


class Promise(Enum):
    """What a label leads one to expect."""

    PASSWORD = auto()
    """Chosen by a person, so even a plain word."""
    SECRET = auto()
    """The same, but the label also stands in front of harmless words."""
    TOKEN = auto()
    """Issued by a machine."""
    PASS = auto()
    """The bare word, which mostly speaks of tests."""
    PIN = auto()
    VAGUE = auto()
    """Most often no secret: "key", "auth"."""


class Label(NamedTuple):
    start: int
    end: int
    promise: Promise


PARTS = ("pass", "pw", "secre", "token", "key")
WORDS = word_set(
    """auth masterauth credential credentials creds pat psk pin salt phrase mnemonic contrase contrasena senha kennwort
    wachtwoord parola clave chave chiave jeton haslo heslo salasana senord ssel ifre ifresi sifre cl sandi"""
)
_EVERYDAY_WORDS = (
    "passed",
    "passes",
    "passing",
    "pass.",
    "pass,",
    "pass)",
    "pass\n",
    "PASSED",
    "tokens",
    "Tokens",
    "keys",
    "keyb",
    "keyw",
    "Keyb",
    "Keyw",
)
_KEYWORDS = WORDS.union(PARTS)
_OTHER_SCRIPTS = (
    "密码|密碼|口令|密钥|密鑰|秘钥|金鑰|令牌|パスワード|トークン|シークレット|キー|비밀번호|암호|토큰|키|"
    "пароль|Пароль|ПАРОЛЬ|токен|Токен|ключ|Ключ|секрет|Секрет|κωδικός|Κωδικός|סיסמה|كلمة المرور|كلمة السر|पासवर्ड|"
    "รหัสผ่าน|ật khẩu|Hasło|hasło"
)
_OTHER_SCRIPTS_FOR_KEY = word_set("キー 키 ключ Ключ")
_NOT_IN_OTHER_SCRIPTS = bytes([*range(0xC5), 0xE2, *range(0xEE, 0x100)])
"""In UTF-8: the bytes of Western letters, punctuation and emoji."""
_AFTER_PASS = r"""["'*]{0,2} {0,9}(?:[:=]|is )| [^ \n]{0,40}\d"""
_IN_NAMES = string.ascii_letters + string.digits + "_-ñÑöÖüÜéÉşŞ"
_LONGEST_PART = 48
_WORD = r"[A-ZÀ-Þ]?[a-zß-ž]+|[A-ZÀ-Þ]+(?![a-z])"
_PROMISES = (
    (
        Promise.PASSWORD,
        r".*pass(?:word|wd|phrase)|(?:db|pg|store|key|ssh|require|user|admin|root|smtp|bind)(?:pass|pwd?)|pwd?|psk",
    ),
    (
        Promise.SECRET,
        r".*(?:secret|passwort|kennwort|wachtwoord|passord|l[öo]senord|secretkey)|contrase[ñn]a|senha|parola|passe"
        r"|has[łl]o|heslo|salasana|.?ifre(?:si|m)?|sandi|secreto|clave|passcode|masterauth|mnemonic",
    ),
    (
        Promise.TOKEN,
        r".*(?<!tik)token|(?:api|access|private|auth|app|license|master)key|pass|pat|jeton|credentials?|creds",
    ),
    (Promise.PIN, r"pin"),
    (Promise.VAGUE, r"key|passwords|auth|salt|chave|chiave|clé|.*schlüssel"),
)
_KEYS_THAT_OPEN = word_set(
    """api access private account signing encryption master license licence auth app application subscription shared
    deploy admin service role client consumer session hmac jwt webhook recovery stream write ssh aes"""
)
_HARMLESS_KINDS = word_set(
    """public publishable pub cache primary foreign sort partition idempotency unique object storage row routing dedup
    lookup hash hashed index query translation host gpg site page next continuation design cancellation max eos bos
    pad"""
)
_QUALIFIERS = _KEYS_THAT_OPEN | _HARMLESS_KINDS | {"secret", "seed"}
_DESCRIPTIONS = word_set(
    """file path dir url uri name names type count limit len length size budget ttl expiry expires expiration timeout
    env var id ids header field method mode endpoint policy provider enabled required prefix usage at in rate seconds
    minutes days hash digest algorithm alg encoder regex pattern label placeholder hint error message ref arn version
    format input stdin manager store fingerprint address command rounds title text prompt class selector"""
)
_VARIANTS = word_set("prod production dev staging stage test live local old new value str base b plain confirmation")


def find(text: str, hits: list[Hit]) -> list[Label]:
    """In order."""
    labels, end = [], 0
    for position, keyword in hits:
        if position >= end and keyword in _KEYWORDS and not text.startswith(_EVERYDAY_WORDS, position):
            start, end = _name_around(text, position)
            promise = _promise(text[start:end], _qualifier_before(text, start))
            if promise and (promise is not Promise.PASS or compiled(_AFTER_PASS).match(text, end)):
                labels.append(Label(start, end, promise))
    if not text.isascii() and text.encode().translate(None, _NOT_IN_OTHER_SCRIPTS):
        labels += map(_label_in_other_script, compiled(_OTHER_SCRIPTS).finditer(text))
        labels.sort(key=lambda label: label.start)
    return labels


def _label_in_other_script(found: re.Match[str]) -> Label:
    return Label(*found.span(), Promise.VAGUE if found[0] in _OTHER_SCRIPTS_FOR_KEY else Promise.SECRET)


def _name_around(text: str, position: int) -> tuple[int, int]:
    start = max(0, position - _LONGEST_PART)
    before, after = text[start:position], text[position : position + _LONGEST_PART]
    return start + len(before.rstrip(_IN_NAMES)), position + len(after) - len(after.lstrip(_IN_NAMES))


def _qualifier_before(text: str, start: int) -> str:
    """The "API" of "API key"."""
    words = text[max(0, start - 16) : start].split()
    word = words[-1].lstrip("*_`\"'(|").lower() if words and text[start - 1] == " " else ""
    return word if word in _QUALIFIERS else ""


@lru_cache(maxsize=4096)
def _promise(name: str, word_before: str) -> Promise | None:
    """The last word that names a secret decides, with the words on either side of it."""
    words = [word_before, *(word.lower() for word in compiled(_WORD).findall(name))]
    for place in range(len(words) - 1, 0, -1):
        if promise := _promise_of_word(words[place]):
            promise = _qualified(promise, words[place - 1], words[place], name)
            return _with_ending(promise, words[place + 1 :]) if promise else None
    return Promise.SECRET if words[-2:] in (["seed", "phrase"], ["recovery", "phrase"]) else None


@lru_cache(maxsize=4096)
def _promise_of_word(word: str) -> Promise | None:
    return next((promise for promise, pattern in _PROMISES if compiled(pattern).fullmatch(word)), None)


def _qualified(promise: Promise, qualifier: str, word: str, name: str) -> Promise | None:
    if qualifier in _HARMLESS_KINDS and word in ("key", "keys", "token", "password"):
        return promise if name.lower() == "password" else None  # "The site password" is a password.
    if word == "pat" and "PAT" not in name and not name.endswith("_pat"):
        return None  # Short for "pattern".
    if word == "key":
        return _kind_of_key(qualifier, name)
    if word == "pass":
        return Promise.PASSWORD if compiled(r"\w_pass|\w_PASS|[a-z]Pass").search(name) else Promise.PASS
    return promise


def _kind_of_key(qualifier: str, name: str) -> Promise:
    if qualifier == "secret":
        return Promise.SECRET
    return Promise.TOKEN if qualifier in _KEYS_THAT_OPEN or "_KEY" in name else Promise.VAGUE


def _with_ending(promise: Promise, ending: list[str]) -> Promise | None:
    """`token_ttl` describes a token, `token_prod` is one, and `token_acme` may be."""
    if _VARIANTS.issuperset(ending):
        return promise
    if not _DESCRIPTIONS.isdisjoint(ending):
        return None
    return Promise.VAGUE if promise in (Promise.VAGUE, Promise.PASS, Promise.PIN) else Promise.TOKEN
