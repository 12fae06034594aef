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
FAULTS = NETWORK_FAULTS + INTERRUPTIONS + CROSSINGS + SIGN_INS + OPENINGS


@dataclass
class Wish:
    """One order that a visitor's agent wants placed, once."""

    item: str
    faults: list[str]
    blind_repeats: int  # before the agent follows the advice to check
    pause: float  # up to 50 ms, by which a race is tilted
    visitor: str = ""
    deployment: str = ""
    results: list = field(default_factory=list)
    crossed: list = field(default_factory=list)  # whatever it was given of another visitor's
    found_by_reading: bool = False
    unheard: bool = False  # the browser dropped its result for a cancellation, and never told the page
    abandoned: bool = False  # its visitor has left


def wishes(seed, faults, kinds=FAULTS):
    """Each kind of fault comes equally often. A wish meets up to three, all but the last in the network."""
    chance = random.Random(seed)
    left = [kinds[number % len(kinds)] for number in range(faults)]
    chance.shuffle(left)
    planned = []
    while left:
        share = [left.pop()]
        while left and len(share) < 3 and _can_follow(share[-1], left[-1]) and chance.random() < 0.5:
            share.append(left.pop())
        planned.append(Wish(f"item{len(planned)}", share, chance.randrange(3), chance.uniform(0, 0.05)))
    return planned


def _can_follow(earlier, later):
    return earlier in NETWORK_FAULTS and earlier != "deliver twice" and later not in OPENINGS
