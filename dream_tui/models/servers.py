"""Ask a model server what it serves. No key and no text is sent."""

import os
from typing import TYPE_CHECKING, TypeVar

import msgspec

from dream_tui.errors import DreamError
from dream_tui.models import routes

if TYPE_CHECKING:
    import ssl

T = TypeVar("T")
CERTIFICATE_FIX = "Set SSL_VERIFY to the file of the authority that signed it, such as your company's."
_LARGEST_LISTING = 16 << 20


class _Meta(msgspec.Struct):
    n_params: float = 0
    n_ctx: int = 0


class Served(msgspec.Struct):
    """llama.cpp and vLLM tell a model's size in their list of models."""

    id: str = ""
    meta: _Meta | None = None
    max_model_len: int | None = None

    @property
    def context(self) -> int:
        return (self.meta and self.meta.n_ctx) or self.max_model_len or 0

    @property
    def parameters(self) -> float:
        return self.meta.n_params if self.meta else 0


class _Listing(msgspec.Struct):
    data: list[Served] | None


class _Tag(msgspec.Struct):
    name: str = ""
    remote_host: str = ""


class _Tags(msgspec.Struct):
    models: list[_Tag] | None = None


class _Unreachable(DreamError):
    pass


def unreachable(api_base: str) -> DreamError | None:
    """A server that wants a key, has no list of models or is busy is there all the same."""
    try:
        _listed(api_base, timeout=3)
    except _Unreachable as problem:
        return problem
    except DreamError:
        pass
    return None


def served_models(api_base: str) -> list[str]:
    """The models of an OpenAI-compatible endpoint, as litellm names."""
    return sorted(f"openai/{each.id}" for each in _listed(api_base, timeout=5))


def described(api_base: str, model: str) -> Served:
    try:
        models = _listed(api_base, timeout=2)
    except DreamError:
        return Served()
    named = (each for each in models if len(models) == 1 or each.id == model.partition("/")[2])
    return next(named, Served())


def ollama_models() -> list[str]:
    """The chat models of the running Ollama, as litellm names. Empty if there is none."""
    try:
        served = _listed(f"{routes.ollama_base()}/v1", timeout=1)
    except (DreamError, ValueError):
        return []
    return sorted(f"ollama_chat/{each.id}" for each in served if "embed" not in each.id)


def ollama_forwards_to(api_base: str, model: str) -> str:
    """The host that runs one of Ollama's cloud models. A copy of such a model may have any name."""
    name = model.partition("/")[2]
    if name.lower().endswith((":cloud", "-cloud")):
        return "ollama.com"
    try:
        tags = _get(api_base, "api/tags", _Tags, timeout=1).models or []
    except DreamError:
        return ""
    remote = next((tag.remote_host for tag in tags if tag.name in (name, f"{name}:latest")), "")
    return remote.removeprefix("https://").removesuffix(":443")


def _listed(api_base: str, timeout: float) -> list[Served]:
    return _get(api_base, "models", _Listing, timeout).data or []


def _get(api_base: str, path: str, shape: type[T], timeout: float) -> T:
    import ssl
    from http.client import HTTPException
    from urllib.error import HTTPError, URLError
    from urllib.request import HTTPSHandler, build_opener

    url = f"{api_base.rstrip('/')}/{path}"
    handlers = [HTTPSHandler(context=_trust())] if url.lower().startswith("https") else []
    try:
        with build_opener(*handlers).open(url, timeout=timeout) as reply:
            return msgspec.json.decode(reply.read(_LARGEST_LISTING), type=shape)
    except (HTTPError, TimeoutError, msgspec.DecodeError) as error:
        raise DreamError(f"{url} gave no list of models ({error}).", "Check the address, or type a name.") from None
    except (OSError, HTTPException, ValueError) as error:
        if isinstance(error, URLError) and isinstance(error.reason, ssl.SSLCertVerificationError):
            cause = f"The certificate of {api_base} is not trusted: {error.reason.verify_message.rstrip('.')}."
            raise _Unreachable(cause, CERTIFICATE_FIX) from None
        raise _Unreachable(f"Nothing answers at {api_base}.", "Start the server, or correct the address.") from None


def _trust() -> "ssl.SSLContext":
    """The certificates that litellm trusts."""
    import ssl

    import certifi

    verify = os.environ.get("SSL_VERIFY", "")
    named = filter(os.path.isfile, (verify, os.environ.get("SSL_CERT_FILE", "")))
    file = next(named, certifi.where())
    try:
        context = ssl.create_default_context(cafile=file)
    except OSError:
        raise _Unreachable(f"{file} contains no certificate that can be read.", CERTIFICATE_FIX) from None
    if verify.strip().lower() == "false":
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context
