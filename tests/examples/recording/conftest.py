import pytest

from tests.examples.recording.drafts import SOURCES
from tests.examples.recording.owners import PASSWORD


@pytest.fixture(params=SOURCES)
def draft(request, site):
    """Each draft of the module's `site`, with the records as they were before the recording."""
    site.reset()
    return site.drafts[request.param]


@pytest.fixture
def signed_in(draft, open_tab):
    """`signed_in(user)` opens a tab of a new visitor, who signs in through the draft's tool."""

    def opened(user):
        tab = open_tab(draft.url)
        result = tab.call("sign_in", username=user, password=PASSWORD)
        assert "outcome" not in result, result
        return tab.goto("/")

    return opened
