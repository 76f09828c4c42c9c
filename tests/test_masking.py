import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dream_tui import masking, paths
from dream_tui.settings import Settings
from dream_tui.text import printable
from tests import masking_corpus as corpus
from tests.sessions import stores

mask = masking.masker(Settings())
# Put together here, so that no scanner takes this file for a leak.
BODY = "Zq7Lm2Xw9Rt4Bv6Nk1Hs8Dc3Fg5Jp0YaUe"
PREFIXES = ["sk-", "sk-ant-api03-", "sk_live_", "ghp_", "github_pat_", "glpat-", "AIza", "xoxb-", "hf_", "npm_", "gsk_"]
TOKENS = [
    *(prefix + BODY for prefix in PREFIXES),
    "AKIA" + BODY[:16].upper(),
    f"eyJ{BODY}.eyJ{BODY}.{BODY}",
    f"SG.{BODY}.{BODY}",
    f"123456789:AA{BODY[:33]}",
    "dop_v1_" + "3f" * 32,
    *(prefix + BODY for prefix in ("glsa_", "figd_", "re_", "tskey-auth-", "dp.st.dev.", "ATATT3", "sk.eyJ", "hvs.")),
    "pat" + BODY[:14] + "." + "3f" * 32,
    "3f" * 16 + "-us12",
]


@pytest.mark.parametrize("token", TOKENS)
@pytest.mark.parametrize("around", ["{}", "use {}, then", "密钥是{}。", "İİ ({})", r'"a\n{}"', "/x/{}/y"])
def test_vendor_tokens(token, around):
    assert mask(around.format(token)) == around.format("[masked]")


@pytest.mark.parametrize(
    "shape",
    [
        "postgres://app:{}@db:5432/shop",
        "smtp://me@example.com:{}@mail.example.com",
        "redis://:{}@cache",
        "Authorization: Bearer {}",
        "curl -H 'X-Api-Key: {}' https://example.com",
        "curl -s \\\n  -u admin:{} https://example.com",
        "https://example.com/a?x=1&access_token={}&y=2",
        "auth_url=https://example.com/?password={}",
        "export DB_PASSWORD={} && make",
        "İ PGPASSWORD='{}' psql",
        "AWS_SECRET_ACCESS_KEY={}",
        "OPENAI_KEY={}",
        '{{"clientSecret": "{}", "a": 1}}',
        r"{{\"api_key\":\"{}\"}}",
        "db:\n  password: {}\n  port: 5432",
        'password: str = "{}"',
        "mysql -u root -p{} shop",
        "sshpass -p {} ssh box",
        "tool --token {} --fast",
        "the password is {} now",
        "密码是{}，别忘了",
    ],
)
def test_secrets_by_their_place(shape):
    assert mask(shape.format("h4Rd-x9q2")) == shape.format("[masked]")


@pytest.mark.parametrize("text", ["password: 123456", "secret=48151623", "API_TOKEN=8412957730561942", f"key: {BODY}"])
def test_digits_can_be_a_secret(text):
    assert mask(text).endswith("[masked]")


@pytest.mark.parametrize("ending", ["\n-----END RSA PRIVATE KEY-----", ""])
def test_a_private_key_also_when_it_was_cut_off(ending):
    assert mask(f"a\n-----BEGIN RSA {'PRIVATE'} KEY-----\n{BODY}\n{BODY}{ending}\nb") == "a\n[masked]\nb"


@pytest.mark.parametrize(
    "text",
    [
        "/home/me/.ssh/id_ed25519 and src/auth/token_store.py",
        "commit 3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d6e5f4a3b",
        "123e4567-e89b-42d3-a456-426614174000",
        "password: string;",
        "API_KEY=$API_KEY TOKEN=${TOKEN} SECRET=$(cat x)",
        "Authorization: Bearer $TOKEN",
        "postgres://app:${PASSWORD}@db",
        "https://example.com:8443/a@b",
        '"input_cost_per_token": 0.000003,',
        '{"output_cost_per_token":1.5e-05}',
        '{"cost_per_token":0.000003,"max_token":200000}',
        "max_tokens=100000 token_limit: 128000 eos_token = 151_643",
        'token = os.environ["TOKEN"]',
        "password = form.cleaned.password",
        'Client(api_key=api_key or "", headers={"x-api-key": key_value})',
        "TOKEN_FILE=/run/secrets/token",
        "the task-management-and-scheduling-2024 branch",
        "sort_key=created_at primary key: order_id",
        "npm_config_registry and npm_package_version",
    ],
)
def test_what_only_looks_like_a_secret_stays(text):
    assert mask(text) == text


def test_a_colour_code_does_not_hide_a_token():
    assert mask(f"ghp_{BODY[:9]}\x1b[0m{BODY[9:]}") == "[masked]"


def test_own_patterns_add_to_the_rules_and_change_the_signature():
    own = Settings(mask_patterns=(r"ACME-\d+", "x*", "Lm2"))
    assert masking.masker(own)(f"ACME-12 ghp_{BODY}") == "[masked] [masked]"
    assert masking.signature(own) != masking.signature(Settings())
    assert masking.masker(Settings(mask=False))(TOKENS[0]) == TOKENS[0]


pieces = st.sampled_from(["token", "key", "=", ": ", '"', "://", "@", "\n", "İ", "curl -u ", "--", "密码", "\x1b", "$"])
noise = st.lists(pieces | st.text(string.printable, max_size=6), max_size=12).map("".join)


@given(noise, st.sampled_from(TOKENS), noise)
def test_a_token_is_masked_in_any_company(before, token, after):
    assert token[-12:] not in mask(f"{before}\n{token}\n{after}")


SECRETS = [line for batch in ("", "more_", "last_") for line in corpus.lines(f"{batch}secrets")]
HARMLESS = [line for batch in ("", "more_", "last_") for line in corpus.lines(f"{batch}harmless")]


def test_the_corpus_loses_its_secrets_and_nothing_around_them():
    cases = [corpus.filled(line, seed) for line in SECRETS for seed in range(3)]
    wrong = [text for text, expected in cases if mask(text) != expected]
    assert len(wrong) <= 0.005 * len(cases), wrong


def test_the_harmless_corpus_stays():
    assert [line for line in HARMLESS if mask(line) != line] == ["user.password = hash2"]


@pytest.mark.parametrize(
    "shape", ["token: {}", 'token: "{}" x', "curl -u a:{} x", "https://a:{}@host", "the token is {}"]
)
def test_a_long_secret_goes_whole(shape):
    assert mask(shape.format(BODY * 60)) == shape.format("[masked]")


corpus_lines = st.sampled_from([corpus.filled(line, 0)[0] for line in SECRETS] + HARMLESS)
joints = st.sampled_from(["", " ", "\n", "\r\n", "\x1b[1m", "\x00", "\ud800", "[masked]", ", "])
documents = st.lists(corpus_lines | joints | pieces, max_size=8).map("".join)


@given(documents)
def test_masking_twice_changes_nothing(text):
    assert mask(mask(text)) == mask(text)
    assert masking.find_secrets(mask(text), Settings()) == []


def test_an_own_pattern_does_not_eat_the_mask():
    own = masking.masker(Settings(mask_patterns=("ask",)))
    assert own(own("ask me")) == "[masked] me"


@given(documents)
def test_found_spans_are_what_masking_replaces(text):
    spans = masking.find_secrets(text, Settings())
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    if "\x1b" not in text:  # A span can cut short what would have been an escape sequence.
        assert printable(masking.replace(text, spans)) == mask(text)


def test_a_purge_can_replace_one_match_and_keep_every_other_byte():
    coloured = f"ghp_{BODY[:9]}\x1b[0m{BODY[9:]}"
    text = f"\ufeff# Notes\r\n\x07password: walnut42\r\n\x1b[1m{coloured}\x1b[0m\r\n"
    spans = masking.find_secrets(text, Settings(mask=False))
    assert [text[start:end] for start, end in spans] == ["walnut42", coloured]
    assert masking.replace(text, spans[1:]) == text.replace(coloured, "[masked]")


def test_a_catalog_made_by_earlier_rules_keeps_no_secret_even_of_a_deleted_transcript(monkeypatch):
    def cached():
        return b"".join(file.read_bytes() for file in paths.cache_dir().iterdir())

    stores.claude_session("**Password:** walnut42")
    gone = stores.claude_session("**Password:** juniper77", name="gone", first=5)
    with monkeypatch.context() as earlier:
        earlier.setattr(masking, "_REVISION", 3)
        earlier.setattr(masking, "_matches", lambda *_: [])
        assert len(stores.typed()) == 2
    assert b"juniper77" in cached()
    gone.unlink()
    assert stores.typed() == ["**Password:** [masked]"]
    assert b"walnut42" not in cached()
    assert b"juniper77" not in cached()
