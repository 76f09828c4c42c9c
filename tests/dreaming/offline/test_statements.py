import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dream_tui.actions.demo.transcripts import Reply
from dream_tui.dreaming.dreamers import offline
from tests.dreaming.offline.excerpts import excerpts, kept

RULE = "From now on, always use pnpm."


@pytest.mark.parametrize(
    ("said", "statements"),
    [
        ("Always use tabs in this project.", ["Always use tabs in this project."]),
        ("Always save exports as UTF-8. Why is it slow?", ["Always save exports as UTF-8."]),
        ("No. Never edit a merged migration.", ["Never edit a merged migration."]),
        ("Every handler gets a timeout. Fix upload.go", ["Every handler gets a timeout."]),
        ("always include a changelog line", ["Always include a changelog line."]),
        ("add a migration for it. we never edit old migrations", ["We never edit old migrations."]),
        (
            "hook up the webhook, secrets come from vault never from env files, then add a test",
            ["secrets come from vault never from env files."],
        ),
        (
            "We picked CBOR over JSON. Airtime is what we pay for. Can you write the encoder?",
            ["We picked CBOR over JSON. Airtime is what we pay for."],
        ),
        ("can you add to CLAUDE.md that quantities are stored in grams?", ["quantities are stored in grams."]),
        ("we said in AGENTS.md that every fix needs a test", ["Every fix needs a test."]),
        ("remember the kiosk has no keyboard", ["The kiosk has no keyboard."]),
        ("Add a rule that schema changes ship alone", ["schema changes ship alone."]),
        ("把这条写进 AGENTS.md：改完接口要同步更新文档", ["改完接口要同步更新文档。"]),
        ("加个导出接口，时间字段库里都存 UTC，前端再转，文件名带上日期", ["时间字段库里都存 UTC，前端再转。"]),
        ("añade el listado, las fechas se guardan en UTC, y ordénalo por nombre", ["Las fechas se guardan en UTC."]),
    ],
)
def test_a_rule_is_cut_out_of_its_task(said, statements):
    assert kept(said) == statements


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        ("we picked sqs over kafka, nobody wants to babysit brokers", "decision"),
        ("we're off heroku, everything deploys to fly now", "decision"),
        ("our contract with twilio ended yesterday", "decision"),
        ("the emulator has to be running before jest or the auth tests hang", "pitfall"),
        ("跑集成测试前得先起 docker compose，不然全超时", "pitfall"),
        ("hay que levantar redis antes de los tests o se quedan colgados", "pitfall"),
        ("deploys are always: tag, wait for ci, run migrate, then flip the flag", "procedure"),
        ("Release steps:\n1. bump the version\n2. tag it\n3. then push the tag", "procedure"),
        ("发版顺序：改版本号，打 tag，等 CI，再推镜像", "procedure"),
        ("I prefer small commits", "preference"),
        ("I'd rather we didn't catch generic exceptions, it hides real bugs", "convention"),
        ("Don't use sleep in tests, it makes them flaky", "convention"),
        ("Do not amend commits after review", "convention"),
        ("don't push unless I ask", "convention"),
        ("别写那么多注释", "convention"),
        ("everytime u touch a proto regenerate the stubs", "convention"),
        ("never put a spinner in the header", "convention"),
        ("when I say staging I mean the Frankfurt cluster", "convention"),
        ("los commit messages van en inglés from now on", "convention"),
        ("a booking is one seat on a ferry", "convention"),
        ("weights are grams, full stop", "convention"),
        ("a new locale is the same drill: copy en.po, translate it, then run make compile", "procedure"),
        ("the Hull depot closed permanently yesterday", "decision"),
        ("every new screen needs a snapshot test", "convention"),
        ("workers don't import views, they get what they need as arguments", "convention"),
        ("I moved the fixtures from yaml to toml", "decision"),
    ],
)
def test_what_lasts_is_kept_whole(said, kind):
    (finding,) = offline.find(excerpts(said))
    assert (finding.quote, finding.kind) == (said, kind)


@pytest.mark.parametrize(
    "said",
    [
        "don't push today, the release is running",
        "I hate timezones so much",
        "Feedback from support: Always answer within the hour.",
        "should we always validate on the server?",
        "do we use the legacy importer anywhere",
        "以后要不要都加上缓存",
        "if we ever did a desktop app we'd always use tauri",
        "a colleague says we should never use inheritance",
        "the test always fails on CI",
        "login always fails on safari",
        "The dropdown should never close when clicking inside it",
        "the banner should always stay on top and never scroll away",
        "I want the total to always be visible",
        "we decided to show the tax in the footer",
        "点击以后不要关闭，直接刷新",
        "the queue never drains and we always end up restarting it",
        "there are never more than three of them",
        "Tidy the imports. Do not commit.",
        "don't touch the tests",
        "no, use the old parser instead of writing a new one",
        "we need a second worker so we don't block uploads",
        "I prefer the shorter name",
        "remember when we split the module?",
        "update the README and AGENTS.md to reflect the changes",
        "review comments:\n1. Never swallow errors\n2. Prefer early returns instead of nesting",
        "You are auditing a service. Always cite the file.",
        "never do that without asking",
        "the release steps are:",
        "update the docs to list the tags for commits",
        "Since the tool is missing for most people, use the other one instead of it",
        "That must never happen on windows",
        "We should not show the price to guests",
        "again, the export came out empty",
        "you never even ran the script",
        "your code is slow because it sorts twice",
        "存一份配置，方便下次直接恢复",
        "the sidebar is 300px now and looks cramped",
        "docker is running now, try again",
        "never use the cache in this PR",
        "always sort the tags. hmm no, scratch that",
        "let's go with option B",
        "first reproduce it, then write a test, then fix it",
        "订单提交以后跳到详情页",
        "no hagas commit todavía",
        f"what does this mean?\n> {RULE}",
        f"what does this mean?\n```\n{RULE}\n```",
        f"the vendor wrote:\n{RULE}",
        f'reword "{RULE} Never commit a lockfile by hand."',
        "客服转来的：以后所有订单一律免运费",
        "# Plan\n\nAll filters must be serialisable. Never mutate the query.",
    ],
)
def test_what_does_not_last_is_left(said):
    assert kept(said) == []


def test_an_agents_rule_is_not_the_users():
    assert kept("go on", Reply(RULE)) == []


def test_assent_takes_its_meaning_from_the_reply():
    offer = Reply("Done. Shall I run the linter before each commit?")
    assert kept(offer, "yes, always do that") == ["Always run the linter before each commit."]
    assert kept(offer, "no, never do that") == kept(offer, "yes") == kept("yes, always do that") == []


def test_an_offer_that_names_nothing_makes_no_rule():
    assert kept(Reply("I sorted the imports. Shall I do that after each change?"), "yes, always") == []


def test_a_weak_cue_needs_more_support_in_a_longer_turn():
    remark = "use integer cents instead of floats."
    assert kept(remark) and not kept("The invoice total came out a little high last month. " * 5 + remark)


def test_a_reply_does_not_reach_into_the_next_session():
    window = excerpts(Reply("Shall I run the linter first?")) + excerpts("yes, always do that", session="two")
    assert offline.find(window) == []


def test_line_ends_and_apostrophes_make_no_difference():
    plain = kept("fix the header\nwe don't use lodash here\nthanks")
    assert plain == ["We don't use lodash here."]
    assert kept("fix the header\r\nwe don't use lodash here\r\nthanks") == plain
    assert len(kept("we don’t use lodash here")) == len(kept("WE DONT USE LODASH HERE")) == 1
    assert len(kept("I do not like abbreviations in names")) == 1


def test_an_explicit_rule_is_found_in_a_huge_turn():
    filler = "The parser must never drop a row. " * 3000
    assert kept(f"{filler}{RULE} {filler}") == [RULE]


PIECES = ["always use x", "never", "we picked a over b", "that", "ok", "以后都用", "这样", "siempre", "İ", "1. ", "> "]
MARKS = [", ", ". ", ": ", "\n", "\r\n", "，", "。", "?", "`", '"', "(", ")", " ", " - ", "```", "\x1b[0m"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES + MARKS), max_size=25).map("".join))
def test_a_quote_is_always_part_of_the_turn(text):
    for finding in offline.find(excerpts(text)):
        assert finding.quote.strip() and finding.quote in text
        assert "\n" not in finding.statement
