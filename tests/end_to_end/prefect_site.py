"""Prefect's server, unchanged, with a tool for every route. It runs in Prefect's own environment."""

from collections import Counter

from prefect.server.api.server import create_app

from webmcp_sdk.fastapi import WebMCP

app = create_app(webserver_only=True)  # its schedulers would compete for SQLite's lock
webmcp = WebMCP(app)

names = Counter()
for path, operations in app.api_app.openapi()["paths"].items():
    for method, operation in operations.items():
        name = operation["summary"].lower().replace(" ", "_")
        names[name] += 1
        webmcp.expose(
            method,
            f"/api{path}",
            name=f"{name}_{names[name]}" if names[name] > 1 else name,
            read_only=method == "get" or path.endswith(("/filter", "/count")),
        )
