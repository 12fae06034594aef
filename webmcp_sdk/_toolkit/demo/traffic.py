"""Plays the scripted journeys against the running sites, over loopback."""

import random
import secrets
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from webmcp_sdk._core.record import SAMPLE_JOURNEY_PREFIX
from webmcp_sdk._toolkit.demo.journeys import SCRIPTS
from webmcp_sdk._toolkit.demo.script import Journey, Result
from webmcp_sdk._toolkit.demo.sites import ServedSite
from webmcp_sdk.testing import ToolClient

AGENTS_AT_ONCE = 2


def send_sample_traffic(sites: Sequence[ServedSite]) -> int:
    """Returns the number of calls that were made."""
    visits = [
        (demo, journey)
        for demo in sites
        for journey in SCRIPTS[demo.name](demo.site.facts)
        for _ in range(journey.times)
    ]
    random.Random(0).shuffle(visits)
    with ThreadPoolExecutor(AGENTS_AT_ONCE) as pool:
        return sum(pool.map(lambda visit: _play(*visit), visits))


def _play(demo: ServedSite, journey: Journey) -> int:
    name = SAMPLE_JOURNEY_PREFIX + secrets.token_hex(8)
    with ToolClient(demo.origin(), page=demo.site.start_path, journey=name) as agent:
        result: Result = {}
        made = 0
        for step in journey.steps:
            # Like any agent, it stops when a result or a tool that it counted on is not there.
            if callable(step) and result.get("isError"):
                return made
            tool, arguments = step(result) if callable(step) else step
            try:
                result = agent.call(tool, **arguments)
            except LookupError:
                return made
            made += 1
    return made
