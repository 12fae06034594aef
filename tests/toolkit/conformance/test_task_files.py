"""A mistake in a task file names its line."""

import pytest

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.conformance.taskfile import load

GOOD = """\
version: 1
tasks:
  - id: price
    inputs: {product: "{{ facts.name }}"}
    prompt: What does {{ product }} cost?
    script:
      - call: find
        with: {query: "{{ product }}"}
      - answer: "{{ result.price }}"
    expect:
      saw: "{{ facts.price }}"
"""
TWIN = "  - {id: price, prompt: x, script: [answer: x], expect: {saw: x}}\n"


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("version: 1", "version: 2", 1, "upgrade webmcp-sdk"),
        ("version: 1\n", "", 1, "'version' is a required property"),
        (GOOD, "", 1, "a task file is a mapping"),
        ("prompt:", "promt:", 5, "unknown key 'promt': did you mean 'prompt'?"),
        ("    script:", "    budget: many\n    script:", 6, "'budget' must be a whole number"),
        ("    script:", "    prompt: again\n    script:", 6, "'prompt' is given twice"),
        ("    script:", "\tscript:", 6, "not valid YAML"),
        ("- call: find", "- call: find\n        answer: x", 7, "exactly one of call, answer"),
        ('"{{ result.price }}"', "{{ result.price }}", 9, "quote a value"),
        ('"{{ result.price }}"', "{{ result.price }} EUR", 9, "quote a value"),
        ("result.price", "result.price +", 9, "bad expression"),
        ("result.price", "result | sumup", 9, "No filter named 'sumup'"),
        ("result.price", "reslt", 9, "did you mean 'result'?"),
        ("result.price", "facts.price", 9, "'facts' cannot be used here"),
        ("result.price", "after.orders", 9, "'after' cannot be used here"),
        ("does {{ product }}", "does it", 4, "the prompt does not use the input 'product'"),
        ("{product:", "{facts:", 4, "the name 'facts' is reserved"),
        ("{product:", "{my-product:", 4, "'my-product' is not a valid name"),
        ('saw: "{{ facts.price }}"', "answer: {says: x}", 10, "at least one of saw, did"),
        ('"{{ facts.price }}"', "{regex: '(('}", 11, "bad regular expression"),
        ('"{{ facts.price }}"', "!!python/name:os.getcwd ''", 11, "not valid YAML"),
        ("tasks:\n", "tasks:\n" + TWIN, 4, "the id 'price' is taken by"),
    ],
)
def test_a_mistake_names_its_line(tmp_path, old, new, line, message):
    path = tmp_path / "tasks.yaml"
    path.write_text(GOOD.replace(old, new))
    with pytest.raises(CannotRun) as raised:
        load(path)
    assert str(raised.value).startswith(f"{path}:{line}: ")
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows_are_read(tmp_path, encoding):
    path = tmp_path / "tasks.yaml"
    path.write_bytes(GOOD.replace("\n", "\r\n").encode(encoding))
    assert load(path).tasks[0].brief({"name": "Café"}, "2026-01-01").prompt == "What does Café cost?"


def test_values_are_kept_as_they_were_typed(tmp_path):
    path = tmp_path / "tasks.yaml"
    path.write_text(GOOD + "facts: {zip: 01234, phone: +15550100, day: 2026-01-02, no: no, n: 0, x: -1.5}")
    assert load(path).facts == {
        "zip": "01234", "phone": "+15550100", "day": "2026-01-02", "no": "no", "n": 0, "x": -1.5,
    }  # fmt: skip


def test_a_fact_is_never_read_as_a_template(tmp_path):
    path = tmp_path / "tasks.yaml"
    path.write_text(GOOD)
    assert load(path).tasks[0].brief({"name": "{{ 6 * 7 }}"}, "").prompt == "What does {{ 6 * 7 }} cost?"


@pytest.mark.parametrize(
    ("line", "lost"),
    [
        ("a: Order #9999", "#9999"),
        ("a: Join #general now", "#general"),
        ("a: #ff0000", "#ff0000"),
        ("a: Order # a comment", None),
        ("a: Order  #a comment", None),
        ("a: 3 #turns", None),
        ("a: 'Order #9999' #quoted", None),
        ("a: C# and F#", None),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_text_that_a_comment_swallows_gets_a_warning(tmp_path, line, lost, newline):
    path = tmp_path / "tasks.yaml"
    path.write_text(f"{GOOD}facts:\n  {line}\n  #b: 1\n", newline=newline)
    warnings = load(path).warnings
    assert len(warnings) == bool(lost)
    assert all(warning.startswith(f"{path}:13: YAML takes '{lost}'") for warning in warnings)


def test_a_number_keeps_its_spelling_as_text_and_its_value_in_sums(tmp_path):
    path = tmp_path / "tasks.yaml"
    tasks = GOOD.replace('{product: "{{ facts.name }}"}', "{v: 3.10, c: 12E3, h: 0x1F, product: 4.5}")
    path.write_text(tasks.replace("What does", "v{{ v }}-{{ c }}-{{ h }} {{ v * 2 }} {{ product * 2 }}"))
    assert load(path).tasks[0].brief({}, "").prompt == "v3.10-12E3-0x1F 6.2 9.0 4.5 cost?"
