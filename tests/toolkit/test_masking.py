"""What reports and run files hide."""

import pytest

from webmcp_sdk._toolkit.masking import Masker


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ('{"user":{"password":"a\\"b"},"pin":1234}', '{"user":{"password":"[masked]"},"pin":"[masked]"}'),
        ("{'api_key': 'cut off in the mid", "{'api_key': '[masked]'"),
        ("/reset?x=1&token=abc#top", "/reset?x=1&token=[masked]#top"),
        ("http://ann:abc@localhost:8000/", "http://ann:[masked]@localhost:8000/"),
        ("Call a@b.test at http://localhost:8000/?q=pin", "Call a@b.test at http://localhost:8000/?q=pin"),
    ],
)
def test_by_name_within_text(text, masked):
    assert Masker().text(text) == masked


def test_by_value_once_it_was_seen_under_a_name():
    masker = Masker()
    masker.learn_found({"credentials": {"id": "a&b c"}, "pin": 1, "body": '{"token": "inner"}'})
    assert masker.text("a&b c, a&amp;b c, a%26b+c, inner, 1") == "[masked], " * 4 + "1"
    assert masker.data({"pin": 1, "n": 1, "has_password": True}) == {
        "pin": "[masked]",
        "n": 1,
        "has_password": True,
    }
