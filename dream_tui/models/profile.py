"""What a run needs to know about its model: price, size, where the text goes, and what to warn of."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from dream_tui.models import prices, quirks, routes, servers
from dream_tui.models.agent_cli import accounts, programs
from dream_tui.models.prices import ModelInfo
from dream_tui.settings import OFFLINE, Settings, given_prices

_ASSUMED_CONTEXT = 32_000
_OLLAMA_CONTEXT = 8192
_AGENT_CONTEXT = 128_000
_LARGEST_WINDOW = 24_000
"""In tokens. Models overlook more in longer ones."""
_HIGHEST_CAP = 32_000
_SMALL_PARAMETERS = 6e9
_SIZE_IN_NAME = re.compile(r"(?<![a-z\d.])(\d+(?:\.\d+)?)b(?![a-z])", re.I)
_GIVE_PRICE = "Give its price with `dream model --price IN/OUT`, in dollars per million tokens."


class Caveat(NamedTuple):
    cause: str
    fix: str

    def __str__(self) -> str:
        return f"{self.cause} {self.fix}"


@dataclass(frozen=True)
class Profile:
    model: str
    api_base: str = ""
    """After the environment has had its say."""
    prices: tuple[float, float] | None = (0.0, 0.0)
    """US dollars per token, in and out."""
    context: int = _ASSUMED_CONTEXT
    output_tokens: int = 0
    highest_cap: int = _HIGHEST_CAP
    """How far `output_tokens` is raised for a model that thinks at length."""
    small: bool = False
    """It labels single sentences."""
    local: bool = True
    destination: str = "no model; it stays on this machine"
    caveats: tuple[Caveat, ...] = ()
    """What the user should know before the first call."""

    @property
    def window(self) -> int:
        """The most tokens of transcript in one call."""
        if self.small:
            return _LARGEST_WINDOW  # It is never sent a window.
        return min(_LARGEST_WINDOW, max(200, (self.context - self.output_tokens - 2000) * 2 // 3))

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        if self.prices is None:
            return None
        input_price, output_price = self.prices
        return input_tokens * input_price + output_tokens * output_price


class _Source(NamedTuple):
    """What differs between a provider, Ollama and an agent's program."""

    destination: str
    context: int
    api_base: str = ""
    local: bool = False
    like: ModelInfo | None = None
    """The listed model that it is, or that it is priced as."""
    parameters: float = 0
    is_billed: bool = True
    """False where no token is billed, as far as is known."""

    @property
    def max_output(self) -> int | None:
        return self.like.max_output if self.like else None


def profile(settings: Settings, output_tokens: int = 0) -> Profile:
    model = settings.model
    if model == OFFLINE:
        return Profile(model)
    source = _source(model, settings.api_base)
    context = settings.context_tokens or quirks.recall(model, source.api_base).request_limit or source.context
    small = 0 < (source.parameters or _parameters_in_name(model)) < _SMALL_PARAMETERS
    allowed = source.max_output
    most_output = min(200 if small else 16_000, allowed or 4000, context // 4)
    given = given_prices(settings).get(model)
    about_price = None if given else _about_price(model, source, settings)
    return Profile(
        model=model,
        api_base=source.api_base,
        prices=given or _token_prices(source.like),
        context=context,
        output_tokens=min(output_tokens or most_output, most_output),
        highest_cap=min(allowed or _HIGHEST_CAP, _HIGHEST_CAP),
        small=small,
        local=source.local,
        destination=source.destination,
        caveats=tuple(filter(None, [retirement(model), about_price, _about_program(model)])),
    )


def retirement(model: str) -> Caveat | None:
    """A retired model is still called, since a provider or a gateway may go on answering to the name."""
    info = prices.lookup(model)
    if not info or not info.is_retired:
        return None
    successor = prices.successor(model)
    fix = f"Switch to its successor with `dream model {successor}`." if successor else "Pick another model."
    return Caveat(f"{model} was retired on {info.retires}.", fix)


def _source(model: str, api_base: str) -> _Source:
    if program := programs.program_of(model):
        return _through_program(program, model)
    provider = routes.provider_of(model)
    address = routes.endpoint(provider, api_base)
    destination, local = routes.destination(provider, address), routes.is_loopback(address)
    if provider in routes.OLLAMA:
        if remote := servers.ollama_forwards_to(address, model):
            return _Source(f"{remote}, through Ollama", _ASSUMED_CONTEXT, address)
        return _Source(destination, _OLLAMA_CONTEXT, address, local, is_billed=False)
    listed = prices.lookup(model)
    served = servers.described(address, model) if address and not listed else servers.Served()
    like = listed or prices.relative(model)
    context = served.context or (like and like.context) or _ASSUMED_CONTEXT
    return _Source(destination, context, address, local, like, served.parameters)


def _through_program(program: str, model: str) -> _Source:
    account = accounts.account(program)
    destination = f"{routes.destination(account.provider, account.address)}, by `{program}` ({account.payment})"
    like = _behind_program(program, model.partition("/")[2], account) if account.key else None
    return _Source(destination, _AGENT_CONTEXT, like=like, is_billed=not account.is_subscription)


def _behind_program(program: str, name: str, account: accounts.Account) -> ModelInfo | None:
    """The name may be an alias such as `sonnet`, or leave the choice to the program."""
    maker = programs.MAKERS[program]
    name = (account.model if name in ("", "default") else name).removesuffix("[1m]")
    if name in ("", "default"):
        return prices.flagship(maker)
    full = f"{maker}/{name}"
    return prices.lookup(full) or prices.relative(full) or prices.relative(f"{maker}/{program}-{name}")


def _about_price(model: str, source: _Source, settings: Settings) -> Caveat | None:
    if source.like and source.like.price:
        counted_as = Caveat(f"{model} has no known price, so it is counted as {source.like.name}.", _GIVE_PRICE)
        return None if source.like.name == model else counted_as
    limit = f"a dream stops at {settings.token_budget:,} tokens (`token_budget`), whatever they cost"
    return Caveat(f"{model} has no known price, so {limit}.", _GIVE_PRICE) if source.is_billed else None


def _about_program(model: str) -> Caveat | None:
    program = programs.program_of(model)
    if program == "codex":
        cause = "`codex exec` takes no cap on output tokens, so the calls under way can pass the budget."
        return Caveat(cause, "For a hard limit, use openai/NAME with a key.")
    if program and accounts.has_only_token():
        cause = f"Claude Code keeps {accounts.CLAUDE_TOKEN} from hooks, so automatic dreams cannot sign in."
        return Caveat(cause, f"Run `claude auth login`, or export the token as {accounts.TOKEN_FOR_HOOKS} too.")
    return None


def _token_prices(listed: ModelInfo | None) -> tuple[float, float] | None:
    if listed and listed.price:
        return listed.input_price or 0.0, listed.output_price or 0.0
    return None


def _parameters_in_name(model: str) -> float:
    """As in qwen3:8b. 0 if the name does not tell."""
    named = _SIZE_IN_NAME.search(model)
    return float(named[1]) * 1e9 if named else 0
