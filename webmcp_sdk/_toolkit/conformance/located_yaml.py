"""Read YAML into plain data, and remember the line of every part."""

import codecs
import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.conformance.expressions import Source

Place = tuple[str | int, ...]

_QUOTE_IT = 'quote a value that starts with {{, or has {{ inside {...} or [...]: "{{ name }}"'
_MOST_PARTS = 200_000  # anchors can multiply without end


class Document:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._yaml = YAML(typ="safe", pure=True)
        self._lines: dict[Place, int] = {(): 1}
        text = self._read()
        try:
            root = self._yaml.compose(text)
            self.data: Any = None if root is None else self._plain(root, ())
        except MarkedYAMLError as error:
            raise self._syntax_mistake(error, text) from None
        except YAMLError as error:
            line = text.count("\n", 0, getattr(error, "position", 0)) + 1
            raise CannotRun(f"{path}:{line}: not valid YAML: {str(error).splitlines()[0]}") from None
        except RecursionError:
            raise self.mistake((), "an anchor contains itself") from None

    def where(self, place: Place) -> str:
        while place not in self._lines:
            place = place[:-1]
        return f"{self.path}:{self._lines[place]}"

    def mistake(self, place: Place, message: str) -> CannotRun:
        return CannotRun(f"{self.where(place)}: {message}")

    def _read(self) -> str:
        try:
            raw = self.path.read_bytes()
            utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            return raw.decode("utf-16" if utf16 else "utf-8-sig")
        except OSError as error:
            raise CannotRun(f"cannot read the task file {self.path}: {error.strerror}.") from None
        except UnicodeDecodeError as error:
            line = raw.count(b"\n", 0, error.start) + 1
            raise CannotRun(f"{self.path}:{line}: this is not UTF-8: save the file as UTF-8.") from None

    def _syntax_mistake(self, error: MarkedYAMLError, text: str) -> CannotRun:
        line = (error.problem_mark or error.context_mark).line
        message = f"{self.path}:{line + 1}: not valid YAML: {error.problem}"
        if error.context and error.context_mark and error.context_mark.line != line:
            message += f" ({error.context} from line {error.context_mark.line + 1})"
        written = "".join(text.splitlines()[line : line + 1])
        if "\t" in written:
            message += "; indent with spaces, not tabs"
        elif "\xa0" in text:
            first = text.count("\n", 0, text.index("\xa0")) + 1
            message += f"; line {first} has a no-break space, which YAML does not take for a space"
        elif "{{" in written:
            message += f"; {_QUOTE_IT}"
        return CannotRun(message)

    def _plain(self, node: Node, place: Place) -> Any:
        self._lines.setdefault(place, node.start_mark.line + 1)
        if len(self._lines) > _MOST_PARTS:
            raise self.mistake((), "the file is too large once its anchors are expanded: split it")
        if isinstance(node, SequenceNode):
            return [self._plain(item, (*place, index)) for index, item in enumerate(node.value)]
        if isinstance(node, MappingNode):
            return self._mapping(node, place)
        # JSON has no dates, and a number would lose the start of a postal code or a phone number.
        if str(node.tag).endswith((":str", ":timestamp", ":value")) or re.match(r"0\d|\+", node.value):
            return self._source(node)
        try:
            return self._yaml.constructor.construct_object(node)
        except ValueError as error:
            raise self.mistake(place, f"{error}: quote the value") from None

    def _mapping(self, node: MappingNode, place: Place) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key_node, value in node.value:
            if not isinstance(key_node, ScalarNode):
                raise self.mistake(place, _QUOTE_IT)
            key = self._source(key_node)
            if str(key_node.tag).endswith(":merge"):
                for other in reversed(value.value) if isinstance(value, SequenceNode) else [value]:
                    if not isinstance(other, MappingNode):
                        raise CannotRun(f"{key.where}: << takes a mapping, or a list of mappings")
                    merged |= self._mapping(other, place)
                continue
            if key in own:
                raise CannotRun(f"{key.where}: '{key}' is given twice: remove one")
            self._lines[(*place, key)] = key_node.start_mark.line + 1
            own[key] = self._plain(value, (*place, key))
        return merged | own

    def _source(self, node: Node) -> Source:
        text = Source(node.value)
        text.where = f"{self.path}:{node.start_mark.line + 1}"
        return text
