"""Works out the route, `input` and `send` of an OpenAPI operation.

A required value that a call cannot send makes the operation `Unusable`. An optional one is left out with a
warning.
"""

import re
from collections.abc import Callable
from functools import partial
from urllib.parse import parse_qs, quote

from webmcp_sdk._core.declare.inputs import fields_of, is_file
from webmcp_sdk._core.declare.schema import walk, without_null
from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.suggest import openapi_styles as styles
from webmcp_sdk._toolkit.suggest import risks
from webmcp_sdk._toolkit.suggest.draft import Draft, Json, object_schema
from webmcp_sdk._toolkit.suggest.openapi_file import Description, Unusable, flag, keyword
from webmcp_sdk._toolkit.suggest.openapi_schema import SchemaReader, described
from webmcp_sdk._toolkit.suggest.openapi_styles import Style, Value

VARIABLE = re.compile(r"\{([^{}]+)\}")

_FORM, _MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
_SENDS = {"application/json": "json", _FORM: "form", _MULTIPART: "multipart", "*/*": "json"}
_PLACES = ("path", "query", "header", "cookie", "body", "formdata")
# The specification says to ignore parameters for these.
_OWN_HEADERS = ("accept", "content-type")


class RequestReader:
    def __init__(self, api: Description, path_item: Json, operation: Json) -> None:
        self._api, self._path_item, self._operation = api, path_item, operation
        self._schemas = SchemaReader(api)
        self.warnings = self._schemas.warnings
        self._properties: Json = {}
        self._required: list[str] = []

    def fill(self, draft: Draft) -> None:
        """Gives a draft its placeholders and options. Its address must be the operation's path."""
        parameters = self._parameters()
        if draft.method == "GET":
            self._check_no_body(parameters)
        send, body = (None, None) if draft.method == "GET" else self._body(parameters)
        # A body without fields, such as a list, is the tool's whole `input`.
        is_whole = body is not None and "properties" not in body
        if body and not is_whole:
            self._properties, self._required = dict(body["properties"]), list(body.get("required", ()))
            if body.get("additionalProperties"):
                self.warnings.append("Its body also takes fields that the file does not name.")

        draft.address = self._with_path_values(draft.address, parameters["path"], is_whole)
        self._check_headers(parameters["header"])
        written = parse_qs(draft.address.partition("?")[2], keep_blank_values=True)
        for value in self._query_values(parameters["query"], is_whole):
            if value.name in written:
                continue
            if body is None and value.name not in self._properties:
                self._add(value.name, value)
            else:
                name = self._add(self._free_name("query", value.name), value)
                draft.address += f"{'&' if '?' in draft.address else '?'}{quote(value.name)}={{{name}}}"

        if is_whole:
            draft.options["input"] = body
        elif self._properties or body is not None:
            draft.options["input"] = object_schema(self._properties, self._required)
        if send in ("form", "multipart"):
            draft.options["send"] = send
        elif body is None and draft.method != "GET" and self._properties:
            draft.options["send"] = "query"  # otherwise the call would have an empty JSON object as its body

    def _parameters(self) -> dict[str, dict[str, Json]]:
        """Returns the parameters by place and name. An operation's own replace those of its path."""
        parameters: dict[str, dict[str, Json]] = {place: {} for place in _PLACES}
        for level in (self._path_item, self._operation):
            for given in self._api.listed(level.get("parameters")):
                parameter = self._api.follow(given)
                place, name = keyword(parameter.get("in")), str(parameter.get("name") or "").strip()
                if not (name or place == "body"):
                    raise Unusable("one of its parameters has no name")
                if place in parameters:
                    parameters[place][name] = parameter
                else:
                    where = f"is in '{place}'" if place else "has no 'in'"
                    self._leave_out(f"the parameter '{name}' {where}", flag(parameter.get("required")))
        return parameters

    def _leave_out(self, reason: str, is_required: bool) -> None:
        if is_required:
            raise Unusable(reason)
        self.warnings.append(f"An optional value was left out: {reason}.")

    def _usable(self, value: Value, encode: Callable[[], list[Value]]) -> list[Value]:
        try:
            return encode()
        except Unusable as reason:
            self._leave_out(str(reason), value.is_required)
            return []

    def _add(self, name: str, value: Value) -> str:
        self._properties[name] = value.schema
        if value.is_required:
            self._required.append(name)
        return name

    def _free_name(self, place: str, wire_name: str) -> str:
        name = re.sub(r"\W+", "_", wire_name, flags=re.ASCII).strip("_") or "value"
        while name in self._properties:
            name = f"{place}_{name}"
        return name

    def _value(self, name: str, parameter: Json) -> Value:
        content = self._api.named(parameter.get("content"))
        holder = self._api.follow(next(iter(content.values()))) if content else parameter
        # Swagger 2 has the schema's keywords in the parameter itself.
        own = {key: value for key, value in parameter.items() if key != "required"}
        schema = without_null(self._schemas.read(holder.get("schema", own), name))
        if "schema" in holder and (text := self._api.text(parameter.get("description"))):
            _, has_default, default = schema.get("description", "").rpartition("Default: ")
            schema["description"] = described(text, has_default and has_default + default)
        return Value(name, schema, flag(parameter.get("required")))

    def _style(self, node: Json, default: str = "form") -> Style:
        return Style.of(node, default, self._api.is_swagger)

    def _encoded(self, value: Value, parameter: Json) -> list[Value]:
        if content := self._api.named(parameter.get("content")):
            return [styles.as_text(value, keyword(next(iter(content))))]
        return styles.in_query(value, self._style(parameter))

    def _with_path_values(self, address: str, parameters: dict[str, Json], is_whole: bool) -> str:
        by_name = {name.lower(): name for name in parameters} | {name: name for name in parameters}
        unused = set(parameters)
        placeholders: dict[str, str] = {}
        for variable in dict.fromkeys(VARIABLE.findall(address)):
            name = by_name.get(variable) or by_name.get(variable.lower().strip("+*"), variable)
            unused.discard(name)
            parameter = parameters.get(name, {"type": "string"})
            value = self._value(name, parameter)
            if "content" in parameter:
                (value,) = self._encoded(value, parameter)
            prefix, schema = styles.in_path(value, self._style(parameter, "simple"))
            argument = self._add(self._free_name("path", variable), Value(name, schema, True))
            placeholders[variable] = f"{prefix}{{{argument}}}"
            if is_whole and "enum" in schema:
                self.warnings.append(f"The choices of '{name}' are not listed, since the body has no fields.")
        for name in sorted(unused):
            if re.search(rf"[:<]{re.escape(name)}\b", address):
                raise Unusable(f"its path does not write the parameter '{name}' as {{{name}}}")
            self.warnings.append(f"The path has no place for its parameter '{name}'.")
        return VARIABLE.sub(lambda match: placeholders[match[1]], address)

    def _check_headers(self, headers: dict[str, Json]) -> None:
        for name, parameter in headers.items():
            if name.lower() in _OWN_HEADERS:
                continue
            if flag(parameter.get("required")):
                raise Unusable(f"it needs the header {name}, which a call does not send")
            self._leave_out(f"a call does not send the header {name}", is_required=False)

    def _query_values(self, parameters: dict[str, Json], is_whole: bool) -> list[Value]:
        values = []
        for name, parameter in parameters.items():
            value = self._value(name, parameter)
            if _is_credential(value) and not value.is_required:
                self._leave_out(f"'{name}' is a credential, and the cookies take its place", False)
                continue
            for each in self._usable(value, partial(self._encoded, value, parameter)):
                # Beside such a body, a placeholder of the route is always a required text.
                if is_whole and (not each.is_required or each.schema.get("type") == "array"):
                    reason = f"the query's '{each.name}' cannot be an argument beside a body without fields"
                    self._leave_out(reason, each.is_required or risks.is_secret(each.name))
                else:
                    values.append(each)
        return values

    def _check_no_body(self, parameters: dict[str, dict[str, Json]]) -> None:
        body = self._api.follow(self._operation.get("requestBody"))
        if body or parameters["body"] or parameters["formdata"]:
            raise Unusable("it is a GET with a body, which a browser cannot send")

    def _body(self, parameters: dict[str, dict[str, Json]]) -> tuple[str | None, Json | None]:
        """Returns how the body is sent, and its schema."""
        listed = self._operation.get("consumes") or self._api.root.get("consumes")
        consumes = [keyword(kind).partition(";")[0].strip() for kind in self._api.listed(listed)]
        if parameters["formdata"]:
            return self._swagger_form(parameters["formdata"], consumes)
        body = self._api.follow(self._operation.get("requestBody"))
        content = self._api.named(body.get("content"))
        if len(parameters["body"]) > 1:
            raise Unusable("it has several body parameters, and a request has one body")
        for parameter in parameters["body"].values():
            media = {"schema": parameter.get("schema", {})}
            content = dict.fromkeys(consumes or ["application/json"], media)
        if not content:
            if body.keys() - {"description", "required", "content"} or flag(body.get("required")):
                raise Unusable("its body names no media type")
            return None, None

        by_kind = {keyword(kind).partition(";")[0].strip(): media for kind, media in content.items()}
        kind = next((kind for kind in _SENDS if kind in by_kind), None)
        if kind is None:
            raise Unusable(f"its body is {', '.join(by_kind)}, and a call sends only plain JSON or a form")
        media = self._api.follow(by_kind[kind])
        schema = without_null(self._schemas.read(media.get("schema"), "body"))
        if _SENDS[kind] == "json":
            return "json", _json_body(schema, kind)
        return _SENDS[kind], self._form_body(schema, self._api.named(media.get("encoding")), kind)

    def _form_body(self, schema: Json, encodings: Json, kind: str) -> Json:
        fields = fields_of(schema, "json" if "properties" in schema else "form", None)
        if fields is None or fields.uploads:
            raise Unusable("its body is a form whose fields are not listed")
        values = []
        for field in fields.inputs:
            value = Value(field.wire_name, field.schema, field.required)
            encoding = self._api.follow(encodings.get(value.name))
            values += self._usable(value, partial(self._form_field, value, encoding, kind))
        return _object_of(values)

    def _form_field(self, value: Value, encoding: Json, kind: str) -> list[Value]:
        style = Style.of(encoding, "form", is_swagger=False)
        content_type = "" if style.is_stated else keyword(encoding.get("contentType"))
        if kind == _FORM:
            return [styles.as_text(value, content_type)] if content_type else styles.in_form(value, style)
        for name, header in self._api.named(encoding.get("headers")).items():
            if flag(self._api.follow(header).get("required")):
                raise Unusable(f"the part '{value.name}' needs the header {name}, which a call does not send")
        return styles.in_multipart(value, style, content_type)

    def _swagger_form(self, parameters: dict[str, Json], consumes: list[str]) -> tuple[str, Json]:
        if consumes and not {_FORM, _MULTIPART, "*/*"} & set(consumes):
            self.warnings.append(f"Its fields go as a form, although it says that it takes {consumes[0]}.")
        fields = {name: self._value(name, parameter) for name, parameter in parameters.items()}
        has_file = any(is_file(value.schema) for value in fields.values())
        is_multipart = has_file or (_MULTIPART in consumes and _FORM not in consumes)
        encode = partial(styles.in_multipart, content_type="") if is_multipart else styles.in_form
        values = []
        for name, value in fields.items():
            values += self._usable(value, partial(encode, value, self._style(parameters[name])))
        return "multipart" if is_multipart else "form", _object_of(values)


def _json_body(schema: Json, media_type: str) -> Json:
    is_binary = schema.get("format") == "binary"
    if is_binary or (
        media_type == "*/*" and schema.get("type", "string") == "string" and "anyOf" not in schema
    ):
        raise Unusable("its body is not JSON, and a call sends only JSON or a form")
    for inner in walk(schema):
        if inner.get("format") == "binary":
            del inner["format"]  # in JSON it is text, and no upload
    if schema.get("type", "object") == "object" and not schema.keys() & {"properties", "anyOf"}:
        return {"type": "object", "additionalProperties": True, **schema}
    return schema


def _object_of(values: list[Value]) -> Json:
    properties = {value.name: value.schema for value in values}
    if len(properties) < len(values):
        raise Unusable("two fields of its form have the same name")
    return object_schema(properties, (value.name for value in values if value.is_required))


def _is_credential(value: Value) -> bool:
    """Returns whether a parameter is the API's own key or token.

    A password is what its operation is about.
    """
    said = "".join(words(value.name))
    return risks.is_secret(value.name) and said.endswith(("apikey", "accesstoken", "authtoken"))
