import pytest

from dream_tui.dreaming.run import events

RULE = "Remember that invoices are due after 30 days."
PLAIN = "finance wants its money sooner, invoices are due after 14 days. update the default"


def test_a_plain_statement_is_kept_only_where_it_overturns_an_entry(world):
    world.session(PLAIN, days_ago=9)
    assert world.dream(model="offline", review="none").status == "unchanged"
    assert world.told(events.Decision) == []
    world.session(RULE, days_ago=5)
    world.session(PLAIN)
    world.dream(model="offline", review="none")
    assert world.texts() == ["invoices are due after 14 days."]
    assert world.texts("retired") == ["invoices are due after 30 days."]


@pytest.mark.parametrize(
    ("rule", "plain", "days_ago"),
    [
        (RULE, PLAIN, 9),
        (RULE, "are invoices due after 14 days?", 1),
        (RULE, "invoices are due after 14 days for now", 1),
        ("Always wrap handlers in a timeout.", "The handler was removed after the second call.", 1),
    ],
)
def test_other_talk_leaves_the_entry_alone(world, rule, plain, days_ago):
    world.session(rule, days_ago=5)
    world.dream(model="offline", review="none")
    world.session(plain, days_ago=days_ago)
    assert world.dream(model="offline", review="none").status == "unchanged"
    assert len(world.texts()) == 1
