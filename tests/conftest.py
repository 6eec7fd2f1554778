import asyncio
import gc
import os
import shutil
from contextlib import AsyncExitStack

import hypothesis
import pytest

from gridmate.settings import Settings
from gridmate.store.migrate import migrate
from tests.support.fake_claude import FakeClaude
from tests.support.hub import start_hub
from tests.support.services import Postgres, Redis

for name in [name for name in os.environ if name.upper().startswith(("ANTHROPIC_", "GRIDMATE_"))]:
    del os.environ[name]

hypothesis.settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
hypothesis.settings.load_profile("seeded")

# The fixtures, parameters and helpers by which a test starts a browser, a database server or a `gridmate` process.
STARTS_A_PROGRAM = {"browser", "postgres", "redis", "Postgres", "Redis", "HubProcess", "FaultRun", "gridmate"}


def pytest_configure(config):
    gc.set_threshold(20_000, 20, 100)
    config.addinivalue_line("markers", "slow: left out of `scripts/test quick`")


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects.
def pytest_collection_modifyitems(items):
    for test in items:
        if is_slow(test):
            test.add_marker("slow")


def pytest_collection_finish():
    # As `gridmate serve` does. Otherwise each full collection walks every library and every collected test.
    gc.freeze()


def is_slow(test):
    folder = test.path.parent.name
    if folder in ("browser", "deploy", "scenarios"):
        return True
    # A hub costs a test about a third of a second, so the minute holds only those of a chat turn.
    if "hubs" in test.fixturenames and folder != "assistant":
        return True
    used = {*test.fixturenames, *test.function.__code__.co_names}
    if hasattr(test, "callspec"):
        used.update(value for value in test.callspec.params.values() if isinstance(value, str))
    return not used.isdisjoint(STARTS_A_PROGRAM)


@pytest.fixture
def model():
    with FakeClaude() as fake:
        yield fake


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def redis():
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def template_database(postgres):
    """A module whose Postgres databases must begin with no tables overrides this with None."""
    url = postgres.new_database()
    asyncio.run(migrate(Settings(database_url=url)))
    return url


@pytest.fixture
def team(postgres, template_database, redis):
    """The settings for an empty Postgres database and Redis."""
    url = postgres.new_database(copy_of=template_database)
    yield {"database_url": url, "redis_url": redis.emptied()}
    postgres.drop_database(url)


@pytest.fixture(params=["sqlite", "postgres"])
def storage(request):
    """Runs a test once on SQLite alone, and once on Postgres with Redis."""
    return request.getfixturevalue("team") if request.param == "postgres" else {}


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    """To copy an empty database takes a fraction of the time that its migrations do."""
    home = tmp_path_factory.mktemp("migrated") / "home"
    asyncio.run(migrate(Settings(home=home)))
    return home


@pytest.fixture
async def hubs(migrated_home, model, tmp_path):
    """Starts hubs in this process, with the settings given. They share a home, and so an SQLite file."""
    home = tmp_path / "home"
    async with AsyncExitStack() as stack:

        async def start(**settings):
            if not home.exists() and "database_url" not in settings:
                shutil.copytree(migrated_home, home)
            return await stack.enter_async_context(start_hub(home, model, **settings))

        yield start


@pytest.fixture
def hub_settings(request):
    return request.getfixturevalue("storage") if "storage" in request.fixturenames else {}


@pytest.fixture
async def hub(hub_settings, hubs):
    """On SQLite, or on each kind of storage for a test that also asks for `storage`."""
    return await hubs(**hub_settings)
