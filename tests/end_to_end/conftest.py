import pytest

from tests.core.observe.collector import Collector


@pytest.fixture
def collector():
    """A real OTLP receiver, whose address is `collector.url`."""
    receiver = Collector()
    with receiver.over_http() as receiver.url:
        yield receiver


@pytest.fixture
def open_foreign_page(open_tab):
    """As `open_tab`, for other people's pages: whatever they load from elsewhere is blocked."""

    def opened(url, blank_path, path):
        tab = open_tab(url, blank_path)
        tab.do(
            tab.context.route(lambda address: not address.startswith(f"{url}/"), lambda route: route.abort())
        )
        return tab.goto(path)

    return opened
