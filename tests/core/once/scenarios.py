"""The fault test's plan: which orders are wanted, and what goes wrong for each."""

import random
from dataclasses import dataclass, field

from tests.core.once.proxy import NETWORK_FAULTS

INTERRUPTIONS = tuple(
    f"{action} {point} the write" for action in ("kill", "reload", "cancel") for point in ("before", "after")
)
CROSSINGS = ("cancel as the result is announced", "cancel racing the answer")
# The call is cancelled at that point. Its visitor signs out, and then someone makes an equal call.
SIGN_INS = tuple(
    f"{who} signs in, {point} the write" for who in ("another", "the same") for point in ("before", "after")
)
# These strike only a call's first request.
OPENINGS = ("drop the question before the write", "refuse after passing on")
# The agent's own software stops waiting, and does not tell the page.
TIME_OUTS = ("time out before the write", "time out after the write", "time out as the result comes")
SECOND_TABS = (
    "second tab at the same instant",
    "second tab while the first waits",
    "second tab after a cancellation",
    "second tab after the result was dropped",
    "second tab while the first closes",
)
FAULTS = NETWORK_FAULTS + INTERRUPTIONS + CROSSINGS + SIGN_INS + OPENINGS + TIME_OUTS + SECOND_TABS


@dataclass
class Scenario:
    """One order that a visitor's agent wants placed, once."""

    item: str
    faults: list[str]
    blind_repeats: int  # before the agent follows the advice to check
    pause: float  # up to 50 ms, by which a race is tilted
    is_second: bool = False  # an identical order comes first, so this one needs `repeat`
    visitor: str = ""
    deployment: str = ""
    results: list = field(default_factory=list)
    dropped: list = field(default_factory=list)  # results that came after the agent had timed out
    not_its_own: list = field(default_factory=list)  # the receipt of that identical order
    repeat: int | None = None
    crossed: list = field(default_factory=list)  # whatever it was given of another visitor's
    found_by_reading: bool = False
    abandoned: bool = False  # its visitor has left


def plan_scenarios(seed, faults, kinds=FAULTS):
    """Deals each kind of fault equally often: up to three to a scenario, all but the last in the network."""
    chance = random.Random(seed)
    left = [kinds[number % len(kinds)] for number in range(faults)]
    chance.shuffle(left)
    planned = []
    while left:
        share = [left.pop()]
        while left and len(share) < 3 and _can_follow(share[-1], left[-1]) and chance.random() < 0.5:
            share.append(left.pop())
        scenario = Scenario(f"item{len(planned)}", share, chance.randrange(3), chance.uniform(0, 0.05))
        scenario.is_second = chance.random() < 0.15 and share[-1] not in SIGN_INS
        planned.append(scenario)
    return planned


def _can_follow(earlier, later):
    return earlier in NETWORK_FAULTS and earlier != "deliver twice" and later not in OPENINGS
