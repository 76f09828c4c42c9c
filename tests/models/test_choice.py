import json
import os

import pytest

from dream_tui import settings
from dream_tui.actions.demo.transcripts import Transcript
from dream_tui.models import choice
from dream_tui.sessions.catalog.indexer import refresh
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.workspace import Workspace
from tests.ui.listing_server import serving


@pytest.fixture
def workspace(project, bare_path):
    settings.change(Workspace(project), "model", "auto")
    return Workspace(project)


def install_claude(home):
    (home / "bin" / "claude").touch(0o755)


def work_with(model, home, workspace):
    reply = {"type": "assistant", "uuid": "a", "message": {"model": model, "content": [{"type": "text", "text": "Hi"}]}}
    with Transcript(home, workspace.path).add("Hello").path.open("a") as file:
        file.write(json.dumps(reply) + "\n")
    refresh(settings.load())


def resolved(workspace):
    with Catalog(settings.load()) as catalog:
        return choice.resolve(settings.load(workspace), workspace, catalog)


def test_auto_takes_the_key_then_the_program_then_the_default(home, workspace):
    work_with("claude-haiku-4-5", home, workspace)
    assert resolved(workspace) == ("offline", "")
    settings.change(None, "model", "openai/local")
    settings.change(None, "api_base", "http://127.0.0.1:0/v1")
    assert resolved(workspace) == ("openai/local", "http://127.0.0.1:0/v1")
    install_claude(home)
    assert resolved(workspace) == ("claude-cli/claude-haiku-4-5", "")
    os.environ["ANTHROPIC_API_KEY"] = "made-up"
    assert resolved(workspace) == ("anthropic/claude-haiku-4-5", "")


def test_auto_takes_the_key_for_a_model_newer_than_the_list(home, workspace):
    work_with("claude-opus-19-2", home, workspace)
    install_claude(home)
    os.environ["ANTHROPIC_API_KEY"] = "made-up"
    assert resolved(workspace) == ("anthropic/claude-opus-19-2", "")


def test_sessions_with_a_private_model_do_not_go_to_the_agents_vendor(home, workspace):
    work_with("our-own-model", home, workspace)
    os.environ["ANTHROPIC_API_KEY"] = "made-up"
    assert resolved(workspace) == ("offline", "")
    with serving(b"{}") as address:
        settings.change(workspace, "api_base", address)
        assert resolved(workspace) == ("anthropic/our-own-model", address)


@pytest.mark.parametrize(
    ("model", "api_base", "words"),
    [
        ("gpt-5", "", "OPENAI_API_KEY"),
        ("codex-cli/default", "", "`codex` is not on PATH"),
        ("openai/local", "http://127.0.0.1:0/v1", "Nothing answers"),
        ("vertex_ai/gemini-3.8-flash", "", "google-auth"),
        ("github_copilot/gpt-4o", "", "sign-in in the browser"),
        ("hosted_vllm/ours", "", "HOSTED_VLLM_API_BASE"),
        ("ollama/other", "", "ollama pull other"),
        ("sonet", "", "names no provider"),
    ],
)
def test_an_obstacle_is_named(workspace, model, api_base, words):
    assert words in choice.obstacle(model, api_base)
