import pytest

from gridmate.settings import Settings
from gridmate.store.database import open_database


@pytest.fixture
async def database(storage, tmp_path):
    async with open_database(Settings(home=tmp_path, **storage)) as opened:
        yield opened
