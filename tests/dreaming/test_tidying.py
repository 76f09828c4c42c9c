import time
from datetime import date

import pytest

from dream_tui import clock
from dream_tui.dreaming import tidy as tidying
from dream_tui.dreaming.write import relative_dates
from dream_tui.memory import edits, review
from dream_tui.memory.change import because
from tests.memory.helpers import Desk, learned, run_git


@pytest.fixture
def desk(project):
    return Desk(project)


def tidy(desk, policy="risky", **options):
    memory = desk.memory
    with memory.changing("dream") as draft:
        desk.decisions = tidying.tidy(draft, desk.workspace, memory.layout, memory.graveyard(), policy, **options)
    return draft.commit


def waiting(desk):
    return sorted(entry.proposal.action for entry in desk.entries("pending"))


def accept_all(desk):
    memory = desk.memory
    with memory.changing() as draft:
        for entry in review.queue(draft.base):
            review.accept(draft, memory.layout, entry)


def messy(desk):
    desk.write(
        "MEMORY.md",
        "# Memory\n\n- [Build](build.md) — how to build\n- [Deploys](deploy.md) — only on Tuesdays\n"
        "- Run the linter before every commit.\n\n## 2026-03-10\n\n- We moved to Postgres 16 yesterday.\n",
    )
    desk.write("build.md", "- run the linter before every commit\n- Release with scripts/release.sh\n")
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
    assert desk.entry("Tuesdays").status == "retired"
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


def test_a_model_rules_on_what_rules_cannot_settle(desk):
    desk.put(learned("Deploys happen on Friday mornings.", "2026-01-01"), learned("Deploys wait for Monday mornings."))
    ((older, newer),) = tidying.suspects(desk.memory.snapshot())
    tidy(desk, rulings={(older.id, newer.id): "supersede"})
    assert desk.texts() == ["Deploys wait for Monday mornings."]


@pytest.mark.parametrize(
    "content",
    ["- The API listens on port 8080.\n- The API listens on port 9090.\n", "- Use pnpm, not npm.\n- Use npm.\n"],
)
def test_an_undated_contradiction_becomes_a_dispute(desk, content):
    desk.write("MEMORY.md", content)
    tidy(desk, "none")
    assert len(desk.texts("disputed")) == 2
    assert desk.read() == ""


def test_removal_of_over_a_quarter_is_held(desk, project):
    (project / "bin").mkdir()
    desk.put(*(learned(f"See bin/{name}.sh to {name}.") for name in ("lint", "seed", "pack")), learned("Use tabs."))
    tidy(desk)
    assert waiting(desk) == ["pause"] * 3


def test_an_entry_about_a_gone_file_pauses_until_it_is_confirmed(desk, project):
    (project / "scripts").mkdir()
    texts = "Deploy with scripts/deploy.sh.", "Never create scripts/notes.md.", "The box reads conf/site.ini."
    desk.put(*map(learned, texts))
    tidy(desk)
    assert desk.texts("stale") == ["Deploy with scripts/deploy.sh."]
    accept_all(desk)
    assert tidy(desk) is None


def test_git_knows_which_bare_names_were_files_and_which_files_come_and_go(desk, project):
    run_git(project, "init")
    (project / ".gitignore").write_text("dist/\n")
    (project / "fabfile.py").touch()
    run_git(project, "add", ".")
    run_git(project, "commit", "-m", "start")
    run_git(project, "rm", "fabfile.py")
    run_git(project, "commit", "-m", "drop")
    desk.put(*map(learned, ["Tasks are in fabfile.py.", "The bundle is dist/main.css.", "Call response.json first."]))
    tidy(desk, "none")
    assert desk.texts("stale") == ["Tasks are in fabfile.py."]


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


def test_overflow_moves_word_for_word_and_makes_room_for_the_rules(desk):
    parts = [f"## Part {n}\n\n" + "".join(f"* note {n}x{m} is k{n}y{m}\n" for m in range(20)) for n in range(12)]
    desk.write("MEMORY.md", "\n".join(parts) + "\nBuild it so:\n\n```sh\nmake all\n```\n")
    before = set(desk.read().splitlines())
    desk.do(edits.add, "Use pnpm.")
    assert "pnpm" not in desk.read()
    tidy(desk)
    accept_all(desk)
    assert "pnpm" in desk.read() and "(notes.md)" in desk.read()
    assert len(desk.read().splitlines()) <= 200
    assert before <= set((desk.read() + desk.read("notes.md")).splitlines())
    assert "## Part 11\n\n* note 11x0" in desk.read("notes.md") and "Part 11" not in desk.read()
    assert desk.read("notes.md").endswith("Build it so:\n\n```sh\nmake all\n```\n")
    assert tidy(desk) is None


def test_links_that_overflow_are_not_listed_again(desk):
    desk.write("MEMORY.md", "".join(f"- [T{number}](t{number}.md)\n" for number in range(205)))
    for number in range(205):
        desk.write(f"t{number}.md", f"Note k{number}\n")
    tidy(desk, "none")
    assert len(desk.read().splitlines()) <= 200
    assert "(t204.md)" in desk.read("notes.md")
    assert f"(notes.md) — {desk.read('notes.md').count('](')} entries" in desk.read()
    assert tidy(desk, "none") is None


def test_wordy_lines_move_to_topic_files(desk):
    details = " ".join(f"detail{number}" for number in range(40))
    desk.write("MEMORY.md", f"- [Build](build.md) — How to build. {details}\n- Story: {details.replace('de', 'co')}\n")
    desk.write("build.md", "Use make.\n")
    tidy(desk, "none")
    assert desk.read().startswith("- [Build](build.md) — How to build.\n")
    assert details in desk.read("build.md") and "cotail39" in desk.read("notes.md")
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
