"""Summarizes the forms of a page for the rules."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmcp_sdk._toolkit.testing import form_values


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
        """Returns the names and descriptions that a browser would derive.

        Without one, the types are not known.
        """
        properties = {field.name: {"description": field.description} for field in self.fields}
        required = [field.name for field in self.fields if field.required]
        return {"type": "object", "properties": properties, "required": required}


def read_forms(document: LexborHTMLParser, url: str) -> list[Form]:
    labels = {node.attributes["for"]: node.text() for node in document.css("label[for]")}
    return [_summary(form, url, labels) for form in form_values.read_forms(document)]


def _summary(form: form_values.Form, url: str, labels: dict[str | None, str]) -> Form:
    fields: dict[str, Field] = {}
    hidden, buttons = [], []
    for control in form.controls:
        node, given = control.node, control.node.attributes
        name = control.name or node.id  # a form that a script handles may have no names
        if node.tag == "button":
            buttons.append(node.text())
            if control.name:
                hidden.append(control.name)
        elif control.is_button:
            buttons.append(control.value)
        elif name and control.type == "hidden":
            hidden.append(name)
        elif name and not control.is_disabled:
            description = given.get("toolparamdescription") or labels.get(node.id) or _label_around(node)
            fields.setdefault(name, Field(name, control.type, "required" in given, description.strip()))
    given = form.node.attributes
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
