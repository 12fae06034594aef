"""Read YAML into plain data, and remember the line of every part.

    document = Document(path)
    if "version" not in document.data:
        raise document.mistake((), "add 'version: 1'")

Show `document.warnings` to the file's author.
"""

import re
from pathlib import Path
from typing import Any

import webencodings
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from webmcp_sdk._core.errors import CannotRun

Place = tuple[str | int, ...]

_QUOTE_IT = 'quote a value that starts with {{, or has {{ inside {...} or [...]: "{{ name }}"'
_MOST_PARTS = 200_000  # anchors can multiply without end
# As in `Order #9999` or `Join #general`. A real comment has a space after its mark, or stands further off.
_LIKE_MORE_TEXT = re.compile(r" (#(?!TODO|FIXME|NOTE)\w\S*)|[ \t]+(#\d\S*)")


class Source(str):
    """Text from a file, which knows its place there."""

    where = ""


class Spelt:
    """A number such as `3.10` or `12E3`, which may be meant as text. As text, it is what was typed."""

    spelling = ""

    def __str__(self) -> str:
        return self.spelling


class _SpeltInt(Spelt, int):
    pass


class _SpeltFloat(Spelt, float):
    pass


class Mistake(CannotRun):
    def __init__(self, path: Path, line: int, problem: str) -> None:
        super().__init__(f"{path}:{line}: {problem}")
        self.line, self.problem = line, problem


class Document:
    """Dates stay text. So do `01234` and `+15550100`, unless `codes_as_text` is off."""

    def __init__(self, path: Path, kind: str = "file", *, codes_as_text: bool = True) -> None:
        self.path = path
        self._codes_as_text = codes_as_text
        self._yaml = YAML(typ="safe", pure=True)
        self._lines: dict[Place, int] = {(): 1}
        self._warnings: dict[int, Mistake] = {}
        self._text = self._read(kind)
        try:
            root = self._yaml.compose(self._text)
            self.data: Any = None if root is None else self._plain(root, ())
        except MarkedYAMLError as error:
            raise self._syntax_mistake(error) from None
        except YAMLError as error:
            line = self._text.count("\n", 0, getattr(error, "position", 0)) + 1
            raise Mistake(path, line, f"not valid YAML: {str(error).splitlines()[0]}") from None
        except RecursionError:
            raise self.mistake((), "an anchor contains itself") from None

    @property
    def warnings(self) -> list[Mistake]:
        """Valid YAML that is unlikely to say what its author meant."""
        return list(self._warnings.values())

    def line(self, place: Place) -> int:
        """Of the deepest part of the place that the file has."""
        while place not in self._lines:
            place = place[:-1]
        return self._lines[place]

    def where(self, place: Place) -> str:
        return f"{self.path}:{self.line(place)}"

    def mistake(self, place: Place, problem: str) -> Mistake:
        return Mistake(self.path, self.line(place), problem)

    def _read(self, kind: str) -> str:
        try:
            # A byte order mark overrules UTF-8, as in the UTF-16 that PowerShell writes.
            text: str = webencodings.decode(self.path.read_bytes(), "utf-8", errors="strict")[0]
        except OSError as error:
            raise CannotRun(f"cannot read the {kind} {self.path}: {error.strerror}.") from None
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise Mistake(self.path, line, "this is not UTF-8: save the file as UTF-8.") from None
        return text

    def _syntax_mistake(self, error: MarkedYAMLError) -> Mistake:
        text, line = self._text, (error.problem_mark or error.context_mark).line
        problem = f"not valid YAML: {error.problem}"
        if error.context and error.context_mark and error.context_mark.line != line:
            problem += f" ({error.context} from line {error.context_mark.line + 1})"
        written = "".join(text.splitlines()[line : line + 1])
        if "\t" in written:
            problem += "; indent with spaces, not tabs"
        elif "\xa0" in text:
            first = text.count("\n", 0, text.index("\xa0")) + 1
            problem += f"; line {first} has a no-break space, which YAML does not take for a space"
        elif "{{" in written:
            problem += f"; {_QUOTE_IT}"
        return Mistake(self.path, line + 1, problem)

    def _plain(self, node: Node, place: Place) -> Any:
        self._lines.setdefault(place, node.start_mark.line + 1)
        if len(self._lines) > _MOST_PARTS:
            raise self.mistake((), "the file is too large once its anchors are expanded: split it")
        if isinstance(node, SequenceNode):
            return [self._plain(item, (*place, index)) for index, item in enumerate(node.value)]
        if isinstance(node, MappingNode):
            return self._mapping(node, place)
        return self._scalar(node, place)

    def _scalar(self, node: Any, place: Place) -> Any:
        is_text = str(node.tag).endswith((":str", ":timestamp", ":value"))  # JSON has no dates
        if is_text and not node.style:
            self._note_lost_text(node)
        # A number would lose the start of a postal code or a phone number.
        if is_text or (self._codes_as_text and re.match(r"0\d|\+", node.value)):
            return self._source(node)
        try:
            value = self._yaml.constructor.construct_object(node)
        except ValueError as error:
            raise self.mistake(place, f"{error}: quote the value") from None
        if type(value) in (int, float) and str(value) != node.value:
            value = (_SpeltInt if isinstance(value, int) else _SpeltFloat)(value)
            value.spelling = node.value
        return value

    def _note_lost_text(self, before: Node, skip: int = 0) -> None:
        end = before.end_mark
        if found := _LIKE_MORE_TEXT.match(self._text, end.index + skip):
            problem = (
                f"YAML takes '{found[1] or found[2]}' for the start of a comment: "
                "quote the value, or, if it is a comment, put a space after the #"
            )
            self._warnings[end.line] = Mistake(self.path, end.line + 1, problem)

    def _mapping(self, node: MappingNode, place: Place) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key_node, value in node.value:
            if not isinstance(key_node, ScalarNode):
                raise self.mistake(place, _QUOTE_IT)
            key, line = self._source(key_node), key_node.start_mark.line + 1
            if str(key_node.tag).endswith(":merge"):
                for other in reversed(value.value) if isinstance(value, SequenceNode) else [value]:
                    if not isinstance(other, MappingNode):
                        raise Mistake(self.path, line, "<< takes a mapping, or a list of mappings")
                    merged |= self._mapping(other, place)
                continue
            if key in own:
                raise Mistake(self.path, line, f"'{key}' is given twice: remove the duplicate key")
            self._lines[(*place, key)] = line
            own[key] = self._plain(value, (*place, key))
            if own[key] is None:  # `colour: #fff`
                self._note_lost_text(key_node, skip=len(":"))
        return merged | own

    def _source(self, node: Node) -> Source:
        text = Source(node.value)
        text.where = f"{self.path}:{node.start_mark.line + 1}"
        return text
