"""Pydantic's validation errors, in words for a visitor."""

from pydantic_core import ErrorDetails

_ADVICE = {
    "missing": "must be filled in",
    "string_too_short": "must have at least {min_length} characters",
    "string_too_long": "must have at most {max_length} characters",
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be {ge} or more",
    "less_than": "must be less than {lt}",
    "less_than_equal": "must be {le} or less",
    "literal_error": "must be {expected}",
}
# For the many kinds of error whose names begin with the type that was expected.
_EXPECTED = {
    "int": "a whole number",
    "float": "a number",
    "bool": "yes or no",
    "date": "a real date, written like 2030-01-31",
}
_LABELS = {
    "to": "the new name",
    "url": "address",
    "body": "text",
    "max_per_order": "most tickets in one order",
}


def advice(problem: ErrorDetails) -> str:
    """What the value must be, such as "must be a whole number"."""
    kind, limits = problem["type"], problem.get("ctx", {})
    if kind == "value_error":
        return str(limits["error"])
    if kind == "string_too_short" and limits["min_length"] == 1:
        return _ADVICE["missing"]
    if kind in _ADVICE:
        return _ADVICE[kind].format_map(limits)
    expected = _EXPECTED.get(kind.partition("_")[0])
    return f"must be {expected}" if expected else "is not valid"


def label(field: str) -> str:
    """What a page calls the field."""
    return _LABELS.get(field, field.replace("_", " "))


def sentence(problem: ErrorDetails) -> str:
    """The problem with its field's label, such as "Item 2 price must be a number."."""
    words: list[str] = []
    for position, part in enumerate(problem["loc"]):
        if isinstance(part, int) and words:
            words[-1] = f"{words[-1].removesuffix('s')} {part + 1}"
        elif position or part not in ("body", "query"):
            words.append(label(str(part)))
    text = " ".join([*words, advice(problem)])
    return f"{text[0].upper()}{text[1:]}."
