"""One line of the report."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    rounds: int
    processes: int
    h11: bool


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    detail: str = ""
    at_most: float | None = None
    at_least: float | None = None

    @property
    def missed(self) -> bool:
        too_high = self.at_most is not None and self.value > self.at_most
        return too_high or (self.at_least is not None and self.value < self.at_least)

    def __str__(self) -> str:
        if self.at_most is not None:
            target = f"<= {self.at_most:,g}{self.unit}"
        else:
            target = "" if self.at_least is None else f">= {self.at_least:,g}{self.unit}"
        verdict = "MISS" if self.missed else "ok" if target else ""
        value = f"{self.value:,}" if isinstance(self.value, int) else f"{self.value:,.3f}"
        return f"{verdict:<5}{self.name:<66}{value + self.unit:>10}  {target:<11} {self.detail}".rstrip()


def ratio(name: str, tops: Sequence[float], bottoms: Sequence[float], unit: str, **target: float) -> Figure:
    """The median of each round's own ratio. Other work on the machine slows both sides of a round alike."""
    ratios = [top / bottom for top, bottom in zip(tops, bottoms, strict=True)]
    low, middle, high = statistics.quantiles(ratios, n=4, method="inclusive")
    sides = f"{statistics.median(tops):,.1f} / {statistics.median(bottoms):,.1f} {unit}"
    return Figure(name, middle, "x", f"{sides}, quartiles {low:.2f} to {high:.2f}", **target)
