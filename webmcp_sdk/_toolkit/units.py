"""Costs, counts and times as text, the same during a run and on the board."""

UNKNOWN = "unknown"


def dollars(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    return f"${value:.5f}" if 0 < value < 0.001 else f"${value:,.3f}"


def count(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:,.0f}"


def duration(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:,.1f} s"


def percent(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.0%}"
