"""Works out at start-up which checks each tool's calls need, so that no call has to."""

from dataclasses import dataclass

from webmcp_sdk._core.declare.shaping import Shaping
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.settings import Settings


@dataclass(frozen=True, slots=True)
class Plan:
    tool: Tool
    # It has `when`, `policy` or `rate_limit`, or it writes. So only its own endpoint may answer it.
    needs_admission: bool
    # Its calls take the short path, in `plain_read.py`.
    is_plain_read: bool
    # No option looks into its JSON, so a response with no sign of a secret is the result as it stands.
    passes_json: bool
    # The names of fields that the tool or the site's CSRF setting declares to be secrets.
    secret_names: frozenset[str]


def plan_for(tool: Tool, settings: Settings) -> Plan:
    endpoint, csrf, rules = tool.endpoint, settings.csrf, settings.sensitive
    needs_admission = bool(tool.when or tool.rate_limit or settings.policy or not tool.read_only)
    # A secret argument must be taken out of the host's span, and searched for in the result.
    needs_more = tool.once or tool.sensitive or tool.shaping.decided_by_landing
    is_the_apps = endpoint is not None and not endpoint.builtin
    # With these, the scrubber looks for more than its usual signs of a secret.
    masks_more = rules.secret_names or rules.secret_values or settings.page_values.sources
    return Plan(
        tool,
        needs_admission=needs_admission,
        is_plain_read=is_the_apps and not (needs_admission or needs_more),
        passes_json=tool.shaping == Shaping() and not (tool.saves or masks_more),
        secret_names=tool.secrets.declared.union(filter(None, (csrf.field, csrf.hidden) if csrf else ())),
    )
