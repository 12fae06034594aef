"""A browser that finds and calls any site's WebMCP tools. Needs the `conformance` extra."""
