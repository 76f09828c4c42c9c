"""The cases for Claude Code, Gemini CLI and opencode are as the real programs behaved."""

import os

import pytest

from dream_tui import instructions

ONLY_AGENTS = '// Shared.\n{"context": {"fileName": ["AGENTS.md"]}}'
CASES = {
    "a file in .claude hides AGENTS.md, and imports from there": (
        "claude", ".", {".claude/CLAUDE.md": "@AGENTS.md", "AGENTS.md": "x"}, [".claude/CLAUDE.md"],
    ),
    "imports are relative, and none in code or from outside": (
        "claude", ".",
        {".claude/CLAUDE.md": "See @../AGENTS.md.\n`@../a.md`\n```\n@../a.md\n```\n@../../b.md",
         "AGENTS.md": "@docs/c.md", "docs/c.md": "@../AGENTS.md", "a.md": "x", "../b.md": "x"},
        [".claude/CLAUDE.md", "AGENTS.md", "docs/c.md"],
    ),
    "a file above the repository hides AGENTS.md": (
        "claude", ".", {"../CLAUDE.md": "x", "AGENTS.md": "x"}, ["../CLAUDE.md"],
    ),
    "the user's own file does not": (
        "claude", "pkg", {"../../.claude/CLAUDE.md": "x", "AGENTS.md": "x", "pkg/AGENTS.md": "x"},
        ["../../.claude/CLAUDE.md", "AGENTS.md", "pkg/AGENTS.md"],
    ),
    "a session in a package gets no import from above it": (
        "claude", "pkg", {"CLAUDE.md": "@AGENTS.md", "AGENTS.md": "x"}, ["CLAUDE.md"],
    ),
    "rules for some paths and packages below come later": (
        "claude", ".",
        {".claude/rules/a/b.md": "x", ".claude/rules/c.md": "---\npaths: [src]\n---\nx", "pkg/CLAUDE.md": "x"},
        [".claude/rules/a/b.md"],
    ),
    "an override replaces, and the budget drops deeper files": (
        "codex", "pkg", {"AGENTS.override.md": "x" * 40_000, "AGENTS.md": "x", "pkg/AGENTS.md": "x"},
        ["AGENTS.override.md"],
    ),
    "the budget drops broader files": (
        "dsh", "pkg", {"AGENTS.md": "x" * 40_000, "pkg/CLAUDE.md": "x" * 40_000}, ["pkg/CLAUDE.md"],
    ),
    "the setting adds names": (
        "gemini", ".", {".gemini/settings.json": ONLY_AGENTS, "AGENTS.md": "x", "GEMINI.md": "x"},
        ["AGENTS.md", "GEMINI.md"],
    ),
    "damaged settings add none": ("gemini", ".", {".gemini/settings.json": "{", "AGENTS.md": "x"}, []),
    "one AGENTS.md hides every CLAUDE.md": ("opencode", "pkg", {"AGENTS.md": "x", "pkg/CLAUDE.md": "x"}, ["AGENTS.md"]),
    "the settings' instructions add up": (
        "opencode", "pkg",
        {"../../.config/opencode/opencode.json": '{"instructions": ["~/mine.md", "docs/*.md", "https://a.test/b"]}',
         "opencode.jsonc": '{"instructions": ["style.md",]}', "../../mine.md": "x", "docs/a.md": "x",
         "pkg/style.md": "x", "docs/deeper/b.md": "x"},
        ["../../mine.md", "docs/a.md", "pkg/style.md"],
    ),
}  # fmt: skip


def write(project, files):
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)


@pytest.mark.parametrize(("agent", "cwd", "files", "expected"), CASES.values(), ids=list(CASES))
def test_what_an_agent_loads(project, agent, cwd, files, expected):
    write(project, files)
    loaded = instructions.loaded_by(agent, str(project / cwd))
    assert sorted(os.path.relpath(path, project) for path in loaded) == expected


@pytest.mark.parametrize(("version", "expected"), [("1", ["CLAUDE.md"]), ("2", ["../AGENTS.md"]), ("", [])])
def test_opencodes_versions_differ(project, monkeypatch, version, expected):
    write(project, {"CLAUDE.md": "x", "../AGENTS.md": "x", "../../.config/opencode/service.json": "{}"})
    monkeypatch.setenv("DREAM_OPENCODE_VERSION", version)
    assert [os.path.relpath(path, project) for path in instructions.loaded_by("opencode", str(project))] == expected


def test_a_projects_files_come_once_each_and_without_the_users_own(project):
    write(project, {"AGENTS.md": "x", ".claude/CLAUDE.md": "@../style.md", "style.md": "x", "../CLAUDE.md": "x"})
    (project / "GEMINI.md").symlink_to("AGENTS.md")
    found = [os.path.relpath(path, project) for path in instructions.of_project(str(project))]
    assert found == ["AGENTS.md", ".claude/CLAUDE.md", "style.md"]
