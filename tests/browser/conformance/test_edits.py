"""Every kind of edit, with its undo, on every host, through a real hub."""

from typing import get_args

import pytest

from gridmate.proposals.edits import PlannedEdit
from gridmate.protocol.proposals import OPEN, ProposalStatus
from tests.browser.conformance.cases import CASES, START
from tests.browser.conformance.hosts import HOSTS

ENDED = set(get_args(ProposalStatus)) - set(OPEN)


class Trial:
    def __init__(self, hub, host, wire):
        self._hub, self._host, self._wire = hub, host, wire
        self._proposals = f"/api/workbooks/{host.workbook}/proposals"

    async def write(self, summary, edits):
        listed = [{"range": at, "kind": kind, "content": content, **dict(more)} for at, kind, content, *more in edits]
        pending = await self._hub.api("POST", self._proposals, {"summary": summary, "edits": listed})
        await self._hub.api("POST", f"/api/proposals/{pending['id']}/decision", {"accept": list(range(len(edits)))})
        return await self._applied(id=pending["id"])

    async def undo(self, proposal):
        await self._host.undo(proposal)
        await self._applied(undoes=proposal["id"])

    async def _applied(self, **fields):
        proposal = await self._wire.until("proposal", status=ENDED, **fields)
        assert proposal["status"] == "applied", (proposal["summary"], proposal.get("reason"), proposal.get("result"))
        assert (proposal["result"]["differing"], proposal["result"]["spared"]) == ([], []), proposal["summary"]
        return proposal


def differences(expected, found):
    pairs = {fact: (expected.get(fact), found.get(fact)) for fact in expected | found}
    return [f"{fact} is {got!r}, not {wanted!r}" for fact, (wanted, got) in pairs.items() if got != wanted]


@pytest.fixture(params=HOSTS)
async def host(request, browser, hub, tmp_path):
    async with request.param(browser, hub, tmp_path) as opened:
        yield opened


def test_every_kind_has_a_case():
    assert {kind for case in CASES.values() for _, kind, *_ in case.edits} == set(PlannedEdit.kinds)


async def test_each_case_does_what_it_says_and_its_undo_leaves_no_trace(hub, host):
    """The cases share one host, since opening it takes longer than they do."""
    trial = Trial(hub, host, await hub.connect(host.workbook))
    first = str((await hub.cells("Model!A1", host.workbook))["version"])
    await trial.write("The start", START)
    start = await host.facts()

    faults = {}
    for name, (edits, reads, then) in CASES.items():
        filled_in = [(at, kind, content.replace("{first}", first), *more) for at, kind, content, *more in edits]
        proposal = await trial.write(name, filled_in)
        facts = await host.facts()
        assert facts != start, name
        found = {"preview": proposal["edits"][-1]["description"]} | {fact: facts.get(fact) for fact in then}
        faults[name] = differences({"preview": reads.replace("{first}", first)} | then, found)

        await trial.undo(proposal)
        facts = await host.facts()
        faults[f"undo of {name}"] = differences(start, facts)
        start = facts
    assert [f"{name}: {fault}" for name, found in faults.items() for fault in found] == []
