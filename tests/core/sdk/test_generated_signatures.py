"""Valid arguments for generated signatures reach the handler unchanged, in Chromium. Seeded."""

import inspect
import random
from typing import Annotated, Literal

import pytest
from fastapi import Body, Form, Path, Query
from fastapi.encoders import jsonable_encoder
from jsonschema import validate
from pydantic import create_model

from tests.core.sdk.apps import FASTAPI, INVALID, Site, failed
from webmcp_sdk import webmcp_tool

NAMES = [
    "id",
    "name",
    "title",
    "type",
    "items",
    "required",
    "properties",
    "default",
    "constructor",
    "toString",
]
PIECES = [*"aZ09 &=+?#%,;'\"\\<>{}[]é店🙂\n\t", "%2F", "null", "true", "1e3", "..", '{"a":1}']


def text(chance):
    return "".join(chance.choices(PIECES, k=chance.randint(1, 6)))


SCALARS = [
    (str, text),
    (int, lambda chance: chance.choice([0, -1, 2**53 - 1, chance.randrange(-(10**9), 10**9)])),
    (float, lambda chance: chance.choice([0.0, 0.1, -2.5e-7, 1e15, chance.uniform(-1e6, 1e6)])),
    (bool, lambda chance: chance.random() < 0.5),
    (Literal["a", "A", "1"], lambda chance: chance.choice(["a", "A", "1"])),
]


def listed(kind, shortest):
    return list[kind[0]], lambda chance: [kind[1](chance) for _ in range(chance.randint(shortest, 3))]


def json_type(chance, depth=0):
    shape = chance.randrange(6 if depth < 3 else 1)
    if shape == 0:
        return chance.choice(SCALARS)
    annotation, make = inner = json_type(chance, depth + 1)
    if shape == 1:
        return listed(inner, 0)
    if shape == 2:
        return annotation | None, lambda chance: chance.choice([None, make(chance)])
    if shape == 3:
        return dict[str, annotation], lambda chance: {text(chance): make(chance) for _ in range(2)}
    if shape == 4:
        return str | list[annotation], lambda chance: chance.choice([text(chance), [make(chance)]])
    fields = {name: json_type(chance, depth + 1) for name in chance.sample(NAMES, 2)}
    model = create_model(
        f"Model{chance.randrange(10**9)}", **{name: (kind[0], ...) for name, kind in fields.items()}
    )
    return model, lambda chance: {name: kind[1](chance) for name, kind in fields.items()}


def add_endpoint(app, number):
    """Returns a function that makes valid arguments for it."""
    chance = random.Random(number)
    body = chance.choice([None, "json", "form"])
    path, parameters, makers = f"/generated/{number}", [], {}
    for name in chance.sample(NAMES, chance.randint(1, 6)):
        place = chance.choice(["path", "query", body or "query"])
        kind = json_type(chance) if place == "json" else chance.choice(SCALARS)
        if place == "path":
            path += f"/{{{name}}}"
            kind = (str, lambda chance: f"x{text(chance)}") if kind[0] is str else kind
        elif place != "json" and chance.random() < 0.3:
            kind = listed(kind, 1)
        marker = {"path": Path(), "query": Query(), "form": Form(), "json": Body(embed=True)}[place]
        annotation = Annotated[kind[0], marker]
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation))
        makers[name] = kind[1]

    def endpoint(**arguments):
        received.append(jsonable_encoder(arguments))

    endpoint.__signature__ = inspect.Signature(parameters)
    method = chance.choice(["POST", "PUT", "PATCH"] if body else ["GET", "DELETE"])
    app.add_api_route(path, webmcp_tool(name=f"tool_{number}", idempotent=True)(endpoint), methods=[method])
    return lambda: {name: make(chance) for name, make in makers.items()}


app, received = Site(), []
ARGUMENTS = [add_endpoint(app, number) for number in range(60)]


@pytest.fixture(scope="module")
def tools(tab):
    return tab.tools()


@pytest.mark.parametrize("number", range(len(ARGUMENTS)))
def test_arguments_arrive_unchanged(tab, tools, number):
    for _ in range(3):
        arguments = ARGUMENTS[number]()
        validate(arguments, tools[f"tool_{number}"]["inputSchema"])
        result = tab.call(f"tool_{number}", **arguments)
        if FASTAPI < (0, 162) and None in arguments.values() and result.get("isError"):
            # It refuses a person's null in the same way.
            assert failed(result) == INVALID and "Field required" in result["error"] and not received
            continue
        assert result == {"result": None}
        assert received.pop() == arguments
