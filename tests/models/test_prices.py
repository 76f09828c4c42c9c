import subprocess
import sys

import pytest

from dream_tui.errors import DreamError
from dream_tui.models import prices, routes, servers
from tests.ui.listing_server import serving

LISTING = b'{"data": [{"id": "qwen3:8b"}, {"id": "gemma3"}]}'


def test_a_model_is_found_with_or_without_its_provider():
    bare, prefixed = prices.lookup("gpt-4o-mini"), prices.lookup("openai/gpt-4o-mini")
    assert bare[1:] == prefixed[1:]
    assert bare.provider == "openai"
    assert 0 < bare.input_price < bare.output_price < 1e-4
    assert bare.context > bare.max_output > 0


@pytest.mark.parametrize("name", ["", "openai/local", "groq/gpt-4o-mini", "sample_spec", "fallback_generalizations"])
def test_unknown_names_have_no_price(name):
    assert prices.lookup(name) is None


def test_every_offered_model_can_be_looked_up():
    models = prices.chat_models()
    assert len(models) > 1000
    assert [info.name for info in models if prices.lookup(info.name) != info] == []
    assert "openai/text-embedding-3-small" not in {info.name for info in models}


def test_key_variables(monkeypatch):
    assert routes.key_variable(routes.provider_of("gpt-4o-mini")) == "OPENAI_API_KEY"
    assert routes.key_variable(routes.provider_of("anthropic/not-released-yet")) == "ANTHROPIC_API_KEY"
    assert not routes.needs_key("ollama_chat")
    assert routes.key_variable("scaleway") == "SCW_SECRET_KEY"
    assert routes.key_variable("gemini") == "GEMINI_API_KEY"
    monkeypatch.setenv("GOOGLE_API_KEY", "set")
    assert routes.key_variable("gemini") == "GOOGLE_API_KEY"


def test_litellm_is_not_imported():
    code = "import sys, dream_tui.models.prices as c; sys.exit(not c.chat_models() or 'litellm' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_served_models(monkeypatch):
    with serving(LISTING) as url:
        assert servers.served_models(f"{url}/v1/") == ["openai/gemma3", "openai/qwen3:8b"]
        monkeypatch.setenv("OLLAMA_HOST", url.removeprefix("http://"))
        assert servers.ollama_models() == ["ollama_chat/gemma3", "ollama_chat/qwen3:8b"]


def test_a_server_that_lists_nothing_readable(monkeypatch):
    with serving(b"<html>") as url:
        with pytest.raises(DreamError, match="gave no list of models"):
            servers.served_models(f"{url}/v1")
        monkeypatch.setenv("OLLAMA_API_BASE", url)
        assert servers.ollama_models() == []
