"""A view's headers and cookies reach the browser as the view set them, on an answer and on a tagged page."""

import pytest
from django.http import HttpResponse, JsonResponse

from webmcp_sdk import webmcp_tool


def decorated(response):
    response.set_cookie("basket", "a b;c", max_age=60, httponly=True, samesite="Strict", path="/tool/")
    response.delete_cookie("offer")
    response["X-Shelf"] = "A\t7"
    response["Vary"] = "X-Shelf"
    return response


def cookies(response):
    """Returns the attributes of each cookie that the view sets, apart from its date."""
    lines = [line.strip() for line in response.headers.get_list("set-cookie")]
    return sorted(
        sorted(part for part in line.split("; ") if not part.startswith("expires="))
        for line in lines
        if not line.startswith("csrftoken=")
    )


@pytest.mark.parametrize("has_cookie_header", [False, True])
@pytest.mark.parametrize("read_only", [True, False])
def test_an_answer_has_the_views_cookies_and_headers(visit, route, interface, read_only, has_cookie_header):
    @webmcp_tool(read_only=read_only)
    def shelve(request):
        """Use the shelf."""
        response = decorated(JsonResponse({"shelf": 7}))
        if has_cookie_header:
            response["Set-Cookie"] = "by_hand=1; Path=/"
        return response

    route(shelve)
    client, responses = visit(interface=interface), []
    expected = cookies(client.http.get("/tool/"))
    client.http.event_hooks["response"].append(responses.append)
    assert client.call("shelve")["shelf"] == 7
    [answer] = [each for each in responses if each.url.path == "/tool/" and "webmcp-answer" in each.headers]
    assert len(expected) == 2 + has_cookie_header
    assert (cookies(answer), answer.headers["x-shelf"]) == (expected, "A\t7")
    assert {"X-Shelf", "WebMCP-Call"} <= set(answer.headers["vary"].split(", "))


def test_a_tagged_page_keeps_what_does_not_describe_its_body(visit, route, interface):
    def page(request):
        return decorated(
            HttpResponse("<!doctype html><head></head><body>", headers={"Accept-Ranges": "bytes"})
        )

    route(page)
    tagged = visit(interface=interface).http.get("/tool/", headers={"Sec-Fetch-Dest": "document"})
    assert "/_webmcp/tools.js" in tagged.text
    assert int(tagged.headers["content-length"]) == len(tagged.content)
    assert (len(cookies(tagged)), tagged.headers["x-shelf"]) == (2, "A\t7")
    assert {"X-Shelf", "Sec-Fetch-Dest"} <= set(tagged.headers["vary"].split(", "))
    assert "accept-ranges" not in tagged.headers
