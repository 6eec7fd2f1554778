"""Every change of a proposal's status.

    pending ──▶ approved ──▶ writing ──▶ applied, partial, failed, unconfirmed or expired
       └───────────┴──▶ rejected, expired or cancelled

Each change swaps the stored proposal for its next revision, so any node may make any of them, and of two that race, one
wins. A deadline is enforced by whoever next looks at the proposal, so it holds after the node that made it has died.
"""

import asyncio
import secrets
import time
from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import Any

from pydantic import TypeAdapter

from gridmate.errors import Code, Refusal
from gridmate.mirrors.mirror import Mirror
from gridmate.mirrors.state import State
from gridmate.proposals.engines import Engines
from gridmate.proposals.expiry import why_expired
from gridmate.proposals.locks import current_locks
from gridmate.proposals.past import read_pasts
from gridmate.proposals.plan import Plan, make_plan
from gridmate.proposals.reports import maybe_made, notes_on_errors, read_report, result_of
from gridmate.proposals.writes import Made, WriteStep, plan_undo, why_no_undo
from gridmate.proposals.writes.rows import batch_json
from gridmate.protocol.objects import ChartToRead
from gridmate.protocol.proposals import (
    OPEN,
    UNCLAIMED,
    CellPreview,
    Claim,
    Decision,
    EditInput,
    Proposal,
    ProposalStatus,
    ProposedEdit,
    PutCells,
    PutRows,
    Report,
    Write,
    WriteResult,
)
from gridmate.protocol.rules import Reorder
from gridmate.settings import Settings
from gridmate.store import proposals
from gridmate.store.bus import Bus
from gridmate.store.database import Database
from gridmate.store.faults import Deleted
from gridmate.store.notices import ProposalChanged
from gridmate.store.proposals import StoredProposal
from gridmate.workbook.addresses import Area
from gridmate.workbook.following import Trail
from gridmate.workbook.references import locate, spell

# A pane cannot write while the user types in a cell, so it gets a while to claim, and then to write.
CLAIM_SECONDS = 45
WRITE_SECONDS = 60
REPORT_SECONDS = 30
NEWEST = 100
"""How many proposals a pane is sent when it opens a session, and a later turn is reminded of."""

# A large result gets longer to be written, at a pace that allows for a slow Excel.
_CELLS_A_SECOND = 2_500
_CELLS_PLANNED_A_SECOND = 20_000
_MOST_SPARED = 50
_STEPS = TypeAdapter(list[WriteStep])
_LAPSES: dict[str, tuple[ProposalStatus, str]] = {
    "pending": ("expired", "Nobody decided on it in time."),
    "approved": ("expired", "No pane took it up: the pane was closed or offline, or a cell was being edited."),
    "writing": ("unconfirmed", "The write began and was not reported in time. Its pane or program may have closed."),
}


class WorkbookProposals:
    """The proposals of one workbook. A method takes one as it was last read, and reads it again if it has moved on."""

    def __init__(self, database: Database, bus: Bus, mirror: Mirror, settings: Settings) -> None:
        self._settings = settings
        self.mirror = mirror
        self.bus = bus
        self._database = database
        self._sound_at: dict[str, int] = {}
        """For each proposal, a version at which the workbook was found not to have moved under it."""

    async def of_session(self, session_key: int, limit: int | None = NEWEST) -> list[Proposal]:
        """The newest, oldest first."""
        found = await self._database.read(proposals.of_session, session_key, limit)
        return [(await self.checked(stored)).proposal for stored in found]

    async def of_no_session(self, since: float = 0, limit: int | None = NEWEST) -> list[Proposal]:
        """The newest of those that changed since that time, oldest first."""
        found = await self._database.read(proposals.of_no_session, self.mirror.key, since, limit)
        return [(await self.checked(stored)).proposal for stored in found]

    async def read(self, id: str) -> StoredProposal:
        stored = await self._database.read(proposals.find, self.mirror.user_key, id)
        if stored is None:
            raise Deleted("This proposal")
        return stored

    async def place_now(self, stored: StoredProposal, shown: str) -> str:
        """Follows an address from the end of the write, or from the version that the author knew if none was made."""
        version = stored.ended if stored.made and stored.ended else stored.seen
        alignment, differences = await self.mirror.history.since(version, await self.mirror.current())
        if not differences.complete or await self._is_from_amid_moves(stored, shown):
            raise Refusal(Code.CONFLICT, "Those cells may have moved, and it is not known where to.")
        region = alignment.region(locate(alignment.old, shown))
        if region is None:
            raise Refusal(Code.NOT_FOUND, "Those cells have been deleted.")
        return spell(alignment.new, region)

    async def plan(self, edits: Sequence[EditInput], state: State) -> Plan:
        locks = await current_locks(self._database, self.mirror.key, state)
        edits, pasts = await read_pasts(self.mirror, edits, state)
        engines = Engines(await self.mirror.index(state), self.mirror.topic, lambda: self._settings)
        return await asyncio.to_thread(make_plan, state.workbook, edits, locks, pasts, engines)

    async def add(self, stored: StoredProposal, state: State) -> StoredProposal:
        """It expires at once if the workbook has moved between the version that its author knew and `state`."""
        stored = await self._lapsed(stored, state) or stored
        stored.proposal.revision = 0
        await self._save(stored)
        return stored

    async def checked(self, stored: StoredProposal) -> StoredProposal:
        """Ends it if its time is up, or the workbook has moved under it."""
        if stored.proposal.status not in OPEN:
            return stored
        return await self._change(stored, lambda unchanged, _: unchanged)

    async def expect(self, stored: StoredProposal, moves: list[CellPreview] | None) -> None:
        """Adds to the preview, unless the proposal has been decided or has ended meanwhile. None is "not known"."""
        await self._save(_next(stored, "pending", expected=moves or [], unforeseen=moves is None))

    async def cancel(self, id: str, reason: str | None = None) -> None:
        """A write that has begun goes on, and is reported."""

        def cancelled(stored: StoredProposal, state: State) -> StoredProposal:
            if stored.proposal.status not in UNCLAIMED:
                return stored
            return _ended(stored, state, "cancelled", reason)

        await self._change(await self.read(id), cancelled)

    async def decide(self, stored: StoredProposal, decision: Decision, user: str) -> Proposal:
        """Gives the proposal as it is if it no longer waits for a decision."""

        def decided(stored: StoredProposal, state: State) -> StoredProposal:
            if stored.proposal.status != "pending":
                return stored
            edits = _with_choice(stored.proposal, set(decision.accept))
            choice = {"edits": edits, "decided_by": user, "decided_at": time.time()}
            if not decision.accept:
                return _ended(stored, state, "rejected", decision.reason.strip() or None, **choice)
            approved = _next(stored, "approved", **choice)
            # The claim plans again, which takes a while for a large result.
            cells = sum(edit.size for edit in edits if edit.accepted)
            approved.deadline = time.time() + CLAIM_SECONDS + cells // _CELLS_PLANNED_A_SECOND
            return approved

        return (await self._change(stored, decided)).proposal

    async def claim(self, stored: StoredProposal, user: str) -> Claim:
        """Plans again, since only some edits may have been accepted, and a range may have been locked meanwhile."""
        while stored.proposal.status == "approved":
            state = await self.mirror.current()
            if lapsed := await self._lapsed(stored, state):
                await self._save(lapsed)
            elif plan := await self._plan_accepted(stored, state):
                writing = _writing(_next(stored, "writing", written_by=user), state, plan.steps)
                if await self._save(writing, plan.steps):
                    self.mirror.versions.keep(state)
                    return _claim(stored.proposal.id, plan.steps, plan.checks)
            stored = await self.read(stored.proposal.id)
        raise Refusal(Code.CONFLICT, f"The proposal is {stored.proposal.status}, so it cannot be claimed.")

    async def batch(self, stored: StoredProposal, place: int) -> bytes:
        """The cells of a `rows` write of its claim, as JSON."""
        if stored.proposal.status != "writing":
            raise Refusal(Code.CONFLICT, f"The proposal is {stored.proposal.status}, so nothing more may be written.")
        for step in (await self._steps(stored))[place : place + 1]:
            if isinstance(step.write, PutRows):
                return batch_json(step.write)
        raise Refusal(Code.NOT_FOUND, "The claim has no rows at that place.")

    async def report(self, stored: StoredProposal, report: Report) -> Proposal:
        """A repeat changes nothing."""
        while stored.began and not stored.reported:
            state = await self.mirror.current()
            steps = await self._steps(stored)
            verdict = await asyncio.to_thread(read_report, steps, report, is_undo=stored.proposal.undo)
            _, change = await self.mirror.history.since(stored.began, state)
            index = await self.mirror.index(state)
            result = await asyncio.to_thread(result_of, verdict, stored.proposal.result, index, change)
            result.notes = report.notes + notes_on_errors(result, stored.proposal.edits)
            ended = _ended(stored, state, verdict.status, verdict.reason, result=result)
            ended.made = verdict.made
            ended.reported = True
            if await self._save(ended, verdict.steps):
                return ended.proposal
            stored = await self.read(stored.proposal.id)
        return stored.proposal

    async def abandon(self, stored: StoredProposal) -> Proposal:
        """For a pane that finds, once reloaded, that it was writing. No report will come, so nobody need wait."""

        def abandoned(stored: StoredProposal, state: State) -> StoredProposal:
            if stored.proposal.status != "writing":
                return stored
            return _ended(stored, state, "unconfirmed", "The pane was reloaded while it wrote.")

        return (await self._change(stored, abandoned)).proposal

    async def undo(self, batch: str, user: str) -> Claim:
        """Takes back a reply's proposals, or one that no chat made. The undo is a proposal too, claimed at once."""
        found = await self._database.read(proposals.of_batch, self.mirror.key, batch)
        wrote = _undoable([await self.checked(stored) for stored in found])
        state = await self.mirror.current()
        if reason := why_no_undo(state.workbook):
            raise Refusal(Code.CONFLICT, f"These edits cannot be undone: {reason}.")
        events, complete = await self.mirror.events(wrote[0].began, state.version)
        if not complete:
            raise Refusal(Code.CONFLICT, "These edits are too old to undo: the changes since then have been forgotten.")
        made = [await self._made(stored) for stored in wrote]
        locks = await current_locks(self._database, self.mirror.key, state)
        undo = await asyncio.to_thread(plan_undo, state.workbook, made, events, locks)

        # Two panes that undo at once come to the same id, and one of them loses.
        id = sha256(f"{self.mirror.key} {batch} {len(found)}".encode()).hexdigest()[:24]
        result = WriteResult(written=0, spared=undo.spared[:_MOST_SPARED], spared_count=len(undo.spared))
        result.lacking = undo.lacking[:_MOST_SPARED]
        steps = [WriteStep(write=write) for write in undo.writes]
        stored = StoredProposal(
            proposal=_undo_of(wrote[0].proposal, id, result, user),
            workbook_key=self.mirror.key,
            session_key=wrote[0].session_key,
            seen=state.version,
        )
        if not await self._save(_writing(stored, state, steps), steps):
            raise Refusal(Code.CONFLICT, "Another pane is undoing these edits.")
        return _claim(id, steps, checks=[])

    async def _change(
        self, stored: StoredProposal, change: Callable[[StoredProposal, State], StoredProposal]
    ) -> StoredProposal:
        while True:
            state = await self.mirror.current()
            changed = await self._lapsed(stored, state) or change(stored, state)
            if changed is stored or await self._save(changed):
                return changed
            stored = await self.read(stored.proposal.id)

    async def _lapsed(self, stored: StoredProposal, state: State) -> StoredProposal | None:
        """Its next revision, if its time is up or the workbook has moved under it."""
        id, status = stored.proposal.id, stored.proposal.status
        if status in OPEN and time.time() > stored.deadline:
            return _ended(stored, state, *_LAPSES[status])
        if status not in UNCLAIMED or state.version == self._sound_at.get(id, stored.seen):
            return None
        comparison = await self.mirror.history.since(stored.seen, state)
        if not comparison.differences.complete or state.version < stored.seen:
            return _ended(stored, state, "expired", "The workbook's changes since it was made are not known.")
        if reason := await asyncio.to_thread(why_expired, stored, comparison):
            return _ended(stored, state, "expired", reason)
        self._sound_at[id] = state.version
        return None

    async def _plan_accepted(self, stored: StoredProposal, state: State) -> Plan | None:
        """None once it has expired the proposal, because the edits can no longer be made."""
        edits = [edit for edit in stored.proposal.edits if edit.accepted]
        try:
            return await self.plan(edits, state)
        except Refusal as refusal:
            if refusal.code == Code.UNAVAILABLE:
                raise
            await self._save(_ended(stored, state, "expired", refusal.message))
            return None

    async def _is_from_amid_moves(self, stored: StoredProposal, shown: str) -> bool:
        """A remark on one step has the address of that moment, which the write's later steps may have moved."""
        result = stored.proposal.result
        remarks = [*result.differing, *result.spared, *result.lacking] if result else []
        if not any(remark.subject == shown for remark in remarks):
            return False
        return any(Trail.of_change(step.write).moves for step in await self._steps(stored))

    async def _made(self, stored: StoredProposal) -> Made:
        steps = await self._steps(stored)
        # Without a report, its inserts and deletes are known only from the journal, like anyone else's.
        own_until = stored.ended if stored.reported else stored.began
        return Made(steps[: stored.made], stored.began, own_until)

    async def _steps(self, stored: StoredProposal) -> list[WriteStep]:
        packed = await self._database.read(proposals.steps, stored.proposal.id)
        return await asyncio.to_thread(_STEPS.validate_json, packed or b"[]")

    async def _save(self, stored: StoredProposal, steps: list[WriteStep] | None = None) -> bool:
        packed = None if steps is None else await asyncio.to_thread(_STEPS.dump_json, steps)
        saved = await self._database.write(proposals.save, stored, packed)
        if saved:
            self.bus.publish(self.mirror.topic, ProposalChanged(stored=stored))
        return saved


def _next(stored: StoredProposal, status: ProposalStatus, **fields: Any) -> StoredProposal:
    fields |= {"status": status, "revision": stored.proposal.revision + 1}
    return stored.model_copy(update={"proposal": stored.proposal.model_copy(update=fields)})


def _ended(
    stored: StoredProposal, state: State, status: ProposalStatus, reason: str | None, **fields: Any
) -> StoredProposal:
    ended = _next(stored, status, reason=reason, ended_at=time.time(), **fields)
    ended.ended = state.version
    return ended


def _writing(stored: StoredProposal, state: State, steps: Sequence[WriteStep]) -> StoredProposal:
    deadline = time.time() + _seconds_for(steps) + REPORT_SECONDS
    fields = {"claim": secrets.token_hex(8), "began": state.version, "made": maybe_made(steps), "deadline": deadline}
    return stored.model_copy(update=fields)


def _claim(id: str, steps: Sequence[WriteStep], checks: list[PutCells]) -> Claim:
    charts = [
        ChartToRead(write=place, sheet=chart.sheet, name=chart.name)
        for place, step in enumerate(steps)
        for chart in step.charts
    ]
    writes = [_without_cells(step.write) for step in steps]
    return Claim(proposal=id, checks=checks, writes=writes, seconds=_seconds_for(steps), charts=charts)


def _without_cells(write: Write) -> Write:
    return write.model_copy(update={"batch": None}) if isinstance(write, PutRows) else write


def _seconds_for(steps: Sequence[WriteStep]) -> float:
    cells = sum(Area.parse(step.write.range).size for step in steps if isinstance(step.write, PutRows | Reorder))
    return WRITE_SECONDS + cells // _CELLS_A_SECOND


def _with_choice(proposal: Proposal, accepted: set[int]) -> list[ProposedEdit]:
    if not accepted <= set(range(len(proposal.edits))):
        raise Refusal(Code.INVALID, f"accept: the proposal's edits are numbered 0 to {len(proposal.edits) - 1}.")
    for index, edit in enumerate(proposal.edits[: max(accepted, default=0)]):
        if edit.structural and index not in accepted:
            raise Refusal(Code.INVALID, f"accept: the edits after edit {index} cannot be made without it.")
    return [edit.model_copy(update={"accepted": index in accepted}) for index, edit in enumerate(proposal.edits)]


def _undoable(batch: Sequence[StoredProposal]) -> list[StoredProposal]:
    if any(stored.proposal.status in OPEN for stored in batch):
        raise Refusal(Code.CONFLICT, "These edits are still under way.")
    if any(stored.proposal.undo and stored.proposal.status == "applied" for stored in batch):
        raise Refusal(Code.CONFLICT, "These edits have already been undone.")
    wrote = [stored for stored in batch if stored.made and not stored.proposal.undo]
    if not wrote:
        raise Refusal(Code.CONFLICT, "No edit was made that can be undone.")
    return wrote


def _undo_of(first: Proposal, id: str, result: WriteResult, user: str) -> Proposal:
    now = time.time()
    return Proposal(
        id=id,
        session=first.session,
        reply=first.reply,
        status="writing",
        summary="Undo the edits of this reply" if first.reply else f"Undo: {first.summary}",
        edits=[],
        undo=True,
        undoes=first.id,
        result=result,
        created_at=now,
        decided_by=user,
        decided_at=now,
        written_by=user,
    )
