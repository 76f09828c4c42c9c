"""Personal memory in a dream with a model."""

from dream_tui.actions import entries, personal
from dream_tui.actions.access import Access
from dream_tui.workspace import Workspace
from tests.dreaming.test_asking import replies

HABIT = "Always explain a git command before you run it."


def test_a_lesson_about_the_person_is_only_suggested_and_once_moved_is_not_learned_again(world):
    world.session(HABIT, days_ago=9)
    replies(world, (HABIT, HABIT, {"about": "person"}))
    world.dream(review="none")
    access = Access(world.workspace)
    memory = entries.read(access)
    (key,) = personal.suggested(access, memory)
    assert world.texts() == [HABIT] and not Workspace.personal().has_memory

    personal.make_personal(access, memory[key])
    world.session(f"Once more. {HABIT}", days_ago=0)
    replies(world, (HABIT, HABIT, {"about": "person"}))
    world.dream(review="none")
    opening = [request for request in world.server.requests if request.kind == "distill"][-1].texts[0]
    assert HABIT in opening
    assert world.dropped() == ["Your personal memory already says so."] and not entries.read(access)
