"""Ways to go over a whole site: by its links, and by its tools."""

import json

from selectolax.lexbor import LexborHTMLParser

from webmcp_sdk.testing import ToolClient


def crawl(visitor):
    """Follow every link from the start page. Each must work, and none may change the site."""
    before, seen, waiting = visitor.site.state(), set(), {visitor.site.start_path}
    while waiting:
        seen.add(path := waiting.pop())
        page = visitor.get(path)
        assert page.status_code == 200, path
        waiting |= {link.attributes["href"] for link in LexborHTMLParser(page.text).css("[href^='/']")} - seen
    assert visitor.site.state() == before
    return seen


class Agent(ToolClient):
    """A tab on the site's start page, which insists on results that fit in 1,500 characters."""

    def __init__(self, site):
        super().__init__(site.app, page=site.start_path)

    def call(self, name, /, **arguments):
        result = super().call(name, **arguments)
        assert len(_compact(result)) <= 1500
        return result

    def offered(self):
        """Each tool's argument names."""
        return {tool["name"]: set(tool["inputSchema"]["properties"]) for tool in self.tools()}

    def catalog(self):
        """What a model is shown."""
        return _compact([{k: v for k, v in tool.items() if k != "annotations"} for tool in self.tools()])


def _compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
