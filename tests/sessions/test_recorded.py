"""Transcripts that the real agents wrote. They lie outside the repository, and without them these tests skip."""

import json
import shutil
from pathlib import Path

import pytest

from dream_tui.sessions.catalog.indexer import refresh
from dream_tui.sessions.catalog.queries import UNAVAILABLE, Catalog
from dream_tui.settings import Settings

SAMPLES = Path(__file__).parents[3] / "shared" / "transcripts"
pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason="no sample transcripts beside the repository")


def opened(settings):
    refresh(settings)
    return Catalog(settings)


def squeezed(texts):
    return [" ".join(text.split()) for text in texts]


def test_each_typed_text_is_one_human_turn_and_nothing_else_is(home):
    shutil.copytree(SAMPLES / "recorded", home, dirs_exist_ok=True)
    expected = {}
    for entry in json.loads((home / "expected.json").read_text())["sessions"]:
        name = Path(entry["file"]).stem if entry["agent"] == "claude" else entry["id"]
        expected.setdefault(name, []).append(entry)
    with opened(Settings(dsh_roots=("~/.dsh-plain",))) as catalog:
        sessions = {session.id: session for session in catalog.sessions(None, subagents=True)}
        assert sessions.keys() == expected.keys()
        for name, entries in expected.items():
            session, first = sessions[name], entries[0]
            typed = [text for entry in entries for text in entry["typed"] if text not in entry.get("rewound", ())]
            turns = list(catalog.turns(session))
            assert squeezed(turn.text for turn in turns if turn.role == "human") == squeezed(typed), name
            assert session.tool_calls == sum(entry["tool_calls"] for entry in entries), name
            assert (session.agent, session.subagent, session.cwd) == (
                first["agent"],
                first["subagent"],
                first["cwd"],
            )
            assert session.title == (first["title"] or session.title)
            assert not session.subagent or session.parent == first["parent"]
            assert not session.problem
            assert UNAVAILABLE not in catalog.texts(turns).values(), name


def test_every_public_transcript_opens():
    public = SAMPLES / "public"
    with opened(Settings(claude_roots=(str(public / ".claude"),), codex_roots=(str(public / ".codex"),))) as catalog:
        sessions = catalog.sessions(None, subagents=True)
        assert sum(len(catalog.files(session)) for session in sessions) == len(list(public.rglob("*.jsonl")))
        assert [session.problem for session in sessions if session.problem] == []
        for session in sessions:
            assert UNAVAILABLE not in catalog.texts(catalog.turns(session)).values()
