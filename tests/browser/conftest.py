import pytest
import pytest_asyncio

from tests.support.browser import open_context, start_chromium
from tests.support.pane import Pane


@pytest.fixture
def _function_scoped_runner(_session_scoped_runner):
    """Puts these tests and their fixtures on Chromium's event loop. pytest-asyncio has no setting for one folder."""
    return _session_scoped_runner


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def chromium():
    async with start_chromium() as started:
        yield started


@pytest.fixture
async def browser(chromium, hub):
    """Closes before the hub does."""
    async with open_context(chromium) as context:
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
