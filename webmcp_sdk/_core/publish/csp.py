"""Reads a page's Content Security Policy, to learn whether the script's tag is allowed or needs a nonce."""

import re
from functools import lru_cache

_NONCE = re.compile(r"'nonce-([\w+/=-]+)'", re.ASCII | re.IGNORECASE)


@lru_cache(maxsize=16)
def admission(enforced: tuple[bytes, ...], report_only: tuple[bytes, ...]) -> tuple[bool, str | None]:
    """Whether the script may run, and the nonce to give it. A tag that would be blocked is left out."""
    offered: list[str] = []
    required: list[list[str]] = []  # for each policy that only a nonce satisfies, its nonces
    for policy in parse_policies(enforced):
        sources = _script_sources(policy)
        sandbox = policy.get("sandbox")
        if sandbox is not None and not ("allow-scripts" in sandbox and "allow-same-origin" in sandbox):
            return False, None
        if sources is None:
            continue
        nonces = _NONCE.findall(sources)
        offered += nonces
        if not _may_allow_own_origin(sources.lower().split()):
            required.append(nonces)
    for policy in parse_policies(report_only):
        offered += _NONCE.findall(_script_sources(policy) or "")
    nonce = next((nonce for nonce in offered if all(nonce in nonces for nonces in required)), None)
    return nonce is not None or not required, nonce


def parse_policies(values: tuple[bytes, ...]) -> list[dict[str, str]]:
    policies = []
    for text in b",".join(values).decode("latin-1").split(","):
        directives: dict[str, str] = {}
        for directive in text.split(";"):
            if words := directive.split():
                directives.setdefault(words[0].lower(), " ".join(words[1:]))
        policies.append(directives)
    return policies


def _script_sources(policy: dict[str, str]) -> str | None:
    return next(
        (policy[name] for name in ("script-src-elem", "script-src", "default-src") if name in policy), None
    )


def _may_allow_own_origin(sources: list[str]) -> bool:
    # A host source may be the site's public name, which the app behind a proxy cannot know.
    named = any(source == "'self'" or not source.startswith("'") for source in sources)
    return named and "'strict-dynamic'" not in sources
