"""Where the script of `observe_early` goes in a page, and how it is served."""

import gzip
import re

import pytest
from fastapi.responses import Response, StreamingResponse
from fastapi.testclient import TestClient

from tests.core.sdk.apps import Site

EARLY = r'<script src="(/_webmcp/tools.js\?early=\w+)"></script>'
LAST = r'<script src="/_webmcp/tools.js\?v=\w+" defer></script>'
START, OWN, END = '<!doctype html><html><head><meta charset="utf-8">', "<script>é()</script>", "</head>Shop"
PAGE = START + OWN + END


def streamed(size):
    page = PAGE.encode()
    chunks = (page[start : start + size] for start in range(0, len(page), size))
    return StreamingResponse(chunks, media_type="text/html", headers={"Content-Length": str(len(page))})


@pytest.mark.parametrize(
    "respond",
    [
        lambda: Response(PAGE, media_type="text/html"),
        lambda: Response(gzip.compress(PAGE.encode()), 200, {"Content-Encoding": "gzip"}, "text/html"),
        lambda: streamed(3),
        lambda: streamed(55),
    ],
    ids=["whole", "gzip", "trickle", "stream"],
)
def test_it_comes_before_the_pages_own_scripts_and_the_rest_is_untouched(respond):
    app = Site(observe_early=True)
    app.get("/page")(respond)
    response = TestClient(app).get("/page", headers={"Sec-Fetch-Dest": "document"})
    assert re.subn(f"{EARLY}|{LAST}", "", response.text) == (PAGE, 2)
    assert re.search(EARLY, response.text).end() <= response.text.index(OWN)
    assert int(response.headers["content-length"]) == response.num_bytes_downloaded


def test_it_is_cached_for_good_and_changes_the_pages_version():
    client = TestClient(Site(observe_early=True))
    page = client.get("/").text
    script = client.get(re.search(EARLY, page)[1])
    assert "immutable" in script.headers["cache-control"] and script.num_bytes_downloaded < 1_200
    by_hand = client.get("/_webmcp/tools.js?early=")
    assert (by_hand.text, by_hand.headers["cache-control"]) == (script.text, "no-cache")

    usual = TestClient(Site()).get("/").text
    assert not re.search(EARLY, usual) and re.search(LAST, usual)[0] not in page
