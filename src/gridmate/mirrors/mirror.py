"""One workbook's live mirror on this node.

SQL decides the order of edits. A node applies an edit to the state that it has, and asks to append it to that state's
stamp. If another node got there first, it catches up and decides again. So no node owns a workbook, and a state is
only ever replaced by one that is committed.
"""

import asyncio
import time
from dataclasses import replace
from typing import Literal, NamedTuple, Protocol

from pydantic_core import from_json

from gridmate.analysis.query import forget_tables
from gridmate.background import Background
from gridmate.context.index import WorkbookIndex
from gridmate.errors import Code, Refusal
from gridmate.mirrors.exclusions import Exclusions
from gridmate.mirrors.history import History
from gridmate.mirrors.indexer import Indexer
from gridmate.mirrors.purging import purge
from gridmate.mirrors.quota import Quota
from gridmate.mirrors.state import State, Submission, accept, refuse
from gridmate.mirrors.stored import Events, StoredWorkbook
from gridmate.mirrors.versions import Versions
from gridmate.protocol.changes import SetCells
from gridmate.settings import Settings
from gridmate.store import journal, workbooks
from gridmate.store.bus import Bus
from gridmate.store.cache import Cache
from gridmate.store.database import Database
from gridmate.store.faults import Deleted, Unavailable
from gridmate.store.journal import Entry
from gridmate.store.notices import MirrorMoved, Notice, Watched, WatchersAsked, WorkbookDeleted
from gridmate.store.workbooks import Head, Size
from gridmate.workbook.dependencies.outdated import Outdated, may_be_outdated
from gridmate.workbook.dependencies.sensitivities import recorded_tables
from gridmate.workbook.workbook import Workbook

Loss = Literal["deleted", "restored"]

_HUB_CLIENT = "(hub)"
# Other panes hear of a burst of edits once, and soon enough to seem live.
_ANNOUNCE_SECONDS = 0.5
# Longer than the gap between the frames of one upload or recalculation.
_QUIET_SECONDS = 0.3
# A workbook that is edited without pause must still get its checkpoints.
_LONGEST_WAIT_FOR_QUIET = 20
# A journal shorter than this replays too quickly for a checkpoint to be worth its write.
_LEAST_REPLAY_BYTES = 200_000
# A smaller workbook's index is built in no time when a question comes.
_WORTH_WARMING_CELLS = 100
# An edit within both of these is applied in about the time that handing it to a thread would take.
_QUICK_CHARS = 2_000
_QUICK_ARRAYS = 100


class Watcher(Protocol):
    def mirror_moved(self, version: int) -> None: ...

    def mirror_lost(self, loss: Loss) -> None: ...


class MirrorServices(NamedTuple):
    settings: Settings
    database: Database
    cache: Cache
    bus: Bus
    background: Background
    exclusions: Exclusions


class Mirror:
    def __init__(self, head: Head, services: MirrorServices) -> None:
        self.key = head.key
        self.user_key = head.user_key
        self.topic = head.topic
        self.watchers: set[Watcher] = set()
        self.used_at = time.monotonic()
        self.committed = (0, 0)
        """The last version and stamp that this node knew to be stored. It outlasts an eviction."""
        self._services = services
        self._stored = StoredWorkbook(head, services.database, services.cache)
        self._quota = Quota(head, services.settings, services.database)
        self._state: State | None = None
        self._forget_derived()
        self._lock = asyncio.Lock()
        self._announced = head.version
        self._announcing = False
        self._settling = False

    @property
    def name(self) -> str:
        return self._stored.head.name

    @property
    def size_in_memory(self) -> Size | None:
        """None while it is evicted."""
        return self._state.size if self._state else None

    async def current(self) -> State:
        """With every edit that any node has acknowledged."""
        async with self._lock:
            return await self._catch_up()

    async def index(self, state: State | None = None) -> WorkbookIndex:
        """Of that state, or else of the current one."""
        return await self._indexer.index((state or await self.current()).workbook)

    async def outdated(self, state: State) -> Outdated:
        """Most workbooks have no such values, and that is found without waiting for the index."""
        if not (any(recorded_tables(state.workbook)) or await asyncio.to_thread(may_be_outdated, state.workbook)):
            return Outdated()
        index = await self.index(state)
        return await asyncio.to_thread(lambda: index.outdated)

    async def events(self, after: int, up_to: int, *, newest: int | None = None) -> Events:
        """What was done by hand between two versions, oldest first."""
        return await self._stored.events(after, up_to, newest)

    async def submit(self, edit: Submission) -> int:
        """Gives the edit's version once it is stored, or raises `Refusal`. A repeat gets the same answer again."""
        async with self._lock:
            self.used_at = time.monotonic()
            state = self._state
            while True:
                if state is None or edit.n != state.sender(edit.client).last_n + 1:
                    state = await self._catch_up()
                    if edit.n != state.sender(edit.client).last_n + 1:
                        return await self._answer_out_of_turn(state, edit)
                if entry := await self._append(state, edit):
                    return _answer(entry.version, entry.refusal)
                state = None

    async def checkpoint(self) -> None:
        """Also lets go of the past that is no longer to be kept."""
        await self._checkpoint(await self.current())

    def evict(self) -> bool:
        """Frees the cells and the index, unless they are in use. The next use loads them again."""
        if self._lock.locked():
            return False
        self._state = None
        self._forget_derived()
        return True

    def hear(self, notice: Notice) -> None:
        if isinstance(notice, WorkbookDeleted):
            self._lose("deleted")
        elif isinstance(notice, WatchersAsked) and self.watchers:
            self._services.bus.publish(self.topic, Watched())
        elif isinstance(notice, MirrorMoved) and notice.version > self._announced:
            self._announced = notice.version
            for watcher in tuple(self.watchers):
                watcher.mirror_moved(self._announced)

    def _forget_derived(self) -> None:
        """All that is held beside the current state: its index, and earlier versions with their comparisons."""
        database = self._services.database
        self._indexer = Indexer()
        self.versions = Versions(self._stored, database, self._services.settings, self._quota)
        self.history = History(self._stored, self.versions, database)

    async def _checkpoint(self, state: State) -> None:
        await self._stored.checkpoint(state)
        pruned = self._stored.head.pruned_version
        await self.versions.tidy(state)
        if self._stored.head.pruned_version != pruned:
            self.history = History(self._stored, self.versions, self._services.database)

    async def _catch_up(self) -> State:
        self.used_at = time.monotonic()
        try:
            state = self._state and await self._stored.follow(self._state)
            if not state:
                state = await self._stored.load()
                if await self._stored.has_lost(*self.committed):
                    self._announced = state.version
                    self._forget_derived()
                    self._lose("restored")
                self._settle_soon()
        except Deleted:
            self._lose("deleted")
            raise
        self._hold(state)
        return await self._enforce_exclusions(state)

    def _hold(self, state: State) -> None:
        known_exclusions = self._state.exclusions if self._state else {}
        if state.exclusions != known_exclusions:
            forget_tables(self.topic)
            self._forget_derived()
        self._state = state
        self.committed = (state.version, state.stamp)

    async def _enforce_exclusions(self, state: State) -> State:
        exclusions = self._services.exclusions
        if changes := exclusions.missing_from(state.workbook, self._stored.head.patterns):
            await self._append(state, Submission(_HUB_CLIENT, state.version + 1, "load", changes))
            return await self._catch_up()
        if self._stored.head.patterns != str(exclusions):
            # A sheet that was deleted before its pattern came is still in earlier versions.
            deleted = [sheet for name, sheet in state.moves.dropped.items() if exclusions.cover(name)]
            if deleted:
                await self._purge(
                    replace(state, exclusions={**state.exclusions, **dict.fromkeys(deleted, state.version + 1)})
                )
            await self._services.database.write(workbooks.note_patterns, self.key, str(exclusions))
        if self._awaits_purge(state):
            await self._purge(state)
        return state

    async def _purge(self, state: State) -> None:
        self._forget_derived()
        database = self._services.database
        await self._stored.checkpoint(self._state or state)
        # Only this is sure to reach a cache that is away just now.
        await self._services.cache.forget(self.topic)
        await purge(
            database, self._services.cache, self._services.bus, self.key, state, self._stored.head.purged_version
        )
        await self._stored.read_head()

    def _awaits_purge(self, state: State) -> bool:
        return any(version > self._stored.head.purged_version for version in state.exclusions.values())

    async def _append(self, state: State, edit: Submission) -> Entry | None:
        """None if another node has moved the head."""
        is_quick = _is_quick(edit, state.workbook)
        try:
            arguments = (state, self.key, edit, self._services.exclusions)
            entry, after = accept(*arguments) if is_quick else await asyncio.to_thread(accept, *arguments)
            size = after.size
            if not self._quota.has_allowed(size):
                await self._quota.check_edit(state.size, size)
        except Unavailable:
            raise
        except Refusal as refusal:
            entry, after = refuse(state, self.key, edit, refusal)
            size = state.size
        if not await self._stored.append(entry, size):
            return None
        if entry.begins_spell:
            self.versions.keep(state)
        self._hold(after)
        if after.exclusions is not state.exclusions and self._awaits_purge(after):
            await self._purge(after)
        if not is_quick or edit.source == "load" or self._indexer.is_in_use or self._needs_checkpoint(size.cells):
            self._settle_soon()
        self._announce_soon()
        return entry

    async def _answer_out_of_turn(self, state: State, edit: Submission) -> int:
        expected = state.sender(edit.client).last_n + 1
        if edit.n > expected:
            raise Refusal(Code.GAP, f"n: edit {expected} must come before edit {edit.n}.")
        first = await self._services.database.read(journal.first_answer, self.key, edit.client, edit.n)
        return _answer(*first) if first else state.version

    def _lose(self, loss: Loss) -> None:
        if loss == "deleted":
            self._state = None
            self._forget_derived()
            forget_tables(self.topic)
            # This node may have put an edit in the cache after the deleting node cleared it.
            self._services.background.run(self._services.cache.forget(self.topic))
        for watcher in tuple(self.watchers):
            watcher.mirror_lost(loss)

    def _announce_soon(self) -> None:
        def announce() -> None:
            self._announcing = False
            self._services.bus.publish(self.topic, MirrorMoved(version=self.committed[0]))

        if not self._announcing:
            self._announcing = True
            asyncio.get_running_loop().call_later(_ANNOUNCE_SECONDS, announce)

    def _needs_checkpoint(self, cells: int) -> bool:
        # In proportion to the workbook, so that checkpoints cost a fixed share of the edits that call for them.
        return self._stored.replay_bytes > max(_LEAST_REPLAY_BYTES, cells)

    def _settle_soon(self) -> None:
        if not self._settling:
            self._settling = True
            self._services.background.run(self._settle())

    async def _settle(self) -> None:
        """Once a burst of edits has passed, prepares for the next question, and writes a checkpoint if due."""
        give_up_at = time.monotonic() + _LONGEST_WAIT_FOR_QUIET
        seen = None
        while (seen != self.committed or self._lock.locked()) and time.monotonic() < give_up_at:
            seen = self.committed
            await asyncio.sleep(_QUIET_SECONDS)
        self._settling = False
        if state := self._state:
            if self.watchers and state.workbook.cell_count >= _WORTH_WARMING_CELLS and not state.workbook.syncing:
                await self._indexer.prepare(state.workbook, self.name, self._services.settings.map_tokens)
            if self._needs_checkpoint(state.workbook.cell_count):
                await self._checkpoint(state)


def _answer(version: int, refusal: str | None) -> int:
    if refusal:
        raise Refusal(*from_json(refusal))
    return version


def _is_quick(edit: Submission, workbook: Workbook) -> bool:
    """Whether it can be applied on the event loop, which for a few cells costs less than a thread would."""
    for change in edit.changes:
        if type(change) is not SetCells:
            return False
        sheet = workbook.find_sheet(change.sheet)
        if sheet is None or len(sheet.arrays) > _QUICK_ARRAYS:
            return False
    return edit.frame_chars <= _QUICK_CHARS
