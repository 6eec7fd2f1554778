"""Keeps a mirror's index: repaired in a thread when a version is asked for, and prepared when the edits pause."""

import asyncio
import time

from gridmate import metrics
from gridmate.context.build import build_context
from gridmate.context.index import WorkbookIndex
from gridmate.context.map import build_map
from gridmate.context.question import ContextRequest
from gridmate.context.roles import Roles
from gridmate.workbook.workbook import Workbook

# Preparing costs a tenth of a second after a new formula, which is not spent on someone who has stopped asking.
_IN_USE_SECONDS = 900


class Indexer:
    def __init__(self) -> None:
        self._index: WorkbookIndex | None = None
        self._building = asyncio.Lock()
        self._in_use_until = 0.0
        self._prepared_for: Roles | None = None

    @property
    def is_in_use(self) -> bool:
        return time.monotonic() < self._in_use_until

    async def index(self, workbook: Workbook) -> WorkbookIndex:
        self._in_use_until = time.monotonic() + _IN_USE_SECONDS
        if self._index and self._index.workbook is workbook:
            return self._index
        # Shielded, so that cancelling a turn does not throw away a long build.
        return await asyncio.shield(self._repair(workbook))

    async def prepare(self, workbook: Workbook, name: str, map_tokens: int) -> None:
        """Does all that the next turn needs and that does not depend on its question."""
        index = await self._repair(workbook)
        # The roles are replaced whenever more than numbers has changed.
        if index.roles is not self._prepared_for:
            self._prepared_for = index.roles
            await asyncio.to_thread(build_map, index, name, map_tokens)
            # A question without words gets just the part that all questions share.
            await asyncio.to_thread(build_context, index, ContextRequest(""))

    async def _repair(self, workbook: Workbook) -> WorkbookIndex:
        async with self._building:
            if self._index is None:
                with metrics.CONTEXT_BUILD.labels("full").time():
                    self._index = await asyncio.to_thread(WorkbookIndex.build, workbook)
            elif self._index.workbook is not workbook:
                self._index = await asyncio.to_thread(self._index.updated, workbook)
            return self._index
