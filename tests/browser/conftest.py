import pytest

from tests.support.browser import open_browser
from tests.support.pane import Pane


@pytest.fixture
async def browser(hub):
    """Closes before the hub does."""
    async with open_browser() as context:
        yield context


@pytest.fixture
async def page(browser):
    return await browser.new_page()


@pytest.fixture
async def pane(browser, hub):
    """Signed in, on a small DCF that has been synced."""
    pane = await Pane.beside_excel(browser, hub)
    await pane.open(hub.token)
    await pane.shows("Selected: Inputs!B2")
    await pane.synced()
    return pane
