import pytest

from tests.support.fault_run.run import FAULTS, FaultRun


@pytest.mark.timeout(400)
async def test_nothing_acknowledged_is_lost_doubled_or_reordered_by_any_kind_of_fault(tmp_path):
    counts = await FaultRun(seed=1, analysts=4).run(tmp_path, faults=len(FAULTS))
    assert all(
        counts[what] for what in (*FAULTS, "edits", "replies complete", "past versions read", "syncs after a restore")
    )
