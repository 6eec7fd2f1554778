import pytest

from gridmate.claude import client
from gridmate.claude.client import Claude
from gridmate.settings import Settings
from tests.support.fake_claude import FakeClaude


@pytest.fixture
def fake():
    with FakeClaude() as server:
        yield server


@pytest.fixture
async def connect(fake, monkeypatch):
    """Makes clients of the fake, which retry without a pause."""
    monkeypatch.setattr(client, "RETRY_PAUSES", (0, 0))
    made = []

    def make(**settings):
        made.append(Claude(Settings(**fake.settings | settings)))
        return made[-1]

    yield make
    for claude in made:
        await claude.close()


@pytest.fixture
def claude(connect):
    return connect()
