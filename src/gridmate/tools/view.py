"""What a tool works on: one version of a workbook, from a file or from a mirror."""

import asyncio
from collections.abc import Hashable
from typing import NamedTuple

from gridmate.analysis.audit.overwritten import Past
from gridmate.context.index import WorkbookIndex
from gridmate.errors import Code, Refusal
from gridmate.mirrors.cell_history import CellHistory, cell_history
from gridmate.mirrors.lost_formulas import lost_formulas
from gridmate.mirrors.mirror import Mirror
from gridmate.mirrors.state import State
from gridmate.proposals.edits import Request
from gridmate.proposals.proposer import Proposer
from gridmate.protocol.proposals import Proposal
from gridmate.store.faults import patiently
from gridmate.workbook.addresses import Region
from gridmate.workbook.comparison import Comparison, Differences
from gridmate.workbook.workbook import Workbook


class Proposed(NamedTuple):
    """A proposal that has ended, the workbook after it, and all that has changed since its author last looked."""

    proposal: Proposal
    after: WorkbookIndex
    change: Differences


class Compared(NamedTuple):
    comparison: Comparison
    later: "View"
    since: int
    until: int


class View:
    """A workbook by itself, as read from a file. It has no past, and nothing to write to."""

    def __init__(self, index: WorkbookIndex, key: Hashable, seconds: float) -> None:
        self.index = index
        self.workbook = index.workbook
        self.key = key
        """Is the same for every version of the workbook, so that a worker can keep its tables."""
        self.seconds = seconds
        """The deadline of one query or calculation."""

    async def past(self, version: str) -> "View":
        """The workbook at a version, which is given by its number, its name or a time. An empty one is this."""
        if version:
            raise _no_past()
        return self

    async def compare(self, since: str = "", until: str = "") -> Compared:
        """By default, from the last question before the workbook took its present form, up to this version."""
        raise _no_past()

    async def history(self, region: Region, since: str, until: str) -> CellHistory:
        raise _no_past()

    async def lost_formulas(self) -> Past | None:
        return None

    async def named_versions(self) -> dict[int, str]:
        """Oldest first."""
        return {}

    def name_in(self, earlier: "View", sheet: int) -> str:
        """What a sheet of this version was called in an earlier one."""
        return self.workbook.sheets_by_id[sheet].name

    async def propose(self, request: Request) -> Proposed:
        raise Refusal(Code.INVALID, "This workbook is open for reading only.")


class Caller:
    """Whoever calls tools on a mirror, one after another. Each call gets a view of the workbook as it is then."""

    def __init__(self, mirror: Mirror, start: State, proposer: Proposer, seconds: float) -> None:
        self.mirror = mirror
        self.proposer = proposer
        self.seconds = seconds
        self.shown: dict[int, Workbook] = {start.version: start.workbook}
        """Every version that the caller may have been shown."""
        self.told = start.version
        """The version up to which results have told it of every change."""

    async def state(self) -> State:
        state = await self.mirror.current()
        self.shown[state.version] = state.workbook
        return state

    async def view(self) -> "MirrorView":
        state = await self.state()
        return MirrorView(self, state, await self.mirror.index(state))

    def has_read_results(self) -> None:
        """A model makes several calls before it reads any result, so until then it writes in the old addresses."""
        self.proposer.seen = self.told


class MirrorView(View):
    def __init__(self, caller: Caller, state: State, index: WorkbookIndex) -> None:
        super().__init__(index, caller.mirror.topic, caller.seconds)
        self._caller = caller
        self._mirror = caller.mirror
        self._state = state

    async def past(self, version: str) -> View:
        return await self._at(await self._number(version, self._state.version))

    async def compare(self, since: str = "", until: str = "") -> Compared:
        history, now = self._mirror.history, self._state
        up_to = await self._number(until, now.version)
        after = await self._number(since, 0) if since else await history.asked_before_last_change(up_to)
        # Nothing came before the first upload, so that is where the past begins.
        after = after or await history.first_version(now)
        if up_to == now.version:
            return Compared(await history.since(after, now), self, after, up_to)
        return Compared(await history.compare(after, up_to, now), await self._at(up_to), after, up_to)

    async def history(self, region: Region, since: str, until: str) -> CellHistory:
        after = await self._number(since, 0)
        up_to = await self._number(until, self._state.version)
        return await cell_history(self._mirror, region, after, up_to, self._state)

    async def lost_formulas(self) -> Past | None:
        return await lost_formulas(self._mirror, self._state)

    async def named_versions(self) -> dict[int, str]:
        return {each.version: each.name for each in await self._mirror.versions.checkpoints() if each.name}

    def name_in(self, earlier: View, sheet: int) -> str:
        for candidate in earlier.workbook.sheets:
            if sheet in self._state.moves.lineage(candidate.id):
                return candidate.name
        return super().name_in(earlier, sheet)

    async def propose(self, request: Request) -> Proposed:
        caller = self._caller
        proposal = await caller.proposer.see_through(request, self._state)
        # An error now would have the model propose again what is written.
        after = await patiently(caller.state)
        comparison = await patiently(lambda: self._mirror.history.since(caller.proposer.seen, after))
        caller.told = after.version
        return Proposed(proposal, await self._mirror.index(after), comparison.differences)

    async def _at(self, version: int) -> View:
        if version == self._state.version:
            return self
        state = await self._mirror.versions.read(version, self._state)
        return View(await asyncio.to_thread(self.index.updated, state.workbook), self.key, self.seconds)

    async def _number(self, written: str, default: int) -> int:
        if not written.strip():
            return default
        return await self._mirror.versions.resolve(written, self._state)


def _no_past() -> Refusal:
    return Refusal(Code.INVALID, "A file has no earlier versions. To compare two files, use `gridmate compare`.")
