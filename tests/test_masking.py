import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dream_tui import masking
from dream_tui.settings import Settings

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
