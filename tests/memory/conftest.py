import pytest

from gridmate.memory import jobs, recording
from tests.support.remembering import SmallModel


@pytest.fixture
def small(model, monkeypatch):
    """A small model that answers, and jobs that do not wait."""
    monkeypatch.setattr(recording, "JOB_DELAY_SECONDS", 0)
    monkeypatch.setattr(jobs, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(jobs, "REST_SECONDS", 0)
    return SmallModel(model)


@pytest.fixture
async def wire(hub):
    return await hub.connect()
