"""Properties of the scrubber, on text that is made of its own vocabulary."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webmcp_sdk._core.scrubbing.scrubber import REPORT, RESULT, TELEMETRY, Scrubber

RANDOM = "Zq8xK2mP9vL4nR7tW1yB"
WORDS = """
    password pass word api API key Key token pin card number credit code recovery secret answer security sig
    session id sid auth seed phrase hash user next page cursor errors name value author reset magic
    密码 Bearer
"""
VALUES = [RANDOM, "4821", f"eyJhbGci.eyJz.{RANDOM}", f"sk_live_{RANDOM}", f"$2b$12${RANDOM}", "a://b:c@d"]
SIGNS = [*" _-.:=?&/\n\"'[]<>|\\2", ": ", " is ", "%3F", "%3D", " | "]

pieces = st.sampled_from(WORDS.split()) | st.sampled_from(VALUES) | st.sampled_from(SIGNS)
texts = st.lists(pieces, min_size=1, max_size=6).map("".join)
names = st.builds(
    str.join, st.sampled_from([*" _.[2", ""]), st.lists(st.sampled_from(WORDS.split()), max_size=2)
)
pairs = st.builds(
    "{}{}{}{}".format, st.sampled_from(SIGNS), names, st.sampled_from(SIGNS), st.sampled_from(VALUES)
)
documents = st.recursive(
    texts | pairs | st.sampled_from([4821, True, None]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names | texts, inner, max_size=3),
    max_leaves=4,
)


@settings(max_examples=600)
@given(documents)
def test_the_quick_look_misses_nothing(document):
    quick = Scrubber()
    has_hints = quick.skim(json.dumps(document, ensure_ascii=False))
    assert (quick.data(document) if has_hints else document) == Scrubber().data(document)


@pytest.mark.parametrize("context", [RESULT, TELEMETRY, REPORT])
@settings(max_examples=100)
@given(texts, texts)
def test_a_known_secret_never_stays(context, before, after):
    scrubber = Scrubber(context)
    scrubber.learn({"password": "hunter22"})
    assert "hunter22" not in json.dumps(scrubber.data([f"{before}hunter22{after}"]))


@pytest.mark.parametrize("piece", ["token=", "session:", "eyJaaaa-", "a://b:", "?a=", "key='", "/reset/"])
def test_a_long_repetitive_text_is_read_once(piece):
    """At this length, a search that starts again at each piece would outlast the test's time limit."""
    text = piece * 40_000
    assert Scrubber().data({"text": text, "password": "abc"})["password"] == "***"
