"""Input types for forms and endpoints. They are checked on the server and add nothing to a schema."""

import re
from typing import Annotated

from pydantic import AfterValidator


def _text(value: str) -> str:
    if not 0 < len(value.strip()) <= 200:
        raise ValueError("must have 1 to 200 characters")
    return value.strip()


def _email(value: str) -> str:
    if not re.fullmatch(r"[^@\s]+@[^@\s.]+(\.[^@\s.]+)+", value):
        raise ValueError("must be an address such as name@example.com")
    return value


Text = Annotated[str, AfterValidator(_text)]
Email = Annotated[Text, AfterValidator(_email)]
