import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from dream_tui import clock, settings
from dream_tui.actions.access import open_memory
from dream_tui.actions.demo.transcripts import Reply, Transcript
from dream_tui.delivery import switches
from dream_tui.dreaming import journal
from dream_tui.mcp.server import build
from dream_tui.memory import edits, review
from dream_tui.memory.change import Change
from dream_tui.memory.git import history
from dream_tui.workspace import Workspace

SECRET = "DB_PASSWORD=hunter2hunter2"


@pytest.fixture
def workspace(project):
    return Workspace(project)


@pytest.fixture
def call(workspace):
    server = build(workspace)

    async def call(tool, fails=False, meta=None, **arguments):
        async with Client(server) as client:
            result = await client.call_tool(f"dream_{tool}", arguments, meta=meta)
        assert result.is_error == fails, result.content
        return result.content[0].text if fails else result.structured_content

    return call


def add(workspace, text, **options):
    with open_memory(workspace).changing() as draft:
        return edits.add(draft, text, **options)


async def test_the_command_serves_the_agents_project_over_stdio(workspace):
    add(workspace, "Use pnpm, never npm.")
    environment = dict(os.environ, CLAUDE_PROJECT_DIR=str(workspace.path))
    command = StdioServerParameters(command=sys.executable, args=["-m", "dream_tui", "mcp"], env=environment)
    async with Client(command) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        found = await client.call_tool("dream_recall", {"query": "pnpm"})
    names = ("digest", "save", "journal", "recall", "bridge", "health", "propose", "feedback")
    assert tools.keys() == {f"dream_{name}" for name in names}
    assert all(tool.description and "context" not in str(tool.input_schema) for tool in tools.values())
    assert "Use pnpm" in found.content[0].text


async def test_digests_are_masked_bounded_and_of_this_workspace(call, home, project):
    long = Transcript(home, project, "codex").add(*(f"Step {n}. " + "word " * 300 for n in range(100)), f"Set {SECRET}")
    other = Transcript(home, home / "elsewhere").add("Another project")
    private = Transcript(home, project).add("Keep this out", Reply("Yes"))
    switches.turn(private.id, "contribute", False)
    [session] = (await call("digest"))["sessions"]
    assert session["id"] == long.id and session["turns"][-1].startswith("user: Set DB_PASSWORD=")
    assert "hunter2" not in str(session) and len(str(session)) < 26_000 and session["turns_left_out"]
    assert "no session" in await call("digest", fails=True, session=other.id)
    assert "from 1 to" in await call("digest", fails=True, limit=0)


async def test_reflections_are_saved_masked_and_found(call, workspace):
    for _ in range(2):
        await call("save", reflection=f"The deploy failed with {SECRET}", lessons=["Run migrations first."])
    assert "hunter2" not in str(journal.read(workspace))
    assert (await call("journal"))["recurring"] == [{"lesson": "Run migrations first.", "times": 2}]
    assert len((await call("recall", query="migrations"))["journal"]) == 2
    assert (await call("journal", query="kubernetes"))["pages"] == []
    assert "needs a reflection" in await call("save", fails=True, reflection=" ")


async def test_a_proposal_is_pending_under_every_policy_and_stays_rejected(call, workspace):
    settings.change(workspace, "review", "none")
    proposed = await call("propose", text=f"Deploy with {SECRET}", topic="../../outside")
    memory = open_memory(workspace)
    entry = memory.snapshot().find(proposed["id"])
    assert (entry.status, entry.topic, history.log(memory.repo)[0].by) == ("pending", "outside", "agent")
    assert "hunter2" not in memory.repo.text("log", "-p")
    assert (await call("recall", query="deploy"))["entries"] == []
    assert "is pending" in await call("feedback", fails=True, id=entry.id, verdict="useful")
    with memory.changing() as draft:
        review.reject(draft, entry)
    again = await call("propose", text=f"Deploy with {SECRET}")
    assert (again["status"], again["commit"]) == ("rejected", None)


async def test_a_dreams_page_does_not_carry_an_entry_that_is_gone(call, workspace):
    kept, gone = add(workspace, "Use pnpm."), add(workspace, "Deploy on Fridays.")
    changes = [Change("add", entry.id, entry.text, "dream") for entry in (kept, gone)]
    journal.save(workspace, journal.Page("run", clock.now(), "dream", "Fridays.", [kept.text, gone.text], changes))
    assert "Fridays" in str(await call("journal"))
    with open_memory(workspace).changing() as draft:
        edits.forget(draft, gone)
    said = str([await call("journal"), await call("recall", query="deploy pnpm")])
    assert "Use pnpm." in said and "Fridays" not in said


async def test_feedback_moves_no_status(call, workspace):
    entry = add(workspace, "Use pnpm.")
    await call("feedback", id=entry.id[:6], verdict="not_applicable")
    assert open_memory(workspace).snapshot().find(entry.id) == entry.but(not_applicable=1)


async def test_the_bridge_applies_only_what_it_previewed(call, workspace):
    entry, agents = add(workspace, "Use pnpm."), workspace.path / "AGENTS.md"
    assert "Nothing was previewed" in await call("bridge", fails=True, action="apply")
    preview = await call("bridge")
    assert "+- Use pnpm." in preview["diff"]
    assert "not the latest" in await call("bridge", fails=True, action="apply", token="other")
    assert "not the latest" in await call("bridge", fails=True, action="apply", entries=[entry.id])
    add(workspace, "Unseen.")
    assert "changed since" in await call("bridge", fails=True, action="apply", token=preview["token"])
    assert not agents.exists()
    assert (await call("bridge", action="apply", token=(await call("bridge"))["token"]))["commit"]
    assert "Unseen." in agents.read_text()
    assert (await call("bridge", action="rollback"))["changed"] and not agents.exists()


async def test_the_switches_hold_at_once_and_apart(call, workspace):
    settings.change(workspace, "use_memory", False)
    assert "switched off" in await call("recall", fails=True, query="pnpm")
    await call("save", reflection="Still contributing.")
    settings.change(workspace, "use_memory", True)
    switches.turn("one", "contribute", False)
    assert "switched off" in await call("propose", fails=True, meta={"sessionId": "one"}, text="Use pnpm.")
    os.environ["CLAUDE_CODE_SESSION_ID"] = "one"
    assert "switched off" in await call("propose", fails=True, text="Use pnpm.")
    assert (await call("journal"))["pages"]


async def test_health_names_a_broken_setting(call, workspace):
    assert (await call("health"))["healthy"]
    (workspace.register() / "settings.toml").write_text("model = ")
    assert not (await call("health"))["healthy"]
    assert "not valid TOML" in await call("recall", fails=True, query="pnpm")
