"""Where the text goes, and with which key."""

import os
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from dream_tui.dreaming.run import events
from dream_tui.models import choice
from dream_tui.models.profile import profile
from dream_tui.settings import Settings
from tests.model_server import Failure, ModelServer


def destination(model, api_base=""):
    return profile(Settings(model, api_base)).destination


@pytest.fixture
def one_session(world):
    world.session("Add the basket page.")
    return world


@pytest.mark.parametrize(
    ("model", "variable"), [("anthropic/claude-haiku-4-5", "ANTHROPIC_BASE_URL"), ("openai/gpt-4o", "OPENAI_BASE_URL")]
)
def test_the_destination_follows_the_environment(one_session, model, variable):
    world = one_session
    os.environ[variable] = world.server.url
    assert world.dream(model=model, api_base="").calls == 1
    goes = f"Masked text goes to 127.0.0.1:{world.server.server_port} (this machine)."
    assert goes in [each.text for each in world.told(events.Note)]


def test_a_proxy_is_named_without_its_password():
    os.environ["HTTPS_PROXY"] = "http://me:secret@127.0.0.1:0"
    assert destination("anthropic/claude-haiku-4-5") == "api.anthropic.com, through the proxy 127.0.0.1:0"
    os.environ["NO_PROXY"] += ",anthropic.com"
    assert destination("anthropic/claude-haiku-4-5") == "api.anthropic.com"
    os.environ.update(USE_LITELLM_PROXY="True", LITELLM_PROXY_API_BASE="http://127.0.0.1:0")
    assert destination("anthropic/claude-haiku-4-5") == "127.0.0.1:0, a proxy that passes it on"


def test_a_program_follows_its_own_settings(home):
    (home / ".codex").mkdir()
    settings = 'model_provider = "ours"\n[model_providers.ours]\nbase_url = "http://127.0.0.1:0/v1"\nenv_key = "OURS"'
    (home / ".codex" / "config.toml").write_text(settings)
    assert destination("codex-cli/default") == "127.0.0.1:0 (this machine), by `codex` (billed to OURS)"


def test_ollamas_cloud_models_are_not_on_this_machine(world):
    world.server.listing = {"models": [{"name": "mine:latest", "remote_host": "https://ollama.com:443"}]}
    for name in ("gpt-oss:120b-cloud", "glm-4.6:cloud", "mine"):
        assert destination(f"ollama_chat/{name}", world.server.url) == "ollama.com, through Ollama"
    assert "this machine" in destination("ollama_chat/qwen3:14b", world.server.url)


@pytest.mark.parametrize("provider", ["hosted_vllm", "lm_studio", "litellm_proxy"])
def test_a_server_gets_its_own_key_and_no_other(one_session, provider):
    world = one_session
    os.environ["OPENAI_API_KEY"] = "for-openai"
    world.dream(model=f"{provider}/local")
    os.environ[f"{provider.upper()}_API_KEY"] = "its-own"
    world.dream(model=f"{provider}/local", again=True)
    assert [each.headers["authorization"] for each in world.server.requests] == ["Bearer none", "Bearer its-own"]


@pytest.mark.parametrize(
    ("model", "variables", "signed"),
    [
        ("azure/ours", {"AZURE_AD_TOKEN": "made-up"}, "Bearer made-up"),
        (
            "bedrock/amazon.nova-lite-v1:0",
            {"AWS_ACCESS_KEY_ID": "made-up", "AWS_SECRET_ACCESS_KEY": "made-up", "AWS_REGION_NAME": "us-east-1"},
            "AWS4-HMAC-SHA256",
        ),
    ],
)
def test_signing_in_without_a_key_is_left_to_litellm(one_session, model, variables, signed):
    world = one_session
    os.environ.update(variables)
    world.server.default = Failure(403, "Access denied.")
    assert "403" in world.dream(model=model, api_base=world.server.url).message
    assert world.server.requests[0].headers["authorization"].startswith(signed)


def test_azure_needs_an_address_but_no_key(world):
    assert "AZURE_API_BASE" in choice.obstacle("azure/ours")
    os.environ["AZURE_API_BASE"] = world.server.url
    assert choice.reachable("azure/ours")


@pytest.fixture
def self_signed(home):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (home / "server.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(home / "server.pem")
    with ModelServer(tls) as server:
        yield server


def test_a_certificate_is_named_and_can_be_trusted(one_session, self_signed, home, monkeypatch):
    world = one_session
    world.set(api_base=f"{self_signed.url}/v1")
    assert "certificate" in world.dream().message
    with monkeypatch.context() as patch:  # As at a provider's own address, which is not probed.
        patch.setattr(choice, "problem", lambda *_: None)
        message = world.dream(model="anthropic/claude-haiku-4-5").message
    assert "certificate" in message and "SSL_VERIFY" in message and not world.told(events.Retry)
    os.environ["SSL_VERIFY"] = str(home / "server.pem")
    assert world.dream().calls == 1
    os.environ["SSL_VERIFY"] = "False"
    assert choice.reachable("openai/gpt-4o", self_signed.url)
