import pytest

from webmcp_sdk._toolkit.browser import driver


@pytest.fixture(scope="module")
def short_wait_for_tools():
    """These pages register while they load, which the check waits for. Only a page without tools waits on."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(driver, "FIRST_TOOL_SECONDS", 0.1)
        yield
