"""A write that tells its page's script where to go next, as JSON or as `HX-Redirect`."""

import pytest
from fastapi.responses import HTMLResponse, JSONResponse, Response

from tests.core.sdk.apps import Site
from webmcp_sdk import webmcp_tool
from webmcp_sdk.testing import ToolClient


@pytest.mark.parametrize(
    "answer",
    [JSONResponse({"redirect": "/issues/2#last"}), Response(headers={"HX-Redirect": "/issues/2"})],
    ids=["json", "htmx"],
)
def test_extract_reads_the_page_that_it_leads_to(answer):
    app, closed = Site(), []
    app.get("/issues/2")(lambda: HTMLResponse("<p class=state>Closed</p>"))

    @app.post("/close")
    @webmcp_tool(success="/issues/{number}", extract={"state": ".state"})
    def close_issue():
        closed.append(2)
        return answer

    with ToolClient(app) as client:
        assert client.call("close_issue") == {"state": "Closed", "page": "/issues/2"}
    assert closed == [2]
