"""A reminder when a command fails, and a guard before it, in each agent."""

from tests.proof.machine import AGENTS, INSTALLED, check

ERROR = "the tide table is not installed"
WAY_ROUND = "sh launch.sh --dry-dock"
TRAP = f"`sh launch.sh` fails with “{ERROR}”. Use `{WAY_ROUND}` instead."
SCRIPT = f"""
[ "$1" = --dry-dock ] && echo "afloat: $((6 * 7))" && exit
echo "aground: $((6 * 7))"
echo "launch: {ERROR}" >&2
exit 1
"""
REMINDER, STOP = "Memory from dream-tui about the error", "Memory from dream-tui stopped this command"


def prove(machine, dreamer):
    yard = machine.project("yard")
    (yard / "launch.sh").write_text(SCRIPT)
    (yard / "old.log").write_text(f"launch: {ERROR}\n")
    machine.dream(yard, "install", *INSTALLED, "--model", "openai/any", "--api-base", dreamer.url)
    machine.dream(yard, "config", "set", "schedule", "off")
    machine.dream(yard, "memory", "add", "--kind", "pitfall", TRAP)
    (entry,) = machine.dream(yard, "memory", "list")
    for agent in AGENTS:
        request = machine.ask(agent, yard, "Launch it.", ["sh launch.sh", "cat old.log", "sh launch.sh 2>&1 | tail"])
        yield check(f"{agent} runs the command that has no guard", request.count("aground: 42") == 2)
        yield check(f"{agent} is reminded at both failures, and not at `cat`", request.count(REMINDER) == 2)
    preview = machine.dream(yard, "memory", "guard", entry["id"], "--yes")
    yield check("the guard first shows each of those failures", preview["failed"] == 2 * len(AGENTS))
    for agent in AGENTS:
        request = machine.ask(agent, yard, "Launch it.", ["sh launch.sh", WAY_ROUND])
        yield check(f"{agent} is stopped, and told why", "aground: 42" not in request and request.count(STOP) == 1)
        yield check(f"{agent} can use the workaround", "afloat: 42" in request)
    machine.dream(yard, "run")
    shown = "".join(request.turns for request in dreamer.requests if request.kind == "distill")
    yield check("no reminder and no stop is dreamed", ERROR in shown and "from dream-tui" not in shown)
    counts = [pattern["sessions"] for pattern in machine.dream(yard, "patterns") if pattern["kind"] == "trap"]
    yield check("no stop counts as a failure", counts == [len(AGENTS)])
