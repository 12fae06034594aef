"""Runs in, a ranked board out. The terminal, HTML and JSON reports all format this."""

from dataclasses import asdict, dataclass
from typing import Any

from webmcp_sdk._toolkit.agents.runfile import Run
from webmcp_sdk._toolkit.board.caveats import caveats
from webmcp_sdk._toolkit.board.figures import Figures, figures, names
from webmcp_sdk._toolkit.board.pairs import Pair, pairs
from webmcp_sdk._toolkit.board.scores import WEIGHTS, WORDS, Formula, in_words, scores, unscorable, weights


@dataclass(frozen=True)
class Row:
    rank: int | None
    name: str
    score: float | None
    figures: Figures
    run: Run


@dataclass(frozen=True)
class Board:
    formula: Formula
    rows: list[Row]
    pairs: list[Pair]
    warnings: list[str]
    weights: dict[str, float]

    @property
    def weighting(self) -> str:
        return in_words(self.weights)

    def as_json(self) -> dict[str, Any]:
        return {
            "formula": self.formula,
            "weights": self.weights,
            "runs": [
                {"rank": row.rank, "name": row.name, "file": str(row.run.path), "score": row.score}
                | row.run.setup.model_dump(include={"model", "interface"})
                | asdict(row.figures)
                for row in self.rows
            ],
            "pairs": [asdict(pair) for pair in self.pairs],
            "warnings": self.warnings,
        }


def standings(runs: list[Run], formula: Formula) -> Board:
    named = dict(zip(names(runs), runs, strict=True))
    totals = {name: figures(run.attempts) for name, run in named.items()}
    field = {name: total for name, total in totals.items() if total.attempts}
    warnings = caveats(named)
    scored: dict[str, float] = {}
    shares = WEIGHTS
    # A score places a run among the others, so one run alone has none.
    if len(field) > 1:
        scored = dict(zip(field, scores(list(field.values()), formula), strict=True))
        shares = weights(list(field.values()))
        warnings += [_why_left_out(measure, field, shares) for measure in unscorable(list(field.values()))]
    rows = [
        Row(
            rank=1 + sum(other > scored[name] for other in scored.values()) if name in scored else None,
            name=name,
            score=scored.get(name),
            figures=totals[name],
            run=named[name],
        )
        for name in sorted(named, key=lambda name: -scored.get(name, -1))
    ]
    return Board(formula, rows, pairs(named), warnings, shares)


def _why_left_out(measure: str, field: dict[str, Figures], shares: dict[str, float]) -> str:
    lacking = ", ".join(
        f"{'unknown' if getattr(total, measure) is None else 'zero'} for {name}"
        for name, total in field.items()
        if not getattr(total, measure)
    )
    fix = " `webmcp run --prices` prices a model whose server reports usage." if measure == "cost" else ""
    return (
        f"The score leaves out {WORDS[measure]}, which is {lacking}. All runs must be scored alike, "
        f"so it weighs {in_words(shares)}, in place of {in_words(WEIGHTS)}.{fix}"
    )
