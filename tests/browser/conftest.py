import pytest
import pytest_asyncio

from tests.support.browser import forget_site, start_chromium, watched
from tests.support.pane import Pane
from tests.support.services import lasting_port


@pytest.fixture
def _function_scoped_runner(_session_scoped_runner):
    """Puts these tests and their fixtures on Chromium's event loop. pytest-asyncio has no setting for one folder."""
    return _session_scoped_runner


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def chromium():
    async with start_chromium() as started:
        yield started


@pytest.fixture(scope="session")
def port():
    """The same for each test's hub, since Chromium keeps compiled code by its address."""
    return lasting_port()


@pytest.fixture
async def hub(hub_settings, hubs, port):
    return await hubs(port=port, **hub_settings)


@pytest.fixture
async def browser(chromium, hub):
    """Its pages close before the hub does."""
    await forget_site(chromium, hub)
    async with watched(chromium) as context:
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
