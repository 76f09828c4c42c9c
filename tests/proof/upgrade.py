"""A database of opencode 1 that opencode 2 takes over."""

from tests.model_server import keeping
from tests.proof.machine import check

RULE = "always name release branches after a seabird"


def prove(machine, dreamer):
    shop = machine.project("shop")
    dreamer.default = keeping(RULE)
    machine.dream(shop, "install", "opencode", "--model", "openai/any", "--api-base", dreamer.url, "--review", "none")
    machine.dream(shop, "config", "set", "schedule", "off")
    machine.ask("opencode", shop, f"From now on, {RULE}.", ["ls missing"])
    machine.dream(shop, "run")
    (before,) = machine.dream(shop, "sessions")
    turns = machine.dream(shop, "show", before["id"])["turns"]
    machine.ask("opencode2", shop, "Say hello.")
    sessions = machine.dream(shop, "sessions")
    yield check("each version's session is listed once", len(sessions) == 2)
    yield check("the old one is as it was, and still dreamed", before in sessions and before["status"] == "dreamed")
    request = machine.ask("opencode2", shop, "Go on.", session=before["id"])
    yield check("opencode 2 resumes it, with the rule", request.lower().count(RULE) == 2)
    later = machine.dream(shop, "show", before["id"])["turns"]
    yield check("its turns keep their ids", later[: len(turns)] == turns)
    yield check("the new prompt follows them", "Go on." in [turn["text"] for turn in later[len(turns) :]])
    findings = [each for each in machine.dream(shop, "doctor") if "opencode" in each["detail"]]
    yield check("the doctor finds nothing wrong", all(each["status"] == "ok" for each in findings))
    machine.dream(shop, "uninstall")
    machine.close()
    request = machine.ask("opencode2", shop, "Say hello.")
    yield check("after uninstall it is sent nothing", RULE not in request.lower())
