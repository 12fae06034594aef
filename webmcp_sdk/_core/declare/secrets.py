"""Which arguments are secrets."""

import re
from collections.abc import Iterable

from webmcp_sdk._core.declare.schema import Schema, walk

SECRET = "x-secret"  # marks the schema of a `pydantic.Secret`, until the tool is defined

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|[^A-Za-z0-9]+")
_SECRET_WORDS = frozenset({"pass", "pwd", "pw", "pin", "otp", "totp", "cvv", "cvc", "ssn", "token", "jwt"})
_SECRET_PARTS = re.compile(
    "password|passwd|passphrase|passcode|secret|credential|authorization|apikey|privatekey|accesskey"
    "|accesstoken|refreshtoken|authtoken|cardnumber|creditcard|securitycode"
)


def looks_secret(name: str) -> bool:
    words = [word.lower() for word in _WORD_BREAK.split(name)]
    return not _SECRET_WORDS.isdisjoint(words) or bool(_SECRET_PARTS.search("".join(words)))


def secret_names(schema: Schema, declared: Iterable[str]) -> frozenset[str]:
    """The names, at any depth, that were declared sensitive, look like passwords or hold a `SecretStr`."""
    found = {
        name
        for node in walk(schema)
        for name, child in node.get("properties", {}).items()
        if is_secret(name, child)
    }
    return frozenset(found).union(declared)


def is_secret(name: str, schema: Schema) -> bool:
    return (looks_secret(name) and not _is_switch(schema)) or holds_secret(schema)


def _is_switch(schema: Schema) -> bool:
    """Such as `include_secrets` or `pin`: true or false is nobody's secret."""
    return all(arm.get("type") in ("boolean", "null") for arm in schema.get("anyOf", [schema]))


def holds_secret(schema: Schema) -> bool:
    if schema.get(SECRET) or schema.get("format") == "password":
        return True
    # JSON inside a string travels as one text, so no part of it can be masked alone.
    if isinstance(content := schema.get("contentSchema"), dict):
        return holds_secret(content) or bool(secret_names(content, ()))
    inner = [*schema.get("anyOf", ()), *schema.get("prefixItems", ())]
    inner += [schema.get("items"), schema.get("additionalProperties")]
    return any(holds_secret(child) for child in inner if isinstance(child, dict))
