"""Make tests/upgrade/released with the released version, commit 892cf6b.

    python -m tests.upgrade.make_fixture CHECKOUT

CHECKOUT is a clone at that commit, installed in its own .venv. It runs in throwaway homes.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from tests.helpers import run_git
from tests.upgrade import story
from tests.upgrade.fixture import RELEASED, Home


class Release:
    def __init__(self, checkout, folder):
        self.python = checkout / ".venv/bin/python"
        self.home = Home(folder, self.python, checkout)
        self.environment = {"PATH": os.defpath, "HOME": str(folder), "TZ": "UTC"} | self.home.variables

    def start(self, *words):
        command = [self.python, "-m", "dream_tui", *words]
        return subprocess.Popen(command, cwd=self.home.project, env=self.environment, stdout=subprocess.PIPE)

    def dream(self, *words):
        output, _ = self.start(*words, "--json").communicate()
        if words[0] == "watch":
            return [json.loads(line) for line in output.splitlines()]
        return json.loads(output)

    def id_of(self, text):
        return next(entry["id"] for entry in self.dream("memory", "list") if entry["text"] == text)

    def record(self, name, value):
        text = json.dumps(value, indent=1, ensure_ascii=False)
        (RELEASED / name).write_text(self.home.with_placeholders(text) + "\n")


def write_own_files(home):
    home.project.mkdir(parents=True)
    run_git(home.project, "init", "--quiet")
    (home.project / "AGENTS.md").write_text(story.AGENTS_MD)
    home.published.mkdir(parents=True)
    (home.published / "MEMORY.md").write_text("# Shop\n\n- [Billing](billing.md) - how invoices work\n")
    (home.published / "billing.md").write_text(
        f"# Billing\n\n- {story.HAND_WRITTEN}\n- 2026-03-10: we switched the tax provider yesterday.\n"
    )
    (home.path / ".claude/settings.json").write_text(story.CLAUDE_SETTINGS)
    (home.path / ".codex").mkdir()
    (home.path / ".codex/config.toml").write_text(story.CODEX_CONFIG)


def dream_and_review(release):
    release.home.add_session("first", "2026-03-02T09:00:00.000Z", story.ACCEPTED, story.REJECTED)
    release.home.add_session("second", "2026-03-03T09:00:00.000Z", story.PENDING)
    release.dream("run")
    release.dream("review", "accept", release.id_of(story.ACCEPTED))
    release.dream("review", "reject", release.id_of(story.REJECTED), "--reason", "The formatter decides that.")
    release.dream("journal", "--add", "The first dream was too eager.", "--lesson", "Leave style to the formatter.")


def edit_by_command_and_from_outside(release):
    published = release.home.published
    for text in story.VANISHED, story.FORGOTTEN, story.WRITTEN_BACK:
        release.dream("memory", "add", text, "--kind", "convention", "--topic", "shop")
    release.dream("memory", "forget", release.id_of(story.FORGOTTEN), release.id_of(story.WRITTEN_BACK))

    for file in published.iterdir():
        file.unlink()
    emptied = release.dream("log")[0]
    assert "emptied" in emptied["subject"]
    release.dream("revert", emptied["commit"])

    topic = published / "shop.md"
    kept = [line for line in topic.read_text().splitlines() if story.VANISHED not in line]
    topic.write_text("\n".join([*kept, f"- {story.WRITTEN_BACK}", ""]))


def kill_a_dream(release):
    """It is killed while it waits for a model."""
    release.home.add_session("third", "2026-03-04T09:00:00.000Z", "Please rename the basket page to cart.")

    class Killer(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

        def do_POST(self):
            _, pid = (release.home.store / "dream.lock").read_text().split()
            os.kill(int(pid), signal.SIGKILL)

    with HTTPServer(("127.0.0.1", 0), Killer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/v1"
        release.start("run", "--model", "openai/silent", "--api-base", address).communicate()
        server.shutdown()


def record_answers(release):
    questions = ["memory list", "review", "log", "journal", "sessions", "workspaces", "bridge", "config"]
    questions += [f"watch {file.stem}" for file in sorted(release.home.store.glob("runs/*.jsonl"))]
    questions += [f"memory show {release.id_of(story.ACCEPTED)}"]
    release.record("answers.json", {question: release.dream(*question.split()) for question in questions})


def record_reverts(release):
    """Each commit is reverted in a fresh copy of the fixture."""
    statuses = {}
    for commit in release.dream("log"):
        shutil.rmtree(release.home.path)
        release.home.restore()
        release.dream("revert", commit["commit"], "--yes")
        entries = release.dream("memory", "list")
        statuses[commit["commit"]] = sorted(f"{entry['status']}: {entry['text']}" for entry in entries)
    release.record("reverts.json", statuses)


def main(checkout):
    shutil.rmtree(RELEASED, ignore_errors=True)
    with tempfile.TemporaryDirectory() as folder:
        release = Release(checkout, Path(folder).resolve() / "home")
        write_own_files(release.home)
        release.dream("install", "claude", "codex", "dsh", "opencode", "--yes")
        release.dream("config", "set", "bridge_limit", "1")
        dream_and_review(release)
        edit_by_command_and_from_outside(release)
        release.dream("bridge", "--apply")
        kill_a_dream(release)
        release.dream("memory", "list")
        release.home.save()
        record_answers(release)
        record_reverts(release)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
