"""A user's workbooks on the hub. A write waits for their click in the pane, which may be on any node."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from pydantic import Field

from gridmate.assistant.services import Services
from gridmate.errors import Code, Refusal
from gridmate.mcp.calls import Call, McpTool, OnWorkbook, Opened
from gridmate.mcp.writing import Proposing, find_proposal, outcome
from gridmate.mirrors.mirror import Mirror
from gridmate.protocol.proposals import OPEN
from gridmate.store import workbooks
from gridmate.store.faults import Unavailable
from gridmate.store.notices import Watched, WatchersAsked
from gridmate.store.proposals import StoredProposal
from gridmate.store.workbooks import Head
from gridmate.text.escape import quoted
from gridmate.tools import Result
from gridmate.tools.results import capped

# Many clients give up on a call after 60 seconds, whatever its progress.
WAIT_SECONDS = 50

INSTRUCTIONS = """\
These are the workbooks that the user has opened in Excel with Gridmate's pane. propose_edits shows the edits in that \
pane and waits for the user's click, so tell the user to look there."""

# Far longer than a notice takes to another node and back. Only a workbook that is closed waits all of it.
_ANSWER_SECONDS = 0.3
_CLOSED = "No pane is known to have this workbook open, so it is as it was when one last did."
_END_UNKNOWN = "It is proposed, but the hub cannot reach its database just now to tell whether it is written."
_WITHDRAWN = "The client stopped waiting, so this was withdrawn."


class ProposeInPane(Proposing):
    description = (
        f"{Proposing.description}\nThe user decides in Gridmate's pane. If they have not within {WAIT_SECONDS} seconds,"
        " the result says so, and proposal_result waits on. context lists any kinds that this workbook cannot take."
    )

    async def answer_on(self, mirror: Mirror, call: Call) -> Result:
        background = call.services.background
        proposing = background.run(self.propose(mirror, call))
        try:
            proposal = await asyncio.shield(proposing)
            try:
                return await _wait(mirror, call, await find_proposal(mirror, call, proposal.id))
            except Unavailable:
                # As an error, it would have the client propose again what may yet be written.
                return Result(f"{_END_UNKNOWN} {_how_to_ask(proposal.id)}")
        except asyncio.CancelledError:
            # The client takes the call to have failed, so no later click may carry it out.
            async def withdraw() -> None:
                await call.services.proposals(mirror).cancel((await proposing).id, _WITHDRAWN)

            background.run(withdraw())
            raise


class ProposalResult(OnWorkbook):
    name = "proposal_result"
    description = f"How a proposal has ended. If it has not, this waits up to {WAIT_SECONDS} seconds for that."

    proposal: str = Field("", description="Its id. Without it, the newest, as after a call that was cut off.")

    async def answer_on(self, mirror: Mirror, call: Call) -> Result:
        stored = await find_proposal(mirror, call, self.proposal or await _newest_id(mirror, call))
        text, failed = await _wait(mirror, call, stored)
        return Result(f"Of {quoted(stored.proposal.summary)}: {text}", failed)


class LiveWorkbooks:
    instructions = INSTRUCTIONS
    writing_tools: Sequence[type[McpTool]] = (ProposeInPane, ProposalResult)

    def __init__(self, services: Services, user_key: int) -> None:
        self._services = services
        self._user_key = user_key

    async def listed(self) -> list[str]:
        heads = (await self._services.database.read(workbooks.of_user, self._user_key))[::-1]
        if not heads:
            return ["There is no workbook yet. Ask the user to open one in Excel, with Gridmate's pane."]
        watched = await asyncio.gather(*(_is_watched(self._services, head.topic) for head in heads))
        lines = []
        for is_open, head in sorted(zip(watched, heads, strict=True), key=lambda pair: not pair[0]):
            lines.append(f"{head.id}: {quoted(head.name)}, {head.cells:,} cells, {'open' if is_open else 'closed'}")
        return ["Each begins with its id. Give that, or its name.", *capped(lines, len(lines), "They are the oldest.")]

    @asynccontextmanager
    async def open(self, name: str) -> AsyncIterator[Opened]:
        head = await self._find(name)
        notes = [] if await _is_watched(self._services, head.topic) else [_CLOSED]
        yield Opened(self._services.mirrors.of(head), notes)

    async def _find(self, name: str) -> Head:
        heads = await self._services.database.read(workbooks.of_user, self._user_key)
        found = [head for head in heads if head.id == name]
        found = found or [head for head in heads if head.name.casefold() == name.casefold()]
        if not found:
            raise Refusal(Code.NOT_FOUND, f"There is no workbook {quoted(name)}. list_workbooks gives them all.")
        if len(found) > 1:
            raise Refusal(Code.INVALID, f"{len(found)} workbooks have that name. Give an id from list_workbooks.")
        return found[0]


async def _is_watched(services: Services, topic: str) -> bool:
    """Whether a pane or a script is connected to the workbook, on any node."""
    # Without Redis there is no other node to hear from, and this one answers at once.
    seconds = _ANSWER_SECONDS if services.settings.redis_url else 0
    with services.bus.queue(topic) as notices, suppress(TimeoutError):
        services.bus.publish(topic, WatchersAsked())
        async with asyncio.timeout(seconds):
            while not isinstance(await notices.get(), Watched):
                pass
            return True
    return False


async def _wait(mirror: Mirror, call: Call, stored: StoredProposal) -> Result:
    services, id = call.services, stored.proposal.id
    if stored.proposal.status == "pending" and not await _is_watched(services, mirror.topic):
        return Result(f"Nothing is written yet: no pane is open. Ask the user to open one. {_how_to_go_on(stored)}")
    call.progress = "Waiting for the user, in Gridmate's pane"
    waiting = services.background.run(services.proposer(mirror, await mirror.current()).ended(id))
    stopping = services.background.run(services.stopping.wait())
    try:
        await asyncio.wait([waiting, stopping], timeout=WAIT_SECONDS, return_when=asyncio.FIRST_COMPLETED)
    finally:
        waiting.cancel()
        stopping.cancel()
    stored = await find_proposal(mirror, call, id)
    if stored.proposal.status == "pending":
        return Result(f"Nothing is written yet: it waits for the user's click in the pane. {_how_to_go_on(stored)}")
    if stored.proposal.status in OPEN:
        return Result(f"The user has approved it, and the pane has yet to report. {_how_to_go_on(stored)}")
    return await outcome(mirror, stored)


def _how_to_ask(id: str) -> str:
    return f'Do not propose it again: call proposal_result with proposal "{id}".'


def _how_to_go_on(stored: StoredProposal) -> str:
    advice = _how_to_ask(stored.proposal.id)
    if stored.proposal.status != "pending":
        return advice
    return f"It expires in {max(1, round((stored.deadline - time.time()) / 60))} min. {advice}"


async def _newest_id(mirror: Mirror, call: Call) -> str:
    for proposal in reversed(await call.services.proposals(mirror).of_no_session()):
        if proposal.client:
            return proposal.id
    raise Refusal(Code.NOT_FOUND, "No MCP client has proposed an edit to this workbook.")
