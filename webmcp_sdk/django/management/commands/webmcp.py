"""`manage.py webmcp`."""

from typing import Any

from django.core.management.base import BaseCommand

from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk.django._webmcp import webmcp


class Command(BaseCommand):
    help = "Lists the project's WebMCP tools, with their routes and arguments."

    def handle(self, *_: Any, **__: Any) -> None:
        tools = webmcp._make()._site().catalog.tools.values()
        for tool in tools:
            route = f"{tool.endpoint.method} {tool.endpoint.path}" if tool.endpoint else "handled by the page"
            notes = ["read" if tool.read_only else "write", *(["for some visitors"] if tool.when else [])]
            self.stdout.write(f"{tool.name}({_arguments(tool)})\n    {route}  [{', '.join(notes)}]")
        if not tools:
            self.stdout.write("No tools yet. Put @webmcp_tool on a view, or call webmcp.expose() in urls.py.")


def _arguments(tool: Tool) -> str:
    names = [name if source.required else f"{name}?" for name, source in tool.arguments.items()]
    if tool.form_for:
        names.append("<the visitor's form>")
    return ", ".join(names)
