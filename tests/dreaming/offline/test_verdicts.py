import pytest

from dream_tui.dreaming.dreamers import offline
from dream_tui.dreaming.dreamers.findings import Verdict
from dream_tui.memory.entry import Entry


def judged(old, new):
    return offline.judge(new, [Entry("old", old)])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("We use MySQL for the database.", "We use Postgres for the database."),
        ("The docs are hosted on Netlify.", "docs live on Pages now, I closed the Netlify account"),
        ("A gallery holds 40 photos.", "galleries cap at 25 photos now, 40 was too slow"),
        ("The build image is node-slim.", "The build image is distroless going forward."),
        ("CI runs on CircleCI.", "ci is github actions now, circle is cancelled."),
        ("Logs are retained for 30 days.", "log retention is 14 days now, legal changed their mind."),
        ("Indent with spaces.", "we reversed that, tabs again, not spaces."),
        ("Thumbnails are stored as JPEG.", "thumbnails are webp now, jpeg was too heavy."),
        ("The app is deployed on Heroku.", "we're off heroku, everything deploys to fly now."),
        ("Images are uploaded to S3.", "images go to r2 instead of s3 from this week."),
        ("Python 3.10 is the minimum version.", "min python is 3.12 now."),
        ("Line length is 88.", "line length is 100 now, not 88."),
        ("Docstrings follow the NumPy style.", "scratch the numpy docstrings, google style going forward."),
        ("The default branch is master.", "default branch got renamed to trunk."),
        ("Dates are handled with moment.", "scrap moment, dates are handled with date-fns from now on."),
        ("The docs are built with Sphinx.", "We moved the docs from sphinx to mkdocs."),
        ("Development builds log over UART.", "dev builds log over RTT now instead of UART."),
        ("Never use a VPN.", "Always use a VPN."),
        ("Always write docstrings.", "Never write docstrings."),
        ("日志平台用 ELK。", "日志平台换成 Loki 了，ELK 不维护了。"),
        ("接口超时时间是 30 秒。", "超时时间现在是 10 秒。"),
        ("图片存储用七牛。", "图片存储从七牛迁到 OSS 了。"),
        ("包管理用 yarn。", "包管理换 pnpm 了，别再用 yarn。"),
        ("La base de desarrollo es MySQL.", "la base de desarrollo ahora es MariaDB, producción sigue en MySQL."),
    ],
)
def test_a_reversal_supersedes(old, new):
    assert judged(old, new).relation == "supersede"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("For linting, see lint/main.sh.", "For seeding, see seed/main.sh."),
        ("Use snake_case for function names.", "Use CamelCase for class names."),
        ("The request timeout is 30 seconds.", "The upload timeout is 60 seconds now."),
        ("Coordinates are floats.", "Money is integer cents from now on, no floats."),
        ("API docs are in docs/api.", "We shut down the /v1 api for good."),
        ("Production runs on Postgres 14.", "Local dev is postgres 17 now."),
        ("Run the tests before every commit.", "Don't commit to main."),
        ("Tests need Docker running.", "tests are in vitest now."),
        ("Metrics are exposed on port 9464.", "The admin UI is on port 8080 now."),
        ("Commit messages are in English.", "Commit messages use the imperative mood."),
        ("Release branches are merged.", "Feature branches are rebased, never merged."),
        ("Timestamps are stored in UTC.", "Convert from UTC to local time only in the UI."),
        ("Never mock the database.", "Database migrations live in db/."),
        ("Use Redis for caching.", "Don't use Redis for queues."),
        ("Service 12 listens on port 8012.", "Service 13 listens on port 8013."),
        ("Don't use npm.", "Never use npm, it breaks the lockfile."),
        ("前端用 pnpm。", "后端以后用 yarn。"),
        ("Producción usa MySQL.", "la base de desarrollo ahora es MariaDB, producción sigue en MySQL."),
    ],
)
def test_a_rule_about_something_else_leaves_the_entry_alone(old, new):
    assert judged(old, new) == Verdict()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Use pnpm.", "From now on always use pnpm, never npm."),
    ],
)
def test_a_repeat_reinforces(old, new):
    assert judged(old, new).relation == "reinforce"


def test_a_fuller_statement_revises():
    new = "Wrap errors with context, because bare ones cannot be traced."
    verdict = judged("Wrap errors with context.", new)
    assert (verdict.relation, verdict.text) == ("revise", new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Search and product suggestions use Algolia.", "search goes to typesense from today, algolia got too pricey."),
        ("Stock alerts and invoices are sent by Mailgun.", "stock alerts move to postmark, they landed in spam."),
        ("Development and production use Postgres.", "Development uses SQLite now."),
    ],
)
def test_a_change_to_one_part_keeps_the_other(old, new):
    verdict = judged(old, new)
    assert (verdict.relation, verdict.text) == ("revise", f"{old} Changed since: {new}")


def test_an_unclear_conflict_is_disputed():
    assert judged("Install packages with npm.", "Install global packages with pnpm.").relation == "dispute"


def test_every_entry_that_is_overtaken_is_named():
    entries = [Entry("a", "Install with yarn."), Entry("b", "Pin exact versions."), Entry("c", "CI caches yarn.")]
    assert offline.judge("We've moved to pnpm, yarn is gone.", entries).targets == (entries[0], entries[2])
