"""Porter's suffix stripping for English (1980). Hooks may import this, so it imports nothing."""

_COMPOUND_ENDINGS = {
    "ational": "ate", "tional": "tion", "enci": "ence", "anci": "ance", "izer": "ize", "bli": "ble", "alli": "al",
    "entli": "ent", "eli": "e", "ousli": "ous", "ization": "ize", "ation": "ate", "ator": "ate", "alism": "al",
    "iveness": "ive", "fulness": "ful", "ousness": "ous", "aliti": "al", "iviti": "ive", "biliti": "ble", "logi": "log",
}  # fmt: skip
_DERIVED_ENDINGS = {"icate": "ic", "ative": "", "alize": "al", "iciti": "ic", "ical": "ic", "ful": "", "ness": ""}
_ANY_REPLACED = (*_COMPOUND_ENDINGS, *_DERIVED_ENDINGS)
_LAST_ENDINGS = (
    "ement", "ance", "ence", "able", "ible", "ment", "ant", "ent", "ism", "ate", "iti", "ous", "ive", "ize", "al", "er",
    "ic", "ou",
)  # fmt: skip


def stem(word: str) -> str:
    """The stem of a lower-case word. Anything but three or more ASCII letters comes back as it is."""
    if len(word) < 3 or not word.isascii() or not word.isalpha():
        return word
    word = _without_tense(_singular(word))
    if word.endswith("y") and "v" in _shape(word[:-1]):
        word = word[:-1] + "i"
    if word.endswith(_ANY_REPLACED):  # Few words have one, and a hook stems a whole prompt.
        word = _replace_ending(_replace_ending(word, _COMPOUND_ENDINGS), _DERIVED_ENDINGS)
    return _tidy_end(_without_last_ending(word))


def _shape(word: str) -> str:
    """A "v" for each vowel and a "c" for each consonant. After a consonant, y is a vowel."""
    shape = ""
    for letter in word:
        is_vowel = letter in "aeiou" or (letter == "y" and shape.endswith("c"))
        shape += "v" if is_vowel else "c"
    return shape


def _measure(word: str) -> int:
    return _shape(word).count("vc")


def _ends_short(word: str) -> bool:
    return _shape(word).endswith("cvc") and word[-1] not in "wxy"


def _singular(word: str) -> str:
    if word.endswith(("sses", "ies")):
        return word[:-2]
    return word if word.endswith("ss") else word.removesuffix("s")


def _without_tense(word: str) -> str:
    if word.endswith("eed"):
        return word[:-1] if _measure(word[:-3]) else word
    base = word.removesuffix("ed") if word.endswith("ed") else word.removesuffix("ing")
    if base == word or "v" not in _shape(base):
        return word
    if base.endswith(("at", "bl", "iz")) or (_measure(base) == 1 and _ends_short(base)):
        return base + "e"
    is_doubled = base[-2:-1] == base[-1] and base[-1] not in "aeioulsz"
    return base[:-1] if is_doubled else base


def _replace_ending(word: str, replacements: dict[str, str]) -> str:
    for ending, replacement in replacements.items():
        if word.endswith(ending):
            base = word.removesuffix(ending)
            return base + replacement if _measure(base) else word
    return word


def _without_last_ending(word: str) -> str:
    endings = ("ion",) if word.endswith(("sion", "tion")) else _LAST_ENDINGS
    if not word.endswith(endings):
        return word
    base = word.removesuffix(next(filter(word.endswith, endings)))
    return base if _measure(base) > 1 else word


def _tidy_end(word: str) -> str:
    if word.endswith("e"):
        base = word[:-1]
        if _measure(base) > 1 or (_measure(base) == 1 and not _ends_short(base)):
            word = base
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word
