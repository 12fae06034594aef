"""A form call sends what Chromium sends for a person. tests/form_oracle/README.md describes the method.

FORM_ORACLE_SEED and FORM_ORACLE_COUNT choose the forms. Run with -s to see the counts.
"""

import os

import pytest

from tests.form_oracle.oracle import KINDS, Tally, compare, compare_site

SEED = os.environ.get("FORM_ORACLE_SEED", "1")
COUNT = int(os.environ.get("FORM_ORACLE_COUNT", "200"))

# Stands for a script that sends line ends as LF.
FAULTY_FETCH = """{
    const send = fetch, spoil = (body) => typeof body == "string" ? body.replaceAll("%0D%0A", "%0A") : body;
    window.fetch = (url, options) => send(url, options && {...options, body: spoil(options.body)});
}"""


@pytest.mark.timeout(240 + COUNT)
@pytest.mark.parametrize("kind", KINDS)
def test_the_server_receives_what_a_person_would_send(native_browser, kind):
    tally = compare(native_browser, kind, SEED, COUNT)
    print(f"\n{tally}")
    assert not tally.differences, "\n\n".join(tally.differences[:10])
    assert tally.count("script", "agreed") == tally.count("ToolClient", "agreed") > 0


def test_the_oracle_notices_a_wrong_request(native_browser, monkeypatch):
    monkeypatch.setattr("webmcp_sdk._toolkit.testing.form_input.with_crlf", lambda text: text)
    tally = Tally()
    compare_site(native_browser, tally, "html", "faulty", 20, init_script=FAULTY_FETCH)
    for caller in ("script", "ToolClient"):
        assert tally.count(caller, "differed") > 0
        assert tally.count(caller, "agreed") > 0
