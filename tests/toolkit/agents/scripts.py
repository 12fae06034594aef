"""What the scripted model does. It takes refs and answers from what it is shown, as a real one must."""

import re

from tests.toolkit.agents.provider import call


def on(node, action, **arguments):
    """Act on the node as the latest tree that has it names it."""
    return lambda asked: call(action, ref=ref_of(node, asked), **arguments)


def ref_of(node, asked):
    return re.findall(rf"{node}[^\[\n]* \[(\w+)\]", "\n".join(asked.texts))[-1]


def report_ticket(asked):
    return "Final answer: " + re.findall(r"ticket\W+(\d+)", "\n".join(asked.texts), re.IGNORECASE)[-1]


ORDER = call("cafe_order", drink="mocha", size="Large")
SOLUTIONS = {
    "webmcp": [ORDER, report_ticket],
    "structure": [
        on('textbox "Drink"', "fill", text="mocha"),
        on('combobox "Size"', "fill", text="Large"),
        on('button "Order"', "click"),
        report_ticket,
    ],
    "screenshot": [
        call("click", x=100, y=220),
        call("click", x=100, y=278),  # the open list's second option
        call("click", x=100, y=120),
        call("type", text="mocha", submit=True),
        report_ticket,
    ],
}
