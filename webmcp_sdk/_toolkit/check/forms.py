"""Reads the forms of a page."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

_BUTTONS = ("submit", "button", "image", "reset")


@dataclass(frozen=True)
class Field:
    name: str
    type: str
    required: bool
    description: str


@dataclass(frozen=True)
class Form:
    method: str
    path: str
    fields: tuple[Field, ...]  # those that a person fills in
    hidden: tuple[str, ...]  # the names of hidden inputs, and of buttons
    buttons: str
    is_search: bool
    tool_name: str | None
    tool_description: str | None

    def __str__(self) -> str:
        names = ", ".join(field.name for field in self.fields)
        return f"{self.method} {self.path}" + (f" ({names})" if names else "")

    def schema(self) -> dict[str, Any]:
        """The names and descriptions that a browser would derive. Without one, the types are not known."""
        properties = {field.name: {"description": field.description} for field in self.fields}
        required = [field.name for field in self.fields if field.required]
        return {"type": "object", "properties": properties, "required": required}


def read_forms(document: LexborHTMLParser, url: str) -> list[Form]:
    labels = {node.attributes["for"]: node.text() for node in document.css("label[for]")}
    return [_form(node, url, labels) for node in document.css("form")]


def _form(form: LexborNode, url: str, labels: dict[str | None, str]) -> Form:
    fields: dict[str, Field] = {}
    hidden, buttons = [], [node.text() for node in form.css("button")]
    for node in form.css("input, select, textarea"):
        given = node.attributes
        kind = (given.get("type") or "text").lower() if node.tag == "input" else str(node.tag)
        name = given.get("name") or given.get("id")  # a form that a script handles may have no names
        if kind in _BUTTONS:
            buttons.append(given.get("value") or "")
        elif name and kind == "hidden":
            hidden.append(name)
        elif name and "disabled" not in given:
            description = (
                given.get("toolparamdescription") or labels.get(given.get("id")) or _label_around(node)
            )
            fields.setdefault(name, Field(name, kind, "required" in given, description.strip()))
    hidden += [node.attributes["name"] or "" for node in form.css("button[name]")]
    given = form.attributes
    method = (given.get("method") or "").upper()
    try:
        path = urlsplit(urljoin(url, given.get("action") or "")).path or "/"
    except ValueError:
        path = "?"
    return Form(
        method if method in ("POST", "DIALOG") else "GET",
        path,
        tuple(fields.values()),
        tuple(hidden),
        " ".join(buttons),
        given.get("role") == "search" or any(field.type == "search" for field in fields.values()),
        (given["toolname"] or "") if "toolname" in given else None,
        given.get("tooldescription"),
    )


def _label_around(node: LexborNode) -> str:
    parent = node.parent
    while parent is not None and parent.tag != "label":
        parent = parent.parent
    return parent.text() if parent is not None else ""
