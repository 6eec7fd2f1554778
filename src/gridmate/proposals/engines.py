"""What lets an edit run a query or recalculate while it is planned, on the workbook as the edits before it leave it."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from gridmate.analysis.what_if import Outcome, sweep
from gridmate.context.index import WorkbookIndex
from gridmate.errors import Code, Refusal
from gridmate.workbook.addresses import Region
from gridmate.workbook.workbook import Workbook

# Few plans need these, and they take long to import.
if TYPE_CHECKING:
    from gridmate.analysis.query import Answer
    from gridmate.settings import Settings

# Each may take a tool's whole time, once for the preview and once more for the claim.
_MOST_RUNS = 10


class Engines:
    """It serves one plan. That is made on a thread, so each job is awaited on a loop of its own."""

    def __init__(self, index: WorkbookIndex, key: Hashable, settings: Callable[[], "Settings"]) -> None:
        self._settings = settings
        self._index = index
        self._key = key
        self._runs = 0

    @cached_property
    def settings(self) -> "Settings":
        return self._settings()

    def index(self, workbook: Workbook) -> WorkbookIndex:
        if workbook.syncing:
            raise Refusal(Code.CONFLICT, "The workbook is still being read, so the result could be wrong. Try again.")
        self._index = self._index.updated(workbook)
        return self._index

    def query(self, index: WorkbookIndex, sql: str) -> "Answer":
        import asyncio

        from gridmate.analysis.query import Catalog, query

        self._count_run()
        return asyncio.run(query(Catalog(index), sql, self._key, self.settings.tool_seconds, for_a_sheet=True))

    def sweep(self, index: WorkbookIndex, output: Region, axes: Sequence[tuple[Region, list[float]]]) -> list[Outcome]:
        import asyncio

        self._count_run()
        return asyncio.run(sweep(index.graph, output, axes, self.settings.tool_seconds))

    def _count_run(self) -> None:
        self._runs += 1
        if self._runs > _MOST_RUNS:
            raise Refusal(Code.TOO_LARGE, f"A proposal can have at most {_MOST_RUNS} queries and sensitivity tables.")
