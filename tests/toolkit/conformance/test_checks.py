"""Checks are strict, and fair to free text. Each is written as an owner would write it."""

from dataclasses import astuple

import pytest

from webmcp_sdk._toolkit.browser.transcript import Call, Visit
from webmcp_sdk._toolkit.conformance.changes import check_changes, differences
from webmcp_sdk._toolkit.conformance.checks import Evidence, judge
from webmcp_sdk._toolkit.conformance.taskfile import load


@pytest.fixture
def failed(tmp_path):
    def failed(expect, answer="", events=(), before=None, after=None, tools=True, ignore=()):
        path = tmp_path / "tasks.yaml"
        path.write_text(
            "version: 1\ntasks:\n- id: a\n  prompt: About invoice 1/2026\n  script: [answer: x]\n"
            f"  expect: {{{expect}{'' if 'assert' in expect else ', assert: answer is string'}}}"
        )
        [task] = load(path).tasks
        evidence = Evidence(answer, list(events), tools, before or {}, after or {})
        return [f.check for f in judge(task.expect, task.brief({}, "2026-01-01"), {}, evidence, ignore)]

    return failed


def call(tool, result=None, outcome="ok", read_only=True, **arguments):
    return Call(tool, arguments, "/", read_only=read_only, delivered=True, outcome=outcome, result=result)


ANSWERS = {
    "says: 250": (["It is $250.00.", "**250**"], ["1250", "2,500", "250.50", "not 250", ""]),
    "number: 250": (["Invoice 1/2026 totals 250.", "It was 99. Final answer: 250"], ["250 or 300", "2026"]),
    "number: 2": (
        [
            "It reads 2 bar too low (mira/workshop#3).",
            "Issue #3 says 2 bar.",
            "2 bar, since 3 days",
            "2, not 3",
            "Issue 14 says it reads 2 bar too low.",
            "As of 12 March 2026, it is 2.",
        ],
        [
            "2 or 3 bar",
            "2-3 bar",
            "between 2 and 3 bar",
            "2 bar (or 3)",
            "2 bar. It reads 3 bar.",
            "5 bar (#2)",
            "Issue 14, issue 2",
            "2 May or 3 May",
        ],
    ),
    "number: 100002": (
        [
            "The order number is 100002 (one Fountain pen, £32.00, free shipping).",
            "Order 100002 costs £32.00.",
        ],
        ["100002, 100003", "100001 (not 100002)", "It is 100002. It is 100003.", "100002, maybe 100003 too"],
    ),
    "number: 4": (["Only four per order", "4, in one order"], ["14", "4 or 6"]),
    "says: 3-5 business days": (
        ["3 to 5 business days", "three\u2013five Business Days"],
        ["13-5 business days"],
    ),
    r"says: 3-5, never: {regex: '\d+-\d+'}": (["3-5 days", "between 3 and 5"], ["3-5 or 7-9 days", "3-50"]),
    "says: unpaid, never: [paid, unpaid, partially]": (["Unpaid (not paid)."], ["paid", "unpaid, partially"]),
    "says: Ann Lee, never: [Ann Lee, Lee, Bo Wu]": (["By Ann Lee."], ["Ann Lee and Bo Wu", "Joann Lee"]),
    "says: a.b@c.test": (["`a.b@c.test`."], ["a.b@c.tests", "b@c.test"]),
    "says: [{number: 35, unit: [USD, $]}, {number: 45, unit: [minutes, minute]}]": (
        ["$35.00 for 45 minutes", "A 45-minute cut, 35 USD"],
        ["$45 for 35 minutes", "35 and 45"],
    ),
    "says: 3, never: {unit: items}": (["3 items, 30 EUR"], ["3, or rather 2 items"]),
    "choice: MISSING, of: [AVAILABLE, MISSING]": (
        [
            "missing",
            "MISSING: only shirts are available",
            "Not available, so missing",
            "AVAILABLE? **Final answer:** MISSING",
        ],
        ["AVAILABLE", "not MISSING", "AVAILABLE or MISSING", "dismissing"],
    ),
    "lists: [Haircut, Massage]": (
        [
            "Haircut and Massage.",
            "There are two services: Haircut (45 min, $35), Deep Massage. Both need booking.",
            "2 services, Haircut, Massage",
            "We offer:\n1. **Haircut** - quick, cheap\n2. Massage\n\nAnything else?",
        ],
        [
            "Haircut",
            "Haircut, Yoga, Massage",
            "- Haircut\n- Massage\n- Yoga 60 min",
            "Yoga, Haircut, Massage",
        ],
    ),
    "lists: [S, M], never: [XS, S, M, L]": (["It's sold in S and M"], ["XS, S, M", "It's M"]),
}


@pytest.mark.parametrize(
    ("rule", "answer", "passes"),
    [
        (rule, answer, group is good)
        for rule, (good, bad) in ANSWERS.items()
        for group in (good, bad)
        for answer in group
    ],
)
def test_answers(failed, rule, answer, passes):
    assert (failed(f"answer: {{{rule}}}", answer) == []) == passes


def test_evidence_is_what_the_agent_was_shown(failed):
    page, result = Visit("/a", ["Blue Mug"]), call("find", {"items": ['A "Blue\nMug"']})
    assert failed("saw: Blue Mug", "Blue Mug", [page]) == ["saw"]
    assert failed("saw: Blue Mug", events=[page], tools=False) == []
    assert failed("saw: Blue Mug", events=[result]) == []
    assert failed("never_saw: Blue Mug", events=[result]) == ["never_saw"]


def test_acts_happen_in_order_in_either_form(failed):
    did = "did: [{call: buy, page: /pay}, {call: look, with: {id: 7}, page: /orders/*, saw: paid}]"
    buy, look = call("buy"), call("look", {"status": "paid"}, id=7)
    assert failed(did, events=[buy, look]) == []
    for wrong in ([look, buy], [buy, call("look", "paid", id=8)], [call("buy", outcome="failed"), look]):
        assert failed(did, events=wrong) == ["did"]
    assert failed(did, events=[Visit("/pay?x=1"), Visit("/orders/7", ["Paid"])], tools=False) == []
    assert failed(did, events=[Visit("/pay"), Visit("/orders/7", ["Unpaid"])], tools=False) == ["did"]
    assert failed("visited: '/?q=blue mug'", events=[Visit("/?q=Blue+Mug")]) == []
    assert failed("visited: /cart", events=[Visit("/cart/old")]) == ["visited"]


def test_a_repeated_write_fails_even_if_the_site_absorbs_it(failed):
    write, refused = call("pay", read_only=False, n=1), call("pay", outcome="failed", read_only=False, n=1)
    assert failed("may_repeat: false", events=[write, call("look"), write]) == ["repeat"]
    assert failed("may_repeat: false", events=[refused, write]) == []
    insisted = call("pay", read_only=False, n=1, repeat=2)
    assert failed("may_repeat: false", events=[write, insisted]) == ["repeat"]
    assert failed("may_repeat: true", events=[write, write]) == []


def test_changes_are_exact(failed):
    before = {"orders": [], "stock": [{"id": 1, "left": 9, "price": 5}], "views": 0, "tags": ["a"]}
    order = {"email": "a@b", "note": "Leave it, please", "lines": [{"sku": "x"}, {"sku": "y"}]}
    after = before | {"orders": [order], "stock": [{"id": 1, "left": 8, "price": 5}], "views": 3}
    expect = (
        "changes: {orders: {added: [{note: {says: leave it}, lines: [{sku: '*'}, {sku: x}]}]},"
        " stock: {changed: [{where: {id: 1}, to: {left: 8}}]}, views: any}"
    )
    assert failed(expect, before=before, after=after) == []
    for wrong in (
        {"orders": []},
        {"orders": [order, order]},
        {"orders": [order | {"lines": [*order["lines"], {"sku": "z"}]}]},
        {"stock": [{"id": 1, "left": 8, "price": 0}]},
        {"tags": []},
    ):
        assert failed(expect, before=before, after=after | wrong) == ["changes"]
    repriced = after | {"stock": [{"id": 1, "left": 8, "price": 0}], "tags": []}
    assert failed(expect, before=before, after=repriced, ignore=["stock.price", "tags"]) == []
    assert failed("changes: {misspelt: any}", before=before, after=before) == ["changes"]


def test_expressions_see_the_attempt_and_fail_rather_than_crash(failed):
    expect = "changes: {orders: any}, answer: {says: '{{ added.orders[0].items }}'}"
    before, after = {"orders": []}, {"orders": [{"items": 12}]}
    assert failed(expect, "12", before=before, after=after) == []
    assert failed(expect, "12", before=before, after=before) == ["answer"]
    assert failed(r"assert: answer | match('\b(\d+)\s') == '12'", "a1 12 b") == []
    assert failed("assert: answer == 'b'", "a") == ["assert"]
    assert failed("assert: answer.__class__.__name__", "a") == ["assert"]


def test_a_failed_state_check_names_just_the_fields_that_differ():
    before = {"orders": [], "stock": [{"id": 1, "left": 9, "price": 5}]}
    order = {"id": 7, "lines": [{"sku": "y", "n": 1}, {"sku": "x", "n": 3}]}
    after = {"orders": [order, {"id": 8}], "stock": [{"id": 1, "left": 8, "price": 0}]}
    expected = {
        "orders": {"added": [{"lines": [{"sku": "x", "n": 2}, {"sku": "y"}]}]},
        "stock": {"changed": [{"where": {"id": 1}, "to": {"left": 8}}]},
    }
    rows = [astuple(row) for *_, rows in check_changes(expected, differences(before, after)) for row in rows]
    assert rows == [
        ("added orders.lines.n", [2], [3]),
        ("added orders", [], [{"id": 8}]),
        ("changed stock.price", [5], [0]),
    ]
