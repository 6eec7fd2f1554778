"""Keeps a mirror's index, and repairs it in a thread when a newer version is asked for."""

import asyncio

from gridmate import metrics
from gridmate.context.index import WorkbookIndex
from gridmate.workbook.workbook import Workbook


class Indexer:
    def __init__(self) -> None:
        self._index: WorkbookIndex | None = None
        self._building = asyncio.Lock()

    async def index(self, workbook: Workbook) -> WorkbookIndex:
        # Shielded, so that cancelling a turn does not throw away a long build.
        return await asyncio.shield(self._repair(workbook))

    async def _repair(self, workbook: Workbook) -> WorkbookIndex:
        async with self._building:
            if self._index is None:
                with metrics.CONTEXT_BUILD.labels("full").time():
                    self._index = await asyncio.to_thread(WorkbookIndex.build, workbook)
            elif self._index.workbook is not workbook:
                self._index = await asyncio.to_thread(self._index.updated, workbook)
            return self._index
