"""Find words such as "yesterday" that tell of an event, and write the day that they meant.

In a standing rule such as "default to today", the word means another day each time that it is read, so it stays.
"""

import re
from collections.abc import Callable, Iterator
from datetime import date, timedelta

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = ("a", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_DAYS = {"the day before yesterday": -2, "yesterday": -1, "last night": -1, "today": 0, "tonight": 0}
_DAYS |= {"this morning": 0, "this afternoon": 0, "this evening": 0, "the day after tomorrow": 2, "tomorrow": 1}
_CHINESE_DAYS = {"前天": -2, "昨天": -1, "昨晚": -1, "今天": 0, "今晚": 0, "明天": 1, "后天": 2}
_STEPS = {"last": -1, "this": 0, "next": 1, "上": -1, "本": 0, "这": 0, "下": 1, "去": -1, "今": 0, "明": 1}
_SPANISH_DAYS = {"antes de ayer": -2, "anteayer": -2, "ayer": -1, "anoche": -1, "hoy": 0, "esta mañana": 0}
_SPANISH_DAYS |= {"pasado mañana": 2, "mañana": 1}
_SPANISH_COUNTS = ("una", "un", "dos", "tres", "cuatro", "cinco", "seis", "siete", "ocho", "nueve", "diez")
_SPANISH_WEEKDAYS = ("lunes", "martes", "miércoles", "jueves", "viernes", "sábado", "domingo")
_SPANISH_UNITS = {"día": "day", "semana": "week", "mes": "month", "año": "year"}
_SPANISH_UNITS |= zip(_SPANISH_WEEKDAYS, _WEEKDAYS, strict=True)
_RELATIVE = re.compile(
    # Code and quotations are matched first, so that nothing inside them is.
    r"""`[^`\n]*`|"[^"\n]*"|“[^”\n]*”|(?<![A-Za-z0-9_./-])(?P<phrase>(?:"""
    rf"(?P<day>{'|'.join(_DAYS)})"
    rf"|(?<!the )(?<!every )(?P<step>last|this|next) (?P<unit>week|month|quarter|year|{'|'.join(_WEEKDAYS)})(?! of\b)"
    rf"|(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) (?P<span>day|week|month|year)s? ago"
    r")(?![A-Za-z0-9_(/'’-]|\.\w)|(?P<vague>(?:a few|several|a couple of) (?:days|weeks|months) ago|the other day))"
    r"|(?<![\w./-])(?P<spanish>"
    rf"(?<!la )(?<!una )(?<!cada )(?P<es_day>{'|'.join(_SPANISH_DAYS)})(?! en día| por hoy)"
    rf"|(?:el|la) (?:próxim[oa] (?P<es_next>{'|'.join(_SPANISH_UNITS)})"
    rf"|(?P<es_unit>{'|'.join(_SPANISH_UNITS)}) (?:(?P<es_past>pasad[oa])|que viene))"
    rf"|hace (?P<es_count>\d{{1,3}}|{'|'.join(_SPANISH_COUNTS)}) (?P<es_span>día|semana|mes|año)(?:e?s)?)(?![\w(/-])"
    rf"|(?P<chinese>(?<![之以目当提然最先说证声表如])(?:(?P<zh_day>{'|'.join(_CHINESE_DAYS)})"
    r"|(?<![线以一基版成样文脚])(?P<zh_step>[上本这下])个?(?:(?:周|星期)(?P<zh_weekday>[一二三四五六日天])?(?![期边围末])|(?P<zh_month>月))"
    r"|(?P<zh_year>[去今明])年))",
    re.I | re.A,
)
_ANCHORED = re.compile(r"\s*[(（,，]?\s*(?:is )?\d{4}-\d\d")
_PREPOSITION = re.compile(r"\b(?:of|since|until|till|by|from|before|after|for|to|than|starting|is|was|on)\s+$", re.I)
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|[。！？；\n]")
_CLAUSE_END = re.compile(rf"{_SENTENCE_END.pattern}|[,:] |[，：]| [—–-] ")
_MOVES_WITH_THE_DAY = re.compile(
    r"(?i)\b(?:defaults?|defaulting|fall(?:s|ing)? back|means|such as|e\.g|for example|like|relative|shows?|displays?"
    r"|filters?|preselect\w*|prefill\w*|(?:older|newer|later|earlier) than|por defecto|predeterminad\w|muestra)\b"
    r"|默认|預設|默認|缺省|显示|顯示|筛选|篩選|例如|比如"
)
"""The phrase is a value that a program works with, or a word that is only mentioned."""
_STANDING = re.compile(
    r"(?i)\b(?:always|never|every|each|whenever|if|unless|daily|nightly|weekly|monthly|must|should|siempre|nunca|cada)\b"
    r"|总是|總是|一律|每|如果"
)
_LIMIT = re.compile(r"(?i)(?:\b(?:until|till|since|as of|starting|effective|due|hasta|desde)\s+|[从從自到])$")
_HAPPENS = re.compile(
    r"(?i)\b(?:\w+[^e\W]ed|agreed|was|were|had|did|done|will|going to|due|deadline|broke|froze|frozen|began|went|came"
    r"|ran|made|took|got|said|told|found|lost|left|met|sent|built|wrote|chose|fell|hit|cut|kept|saw|became|spent|won"
    r"|starts|begins|ends|ships|lands|expires|closes|opens|launches|moves|go(?:es)?|happens|returns|leaves|resumes"
    r"|we(?: are|['’]re|['’]ll)? \w+|is (?:\w+ing|out|off|away|down)|don['’]t|do not)\b"
)
_IS = re.compile(r"(?i)\b(?:is|are)\s+$")


def phrases(text: str) -> list[str]:
    return [found[0] for found in _of_events(text)]


def absolute(text: str, today: date) -> str:
    """Phrases that name no certain day, week, month or year stay."""
    for found in reversed(list(_of_events(text))):
        before = text[: found.start()]
        if found["chinese"]:
            meant = _chinese(found, today)
        elif found["vague"]:
            continue
        else:
            meant = _spanish(found, today) if found["spanish"] else _english(found, today, before)
            meant = meant[0].upper() + meant[1:] if found[0][0].isupper() else meant
        text = before + meant + text[found.end() :]
    return text


def _of_events(text: str) -> Iterator[re.Match[str]]:
    matches = (found for found in _RELATIVE.finditer(text) if found["phrase"] or found["spanish"] or found["chinese"])
    return (found for found in matches if not _ANCHORED.match(text, found.end()) and _tells_of_event(found, text))


def _tells_of_event(found: re.Match[str], text: str) -> bool:
    before, after = text[: found.start()], text[found.end() :]
    clause = _around(before, after, _CLAUSE_END)
    if _MOVES_WITH_THE_DAY.search(clause):
        return False
    if _LIMIT.search(before) or _is_one_occasion(found):
        return True
    sentence = _around(before, after, _SENTENCE_END)
    if _STANDING.search(clause) or (_STANDING.search(sentence) and not _HAPPENS.search(clause)):
        return False
    is_english = bool(found["phrase"])
    return not is_english or bool(_HAPPENS.search(sentence) or _IS.search(before) or after.startswith(":"))


def _is_one_occasion(found: re.Match[str]) -> bool:
    """Rules seldom speak of "two weeks ago" or "next Friday", as they do of "today" and "last month"."""
    return bool(found["count"] or found["vague"] or found["es_count"]) or (found["unit"] or "").lower() in _WEEKDAYS


def _around(before: str, after: str, end: re.Pattern[str]) -> str:
    return f"{end.split(before)[-1]} {end.split(after)[0]}"


def _month(today: date, months: int) -> date:
    year, month = divmod(today.year * 12 + today.month - 1 + months, 12)
    return date(year, month + 1, 1)


def _monday(today: date, weeks: int) -> date:
    return today + timedelta(days=7 * weeks - today.weekday())


def _quarter(today: date, quarters: int) -> str:
    month = _month(today, 3 * quarters)
    return f"Q{(month.month + 2) // 3} {month.year}"


_PERIODS: dict[str, Callable[[date, int], str]] = {
    "week": lambda today, step: f"the week of {_monday(today, step)}",
    "month": lambda today, step: f"{_month(today, step):%Y-%m}",
    "quarter": _quarter,
    "year": lambda today, step: str(today.year + step),
}


def _named(today: date, unit: str, step: int) -> str:
    if unit in _PERIODS:
        return _PERIODS[unit](today, step)
    if unit in _WEEKDAYS:
        ahead = (_WEEKDAYS.index(unit) - today.weekday()) % 7
        step = ahead - 7 if step < 0 else ahead or 7 * step
    return str(today + timedelta(days=step))


def _number(count: str, words: tuple[str, ...]) -> int:
    return int(count) if count.isdecimal() else max(1, words.index(count.lower()))


def _english(found: re.Match[str], today: date, before: str) -> str:
    if found["day"]:
        unit, step = "day", _DAYS[found["day"].lower()]
    elif found["count"]:
        unit, step = found["span"].lower(), -_number(found["count"], _COUNTS)
    else:
        unit, step = found["unit"].lower(), _STEPS[found["step"].lower()]
    named = _named(today, unit, step)
    if _PREPOSITION.search(before):
        return named
    return f"in {named}" if unit in _PERIODS else f"on {named}"


def _spanish(found: re.Match[str], today: date) -> str:
    if found["es_day"]:
        return f"el {_named(today, 'day', _SPANISH_DAYS[found['es_day'].lower()])}"
    unit = _SPANISH_UNITS[(found["es_next"] or found["es_unit"] or found["es_span"]).lower()]
    if found["es_count"]:
        step = -_number(found["es_count"], _SPANISH_COUNTS)
    elif found["es_past"]:
        step = -1
    else:
        step = 1
    if unit == "week":
        return f"la semana del {_monday(today, step)}"
    return f"{'en' if unit in _PERIODS else 'el'} {_named(today, unit, step)}"


def _chinese(found: re.Match[str], today: date) -> str:
    if found["zh_day"]:
        return str(today + timedelta(days=_CHINESE_DAYS[found["zh_day"]]))
    if found["zh_year"]:
        return f"{today.year + _STEPS[found['zh_year']]}年"
    step = _STEPS[found["zh_step"]]
    if found["zh_month"]:
        return f"{_month(today, step):%Y-%m}"
    if weekday := found["zh_weekday"]:
        return str(_monday(today, step) + timedelta(days=min(6, "一二三四五六日天".index(weekday))))
    return f"{_monday(today, step)}那周"
