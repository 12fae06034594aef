"""An editor shows the same settings for every adapter."""

import inspect
from typing import get_args, get_type_hints

import pytest

from webmcp_sdk import flask, starlette


@pytest.mark.parametrize("method", [flask.WebMCP.__init__, flask.WebMCP.init_app])
def test_flask_names_every_setting(method):
    (settings,) = get_args(get_type_hints(method)["settings"])
    assert {"app", *get_type_hints(settings)} == set(inspect.signature(starlette.WebMCP).parameters)
