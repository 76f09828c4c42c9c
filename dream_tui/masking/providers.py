"""Keys and tokens that their provider's format gives away, wherever they stand."""

import string
from collections.abc import Iterator

from dream_tui.masking.patterns import Span
from dream_tui.text import compiled

_BY_PREFIX = {
    "sk-": r"(?=[\w-]{0,200}[0-9A-Z])[\w-]{20,}",
    "sk_(?:live|test|prod)_ rk_(?:live|test|prod)_ whsec_": r"[A-Za-z0-9]{16,}",
    "gh[pousr]_ github_pat_": r"\w{20,}",
    "gl(?:pat|dt|rt|ptt|cbt|ft|soat|imt|agent|oas)-": r"[\w-]{20,}(?:\.\w+)*",
    "AKIA ASIA ABIA ACCA": r"[0-9A-Z]{16}\b",
    r"AIza ya29\. GOCSPX- dckr_[po]at_ sb_secret_ lsv2_(?:pt|sk)_": r"[\w-]{24,}",
    "xox[a-z]- xapp-": r"[A-Za-z0-9-]{15,}",
    r"hf_ gsk_ r8_ npm_ xai- pplx- LTAI(?=\w{0,40}\d)": r"[A-Za-z0-9]{20,}",
    r"pypi-Ag nvapi- tvly- ATATT3 ABSK ops_eyJ xkeysib- PMAK- AKCp EAAA sk\.eyJ": r"[\w=.-]{30,}(?<!\.)",
    "do[opr]_v1_ shp(?:at|ss|ca|pa)_ sbp_ dapi SK sk_ pul- rubygems_ bkua_ sgp_": r"[0-9a-f]{32,}",
    r"lin_api_ ntn_ sq0(?:csp|atp)- hv[sbr]\. sntry[su]_ pscale_(?:tkn|pw|oauth)_ tskey-": r"[\w-]{22,}",
    r"SG\.": r"[\w-]{20,200}\.[\w-]{20,}",
    "AGE-SECRET-KEY-1": r"[0-9A-Z]{50,}",
    "eyJ": r"(?:[A-Za-z0-9=]|[_-](?!eyJ)){8,}+\.[\w=-]{3,}+\.[\w=-]*",
    "pat": r"(?:[A-Za-z0-9]{14}\.[0-9a-f]{64}|-(?:na|eu)\d-[0-9a-f-]{36})",
    r"bot\d \d": r"\d{7,9}:AA[\w-]{33}",
    "[0-9a-f]": r"[0-9a-f]{31}-us\d{1,2}\b",
    "[MNO]": r"(?=\w{0,24}\d)[A-Za-z0-9]{23,25}\.[\w-]{6}\.[\w-]{27,}",
    r"atlasv1\.": r"[\w=-]{40,}",
    # These could also open a name, so a digit and a capital have to follow.
    r"glsa_ glc_ figd_ nfp_ rnd_ re_ phx_ pcsk_ napi_ npg_ AVNS_ vc[pik]_ f[om][12]_ csk- NRAK- CFPAT- CCIPAT_ secret_"
    r" dp\.(?:pt|st|sa|ct)\.(?:[a-z_-]{2,30}\.)? live_(?<!pk_live_) pat_ api_ sk_": (
        r"(?=\w{0,40}\d)(?=\w{0,40}[A-Z])(?=\w{0,12}[A-Za-z0-9]{15})[\w=-]{15,}"
    ),
}
_FORMATS = "|".join(f"(?:{prefixes.replace(' ', '|')}){rest}" for prefixes, rest in _BY_PREFIX.items())
# Opening with the character before the token lets `re` skip ahead. That may be a literal "\n" from escaped JSON.
_TOKEN = rf"(?a)[^A-Za-z0-9](?:(?<=\\)[nt])?(?=[\w.:=-]{{20}})({_FORMATS})"
_NAME = (
    r"(?:(?!sk-|xox)"
    r"(?:[A-Z]?[a-z]{2,14}+(?![a-z])|[A-Z]{2,14}+(?:_|(?!\w))|[a-z]?[0-9]{1,4}+[a-z]?[_.:=-]|[_.:=-]))++"
)
"""Short words strung together, as in `step-02-addLoginPage.md`."""
_SAMPLE = r"(?i)[_-](?:x{12,}|your[_-][a-z_-]+)$"


def _shape_of(character: str) -> str:
    if character in string.ascii_letters + string.digits + "_-":
        return "w"
    return "." if character in ".:=" else " "


_SHAPES = bytes(ord(_shape_of(chr(code))) for code in range(256))
_LONG_RUN = b"w" * 20


def secrets(text: str, ascii_text: bytes) -> list[Span]:
    """The formats are tried only in words that have a long run without a dot, and are more than a name."""
    spans: list[Span] = []
    shape, end = ascii_text.translate(_SHAPES) + b" ", 0
    while (run := shape.find(_LONG_RUN, end)) >= 0:
        start, end = shape.rfind(b" ", 0, run) + 1, shape.find(b" ", run)
        if not compiled(_NAME).fullmatch(text, start, end):
            spans += _tokens(text, start, end)
    return spans


def _tokens(text: str, start: int, end: int) -> Iterator[Span]:
    before = text[start - 1] if start else " "
    for found in compiled(_TOKEN).finditer(before + text[start:end]):
        if not compiled(_SAMPLE).search(found[1][:100]):
            yield start - 1 + found.start(1), start - 1 + found.end(1)
