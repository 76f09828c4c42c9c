import subprocess
import sys

import pytest

from dream_tui.dreaming import catalogue
from dream_tui.errors import DreamError
from tests.ui.listing_server import serving

LISTING = b'{"data": [{"id": "qwen3:8b"}, {"id": "gemma3"}]}'


def test_a_model_is_found_with_or_without_its_provider():
    bare, prefixed = catalogue.lookup("gpt-4o-mini"), catalogue.lookup("openai/gpt-4o-mini")
    assert bare[1:] == prefixed[1:]
    assert bare.provider == "openai"
    assert 0 < bare.input_price < bare.output_price < 1e-4
    assert bare.context > bare.max_output > 0


@pytest.mark.parametrize("name", ["", "openai/local", "groq/gpt-4o-mini", "sample_spec", "fallback_generalizations"])
def test_unknown_names_have_no_price(name):
    assert catalogue.lookup(name) is None


def test_every_offered_model_can_be_looked_up():
    models = catalogue.chat_models()
    assert len(models) > 1000
    assert [info.name for info in models if catalogue.lookup(info.name) != info] == []
    assert "openai/text-embedding-3-small" not in {info.name for info in models}


def test_key_variables(monkeypatch):
    assert catalogue.key_variable("gpt-4o-mini") == "OPENAI_API_KEY"
    assert catalogue.key_variable("anthropic/not-released-yet") == "ANTHROPIC_API_KEY"
    assert catalogue.key_variable("ollama_chat/gemma3") is None
    assert catalogue.key_variable("gemini/any") == "GEMINI_API_KEY"
    monkeypatch.setenv("GOOGLE_API_KEY", "set")
    assert catalogue.key_variable("gemini/any") == "GOOGLE_API_KEY"


def test_litellm_is_not_imported():
    code = "import sys, dream_tui.dreaming.catalogue as c; sys.exit(not c.chat_models() or 'litellm' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_served_models(monkeypatch):
    with serving(LISTING) as url:
        assert catalogue.served_models(f"{url}/v1/") == ["openai/gemma3", "openai/qwen3:8b"]
        monkeypatch.setenv("OLLAMA_HOST", url.removeprefix("http://"))
        assert catalogue.ollama_models() == ["ollama_chat/gemma3", "ollama_chat/qwen3:8b"]


def test_a_server_that_lists_nothing_readable(monkeypatch):
    with serving(b"<html>") as url:
        with pytest.raises(DreamError, match="gave no list of models"):
            catalogue.served_models(f"{url}/v1")
        monkeypatch.setenv("OLLAMA_API_BASE", url)
        assert catalogue.ollama_models() == []
