import re
import time
from datetime import date

import pytest

from dream_tui import clock
from dream_tui.dreaming import tidy as tidying
from dream_tui.dreaming.tidy import steps
from dream_tui.dreaming.write import relative_dates
from dream_tui.memory import review
from dream_tui.memory.change import because
from dream_tui.memory.markdown import passages
from tests.helpers import run_git
from tests.memory.helpers import Desk, learned


@pytest.fixture
def desk(project):
    return Desk(project)


def tidy(desk, policy="risky"):
    memory = desk.memory
    with memory.changing("dream") as draft:
        desk.decisions = tidying.tidy(draft, desk.workspace.path, memory.layout, memory.graveyard(), policy)
    return draft.commit


def waiting(desk):
    return sorted(entry.proposal.action for entry in desk.entries("pending"))


def accept_all(desk):
    memory = desk.memory
    with memory.changing() as draft:
        for entry in review.queue(draft.base):
            review.accept(draft, memory.layout, entry)


def once_had(project, *names):
    """Gives the project a history in which these files were deleted."""
    run_git(project, "init")
    for name in (*names, "README"):
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(name)
    run_git(project, "add", ".")
    run_git(project, "commit", "-m", "start")
    run_git(project, "rm", *names)
    run_git(project, "commit", "-m", "drop")


def messy(desk):
    once_had(desk.workspace.path, "scripts/release.sh")
    desk.write(
        "MEMORY.md",
        "# Memory\n\n- [Build](build.md) — how to build\n- [Deploys](deploy.md)\n"
        "- Run the linter before every commit.\n- run the linter before every commit\n"
        "\n## 2026-03-10\n\n- We moved to Postgres 16 yesterday.\n",
    )
    desk.write("build.md", "- Release with scripts/release.sh\n")
    desk.write("people.md", "- The design review is next week.\n")


def test_a_tidy_memory_is_left_byte_for_byte(desk, project):
    (project / "web/src").mkdir(parents=True)
    (project / "web/src/app.ts").touch()
    desk.write("MEMORY.md", b"# Memory\r\n\r\n* [Build](build.md) - hints\r\n* People are in `people.md`\r\n\r\n\r\n")
    desk.write("build.md", "---\nname: build\n---\nThe entry point is src/app.ts, on Node.js, and/or in CI/CD.")
    desk.write("people.md", "Use `date.today()` for the day.\n\nSee https://example.com/a/b.html and ~/notes/x.txt\n")
    desk.add("Use pnpm.")
    before = desk.published()
    assert tidy(desk, "none") is None
    assert desk.published() == before


def test_hand_written_text_changes_only_once_accepted(desk):
    messy(desk)
    before = desk.published()
    tidy(desk)
    assert waiting(desk) == ["pause", "retire", "revise", "unlink"]
    assert desk.file().read_bytes().startswith(before.pop("MEMORY.md"))
    assert before.items() <= desk.published().items()
    assert "[people](people.md)" in desk.read()
    assert desk.entry("design review").flag == because("unknown_day", phrase="next week")
    assert tidy(desk) is None
    accept_all(desk)
    assert desk.texts() == [
        "Run the linter before every commit.",
        "The design review is next week.",
        "We moved to Postgres 16 on 2026-03-09.",
    ]
    assert "deploy.md" not in desk.read()
    assert desk.entry("Deploys").status == "retired"
    assert desk.entry("release.sh").status == "stale"
    assert review.queue(desk.memory.snapshot()) == []
    assert tidy(desk) is None


def test_policy_all_holds_even_a_listing(desk):
    messy(desk)
    before = desk.published()
    tidy(desk, "all")
    assert "list" in waiting(desk)
    assert desk.published() == before


def test_a_rejected_step_does_not_return(desk):
    messy(desk)
    tidy(desk)
    for entry in desk.entries("pending"):
        desk.do(review.reject, entry)
    assert tidy(desk, "none") is None


@pytest.mark.parametrize("with_git", [False, True])
def test_a_reverted_tidying_is_not_done_again(desk, with_git):
    messy(desk)
    before = desk.published()
    commit = tidy(desk, "none")
    assert desk.published() != before
    desk.git("revert", "--no-edit", commit) if with_git else desk.revert(commit)
    assert tidy(desk, "none") is None
    assert desk.published() == before


def test_one_reverted_entry_is_not_tidied_again(desk):
    messy(desk)
    commit = tidy(desk, "none")
    desk.revert(commit, entry=desk.entry("Postgres").id)
    tidy(desk, "none")
    assert "Postgres 16 yesterday" in desk.read()


def test_a_step_whose_text_changed_is_dropped(desk):
    messy(desk)
    tidy(desk)
    desk.replace("MEMORY.md", "yesterday", "in March")
    tidy(desk)
    assert "revise" not in waiting(desk)


def test_duplicates_merge_with_their_evidence(desk):
    desk.put(learned("Use pnpm for installs."), learned("use pnpm for installs"), learned("Use pnpm for installs!"))
    desk.put(*(learned(f"Service {name} is ours.") for name in ("alpha", "beta", "gamma", "delta", "kappa", "omega")))
    tidy(desk)
    (kept,) = [entry for entry in desk.entries("active") if "pnpm" in entry.text]
    assert len(kept.evidence) == 3


@pytest.mark.parametrize(
    "texts",
    [
        ("Use SQLite in development.", "Use Postgres in production."),
        ("Squash commits before merging.", "Never squash commits before merging."),
        ("The API listens on port 8080.", "The API listens on port 9090."),
    ],
)
def test_alike_words_are_no_duplicate(desk, texts):
    desk.put(*map(learned, texts))
    tidy(desk, "all")
    assert "retire" not in waiting(desk)


def test_the_newer_of_two_contradicting_entries_stands(desk):
    desk.put(learned("We switched to pnpm, don't use npm.", "2026-03-05"), learned("Use npm.", "2026-01-01"))
    tidy(desk)
    assert waiting(desk) == ["supersede"]
    accept_all(desk)
    assert desk.texts("retired") == ["Use npm."]


def test_what_was_said_in_one_breath_is_no_contradiction(desk):
    reports = learned("Reports will use plain SQL; Prisma was joining too much.")
    desk.put(reports, learned("Writes stay on Prisma.", evidence=reports.evidence))
    assert tidy(desk, "none") is None


@pytest.mark.parametrize(
    "content",
    [
        "- The API listens on port 8080.\n- The API listens on port 9090.\n",
        "- Use pnpm, not npm.\n- Use npm.\n",
        "## Git\n* Always squash commits\n* Never squash commits\n",
    ],
)
def test_a_hand_written_contradiction_is_only_flagged_and_one_decision_settles_it(desk, content):
    desk.write("MEMORY.md", content)
    tidy(desk, "none")
    assert desk.read() == content
    first, second = desk.entries("active")
    assert (first.flag.details["other"], second.flag.details["other"]) == (second.id, first.id)
    desk.do(review.resolve, second, "prefer")
    assert desk.texts() == [second.text]
    assert tidy(desk, "none") is None


@pytest.mark.parametrize(
    "content",
    [
        "## Billing\n- Runs on port 8001\n\n## Search\n- Runs on port 8002\n",
        "## Billing\n- Needs Redis\n\n## Search\n- Needs Redis\n",
        "**Billing**\n- Needs Redis\n\n**Search**\n- Needs Redis\n",
        "- Billing:\n- Needs Redis\n- Search:\n- Needs Redis\n",
        "Always:\n- Rebase\n- Push to main\n\nNever:\n- Push to main\n",
        "- Staging copies production\n- Production copies staging\n",
        "- Delete with `git branch -d`\n- Delete with `git branch -D`\n",
        "1. Run the tests\n2. Bump the version\n3. Run the tests\n",
        "Run it.\n\n```\nmake a\n```\n\nRun it.\n\n```\nmake b\n```\n",
        "Pin versions.\n\n**Why:** It broke.\n\nAvoid globs.\n\n**Why:** It broke.\n",
        "- [Setup](docs/on-another-branch.md)\n",
        "- Use npm in docs/\n- Use pnpm, not npm.\n",
        "- A worker listens on port 1\n- A worker listens on port 2\n- A worker listens on port 3\n",
        f"- [Build](https://example.com) — {'many details ' * 40}\n",
    ],
)
def test_alike_lines_with_another_meaning_are_left_alone(desk, content):
    desk.write("MEMORY.md", content)
    desk.memory.adopt()
    assert tidy(desk, "none") is None


def test_equal_lines_in_two_files_both_stay(desk):
    desk.write("MEMORY.md", "- [Old](old.md) — superseded\n- [New](new.md)\n")
    desk.write("old.md", "- Show net prices.\n")
    desk.write("new.md", "- Show net prices.\n")
    assert tidy(desk, "none") is None


def test_the_other_side_of_a_proposed_contradiction_is_one_decision_too(desk):
    desk.put(learned("Use pnpm, not npm.", "2026-03-05"), learned("Use npm.", "2026-01-01"))
    tidy(desk)
    desk.do(review.resolve, desk.entry("Use npm"), "prefer")
    assert (desk.texts(), waiting(desk)) == (["Use npm."], [])


def test_at_most_ten_steps_wait_and_the_rest_follow(desk):
    desk.write("MEMORY.md", "".join(f"- Rule {letter}.\n" * 2 for letter in "abcdefghijklm"))
    tidy(desk)
    assert len(waiting(desk)) == 10
    assert tidy(desk) is None
    accept_all(desk)
    tidy(desk)
    assert len(waiting(desk)) == 3


def test_a_waiting_step_that_the_rules_no_longer_find_is_withdrawn(desk):
    desk.write("MEMORY.md", "## A\n- Runs on port 1\n## B\n- Runs on port 2\n")
    desk.put(steps.step("dispute", desk.entries(), "Withhold both", because("contradiction")).for_review())
    tidy(desk)
    assert waiting(desk) == []


def test_removal_of_over_a_quarter_is_held(desk, project):
    once_had(project, *(f"bin/{name}.sh" for name in ("lint", "seed", "pack")))
    desk.put(*(learned(f"See bin/{name}.sh to {name}.") for name in ("lint", "seed", "pack")), learned("Use tabs."))
    tidy(desk)
    assert waiting(desk) == ["pause"] * 3


def test_an_entry_about_a_deleted_file_pauses_and_returns_to_its_place(desk, project):
    once_had(project, "scripts/deploy.sh")
    desk.write("MEMORY.md", content := "## Do\n\n- Deploy with scripts/deploy.sh.\n- Tag it.\n\n## Never\n\n- Force.\n")
    tidy(desk, "none")
    assert desk.texts("stale") == ["Deploy with scripts/deploy.sh."]
    accept_all(desk)
    assert desk.read() == content
    assert tidy(desk, "none") is None


def test_only_git_can_show_that_a_file_is_gone(desk, project):
    (project / ".gitignore").write_text("dist/\n")
    once_had(project, "fabfile.py", "src/old.py", "src/util.py", "lib/config.json")
    (project / "src").mkdir()
    (project / "util.py").touch()
    desk.write(
        "MEMORY.md",
        "- Tasks are in fabfile.py.\n- The bundle is dist/main.css.\n- Call response.json first.\n"
        "- The box reads conf/site.ini and config.json.\n- Never create src/old.py.\n"
        "- The importer is src/never.py.\n- Helpers are in src/util.py.\n\n"
        "Run src/old.py so:\n\n```\npython -m old\n```\n\n"
        "## Removed in the rewrite\n- src/old.py\n\n## 2026-01-05\n- Fixed src/old.py.\n",
    )
    tidy(desk, "none")
    assert desk.texts("stale") == ["Tasks are in fabfile.py."]
    flagged = [entry.flag.details["file"] for entry in desk.entries() if entry.flag]
    assert flagged == ["src/never.py", "src/util.py", "src/old.py"]


def test_a_project_that_is_gone_pauses_nothing(home):
    desk = Desk(home / "gone")
    desk.put(learned("Deploy with scripts/deploy.sh."))
    assert tidy(desk) is None


def test_only_unpinned_facts_and_dated_entries_expire(desk):
    old, recent = (str(clock.day(time.time() - days * clock.DAY)) for days in (32, 28))
    desk.write("MEMORY.md", "- Written by hand\n")
    desk.put(
        learned("Staging is down.", old, kind="fact"),
        learned("The queue is slow.", recent, kind="fact"),
        learned("Billing has its own database.", old, kind="fact", pinned=True),
        learned("Use tabs.", old),
        learned("Merges are frozen.", old, expires=recent),
    )
    commit = tidy(desk, "all")
    assert desk.texts("stale") == ["Merges are frozen.", "Staging is down."]
    desk.revert(commit)
    assert tidy(desk) is None
    desk.revert("HEAD")
    accept_all(desk)
    assert tidy(desk) is None
    assert desk.texts("stale") == []


def test_a_flag_goes_with_its_words(desk):
    desk.write("MEMORY.md", "- The freeze began last week.\n")
    tidy(desk)
    desk.replace("MEMORY.md", "last week", "in week 9")
    tidy(desk)
    assert desk.entry("freeze").flag is None


def items(name, number):
    return "".join(f"* {name} {each} is k{each}\n" for each in range(number))


def contexts(desk):
    """Each entry with what gives it its meaning, less the index's title."""
    found = []
    for blocks in desk.memory.refreshed().placed.documents.values():
        for position, (headings, lead_in, attached, _) in passages.surroundings(blocks).items():
            if blocks[position].role == "entry" and not blocks[position].text.endswith(":"):
                own = tuple(each for each in headings if each not in ("Memory", "From the index"))
                found.append((blocks[position].text, own, lead_in, attached))
    return sorted(found)


@pytest.mark.parametrize(
    "body",
    [
        "".join(f"## Part {n}\n\n{items(f'note{n}', 20)}\nBuild.\n\n```sh\n# all\n\nmake\n```\n\n" for n in range(9)),
        "".join(f"## Part {n}\n{items(f'note{n}', 3)}\n" for n in range(50)),
        "## Big\n\n" + "".join(f"### Sub {n}\n\nNever:\n{items(f'note{n}', 6)}\n" for n in range(24)),
        "## Big\n\n" + "".join(f"Step {n} runs so:\n\n```\nmake {n}\n```\n\n" for n in range(40)),
        f"Never touch:\n{items('table', 230)}",
        f"{items('loose', 230)}\n## Last\n\n- One more.\n",
    ],
    ids=["sections", "small", "subsections", "passages", "one-list", "no-headings"],
)
def test_overflow_moves_word_for_word_and_every_line_keeps_its_context(desk, body):
    desk.write("MEMORY.md", f"# Memory\n\n{body}".replace("\n", "\r\n"))
    desk.add("Use pnpm.")
    before = contexts(desk)
    tidy(desk)
    accept_all(desk)
    assert "pnpm" in desk.read() and len(desk.read().splitlines()) <= 200
    assert contexts(desk) == before
    for content in desk.published().values():
        assert not re.search(r"^(#{2,}) .*\n\s*(?:\Z|(?!\1#)#+ )", content.decode(), re.M)
    assert tidy(desk) is None


def test_a_long_section_moves_whole_into_a_file_of_its_name_and_the_links_stay(desk):
    links = "## Topics\n\n- [Build](build.md)\n"
    desk.write("MEMORY.md", f"## Rules\n\n{items('rule', 95)}\n## Style\n\n{items('style', 80)}\n")
    desk.write("MEMORY.md", f"{desk.read()}## Deploy steps\n\n{items('deploy', 40)}\n{links}")
    desk.write("build.md", "Use make.\n")
    before = desk.published()
    commit = tidy(desk, "none")
    assert desk.read("deploy-steps.md").endswith(f"## Deploy steps\n\n{items('deploy', 40)}")
    assert links in desk.read() and "(deploy-steps.md)" in desk.read()
    desk.revert(commit)
    assert desk.published() == before


def test_a_waiting_step_does_not_hold_up_the_move_of_a_full_index(desk):
    desk.write("MEMORY.md", f"{items('note', 230)}* Last.\n* Last.\n")
    tidy(desk)
    assert waiting(desk) == ["move", "retire"]
    accept_all(desk)
    assert desk.read("notes.md").count("Last.") == 1


def test_the_hint_of_a_dead_link_is_not_lost(desk, project):
    (project / "GUIDE.md").touch()
    desk.write("MEMORY.md", "- [Guide](GUIDE.md)\n- [Sub](moved.md)\n\n## Ops\n\n- [Deploys](deploy.md) — Tuesdays\n")
    desk.write("sub/moved.md", "Here.\n")
    tidy(desk, "none")
    assert desk.read().startswith("- [Guide](GUIDE.md)\n- [Sub](moved.md)\n\n## Remembered")
    assert desk.read("notes.md").endswith("## Ops\n\n- [Deploys](deploy.md) — Tuesdays\n")


def test_files_that_an_agent_can_find_are_not_listed_again(desk):
    desk.write("MEMORY.md", "- [Hub](hub.md)\n- Old notes are in archive/\n")
    for path, text in {"hub.md": "See [[leaf]].", "leaf.md": "A.", "archive/2025.md": "B.", "lost.md": "C."}.items():
        desk.write(path, text)
    tidy(desk)
    assert [change.text for change in desk.decisions] == ["List lost.md in MEMORY.md"]


def test_a_small_memory_stays_in_few_files_until_a_topic_has_grown(desk):
    def learn(*topics):
        for topic in topics:
            desk.do(review.apply, desk.memory.layout, learned(f"Lesson {len(desk.texts())}.", topic=topic))

    learn("git", "tests", "style", "deploys", "docs", "git", "api", "deploys")
    assert desk.published().keys() == {"MEMORY.md", "git.md", "tests.md", "general.md"}
    learn("deploys", "deploys")
    assert desk.read("deploys.md").count("Lesson") == 4 and desk.read("general.md").count("Lesson") == 3


def test_links_that_overflow_are_not_listed_again(desk):
    desk.write("MEMORY.md", "".join(f"- [T{number}](t{number}.md)\n" for number in range(205)))
    for number in range(205):
        desk.write(f"t{number}.md", f"Note k{number}\n")
    tidy(desk, "none")
    assert len(desk.read().splitlines()) <= 200
    assert "(t204.md)" in desk.read("notes.md")
    assert f"(notes.md) — {desk.read('notes.md').count('](')} entries" in desk.read()
    assert tidy(desk, "none") is None


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("Yesterday we froze main.", "On 2026-03-10 we froze main."),
        ("Frozen until next Friday", "Frozen until 2026-03-13"),
        ("It broke last Wednesday, as of today", "It broke on 2026-03-04, as of 2026-03-11"),
        ("Moved 3 days ago, due next month", "Moved on 2026-03-08, due in 2026-04"),
        ("Done last week", "Done in the week of 2026-03-02"),
        ("昨天切到 pnpm，下周三上线", "2026-03-10切到 pnpm，2026-03-18上线"),
        ("Call `today()` in the last week of a month", None),
        ("It ships tomorrow (2026-03-12), a few days ago it did not", None),
        (
            "Ayer falló, como el lunes pasado y hace dos semanas",
            "El 2026-03-10 falló, como el 2026-03-09 y la semana del 2026-02-23",
        ),
        ("Hoy en día se despliega por la mañana", None),
        ("线上周期很长", None),
    ],
)
def test_relative_dates(text, meant):
    assert relative_dates.absolute(text, date(2026, 3, 11)) == (meant or text)


@pytest.mark.parametrize("twin", ["use pnpm", "Use pnpm."])
def test_reverting_a_merge_of_twins_restores_their_lines_and_ids(desk, twin):
    desk.write("MEMORY.md", content := f"- Use pnpm.\n- Use tabs.\n- {twin}\n")
    before = desk.memory.snapshot().entries
    desk.revert(tidy(desk, "none"))
    assert desk.read() == content
    assert desk.memory.snapshot().entries == before
