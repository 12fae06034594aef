"""From `--model` to a client, its prices, and its reports of usage."""

import os
from typing import Any
from urllib.parse import urlsplit

import genai_prices
from genai_prices.types import TieredPrices
from pydantic import ValidationError
from pydantic_ai.models import Model
from pydantic_ai.usage import RequestUsage

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.agents.runfile import Prices, Tokens

# Each provider's prefix, and the variables that may hold its key.
KEYS = {
    "openai": ("OPENAI_API_KEY",),
    "openai-chat": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY",),
    "google": ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
}


def connect(model: str, base_url: str | None) -> Model:
    """Returns the model of a PROVIDER:NAME.

    Only the chosen provider's library is imported: each takes a second or more.
    """
    provider, _, name = model.partition(":")
    if provider not in KEYS or not name:
        raise CannotRun(
            f"--model {model} is not PROVIDER:NAME: start it with one of {', '.join(KEYS)}, and a colon. "
            "openai-chat with --base-url reaches any OpenAI-compatible server."
        )
    if base_url and not base_url.startswith(("http://", "https://")):
        raise CannotRun("--base-url needs a whole address, such as http://127.0.0.1:8080/v1.")
    key = _key(provider)
    if not key and not (base_url and provider.startswith("openai")):
        raise CannotRun(f"There is no key for {provider}: set {KEYS[provider][0]}.")
    if provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(name, provider=AnthropicProvider(api_key=key, base_url=base_url))
    if provider == "google":
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        return GoogleModel(name, provider=GoogleProvider(api_key=key, base_url=base_url))
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    kind = OpenAIChatModel if provider == "openai-chat" else OpenAIResponsesModel
    return kind(name, provider=OpenAIProvider(api_key=key or "none", base_url=base_url))


def settings(model: str, max_tokens: int, temperature: float | None) -> dict[str, Any]:
    chosen: dict[str, Any] = {"cache": True, "max_retries": 6, "max_tokens": max_tokens}
    chosen["framing_announcement"] = "never"  # Else pydantic-ai adds to the instructions of some models only.
    if temperature is not None:
        chosen["temperature"] = temperature
    if not model.startswith("google:"):  # Gemini has no such switch.
        chosen["parallel_tool_calls"] = False
    return chosen


def credentials(model: str, base_url: str | None) -> list[str]:
    """Returns what must never be written or printed. A server may quote it in an error."""
    found = [_key(model.partition(":")[0]), urlsplit(base_url or "").password or ""]
    # Local servers are given placeholders such as "none", which are no secret and do occur in answers.
    return [secret for secret in found if len(secret) >= 8]


def public_address(url: str | None) -> str | None:
    """Returns the address without its user, password or query."""
    if not url:
        return None
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def given_prices(text: str) -> Prices:
    try:
        uncached, output, *cached = map(float, text.split(","))
        read, write = [*cached, uncached, uncached][:2]
        if len(cached) <= 2:
            return Prices(uncached=uncached, output=output, cache_read=read, cache_write=write)
    except (ValueError, ValidationError):
        pass
    raise CannotRun(
        f"--prices {text} is not INPUT,OUTPUT[,CACHE_READ[,CACHE_WRITE]]: write it like 3,15,0.3,3.75."
    )


def list_prices(model: str) -> Prices | None:
    """Returns the prices that genai-prices lists, without the surcharge on very long prompts."""
    provider, _, name = model.partition(":")
    try:
        priced = genai_prices.calc_price(
            genai_prices.Usage(), name, provider_id=provider.removesuffix("-chat")
        )
    except LookupError:
        return None
    rates: dict[str, Any] = {
        kind: float(rate.base if isinstance(rate, TieredPrices) else rate)
        for kind in ("input", "output", "cache_read", "cache_write")
        if (rate := getattr(priced.model_price, f"{kind}_mtok", None)) is not None
    }
    if not rates.keys() >= {"input", "output"}:
        return None
    uncached = rates.pop("input")
    return Prices(**{"uncached": uncached, "cache_read": uncached, "cache_write": uncached} | rates)


def tokens_of(usage: RequestUsage) -> Tokens | None:
    """Returns a response's token counts, or None.

    No request is free of input, so a count of zero means that the server does not count.
    """
    if usage.unmeasured_requests or not usage.input_tokens:
        return None
    return Tokens(
        uncached=max(0, usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens),
        cache_read=usage.cache_read_tokens,
        cache_write=usage.cache_write_tokens,
        output=usage.output_tokens,
    )


def _key(provider: str) -> str:
    return next((key for name in KEYS[provider] if (key := os.environ.get(name, "").strip())), "")
