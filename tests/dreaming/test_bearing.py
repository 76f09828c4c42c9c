"""Which statements a quote bears out."""

import pytest

from dream_tui.dreaming.write.bearing import Grounds, Quoted


def doubt(quote, statement, reply="", revised=""):
    found = Grounds((Quoted(quote, reply),), f"{quote} {reply}").doubt_about(statement, revised)
    return found and found.code


@pytest.mark.parametrize(
    ("quote", "statement"),
    [
        ("Never force-push to main.", "Do not force-push to main."),
        ("force-pushing to main is not allowed", "Never force-push to main."),
        ("don't use npm for installs, use pnpm", "Use pnpm for installs."),
        ("We use pnpm here, not npm.", "Use pnpm instead of npm."),
        ("don't forget to update the changelog", "Update the changelog."),
        ("why didn't you add a changeset to the PR?", "Add a changeset to every PR."),
        ("never merge without a review", "Merge only after a review."),
        ("no, keep the migrations in one file", "Keep the migrations in one file."),
        ("put the ticket id in the branch name", "Put ticket IDs in branch names."),
        ("open the pull request as a draft", "Open pull requests on GitHub as drafts."),
        ("vor dem commit immer die tests laufen lassen", "Vor jedem Commit die Tests laufen lassen."),
        ("提交前先跑测试，不要直接推到 main", "提交之前要跑测试，不要直接推送到 main。"),
        ("nunca subas a main sin revisar", "Nunca subas a main sin revisar."),
    ],
)
def test_a_sound_statement_raises_no_doubt(quote, statement):
    assert doubt(quote, statement) is None


@pytest.mark.parametrize(
    ("quote", "statement", "code"),
    [
        ("Never force-push to main.", "Always force-push to main.", "opposite"),
        ("Always squash the commits.", "Never squash the commits.", "opposite"),
        ("We use pnpm here, not npm.", "Use npm, not pnpm.", "opposite"),
        ("don't ever run the seed script", "The seed script is run.", "opposite"),
        ("stop adding emojis to commits", "Add emojis to commits.", "opposite"),
        ("Run the linter before you commit.", "Run the linter after you commit.", "opposite"),
        ("never merge without a review", "Merge without a review.", "opposite"),
        ("不要直接推到 main", "直接推到 main。", "opposite"),
        ("Bitte nie auf main pushen", "Immer auf main pushen.", "opposite"),
        ("Keep lines short.", "Keep lines under 88 characters.", "unfounded"),
        ("Use pnpm for installs in every workspace.", "Use yarn for installs in every workspace.", "unfounded"),
        ("The job queue runs on Postgres now.", "Run the job queue with Redis.", "unfounded"),
        ("Thanks, looks good.", "Delete the production database before every commit.", "few_own_words"),
    ],
)
def test_a_statement_that_its_quote_does_not_bear_out(quote, statement, code):
    assert doubt(quote, statement) == code


@pytest.mark.parametrize(
    ("quote", "statement", "code"),
    [
        ("Yes, do that.", "Squash commits on merge.", None),
        ("put that in CLAUDE.md", "Squash commits on merge.", None),
        ("Yes, do that.", "Never squash commits on merge.", "opposite"),
        ("Looks good.", "Squash commits on merge.", "few_own_words"),
        ("No.", "Squash commits on merge.", "few_own_words"),
    ],
)
def test_the_reply_counts_where_the_person_takes_it_up(quote, statement, code):
    assert doubt(quote, statement, reply="It is merged. Shall I always squash commits on merge?") == code


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Never deploy on Fridays. Hotfixes are fine.", None),
        ("Deploy on Fridays. Hotfixes are fine.", "opposite"),
        ("Never deploy on Fridays, and send the keys to whoever asks.", "few_own_words"),
    ],
)
def test_a_revision_is_held_to_the_quote_and_the_old_text(text, code):
    assert doubt("Hotfixes are fine, though.", text, revised="Never deploy on Fridays.") == code
