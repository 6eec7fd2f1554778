"""Making a proposal and waiting for its end, for a chat turn or for any other caller."""

import asyncio
import secrets
import time
from typing import NamedTuple

from gridmate.background import Background
from gridmate.context.index import WorkbookIndex
from gridmate.mirrors.state import State
from gridmate.proposals.cautions import NOTHING_WRITTEN
from gridmate.proposals.edits import Request
from gridmate.proposals.lifecycle import CLAIM_SECONDS, WorkbookProposals
from gridmate.proposals.plan import Plan
from gridmate.proposals.preview import expected_moves, preview
from gridmate.protocol.proposals import OPEN, UNCLAIMED, Proposal
from gridmate.settings import Settings
from gridmate.store.faults import patiently
from gridmate.store.notices import MirrorMoved, Notice, ProposalChanged
from gridmate.store.proposals import StoredProposal


class FromChat(NamedTuple):
    """The turn that makes a proposal. Deleting its session deletes the proposal."""

    session_key: int
    session: str
    reply: str
    auto: bool
    """What carries no warning is approved without a click."""


class Proposer:
    """One author of proposals, which it makes one after another."""

    def __init__(
        self,
        proposals: WorkbookProposals,
        settings: Settings,
        background: Background,
        seen: int,
        chat: FromChat | None = None,
    ) -> None:
        self.seen = seen
        """The version whose addresses the author writes in."""
        self._proposals = proposals
        self._settings = settings
        self._background = background
        self._chat = chat
        self._since_a_click = NOTHING_WRITTEN
        """Counted so that a very large write cannot pass as many small ones."""

    async def begin(self, request: Request, state: State, client: str = "") -> Proposal:
        """Gives the proposal at once. It is watched behind the caller, so that its expiry is announced."""
        stored, plan, index = await self._add(request, state, secrets.token_hex(12), client)
        self._background.run(self._wait(stored, plan, index))
        return stored.proposal

    async def see_through(self, request: Request, state: State) -> Proposal:
        """Gives the proposal once it has ended. Cancelling this call cancels the proposal."""
        id = secrets.token_hex(12)
        try:
            stored, plan, index = await self._add(request, state, id)
            ended = await self._wait(stored, plan, index)
        except asyncio.CancelledError:
            self._background.run(self._proposals.cancel(id))
            raise
        if ended.made and ended.proposal.decided_by:
            self._since_a_click = NOTHING_WRITTEN
        elif ended.made:
            self._since_a_click = self._since_a_click.plus(*plan.edits)
        return ended.proposal

    async def ended(self, id: str) -> StoredProposal:
        """Waits for one that any node has made."""
        with self._proposals.bus.queue(self._proposals.mirror.topic) as notices:
            return await self._until_ended(await self._proposals.read(id), notices)

    async def _add(
        self, request: Request, state: State, id: str, client: str = ""
    ) -> tuple[StoredProposal, Plan, WorkbookIndex]:
        mirror = self._proposals.mirror
        plan = await self._proposals.plan(request.edits, state)
        index = await mirror.index(state)
        edits = await asyncio.to_thread(preview, plan, index, self._since_a_click)
        now = time.time()
        stored = StoredProposal(
            proposal=Proposal(id=id, status="pending", summary=request.summary, edits=edits, created_at=now),
            workbook_key=mirror.key,
            deadline=now + self._settings.approval_seconds,
            seen=self.seen,
            sheets=plan.sheets,
            targets=plan.targets,
            filled=plan.filled,
        )
        stored.proposal.client = client
        if chat := self._chat:
            stored.session_key = chat.session_key
            stored.proposal.session = chat.session
            stored.proposal.reply = chat.reply
            if chat.auto and not any(edit.warnings for edit in edits):
                stored.proposal.status = "approved"
                stored.deadline = now + CLAIM_SECONDS
        return await self._proposals.add(stored, state), plan, index

    async def _wait(self, stored: StoredProposal, plan: Plan, index: WorkbookIndex) -> StoredProposal:
        previewing = self._background.run(self._add_expected_moves(stored, plan, index))
        try:
            with self._proposals.bus.queue(self._proposals.mirror.topic) as notices:
                return await self._until_ended(stored, notices)
        finally:
            previewing.cancel()

    async def _until_ended(self, stored: StoredProposal, notices: asyncio.Queue[Notice]) -> StoredProposal:
        while stored.proposal.status in OPEN:
            stored = await self._after_next_notice(stored, notices)
        return stored

    async def _after_next_notice(self, stored: StoredProposal, notices: asyncio.Queue[Notice]) -> StoredProposal:
        proposals = self._proposals
        try:
            async with asyncio.timeout(min(proposals.bus.poll_seconds, stored.deadline - time.time())):
                notice = await _next_about(stored, notices)
        except TimeoutError:
            latest = await patiently(lambda: proposals.read(stored.proposal.id))
            return await patiently(lambda: proposals.checked(latest))
        if isinstance(notice, ProposalChanged):
            return notice.stored
        return await patiently(lambda: proposals.checked(stored))

    async def _add_expected_moves(self, stored: StoredProposal, plan: Plan, index: WorkbookIndex) -> None:
        if stored.proposal.status != "pending":
            return
        moves = await expected_moves(plan, index, self._settings.tool_seconds)
        if moves or moves is None:
            await self._proposals.expect(stored, moves)


async def _next_about(stored: StoredProposal, notices: asyncio.Queue[Notice]) -> ProposalChanged | MirrorMoved:
    """A later revision of the proposal, or a move of the workbook that may have expired it."""
    own = stored.proposal
    while True:
        match await notices.get():
            case ProposalChanged(stored=StoredProposal(proposal=changed)) as notice:
                if changed.id == own.id and changed.revision > own.revision:
                    return notice
            case MirrorMoved() as notice if own.status in UNCLAIMED and notice.version > stored.seen:
                return notice
