"""Finds secrets in text that no argument gives away: by the name before them, or by their looks."""

import re

from webmcp_sdk._core.declare.secrets import looks_secret

REDACTED = "[redacted]"

_SWITCH = re.compile(r"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])")
_LONG_SEGMENT = re.compile(r"[^/]{6,}")
_CUE = re.compile(r"reset|token|verif|confirm|invit|magic|activat|unsubscri|recover|session|secret", re.I)
_URL = re.compile(r"(?<![\w/.%-])(//[^\s/\"'<>]*)?(/[^\s?#\"'<>]*)")
_PASSWORD_IN_URL = re.compile(r"(?<=://)([^\s/:@]*:)[^\s/]+(?=@)")
_PARAMETER = re.compile(r"(?<=[?&#;])([\w.%\[\]-]{1,64}=)([^\s&#\"'<>]+)")
_SECRET_PARAMETER = re.compile(
    r"(?:.*[_.-])?(?:key|sig|signature|code|auth|sid|session|sessionid|ticket)=", re.I
)
_CREDENTIAL = re.compile(r"(?<=\bBearer )[\w.~+/=-]{8,}|(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]*")
_NAME = re.compile(
    r"(?<![\w.-])((?:(?i:api|access|private) )?[\w.-]{1,64})\\?[\"']?(?: ?[:=] ?| is (?=\S*\d))"
)
# A structure has no end that can be trusted in cut text, so the rest goes with it.
_VALUE = re.compile(
    r"""\s*(?:"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|[\[{(\\].*|[^\n&]*?(?=[,;] |[\n&]|$))""", re.S
)


def looks_random(text: str) -> bool:
    """Words and slugs rarely go from letters to digits or capitals. Hex and base64 do so all the time."""
    return len(text) >= 16 and (len(_SWITCH.findall(text)) >= 3 or (len(text) >= 20 and text.isdigit()))


def path_without_tokens(path: str) -> str:
    """Such as `/reset/3f9a...`, which lets whoever reads it take over the account."""
    cue = _CUE.search(path)

    def mask(segment: re.Match[str]) -> str:
        text = segment[0]
        announced = cue and cue.start() < segment.end() and (len(text) >= 24 or re.search(r"\d|.[A-Z]", text))
        return REDACTED if announced or looks_random(text) else text

    return _LONG_SEGMENT.sub(mask, path)


def text_without_tokens(text: str, sensitive: frozenset[str]) -> str:
    kept, end = [], 0
    for name in _NAME.finditer(text):
        if name.start() >= end and (name[1] in sensitive or looks_secret(name[1])):
            value = _VALUE.match(text, name.end())
            kept += [text[end : name.end()], REDACTED]
            end = value.end() if value else len(text)
    text = _CREDENTIAL.sub(REDACTED, "".join(kept) + text[end:])
    text = _PASSWORD_IN_URL.sub(rf"\1{REDACTED}", text)
    text = _URL.sub(lambda url: (url[1] or "") + path_without_tokens(url[2]), text)
    return _PARAMETER.sub(_without_secret_value, text)


def _without_secret_value(parameter: re.Match[str]) -> str:
    secret = _SECRET_PARAMETER.fullmatch(parameter[1]) or looks_random(parameter[2])
    return parameter[1] + REDACTED if secret else parameter[0]
