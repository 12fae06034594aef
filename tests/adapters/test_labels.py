"""A form's labels reach the agent in few words."""

import wtforms
from flask import Flask

from webmcp_sdk.flask import WebMCP
from webmcp_sdk.testing import ToolClient


class Bill(wtforms.Form):
    what = wtforms.StringField("What?")
    external_link = wtforms.StringField("External link", description="A receipt")
    amount = wtforms.StringField("How much?")
    size = wtforms.SelectField(choices={"Sizes": [("1", "1. Small"), ("2", "2.5 kg"), ("x_l", "X L")]})


def test_a_label_that_repeats_its_name_or_value_is_left_out():
    app = Flask(__name__)
    app.add_url_rule("/", "add", lambda: "Added.", methods=["POST"])
    WebMCP(app).expose("POST", "add", description="Add a bill.", input=Bill)
    with ToolClient(app) as client:
        fields = client.tools()[0]["inputSchema"]["properties"]
    assert {name: field.get("description") for name, field in fields.items()} == {
        "what": None,
        "external_link": "A receipt.",
        "amount": "How much?",
        "size": "1: Small; 2: 2.5 kg.",
    }
