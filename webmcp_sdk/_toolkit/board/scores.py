"""WindTunnel's two scores: 60% success, 20% cost and 20% time, the last two on a log scale.

Here p is the success, c the cost and t the time. N scales the board's least value to 0 and its greatest to 1.

    absolute    60 p    + 20 (1 - N(ln c)) + 20 (1 - N(ln t))    from WindTunnel's repository
    relative    60 N(p) + 20 (1 - N(ln c)) + 20 (1 - N(ln t))    from WindTunnel's article

From the article's rounded figures, tests/toolkit/board/test_windtunnel.py reproduces all 15 ranks, with
scores within 0.75.
"""

import math
from typing import Literal

from webmcp_sdk._toolkit.board.figures import Figures

Formula = Literal["absolute", "relative"]

WEIGHTS = {"success": 0.6, "cost": 0.2, "seconds": 0.2}
WORDS = {"success": "attempt success", "cost": "cost", "seconds": "time"}


def unscorable(field: list[Figures]) -> list[str]:
    """Returns the measures that some run has no logarithm for, being unknown or zero."""
    return [measure for measure in ("cost", "seconds") if not all(getattr(row, measure) for row in field)]


def weights(field: list[Figures]) -> dict[str, float]:
    """Returns each measure's share.

    One that a run lacks is left out for all, and the others grow in proportion.
    """
    kept = {measure: weight for measure, weight in WEIGHTS.items() if measure not in unscorable(field)}
    return {measure: weight / sum(kept.values()) for measure, weight in kept.items()}


def in_words(shares: dict[str, float]) -> str:
    *first, last = (f"{share:.0%} {WORDS[measure]}" for measure, share in shares.items())
    return f"{', '.join(first)} and {last}" if first else last


def scores(field: list[Figures], formula: Formula) -> list[float]:
    """Returns a score out of 100 for each run."""
    success = [row.success or 0.0 for row in field]
    terms = {"success": _spread(success) if formula == "relative" else success}
    for measure in ("cost", "seconds"):
        if measure not in unscorable(field):
            terms[measure] = [1 - x for x in _spread([math.log(getattr(row, measure)) for row in field])]
    shares = weights(field)
    return [
        100 * sum(shares[measure] * values[index] for measure, values in terms.items())
        for index in range(len(field))
    ]


def _spread(values: list[float]) -> list[float]:
    """Scales the values so that the least becomes 0 and the greatest 1."""
    low, high = min(values), max(values)
    return [(value - low) / (high - low) if high > low else 1.0 for value in values]
