"""The tools that write to a folder's files. No user sees a preview, so what carries a warning takes a second call."""

from pydantic import Field

from gridmate.mcp.calls import Call, OnWorkbook
from gridmate.mcp.writing import Proposing, find_proposal, outcome
from gridmate.mirrors.mirror import Mirror
from gridmate.protocol.proposals import Decision, Proposal
from gridmate.store.proposals import StoredProposal
from gridmate.text.escape import one_line
from gridmate.tools import Result
from gridmate.tools.results import capped

_REPLACED = "A later proposal took its place."
_NO_UNDO = "The file is saved over, with no undo and no backup."
_OUTSIDE = "Nothing was written. What reaches outside the workbook is never saved from here: the user must enter it."


class ProposeToFile(Proposing):
    description = (
        f"{Proposing.description}\nThe file is recalculated and saved in place. Edits that carry a warning, such as a"
        " delete, are held for confirm_edits. context lists any kinds that this file cannot take."
    )

    async def answer_on(self, mirror: Mirror, call: Call) -> Result:
        proposals = call.services.proposals(mirror)
        for earlier in await proposals.of_no_session():
            if earlier.status == "pending":
                await proposals.cancel(earlier.id, _REPLACED)
        proposal = await self.propose(mirror, call)
        if proposal.status != "pending" or not _warnings(proposal):
            return await _approve(mirror, call, await proposals.read(proposal.id))
        if _reaches_outside(proposal):
            await proposals.cancel(proposal.id, "It reaches outside the workbook.")
            return Result("\n".join([_OUTSIDE, *_warnings(proposal)]), failed=True)
        advice = f'{_NO_UNDO} Tell the user, and if they agree, call confirm_edits with proposal "{proposal.id}".'
        return Result("\n".join(["Nothing is written yet, because of these warnings:", *_warnings(proposal), advice]))


class ConfirmEdits(OnWorkbook):
    name = "confirm_edits"
    description = "Save the edits that propose_edits has held, once the user has agreed to their warnings."
    writes = True

    proposal: str = Field(description="The id that propose_edits gave.")

    async def answer_on(self, mirror: Mirror, call: Call) -> Result:
        stored = await find_proposal(mirror, call, self.proposal)
        # Its own call withdraws such a proposal, unless that call is cut off first.
        if _reaches_outside(stored.proposal):
            return Result(_OUTSIDE, failed=True)
        return await _approve(mirror, call, stored)


async def _approve(mirror: Mirror, call: Call, stored: StoredProposal) -> Result:
    """One that has ended is only told of."""
    services = call.services
    call.progress = "Writing, recalculating and saving"
    everything = Decision(accept=list(range(len(stored.proposal.edits))))
    await services.proposals(mirror).decide(stored, everything, call.client)
    ended = await services.proposer(mirror, await mirror.current()).ended(stored.proposal.id)
    return await outcome(mirror, ended)


def _warnings(proposal: Proposal) -> list[str]:
    lines = [one_line(f"{edit.range}: {warning.message}") for edit in proposal.edits for warning in edit.warnings]
    return capped(lines, len(lines), "Propose fewer edits at once to see them.")


def _reaches_outside(proposal: Proposal) -> bool:
    return any(warning.kind == "outside" for edit in proposal.edits for warning in edit.warnings)
