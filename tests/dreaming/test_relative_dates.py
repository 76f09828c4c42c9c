from datetime import date

import pytest

from dream_tui.dreaming.write import relative_dates


@pytest.mark.parametrize(
    "rule",
    [
        "Date pickers default to today.",
        "Use today as the start date.",
        "If no date was given, use today.",
        "The nightly job exports the orders placed yesterday.",
        "The dashboard shows this week first.",
        "Always compare with last month.",
        "Reject dates later than today.",
        "日期默认为今天",
        "La fecha es hoy por defecto.",
    ],
)
def test_a_standing_rule_keeps_its_words(rule):
    assert relative_dates.absolute(rule, date(2026, 3, 11)) == rule
    assert not relative_dates.phrases(rule)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("Never deploy until tomorrow.", "Never deploy until 2026-03-12."),
        ("The demo is tomorrow.", "The demo is 2026-03-12."),
        ("We moved to Fly yesterday. Default to today.", "We moved to Fly on 2026-03-10. Default to today."),
        ("Always pin it, it broke yesterday.", "Always pin it, it broke on 2026-03-10."),
    ],
)
def test_an_event_gets_its_day(text, meant):
    assert relative_dates.absolute(text, date(2026, 3, 11)) == meant
