"""Reads which tools are broken, and says since when and what to do."""

import sqlite3
from collections import defaultdict

from webmcp_sdk._core.observe.drift import describe_drift
from webmcp_sdk._drivers.usage.health import Health
from webmcp_sdk._drivers.usage.schema import placeholders
from webmcp_sdk._toolkit.usage.report import Broken
from webmcp_sdk._toolkit.usage.view import TRAFFIC, Scope
from webmcp_sdk._toolkit.usage.wording import counted, share, timestamp

_ADVICE_ON_JUMP = (
    "See whether the site has changed. webmcp check URL --call tries the tool's selectors and form."
)


def read_broken(db: sqlite3.Connection, scope: Scope) -> list[Broken]:
    """Returns the tools that are broken at present, whatever the time range.

    The longest broken comes first. What a check has found counts too, unless the reader chose the traffic.
    """
    samples = scope.samples if scope.is_traffic_chosen else TRAFFIC["all"]
    rows = db.execute(
        f"""SELECT health.* FROM health JOIN tools ON tools.service = health.service AND name = tool
        WHERE health.service IN ({placeholders(scope.services)})
        AND sample IN ({placeholders(samples)})""",
        (*scope.services, *samples),
    )
    tools: dict[tuple[str, str], list[Health]] = defaultdict(list)  # of real and of sample traffic
    for service, tool, _, *columns in rows:
        tools[service, tool].append(Health(*columns))
    found = []
    for (service, tool), healths in tools.items():
        worked_at = max(health.worked_at for health in healths)
        entries = [_entry(service, tool, health) for health in healths if health.last_at > worked_at]
        found += sorted(filter(None, entries), key=lambda entry: (not entry.drift, entry.since))[:1]
    return sorted(found, key=lambda entry: entry.since)


def _entry(service: str, tool: str, health: Health) -> Broken | None:
    if health.drift:
        count, since = health.drift_calls, health.drift_since
        change, advice = describe_drift(health.drift, health.argument)
        evidence = f"{tool} no longer fits the site: {change}."
    elif health.has_jumped:
        count, since, advice = health.run_doubtful, health.run_since, _ADVICE_ON_JUMP
        evidence = (
            f"{tool} found nothing or was unconfirmed in {count:,} of {counted(health.run_results, 'call')}. "
            f"Before, it was {share(round(health.usual_share * 100), 100)}."
        )
    else:
        return None
    return Broken(
        service, count, health.journey, tool, timestamp(since), health.drift or None, evidence, advice
    )
