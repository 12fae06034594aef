"""What reports and run files hide."""

import pytest

from webmcp_sdk._toolkit.masking import Masker


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ('{"user":{"password":"a\\"b"},"pin":1234}', '{"user":{"password":"[masked]"},"pin":"[masked]"}'),
        ("{'api_key': 'cut off in the mid", "{'api_key': '[masked]"),
        ("/reset?x=1&token=abc#top", "/reset?x=1&token=[masked]#top"),
        ("/wp-admin/post.php?post=7&_wpnonce=5f3a9c", "/wp-admin/post.php?post=7&_wpnonce=[masked]"),
        ("/doku.php?sectok=abc&sig=d&page_token=c9", "/doku.php?sectok=[masked]&sig=[masked]&page_token=c9"),
        ("/go?n=Zq8xK2mP9vL4nR7tW1yB&to=%2Fa%3Fnonce%3Dabc", "/go?n=[masked]&to=[masked]"),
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
