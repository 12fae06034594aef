"""Works out a tool's request: which values it has, and where each goes."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl

from webmcp_sdk._core.declare.errors import DeclarationError, choices
from webmcp_sdk._core.declare.form_rules import (
    always_given,
    has_default,
    has_no_empty_value,
    published_formats,
    without_default,
)
from webmcp_sdk._core.declare.inputs import is_file, read_input
from webmcp_sdk._core.declare.names import RENAME_EXAMPLE, Arguments, is_argument_name
from webmcp_sdk._core.declare.options import ToolOptions, listed, mapped
from webmcp_sdk._core.declare.page_values import read_tool_headers
from webmcp_sdk._core.declare.schema import without_null
from webmcp_sdk._core.declare.secrets import holds_secret, is_secret
from webmcp_sdk._core.declare.tool import PLACEHOLDER, Endpoint, Input, InputFields, Place

_PLACES: dict[str, Place] = {"query": "query", "form": "form", "multipart": "form", "json": "json"}
_CSRF_WORDS = ("csrf", "xsrf", "authenticity_token")


class Request:
    """Applies `input`, `send`, `rename`, `fixed`, `hide` and `form_page` to an endpoint, in that order."""

    def __init__(self, endpoint: Endpoint, options: ToolOptions, complete: bool) -> None:
        self.endpoint, self._options = endpoint, options
        self._form_page = str(options.get("form_page") or "")
        self._place = self._fields_place()
        self._fixed: list[tuple[Place, str, Any]] = []
        self._hidden: list[str] = []
        self._renames = mapped("rename", options.get("rename"), RENAME_EXAMPLE)

        given = options.get("input")
        described = given if isinstance(given, InputFields) else None
        self._has_form_class = bool(described and described.is_form)
        self._is_form_class = self._has_form_class and self._place == "form"
        self._starts_empty = bool(described and described.starts_empty)
        # A signature or a serializer reads values by its own rules, and not as an HTML form's.
        self._is_typed = (
            not described.is_form if described else any(item.place == self._place for item in endpoint.inputs)
        )
        # A form class with no `form_page` takes its present values from a GET of its own route.
        self._uses_own_page = self._is_form_class and not self._form_page and endpoint.answers_get
        # A write that cannot get the form's present values must give every field.
        self._must_be_whole = self._is_form_class and not self._form_page and not options.get("read_only")
        self._required_by_form: set[str] = set()

        inputs = self._without_csrf(self._with_route_query(self._with_renamed_fields(self._inputs())))
        self.arguments = Arguments(self._for_form(inputs), complete)
        self.arguments.rename(self._renames)
        for name, value in mapped("fixed", options.get("fixed"), '{"action": "save"}').items():
            self._fix(name, value)
        for name in listed("hide", options.get("hide")):
            self._hide(name)
        self._check_nothing_is_missing(endpoint)
        if self._must_be_whole and not self._uses_own_page:
            self._require_whole_form()
        inputs = list(self.arguments.by_name.values())
        self.endpoint = replace(self.endpoint, inputs=inputs, csrf_place=self._csrf_place(inputs))

    def published(self) -> dict[str, Any]:
        endpoint, arguments = self.endpoint, self.arguments.by_name
        in_path = {source.wire_name: name for name, source in arguments.items() if source.place == "path"}
        uploads = [
            {"name": file.wire_name, "label": file.label, "multiple": file.multiple, "accept": file.accept}
            for file in endpoint.uploads
            if file.required
        ]
        send = self._options.get("send")
        path = PLACEHOLDER.sub(lambda match: f"{{{in_path[match[1]]}{match[2] or ''}}}", endpoint.path)
        return {
            "method": endpoint.method,
            "path": path,
            "mayBeEmpty": [name for name in in_path.values() if not arguments[name].required],
            "places": {name: source.place for name, source in arguments.items()},
            "renamed": {name: item.wire_name for name, item in arguments.items() if name != item.wire_name},
            "around": {name: item.around for name, item in arguments.items() if item.around},
            "needsJson": endpoint.needs_json_body,
            "csrfPlace": endpoint.csrf_place,
            "fixed": [*(("query", *pair) for pair in endpoint.query), *self._fixed],
            "send": send or ("json" if self._form_page and self._place == "json" else None),
            "multipart": send == "multipart" or bool(uploads),
            "mediaType": endpoint.media_type,
            "hidden": (self._form_page or self._uses_own_page) and self._hidden,
            "uploads": [{key: value for key, value in upload.items() if value} for upload in uploads],
            "defaults": self._sent_defaults(),
            "scriptedFields": self._scripted_fields(),
            "formHeaders": self._form_headers(),
            **published_formats(arguments),
            **self._published_form(path),
        }

    def _scripted_fields(self) -> list[str]:
        names = self._options.get("scripted_fields", ())
        if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
            raise DeclarationError('scripted_fields= is a list of fields. Write it like ["description"].')
        if names and not self._form_page:
            raise DeclarationError("scripted_fields= adds to the form on form_page=. Add that page's path.")
        return list(names)

    def _form_headers(self) -> dict[str, str]:
        headers = dict(read_tool_headers(self._options.get("form_headers")))
        if headers and not self._form_page:
            raise DeclarationError(
                "form_headers= goes with the request for form_page=. Add that page's path."
            )
        return headers

    def _published_form(self, path: str) -> dict[str, Any]:
        """Returns what the script needs to send the request as a browser sends a form.

        types.d.ts explains each.
        """
        arguments = self.arguments.by_name
        fields = {name: item for name, item in arguments.items() if self._is_form_field(item)}
        has_values = bool(self._fixed) or any(item.place == self._place for item in arguments.values())
        published: dict[str, Any] = {
            "htmlForm": self._place == "form" and not self._is_typed,
            "pageCharset": self._place != "json" and not self._is_typed and has_values,
        }
        if not (self._form_page or self._uses_own_page):
            return published
        needed = [name for name, item in fields.items() if item.wire_name in self._required_by_form]
        published |= {
            "needed": needed,
            "formClass": self._has_form_class,
            "inAddress": [name for name, item in arguments.items() if item.name],
            "blankable": [
                name
                for name, item in fields.items()
                if self._is_form_class
                and not (item.required or name in needed)
                and has_no_empty_value(item.schema)
            ],
        }
        if self._uses_own_page:
            published |= {"formPage": path, "ownPage": True, "mustBeWhole": self._must_be_whole}
            published["startsEmpty"] = self._starts_empty
        return published

    def _sent_defaults(self) -> list[str]:
        """Returns the arguments whose defaults the script sends, since only `input` has them."""
        given = self._options.get("input")
        if given is None or isinstance(given, InputFields) or self.endpoint.method == "PATCH":
            return []
        return [
            name
            for name, item in self.arguments.by_name.items()
            if has_default(item.schema) and not self._is_in_the_form(item)
        ]

    def _fields_place(self) -> Place:
        endpoint, send, given = self.endpoint, self._options.get("send"), self._options.get("input")
        declared = next((item.place for item in endpoint.inputs if item.place not in ("path", "query")), None)
        if endpoint.uploads:
            declared = "form"
        elif declared == "body":
            declared = "json"
        if send is None:
            is_form = (
                self._form_page or (isinstance(given, InputFields) and given.is_form) or _has_file(given)
            )
            return "query" if endpoint.method == "GET" else declared or ("form" if is_form else "json")
        if not isinstance(send, str) or send not in _PLACES:
            raise DeclarationError(f"send={send!r} is no way to send. {choices(send, _PLACES)}")
        if endpoint.method == "GET" and send != "query":
            raise DeclarationError(f"a browser cannot send a body (send={send!r}) with GET. Leave send= out.")
        if declared and _PLACES[send] != declared and given is None:
            raise DeclarationError(
                f"send={send!r} does not fit its signature, which takes {declared}. Leave send= out."
            )
        return _PLACES[send]

    def _inputs(self) -> list[Input]:
        endpoint, given = self.endpoint, self._options.get("input")
        if given is None:
            return endpoint.inputs
        described = given if isinstance(given, InputFields) else read_input(given, self._place)
        path = {item.wire_name: item for item in endpoint.inputs if item.place == "path"}
        in_query = {item.wire_name for item in endpoint.inputs if item.place == "query"}
        fields = []
        for item in described.inputs:
            if item.wire_name in path and not described.is_form:
                path[item.wire_name] = replace(_moved(item, "path"), required=True)
            elif item.wire_name in in_query and "send" not in self._options:
                fields.append(_moved(item, "query"))
            else:
                fields.append(item if item.place == "body" else _moved(item, self._place))
        if self._place != "form" or self._options.get("send") == "form":
            for file in described.uploads:
                if file.required:
                    raise DeclarationError(
                        f'the upload {file.wire_name!r} needs a POST with send="multipart".'
                    )
        if described.uploads and self._place == "form" and not self._form_page:
            self._options = {"send": "multipart", **self._options}
        self.endpoint = replace(
            endpoint,
            uploads=described.uploads,
            closed=described.closed,
            needs_json_body=self._place == "json" and all(item.place != "body" for item in fields),
            media_type=endpoint.media_type if self._place == "json" else None,
        )
        return [*path.values(), *fields]

    def _with_renamed_fields(self, inputs: list[Input]) -> list[Input]:
        """Gives renamed fields their wire names.

        With `rename={"name": "customer[name]"}`, the `name` of `input` is sent as `customer[name]`.
        """
        known = {name for item in inputs for name in (item.wire_name, item.python_name)}
        renamed = []
        for item in inputs:
            field = self._renames.get(item.wire_name)
            # Two names that could both be an argument's may have been written the wrong way round.
            is_only_a_field = isinstance(field, str) and field not in known and not is_argument_name(field)
            if is_only_a_field and self._is_from_input_option(item):
                item = replace(item, wire_name=str(field), python_name=item.python_name or item.wire_name)
            renamed.append(item)
        return renamed

    def _with_route_query(self, inputs: list[Input]) -> list[Input]:
        """Reads the query of the route's path.

        In `/doku.php?do=search&q={q}`, `do` is fixed and `q` is an argument.
        """
        path, _, query = self.endpoint.path.partition("?")
        literal = list(self.endpoint.query)
        for key, value in parse_qsl(query, keep_blank_values=True):
            placeholder = PLACEHOLDER.search(value)
            before, _, after = value.partition(placeholder[0]) if placeholder else (value, "", "")
            if re.search("[{}]", key + before + after):
                raise DeclarationError(
                    f"its query has {key}={value}. Make a value literal, or give it one {{name}}."
                )
            name = placeholder[1] if placeholder else key
            same = [
                item
                for item in inputs
                if (item.place, item.wire_name) == ("query", key)
                or (placeholder and item.wire_name == name and self._is_from_input_option(item))
            ]
            inputs = [item for item in inputs if item not in same]
            if placeholder:
                source = same[0] if same else Input("query", key, {"type": "string"}, True)
                if before or after:
                    source = replace(source, required=True, around=(before, after))
                inputs.append(replace(_moved(source, "query"), wire_name=key, name=name))
            else:
                literal.append((key, value))
        self.endpoint = replace(self.endpoint, path=path, query=tuple(literal))
        return inputs

    def _is_from_input_option(self, item: Input) -> bool:
        """Whether a value comes from the owner's `input`, and so need not be a field of the endpoint."""
        given = self._options.get("input")
        return (
            given is not None
            and not isinstance(given, InputFields)
            and item.place != "path"
            and not item.name
        )

    def _without_csrf(self, inputs: list[Input]) -> list[Input]:
        endpoint, field = self.endpoint, self.endpoint.csrf_field
        place = endpoint.csrf_place
        arguments = []
        for item in inputs:
            if item.wire_name == field and item.place != "path":
                place = item.place
            elif item.place == "path" or not any(word in item.wire_name.lower() for word in _CSRF_WORDS):
                arguments.append(item)
            elif item.required and not (self._form_page or self._uses_own_page):
                raise DeclarationError(
                    f"nothing supplies its CSRF token. Pass WebMCP(csrf=Csrf(field={item.wire_name!r}, ...))."
                )
        self.endpoint = replace(endpoint, csrf_place=place)
        return arguments

    def _csrf_place(self, inputs: list[Input]) -> Place | None:
        """Returns where the CSRF field is sent.

        Middleware may read the token from a form that the endpoint does not declare.
        """
        endpoint = self.endpoint
        places = {*(item.place for item in inputs), *(place for place, _, _ in self._fixed)}
        may_be_form = endpoint.method != "GET" and not (endpoint.needs_json_body or places & {"json", "body"})
        return endpoint.csrf_place or ("form" if endpoint.csrf_field and may_be_form else None)

    def _for_form(self, inputs: list[Input]) -> list[Input]:
        """Adjusts the arguments for a tool that starts from a form's page.

        The page's values are required. What an edit leaves out keeps its value in the form.
        """
        if not (self._form_page or self._uses_own_page):
            return inputs
        if any(item.place == "body" for item in inputs):
            raise DeclarationError(
                "form_page= needs named fields, and its body has none. Describe them with input=."
            )
        renames = self._renames
        on_page = [str(renames.get(match[1], match[1])) for match in PLACEHOLDER.finditer(self._form_page)]
        stays_required = isinstance(self._options.get("input"), dict) or self._starts_empty
        known = {name for item in inputs for name in (item.name, item.wire_name, item.python_name)}
        in_route = {item.name or item.wire_name for item in inputs if item.place == "path" or item.name}
        arguments = []
        for item in inputs:
            if item.place == "path":
                pass
            elif ({item.name or item.wire_name, item.python_name} - in_route).intersection(on_page):
                item = replace(
                    _moved(item, "page") if self._is_from_input_option(item) else item, required=True
                )
            elif item.name:
                item = replace(item, required=item.required or item.name in on_page)
            elif item.place == self._place:
                if item.required and not (stays_required or is_secret(item.wire_name, item.schema)):
                    # Only the fetched form can tell whether it has a value already.
                    self._required_by_form.add(item.wire_name)
                    item = replace(item, required=False)
                item = without_default(item)
            arguments.append(item)
        # A placeholder that `pages` has too is no typing mistake, so it becomes an argument.
        patterns = " ".join(listed("pages", self._options.get("pages")))
        confirmed = {match[1] for match in PLACEHOLDER.finditer(patterns)} - known
        return arguments + [
            Input("page", name, {"type": "string"}, True) for name in on_page if name in confirmed
        ]

    def _fix(self, name: str, value: Any) -> None:
        arguments = self.arguments
        strict = self.endpoint.reads_only_inputs and not self._form_page and "input" not in self._options
        found = arguments.named_by("fixed", name) if strict else arguments.find(name)
        source = arguments.by_name.pop(found) if found else Input(self._place, name, {}, False)
        if value and (
            holds_secret(source.schema) or name in listed("sensitive", self._options.get("sensitive"))
        ):
            raise DeclarationError(
                f"fixed= would publish the secret {name!r} to every visitor. Leave it out."
            )
        if source.place == "path":
            if not re.fullmatch(r"(?!\.+$)[\w.~@+-]+", str(value)):
                raise DeclarationError(
                    f"fixed= gives the path's {name!r} the value {value!r}. Use one plain segment."
                )
            filled = re.sub(rf"\{{{source.wire_name}(:path)?\}}", str(value), self.endpoint.path)
            self.endpoint = replace(self.endpoint, path=filled)
        elif source.around:
            raise DeclarationError(f"fixed= names {name!r}, which fills the route. Write the value there.")
        elif source.place == "page":
            raise DeclarationError(f"fixed= names {name!r}, which fills form_page=. Write the value there.")
        elif source.place == "json" and any(item.place == "body" for item in arguments.by_name.values()):
            raise DeclarationError(
                f"fixed= cannot add {name!r} to a body with no fields. Describe them with input=."
            )
        else:
            self._fixed.append((source.place, source.wire_name, value))

    def _hide(self, name: str) -> None:
        for file in self.endpoint.uploads:
            if file.wire_name == name:
                if file.required and not (self._form_page or self._uses_own_page):
                    raise DeclarationError(
                        f"hide= names the upload {name!r}, which is required. Leave it out."
                    )
                others = [other for other in self.endpoint.uploads if other is not file]
                self.endpoint = replace(self.endpoint, uploads=others)
                return
        if found := self.arguments.named_by("hide", name):
            source = self.arguments.by_name.pop(found)
            if source.required and not self._is_in_the_form(source):
                raise DeclarationError(
                    f"hide= names {name!r}, which is required. Give it a value with fixed= instead."
                )
            self._hidden.append(source.wire_name)

    def _is_form_field(self, source: Input) -> bool:
        return source.place == self._place and not source.name

    def _is_in_the_form(self, source: Input) -> bool:
        return bool(self._form_page or self._uses_own_page) and self._is_form_field(source)

    def _require_whole_form(self) -> None:
        """Makes a form's fields required where leaving one out would erase it.

        With no page to start from, a field that is not sent is saved as empty.
        """
        if self._hidden and not self._starts_empty:
            name = self._hidden[0]
            raise DeclarationError(
                f"hide= names {name!r}, which would be saved empty, since the view shows no form to take its "
                f"value from. Name the form's page with form_page=, or pass fixed={{{name!r}: ''}}."
            )
        for name, item in self.arguments.by_name.items():
            if self._is_form_field(item):
                self.arguments.replace(name, without_default(always_given(item)))

    def _check_nothing_is_missing(self, declared: Endpoint) -> None:
        """Checks that `input` covers what the endpoint requires.

        `input` may leave out only what the signature can do without.
        """
        if "input" not in self._options or not self.arguments.complete:
            return
        sent = {item.wire_name for item in self.arguments.by_name.values()}
        sent |= {declared.csrf_field or "", *dict(self.endpoint.query), *(name for _, name, _ in self._fixed)}
        sent |= {file.wire_name for file in self.endpoint.uploads}
        needed = [
            item.wire_name
            for item in declared.inputs
            if item.required and item.place not in ("path", "body") and not self._is_in_the_form(item)
        ]
        for name in (*needed, *(file.wire_name for file in declared.uploads if file.required)):
            if name not in sent:
                raise DeclarationError(
                    f"input= lacks {name!r}, which the endpoint requires. Add it there, or to fixed=."
                )


def _moved(item: Input, place: Place) -> Input:
    return replace(item, place=place, schema=item.schema if place == "json" else without_null(item.schema))


def _has_file(given: object) -> bool:
    if given is None or isinstance(given, InputFields):
        return given is not None and any(file.required for file in given.uploads)
    return any(item.required and is_file(item.schema) for item in read_input(given, "json").inputs)
