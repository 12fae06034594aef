"""Writes a draft as a file for `webmcp proxy`."""

import io
import json
import re
import textwrap
from typing import Any
from urllib.parse import unquote

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._toolkit.suggest.choice import choose
from webmcp_sdk._toolkit.suggest.draft import Draft, Json, Proposal, comment, commented
from webmcp_sdk.proxy._tools import tool_of

_ESCAPED = re.compile("(%[0-9A-Fa-f]{2})+")


class _Representer(SafeRepresenter):
    def text(self, text: str) -> Any:
        style = None
        if not text.isprintable():
            style = '"'  # only double quotes can escape a line break or a control character
        elif "?" in text and self.default_flow_style is None:
            style = "'"  # inside braces, YAML 1.1 parsers refuse a bare question mark
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Representer.add_representer(str, _Representer.text)


def choose_for_proxy(drafts: list[Draft]) -> list[Draft]:
    for draft in drafts:
        # A route is matched against the decoded path, and cannot hold a space.
        path, mark, query = draft.address.partition("?")
        path = _ESCAPED.sub(_readable, path)
        draft.address = path + mark + query
        if "%" in path:
            draft.held = draft.held or "its path has a character that a route cannot. Use a placeholder there"
    return choose(drafts, _define)


def _readable(escaped: re.Match[str]) -> str:
    text = unquote(escaped[0])
    return text if text.isprintable() and set(text).isdisjoint(" /\\?#%{}*\ufffd") else escaped[0]


def _define(draft: Draft) -> Tool:
    return tool_of(draft.name, entry_of(draft), {})


def proxy_file(proposal: Proposal, title: str = "A draft by `webmcp suggest`.") -> str:
    text = comment(f"{title} Run it with `webmcp proxy FILE`.")
    text += "".join(map(comment, proposal.notes))
    text += yaml_block({"version": 1, **proposal.settings}) + "\ntools:"
    text += "".join("\n" + _indented(tool_block(draft)) for draft in proposal.drafts)
    return text.rstrip("\n") + "\n"


def tool_block(draft: Draft) -> str:
    """Returns a tool's lines with their comments, not indented."""
    key = yaml_block({draft.name: 0}).removesuffix(" 0\n")
    return commented(draft, f"{key}\n{_indented(yaml_block(entry_of(draft)))}")


def entry_of(draft: Draft) -> Json:
    return {"route": f"{draft.method} {draft.address}", **draft.options}


def _indented(text: str) -> str:
    return textwrap.indent(text, "  ")


def yaml_block(mapping: Json) -> str:
    """Writes YAML with a line for each key, and the innermost mappings and lists on one line each."""
    text = io.StringIO()
    for key, value in json.loads(json.dumps(mapping)).items():
        yaml = YAML(typ="safe", pure=True)
        yaml.Representer = _Representer
        yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
        yaml.default_flow_style = None if isinstance(value, dict | list) else False
        yaml.width = 100_000
        yaml.dump({key: value}, text)
    return text.getvalue()
