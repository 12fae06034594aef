"""`@webmcp_tool` and its options."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, Literal, TypedDict, TypeVar, Unpack, overload
from weakref import WeakSet

from webmcp_sdk._core.declare.errors import DeclarationError
from webmcp_sdk._core.errors import ToolDefinitionError

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

MARK = "__webmcp_tool__"

# Lets start-up notice a decorated function that is on no route.
decorated: WeakSet[Callable[..., Any]] = WeakSet()


class ClientToolOptions(TypedDict, total=False):
    title: str
    description: str
    read_only: bool
    consequential: bool
    untrusted_content: bool
    when: Callable[..., Any] | Mapping[str, Any]
    pages: str | Sequence[str]
    navigate: str
    confirm: str
    preview: str
    timeout: float
    goal: bool


class ToolOptions(ClientToolOptions, total=False):
    name: str
    rate_limit: str
    idempotent: bool
    sensitive: str | Sequence[str]
    input: Any
    send: Literal["query", "form", "multipart", "json"]
    fixed: Mapping[str, Any]
    hide: str | Sequence[str]
    rename: Mapping[str, str]
    form_page: str
    form_selector: str
    form_headers: Mapping[str, str]
    scripted_fields: Sequence[str]
    success: str | Mapping[str, str]
    errors: str | Mapping[str, Any]
    result: str | Callable[[Any], Any] | Callable[[Any, Mapping[str, Any]], Any]
    extract: Mapping[str, Any]
    lookup: str
    unchanged: str | Sequence[str]
    body: Any
    headers: Mapping[str, str]
    save: Mapping[str, str | None] | Sequence[Mapping[str, str | None]]


@overload
def webmcp_tool(endpoint: Endpoint, /) -> Endpoint: ...
@overload
def webmcp_tool(**options: Unpack[ToolOptions]) -> Callable[[Endpoint], Endpoint]: ...
def webmcp_tool(
    endpoint: Endpoint | None = None, /, **options: Unpack[ToolOptions]
) -> Endpoint | Callable[[Endpoint], Endpoint]:
    """Mark an endpoint as a tool, above or below its route decorator. The function is returned unchanged.

    Args:
        name: The tool's name. Default: the function's.
        title: A name for people.
        description: What the agent is told. Default: the docstring.
        read_only: The call changes nothing. Default: true for GET. A GET that looks like a write must set it.
        consequential: The browser's hint that the call is hard to undo.
        untrusted_content: The browser's hint that the result holds other people's text.
        when: A dependency. The tool is offered, and callable, only while it returns a true value.
            Or {"value": name}, or {"not": {"value": name}}, for one of the site's `values`.
        pages: Path patterns on which the tool is offered. A pattern's value fills the argument of that name.
        navigate: A path to show after a success, filled from the result and the arguments.
        confirm: A sentence, filled from the arguments, that the person must accept first.
        timeout: Seconds that the script waits. Default: 30.
        rate_limit: Such as "10/minute", for each visitor.
        idempotent: The write is safe to repeat, so it skips the call ledger.
        sensitive: Arguments to keep out of telemetry and storage, besides secrets and password-like names.
        input: The arguments, where no signature gives them: a pydantic model, a JSON Schema or a form class.
        send: How they travel. Default: a query for GET, a form's own encoding, else JSON.
        fixed: Values that are always sent, and are no arguments. They are public.
        hide: Optional arguments to leave out.
        rename: The agent's name for a field, as in {"password": "p"}.
        form_page: The page that holds the form. The call starts from that form's present values.
        form_selector: A CSS selector for the form, if the page has several like it.
        form_headers: Constant headers for the request that fetches `form_page`.
        scripted_fields: Fields that the page's script adds to that form, so that they need no control.
        preview: A read tool whose result also fills `confirm`.
        success: "redirect", a landing path, a CSS selector or {"json": JMESPath} that shows a success.
        errors: A CSS selector, or {"json": JMESPath}, whose text is the error. With "status": [500],
            the JMESPath applies to those statuses alone.
        result: A JMESPath expression or a function, for what the agent gets of a success.
            `{name}` in the expression, or the function's second parameter, gives the call's arguments.
        extract: CSS selectors that turn an HTML answer into JSON, or {"script": text, "json": JMESPath}.
        lookup: A read tool that runs first, with this call's arguments of the same names.
        unchanged: Fields of the lookup's result. They must be as the agent read them.
        body: A template for the request's body, with {argument}, {value} and {lookup.field}.
        headers: Headers for this tool alone, such as {"X-Requested-With": "XMLHttpRequest"}.
        save: What the page stores of a success, as in {"local_storage": "token", "value": JMESPath}.
        goal: A success completes the visitor's job.
    """
    check_option_names(options, ToolOptions)

    def mark(function: Endpoint) -> Endpoint:
        if not callable(function):
            raise ToolDefinitionError(f"@webmcp_tool takes keywords only: write name={function!r}.")
        # The route may hold any layer of a decorated function, depending on the decorators' order.
        for layer in layers(function):
            setattr(getattr(layer, "__func__", layer), MARK, options)
        decorated.add(function)
        return function

    return mark if endpoint is None else mark(endpoint)


def options_of(endpoint: object) -> ToolOptions | None:
    for layer in layers(endpoint):
        options: ToolOptions | None = getattr(layer, MARK, None)
        if options is not None:
            return options
    return None


def innermost(endpoint: object) -> Any:
    """Returns the function that the owner wrote, under any decorators and partials."""
    return list(layers(endpoint))[-1]


def check_option_names(options: Mapping[str, object], kind: type) -> None:
    known = list(kind.__annotations__)
    for name in options:
        if name not in known:
            choices = get_close_matches(name, known, n=1) or known
            raise ToolDefinitionError(f"{name!r} is not an option of this tool. Use {', '.join(choices)}.")


def listed(option: str, value: object) -> list[str]:
    """Reads an option that takes one text or several."""
    items: list[Any] = []
    if isinstance(value, list | tuple | set | frozenset):
        items = list(value)
    elif value:
        items = [value]
    if not all(isinstance(item, str) for item in items):
        raise DeclarationError(f"{option}={value!r} is not text. Give a string, or a list of strings.")
    return items


def mapped(option: str, value: object, example: str) -> Mapping[str, Any]:
    if value is not None and not (isinstance(value, Mapping) and all(isinstance(key, str) for key in value)):
        raise DeclarationError(f"{option}= is not a dict of names. Write it like {example}.")
    return value or {}


def layers(function: object) -> Iterator[Any]:
    while function is not None:
        yield function
        is_partial = isinstance(function, functools.partial)
        function = getattr(function, "func" if is_partial else "__wrapped__", None)
