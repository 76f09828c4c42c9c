"""Personal memory: what sessions get of it, how entries move, and where it must never go."""

import pytest

from dream_tui import settings
from dream_tui.actions import bridge, context, dreams, entries, history, patterns, personal, purge, recall, workspaces
from dream_tui.actions.access import Access
from dream_tui.actions.demo.transcripts import Transcript
from dream_tui.actions.settings import prepare_again
from dream_tui.actions.sync import sync
from dream_tui.cli import execute
from dream_tui.dreaming.personal import precedence, signs, suggestions
from dream_tui.dreaming.run.runs import Options
from dream_tui.errors import DreamError
from dream_tui.memory.entry import Entry, Evidence
from dream_tui.workspace import Workspace
from tests.delivery.hooked import given
from tests.helpers import run_git

HABIT = "Never add co-author lines to commit messages."
QUOTE = Evidence("s1", "t1", "stop with the co-author lines, Zanzibar", (0, 39), "2026-01-02T00:00:00Z")


@pytest.fixture
def shop(project):
    return Access(Workspace(project))


@pytest.fixture
def blog(home):
    (home / "code/blog/.git").mkdir(parents=True)
    return Access(Workspace(home / "code/blog"))


def texts(access):
    return [entry.text for entry in entries.read(access).values()]


def learn(access, text, **traits):
    with access.for_writing.changing("dream") as draft:
        draft.put(Entry(f"{len(draft.entries):010x}", text, created="2026-01-02T00:00:00Z").but(**traits))
        (_, entry), *_ = draft.changed()
    return entries.read(access)[entry.id]


def all_history(access):
    return access.for_reading.repo.text("log", "--all", "-p")


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "dsh", "opencode"])
def test_it_reaches_a_project_that_dream_has_never_seen(dream, blog, agent):
    dream("memory", "add", HABIT, "--personal")
    assert HABIT in given("start", blog.workspace.path, agent)
    assert not given("prompt", blog.workspace.path, agent, prompt="write the commit message")
    assert HABIT in given("prompt", blog.workspace.path, agent, prompt="write the commit message", session_id="s2")
    assert not workspaces.listed()


def test_both_memories_share_one_limit_and_neither_is_crowded_out(shop):
    for access, subject in ((shop.personal, "habit"), (shop, "service")):
        with access.for_writing.changing() as draft:
            for n in range(90):
                draft.put(Entry(f"{n:010x}", f"The {subject} alpha{n} " + f"needs {subject} care " * 8, origin="added"))
    start = given("start", shop.workspace.path)
    assert len(start.encode()) <= 10_000
    assert start.count("The service") > 2 * start.count("The habit") > 20
    assert context.of_agent(shop, "codex").start.text == start
    found = recall.recall(shop, "habit service")
    assert [each.is_personal for each in found] == [False, True, False]
    prompt = given("prompt", shop.workspace.path, prompt="habit service")
    assert (prompt.count("The service"), prompt.count("The habit")) == (2, 1)


def test_the_projects_entry_wins_and_the_switch_holds(shop, blog):
    entries.add(shop, "Use npm.")
    entries.add(shop.personal, "Use pnpm.")
    prepare_again(shop.workspace)
    assert "pnpm" not in given("start", shop.workspace.path) + given("prompt", shop.workspace.path, prompt="pnpm")
    (left_out,) = context.of_agent(shop, "codex").start.left_out
    assert "says “Use npm.”" in left_out.why
    assert "Use pnpm." in given("start", blog.workspace.path)
    settings.change(blog.workspace, "use_memory", False)
    assert not given("start", blog.workspace.path)


@pytest.mark.parametrize(
    ("own", "of_project", "gives_way"),
    [
        ("Indent with tabs.", "Indent with spaces.", True),
        ("Never squash commits.", "Always squash commits.", True),
        ("Use pnpm, not npm.", "Use npm in this repo.", True),
        ("Use pnpm.", "Run pnpm build before the tests.", False),
        ("Indent with spaces.", "In Makefiles, indent with tabs.", False),
        ("Keep commit messages short.", "Commit messages name the ticket.", False),
    ],
)
def test_what_gives_way(own, of_project, gives_way):
    assert bool(list(precedence.giving_way([Entry("a", own)], [Entry("b", of_project)]))) == gives_way


def test_a_move_leaves_the_quotes_behind_and_the_way_back_finds_them(shop):
    entry = learn(shop, HABIT, evidence=(QUOTE,))
    moved = personal.make_personal(shop, entry)
    assert "history of shop keeps its text" in moved.reminder
    assert (texts(shop), texts(shop.personal), bridge.candidates(shop)) == ([], [HABIT], [])
    assert "Zanzibar" not in all_history(shop.personal)
    (back,) = personal.move_to_project(shop, moved.entries[0]).entries
    assert (back.id, back.evidence, back.origin, texts(shop.personal)) == (entry.id, (QUOTE,), "learned", [])
    assert not shop.for_reading.snapshot().tombstones


def test_reverting_either_half_of_a_move_reverts_both(dream, shop):
    entry = learn(shop, HABIT, evidence=(QUOTE,), status="pending")
    dream("review", "accept", entry.id, "--personal")
    undone = dream("revert", dream("log", "--personal")[0]["commit"])
    assert (list(entries.read(shop).values()), texts(shop.personal)) == ([entry], [])
    assert history.preview_revert(shop, "HEAD").also_in == "personal memory" and undone["commit"]
    dream("revert", "HEAD")
    assert (texts(shop), texts(shop.personal)) == ([], [HABIT])


def test_commands_find_a_personal_entry_by_its_id(dream, shop, home):
    key = dream("memory", "add", "--personal", "--kind", "procedure", "To release: (1) tag (2) push")["id"]
    assert dream("memory", "list") == [] and dream("memory", "pin", key)["pinned"]
    files = dream("skill", key, "--name", "release", "--apply")["files"]
    assert sorted(files) == [f"{home}/.{folder}/skills/release/SKILL.md" for folder in ("agents", "claude")]
    assert dream("skill", "--name", "release", "--rollback")["removed"]
    assert "already" in dream.complaint("memory", "move", key, "--personal")
    dream("memory", "forget", key)
    assert not texts(shop.personal) and not shop.workspace.has_memory


def test_search_lists_personal_entries_before_the_sessions(shop, project, capsys):
    entries.add(shop.personal, HABIT)
    assert execute(["-w", str(project), "search", "commit", "messages"]) == 0
    assert capsys.readouterr().out.startswith("In personal memory as ")


def test_a_personal_memory_that_cannot_be_read_stops_no_project(dream, shop):
    entries.add(shop.personal, HABIT)
    repository = shop.personal.for_writing.repo
    repository.commit({".dream/format": b"99\n"}, "From a later version\n", [repository.head()])
    key = dream("memory", "add", "Deploy with make ship.")["id"]
    assert dream("memory", "pin", key)["pinned"] and dream("recall", "deploy")[0]["id"] == key
    assert dreams.run(shop.workspace, Options()).status != "failed"


def test_a_purge_follows_the_entry_through_its_moves(dream, shop, blog):
    entry = learn(shop, HABIT, evidence=(QUOTE,))
    personal.move_to_project(blog, personal.make_personal(shop, entry).entries[0])
    purge.purge_entry(blog, purge.find(blog, entry.id))
    assert not any("co-author" in all_history(each) for each in (shop, blog, shop.personal))


def test_it_has_a_remote_of_its_own_and_shares_none(dream, shop, home, monkeypatch):
    team, own = str(home / "team.git"), str(home / "own.git")
    for remote in (team, own):
        run_git(home, "init", "--bare", remote)
    entries.add(shop.personal, HABIT)
    dream("config", "set", "remote", team, "--global")
    assert "has no remote" in dream.complaint("sync", "--personal")
    dream("config", "set", "remote", f"{team}/", "--personal")
    assert "never goes there" in dream.complaint("sync", "--personal")
    dream("config", "set", "remote", own, "--personal")
    assert dream("sync", "--personal")["sent"]
    monkeypatch.setenv("DREAM_HOME", str(home / "laptop"))
    dream("config", "set", "remote", own)
    with pytest.raises(DreamError, match="contains a personal memory"):
        sync(Access(Workspace(shop.workspace.path)), bool)
    dream("config", "unset", "remote")
    dream("config", "set", "remote", own, "--personal")
    dream("sync", "--personal")
    assert HABIT in given("start", home)
    dream("memory", "purge", dream("memory", "list", "--personal")[0]["id"], "--yes")
    assert "`dream sync --force --personal`" in dream.complaint("sync", "--personal")


def test_suggestions_come_from_a_model_from_signs_and_from_other_workspaces(shop, blog):
    by_model = learn(shop, "Explain git commands before running them.", about="person")
    by_signs = learn(shop, "Answer in Spanish.", status="pending")
    shared = learn(shop, HABIT)
    learn(shop, "I prefer small modules in this repo.")
    learn(shop, "The API must respond in JSON.")
    learn(shop, "Before you finish a change, run `bun run verify`.")
    learn(blog, "Before you finish a change, verify everything.", id="a" * 10)
    learn(blog, "Do not add co-author lines to commit messages.", id="b" * 10)
    assert suggestions.renew(shop.for_writing) == 3
    codes = {key: why.code for key, why in suggestions.of(shop.workspace).items()}
    assert codes == {by_model.id: "about_person", by_signs.id: "sounds_personal", shared.id: "in_workspaces"}
    settings.change(blog.workspace, "excluded", True)
    personal.keep_in_project(shop, [by_model])
    suggestions.renew(shop.for_writing)
    assert list(suggestions.of(shop.workspace)) == [by_signs.id]
    personal.suggest_again(shop, [by_model])
    assert suggestions.of(shop.workspace).keys() == {by_signs.id, by_model.id}


@pytest.mark.parametrize(
    ("text", "is_personal"),
    [
        ("always reply to me in german", True),
        ("請用繁體中文回答。", True),
        ("No preamble, and don't be sycophantic.", True),
        ("My shell is fish, so never give me bash syntax.", True),
        ("I’m on Windows, so use PowerShell commands.", True),
        ("Write commit messages in English.", False),
        ("The chatbot must respond in French.", False),
        ("The state machine must never skip a state.", False),
        ("Keep responses under 1 MB.", False),
    ],
)
def test_plain_signs_of_a_personal_lesson(text, is_personal):
    assert signs.sounds_personal(Entry("", text)) == is_personal


def test_a_pattern_of_another_workspace_counts_unless_it_was_turned_down_there(dream, shop, blog, home):
    for task in ("Fix the footer.", "Why is search slow?", "Rename the cart module."):
        Transcript(home, blog.workspace.path).add(task, HABIT)
    dream("sessions")
    (recurring,) = patterns.listed(blog)
    learn(shop, HABIT)
    assert not texts(blog) and suggestions.renew(shop.for_writing) == 1
    patterns.dismiss(blog, recurring.pattern)
    suggestions.renew(shop.for_writing)
    assert not suggestions.of(shop.workspace)


@pytest.mark.parametrize("policy", ["none", "risky"])
def test_only_the_user_moves_a_lesson_and_no_dream_proposes_it_again(dream, shop, blog, home, policy):
    said = "Always answer in Spanish."
    for access in (shop, blog):
        for task in ("Fix the footer.", "Why is search slow?", "Rename the cart module."):
            Transcript(home, access.workspace.path).add(task, said)
    dreams.run(shop.workspace, Options(review=policy))
    dream("review", "accept", "--all")
    (suggested,) = dream("review", "suggestions")
    assert not Workspace.personal().has_memory
    dream("memory", "move", suggested["id"], "--personal")
    for access in (shop, blog):
        dreams.run(access.workspace, Options(review=policy, again=True))
        assert not texts(access)
        (recurring,) = (each for each in patterns.listed(access) if "Spanish" in each.pattern.text)
        assert (recurring.entry.id, recurring.is_personal, recurring.before.sessions) == (suggested["id"], True, 3)
    assert not entries.propose(shop, suggested["text"], "preference", "general").commit
    assert dream("memory", "show", suggested["id"])["effect"]
