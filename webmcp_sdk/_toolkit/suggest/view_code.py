"""Reads from a view's source what it takes, where no signature says so."""

import ast
import inspect
import re
import sys
import textwrap
from typing import Any

from webmcp_sdk._core.declare.options import innermost
from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.suggest import risks
from webmcp_sdk._toolkit.suggest.draft import Json, object_schema

# What Flask, Django, REST framework and Starlette call the parts of a request.
_PARTS = {
    **dict.fromkeys(("args", "GET", "query_params"), "query"),
    **dict.fromkeys(("form", "POST", "values"), "form"),
    **dict.fromkeys(("json", "get_json", "data", "body"), "json"),
}
_TYPES = {"int": "integer", "float": "number"}
_STORING = word_set("save delete commit create get_or_create update_or_create bulk_create")
_DELETING_SQL = re.compile(r"\b(delete\s+from|drop\s+table|truncate\s+table)\b", re.IGNORECASE)
_VALIDATING = word_set("validate validate_on_submit is_valid")


class ViewCode:
    def __init__(self, view: Any) -> None:
        self._view = innermost(view)
        try:
            self._nodes = list(ast.walk(ast.parse(textwrap.dedent(inspect.getsource(self._view)))))
        except (OSError, TypeError, SyntaxError):
            self._nodes = []
        self.words = {
            getattr(node, key)
            for node in self._nodes
            for key in ("id", "attr", "arg", "value")
            if isinstance(getattr(node, key, None), str)
        }
        self._aliases: dict[str, str] = {}  # as after `data = request.get_json()`
        for node in self._nodes:
            if isinstance(node, ast.Assign) and isinstance(name := node.targets[0], ast.Name):
                self._aliases |= {name.id: part} if (part := self._part(node.value)) else {}

    @property
    def stores(self) -> bool:
        return any(isinstance(node, ast.Attribute) and node.attr in _STORING for node in self._nodes)

    @property
    def deleting_call(self) -> str | None:
        """The name of a call or a statement that deletes something, such as `session.delete(note)`."""
        for node in self._nodes:
            match node:
                case ast.Delete(targets=[ast.Subscript(), *_]):
                    return "del"
                case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)) if _deletes(name):
                    return name
                case ast.Constant(value=str(text)) if _DELETING_SQL.search(text):
                    return "DELETE"
        return None

    @property
    def reads_a_body(self) -> bool:
        parts = (self._part(node) for node in self._nodes if isinstance(node, ast.Attribute))
        return not self._nodes or any(part in ("form", "json") for part in parts)

    @property
    def validates(self) -> bool:
        """It hands the request to a form."""
        return not _VALIDATING.isdisjoint(self.words)

    @property
    def edits(self) -> bool:
        """It fills its form from a record."""
        return any(isinstance(node, ast.keyword) and node.arg in ("obj", "instance") for node in self._nodes)

    def input(self, part: str) -> Json | None:
        """Returns the fields that it reads from the query, the form or the JSON."""
        properties: Json = {}
        required = []
        converted = {
            id(node.args[0]): _TYPES[node.func.id]
            for node in self._nodes
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
            if node.func.id in _TYPES and node.args
        }
        for node in self._nodes:
            kind = converted.get(id(node))
            match node:
                case ast.Subscript(value=holder, slice=ast.Constant(value=str(name)), ctx=ast.Load()):
                    is_required, is_list = True, False
                case ast.Call(
                    func=ast.Attribute(value=holder, attr="get" | "getlist" as reader),
                    args=[ast.Constant(value=str(name)), *_],
                ):
                    is_required, is_list = False, reader == "getlist"
                    given = (ast.unparse(each.value) for each in node.keywords if each.arg == "type")
                    kind = kind or _TYPES.get(next(given, ""))
                case _:
                    continue
            if self._part(holder) == part:
                # JSON may hold anything.
                schema = {"type": kind or "string"} if kind or part != "json" else {}
                properties[name] = properties.get(name) or (
                    {"type": "array", "items": schema} if is_list else schema
                )
                required += [name] * is_required
        return object_schema(properties, required) if properties else None

    def named_class(self, base: type) -> type | None:
        """Returns the one subclass that it names, if another module can import that."""
        known = getattr(self._view, "__globals__", {})
        named = [known.get(word) for word in self.words]
        named += [vars(each).get(word) for each in named if inspect.ismodule(each) for word in self.words]
        found = {each for each in named if issubclass(type(each), type) and issubclass(each, base)}  # type: ignore[arg-type]
        if len(found) != 1:
            return None
        kind: Any = found.pop()
        return kind if getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind else None

    def _part(self, node: ast.expr) -> str | None:
        match node:
            case ast.Name(id=name):
                return self._aliases.get(name)
            case ast.Await(value=inner) | ast.BoolOp(values=[inner, *_]):
                return self._part(inner)
            case ast.Call(func=ast.Attribute(attr="loads"), args=[inner]) | ast.Call(func=inner):
                return self._part(inner)
            case ast.Attribute(value=ast.Name(id="request") | ast.Attribute(attr="request"), attr=name):
                return _PARTS.get(name)
        return None


def _deletes(function: str) -> bool:
    if function in ("unlink", "rmtree", "rmdir", "drop_all"):
        return True
    # Not `delete_cookie`, nor `removeprefix`.
    return risks.deleting_word(function) is not None and not re.search("cookie|cache|prefix|suffix", function)
