"""Input types for forms and endpoints. They are checked on the server and add nothing to a schema."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from webmcp_sdk.seeds import with_line_feeds


def limited(shortest: int, longest: int) -> AfterValidator:
    """Strips a text, and refuses one of another length."""

    def check(given: str) -> str:
        value: str = with_line_feeds(given).strip()
        if shortest and not value:
            raise ValueError("must be filled in")
        if not shortest <= len(value) <= longest:
            length = f"{shortest} to {longest}" if shortest else f"at most {longest}"
            raise ValueError(f"must have {length} characters")
        return value

    return AfterValidator(check)


def _email(value: str) -> str:
    if not re.fullmatch(r"[^@\s]+@[^@\s.]+(\.[^@\s.]+)+", value):
        raise ValueError("must be an address such as name@example.com")
    return value


def _not_blank(value: str) -> str:
    if not value.strip():
        raise ValueError("must be filled in")
    return value


LINE_FEEDS = BeforeValidator(with_line_feeds)
NOT_BLANK = AfterValidator(_not_blank)

Text = Annotated[str, limited(1, 200)]
OptionalText = Annotated[str, limited(0, 200)]
Email = Annotated[Text, AfterValidator(_email)]
