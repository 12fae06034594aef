"""Which changes of cookies and headers make another visitor, for a replay and for a duplicate."""

import itertools
import secrets
import time

import itsdangerous
import pytest
from django.core.signing import b62_encode
from fastapi import FastAPI, Response
from fastapi.testclient import TestClient

from tests.servers import ledger_of
from webmcp_sdk import webmcp_tool
from webmcp_sdk.fastapi import WebMCP

SESSION = "session=" + "a" * 32


def signed(content, seconds_ago=0):
    signer = itsdangerous.TimestampSigner("a key")
    signer.get_timestamp = lambda: int(time.time()) - seconds_ago
    return signer.sign(content).decode()


def signed_by_django(content, seconds_ago=0):
    return f"{content}:{b62_encode(int(time.time()) - seconds_ago)}:{secrets.token_urlsafe(32)}"


class Order:
    """One write that has run, sent with `headers` and answered with the cookies in `sets`."""

    def __init__(self, headers, sets=(), options=None, **settings):
        app = FastAPI()
        WebMCP(app, **settings)

        @app.post("/order")
        @webmcp_tool(**options or {})
        def order(response: Response, note: str = ""):
            response.raw_headers += [(b"set-cookie", line.encode()) for line in sets]
            return {"number": 1001}

        self._app, self._id = app, secrets.token_hex(16)
        (tool,) = TestClient(app).get("/_webmcp/tools.json").json()["tools"]
        self._revision = tool["revision"]
        assert self.send(headers, index=1).json() == {"number": 1001}

    def _post(self, headers, note="hunter2", **more):
        headers = {"cookie": headers} if isinstance(headers, str) else headers
        more = {"Tool": "order", "Digest": "0" * 64} | more
        named = {f"WebMCP-{name}": str(value) for name, value in more.items()}
        return TestClient(self._app).post("/order", params={"note": note}, headers=headers | named)

    def send(self, headers, index=2, **more):
        more |= {"Revision": self._revision, "Call": self._id, "Journey": "j", "Page": "/", "Age": 0}
        more["Ledger"] = ledger_of(TestClient(self._app))
        return self._post(headers, Index=index, **more)

    def look_up(self, headers, **more):
        return self._post(headers, Call=secrets.token_hex(16), Lookup=self._id, **more).json()

    def is_shown_to(self, headers):
        """As a replay, and as a duplicate's earlier result."""
        return "1001" in self.send(headers).text, "1001" in str(self.look_up(headers))


@pytest.mark.parametrize(
    ("first", "then"),
    [
        (f"{SESSION}; u=1", f"{SESSION}; u=2"),
        (SESSION, f"{SESSION}; u=2"),
        (f"{SESSION}; u=1", SESSION),
        ("", "x=7"),
        ("n=12", "n=1"),
        (f"s={signed('ada')}", f"s={signed('bob')}"),
        # It only looks like a signed value: its middle is no time.
        ("s=v1.user12." + "a" * 27, "s=v1.user13." + "b" * 27),
        ({"Authorization": "Bearer a"}, {"Authorization": "Bearer b"}),
        ({"X-Forwarded-User": "ada"}, {"X-Forwarded-User": "bob"}),
        ({"X-Desk": "1"}, {"X-Desk": "2"}),
    ],
    ids=itertools.count(),  # a signature differs from one test worker to the next
)
def test_any_other_credential_makes_another_visitor(first, then):
    order = Order(first, supplied_headers=["X-Desk"])
    assert order.is_shown_to(then) == (False, False)
    assert order.is_shown_to(first) == (True, True)


@pytest.mark.parametrize(
    ("first", "then"),
    [
        (f"{SESSION}; _ga=1; AWSALB=a", f"{SESSION}; _ga=2; _ga_X1=3"),
        (f"{SESSION}; theme=dark; ab_7=x", f"{SESSION}; theme=light; ab_8=y; prefs[font]=big"),
        (f"s={signed('ada', 90)}", f"s={signed('ada')}"),
        (f"s={signed_by_django('ada', 90)}", f"s={signed_by_django('ada')}"),
        ({"X-Request-Id": "1", "User-Agent": "a"}, {"X-Request-Id": "2", "User-Agent": "b"}),
    ],
    ids=itertools.count(),  # a signature differs from one test worker to the next
)
def test_listed_cookies_and_a_new_signature_leave_the_visitor_the_same(first, then):
    order = Order(first, ignore_cookies=["theme", "ab_*", "prefs[font]"], supplied_headers=["X-Request-Id"])
    assert order.is_shown_to(then) == (True, True)


@pytest.mark.parametrize(
    ("first", "sets", "then", "is_duplicate"),
    [
        ("s=old", ["s=new"], "s=new", True),
        ("s=old", ["s=new"], "s=third", False),
        ("cart=1", ["cart=; Max-Age=0"], "", True),
        ("s=ada", ["flash=saved"], "s=ada", True),  # a page has shown the message
        ("", ["s=ada"], "", False),  # the visitor has signed out
        ("", ["seen=1; Path=/orders/"], "", True),
        ("", ["flash=saved; Max-Age=5"], "", True),
    ],
    ids=itertools.count(),  # a signature differs from one test worker to the next
)
def test_a_duplicate_is_compared_with_the_cookies_that_the_answer_left(first, sets, then, is_duplicate):
    assert ("earlier" in Order(first, sets).look_up(then)) == is_duplicate


def test_a_sign_out_that_leaves_other_cookies_ends_the_guard_of_a_sign_in():
    order = Order("lang=en", ["s=ada"], {"sensitive": ["note"]})
    assert order.look_up("lang=en; s=ada")["verdict"] == "same"
    assert order.look_up("lang=en")["verdict"] == "other_visitor"


def test_a_false_signature_is_not_traded_for_a_valid_one():
    order = Order(f"s={signed('ada', 90)}", [f"s={signed('ada', 80)}"])
    forged = signed("ada")[:-4] + "AAAA"
    assert "set-cookie" not in order.send(f"s={forged}").headers


def test_a_sign_ins_headers_alone_do_not_earn_its_cookie():
    order = Order("", ["s=ada"], {"sensitive": ["note"]})
    assert "set-cookie" not in order.send("", note="a guess").headers
    assert order.send("").headers["set-cookie"] == "s=ada"


def test_the_log_names_the_cookie_that_stood_in_the_way_and_not_its_value(caplog):
    Order(f"{SESSION}; visits=41").look_up(f"{SESSION}; visits=42")
    assert "the cookie 'visits' changed" in caplog.text
    assert "ignore_cookies=" in caplog.text
    assert "=42" not in caplog.text


def test_a_secret_cannot_be_guessed_from_the_ledger():
    order = Order(SESSION, options={"sensitive": ["note"]})
    wrong = {"Digest": "1" * 64}
    assert order.look_up("session=bob", **wrong) == order.look_up("session=bob")
    assert {order.look_up(SESSION, **wrong)["verdict"] for _ in range(30)} == {"other_arguments"}
    assert order.look_up(SESSION, **wrong) == order.look_up(SESSION) == {"verdict": "unknown"}
    right, guess = order.send(SESSION), order.send(SESSION, **wrong)
    assert (right.text, right.headers) == (guess.text, guess.headers)


@pytest.mark.parametrize("names", ["*", ["a b"], ["theme=dark"], [""], [7]])
def test_ignore_cookies_takes_only_names(names):
    with pytest.raises(ValueError, match="ignore_cookies takes names"):
        WebMCP(FastAPI(), ignore_cookies=names)
