"""Builds a tool's `outputSchema` from its endpoint's return type."""

from webmcp_sdk._core.declare.schema import Schema
from webmcp_sdk._core.declare.tool import script_json

# Every page loads the catalog, so a large type is told less deeply, or not at all.
MAX_OUTPUT_SCHEMA_CHARS = 800
_DEPTHS = (4, 3, 2, 1)


def result_schema(returns: Schema | None) -> Schema | None:
    """Returns the schema of the agent's result.

    The agent gets an object as it is, and anything else as `result`.
    """
    if not returns:
        return None
    arms = [
        arm if arm.get("type") in ("object", None) else {"type": "object", "properties": {"result": arm}}
        for arm in returns.get("anyOf", [returns])
    ]
    return arms[0] if len(arms) == 1 else {"anyOf": arms}


def output_schema(result: Schema | None) -> Schema | None:
    """Names and types only. Nothing is required or closed: results may be cut, marked or failures."""
    if not result or not result.get("properties"):
        return None
    outlines = (_outline(result, depth) for depth in _DEPTHS)
    return next((one for one in outlines if len(script_json(one)) <= MAX_OUTPUT_SCHEMA_CHARS), None)


def _outline(schema: Schema, depth: int) -> Schema:
    if "anyOf" in schema:
        return {"anyOf": [_outline(arm, depth) for arm in schema["anyOf"]]}
    outline = {"type": schema["type"]} if "type" in schema else {}
    if "items" in schema:
        outline["items"] = _outline(schema["items"], depth)
    if depth and "properties" in schema:
        outline["properties"] = {
            name: _outline(child, depth - 1) for name, child in schema["properties"].items()
        }
    return outline
