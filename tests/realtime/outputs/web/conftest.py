import pytest

from tests.publishing import built, publishing


@pytest.fixture
def visit(browser, running):
    """`visit(url)` opens a tab, in which no script may fail. A test's tabs share a profile."""
    tabs = []

    def visit(url, turn="Your turn"):
        tabs.append(tab := open_tab(url))
        tab.shows("#turn", turn)
        return tab

    open_tab = running(browser())
    yield visit
    for tab in tabs:
        tab.close()


@pytest.fixture
def station(running, home):
    """The page's server, with the test in the place of the engine."""
    outputs = built(web={}, takes_folder=home)
    station = running(publishing(outputs.outputs))
    station.url = outputs.page_url
    return station
