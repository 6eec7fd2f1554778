"""Runs each job on seven kinds of workbook, at one and ten times the size. None may grow faster than its work does.

    python -m benchmarks.growth [KIND ...] [--scale 1] [--rounds 2]

Time is the CPU's, workers included, and the least of the rounds. Each kind runs in a process of its own, whose memory
is capped, as is each worker's. Linux only.
"""

import argparse
import asyncio
import gc
import math
import multiprocessing
import resource
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache
from typing import NamedTuple

from benchmarks.usage import cpu_seconds, peak_megabytes
from benchmarks.what_if_size import AT_ONCE, DEADLINE, SECONDS
from benchmarks.workbooks import AMOUNTS, branches, input_and_total, ledger, notes, timeline
from gridmate.analysis.audit.report import audit_report
from gridmate.analysis.query import Catalog, query
from gridmate.analysis.what_if import what_if
from gridmate.context.build import build_context
from gridmate.context.index import WorkbookIndex
from gridmate.context.question import ContextRequest
from gridmate.errors import Code, Refusal
from gridmate.protocol.changes import Change, InsertOrDelete, RenameSheet, SetCells
from gridmate.workbook.apply import apply_changes
from gridmate.workbook.comparison import compare
from gridmate.workbook.sheet import Cell
from gridmate.workbook.uncalculated import Marker
from gridmate.workbook.workbook import Workbook

FACTOR = 10
MEMORY_CAP = 1024**3
# A larger workbook fits the processor's caches worse, and a busy machine's CPU times vary. A square would give 100.
ALLOWANCE = 2
_CACHE = type(lru_cache(abs))
REQUEST = ContextRequest("What is the total amount?")
INSERT = InsertOrDelete(op="insert", sheet="Data", range="3:3")


class Kind(NamedTuple):
    changes: Callable[[int], Iterator[Change]]
    size: int
    unit: str


KINDS = {
    "tall": Kind(ledger, 2_000, "rows"),
    "wide": Kind(timeline, 150, "columns"),
    "many-sheet": Kind(branches, 40, "sheets"),
    "unlike-formula": Kind(lambda rows: notes(rows, AMOUNTS["unlike"]), 1_000, "rows"),
    "running-total": Kind(lambda rows: notes(rows, AMOUNTS["running totals"]), 2_000, "rows"),
    "unlike-total": Kind(lambda rows: notes(rows, AMOUNTS["unlike totals"]), 500, "rows"),
    "long-text": Kind(lambda rows: notes(rows, AMOUNTS["filled"], words=100), 500, "rows"),
}


class Case:
    """The jobs, on one workbook. Each starts from it as loaded, and checks its own result."""

    def __init__(self, changes: list[Change]) -> None:
        self._changes = changes
        self._index = WorkbookIndex.build(Workbook())

    async def load(self) -> None:
        workbook = Workbook()
        for change in self._changes:
            workbook = apply_changes(workbook, [change], note_cells=False).workbook
        self._index = WorkbookIndex.build(workbook)
        assert "Amount" in build_context(self._index, REQUEST).text

    async def question(self) -> None:
        assert not self._ask_after(SetCells(sheet="Data", at="A5", values=[["Revised"]])).outdated

    async def uncalculated(self) -> None:
        script = Marker(version=2, host_calculates=False, calculation="automatic")
        index = self._ask_after(SetCells(sheet="Summary", at="B1", values=[[2]]), script)
        assert index.outdated.within(input_and_total(index.workbook)[1])

    async def insert(self) -> None:
        assert not self._ask_after(INSERT).workbook.sheet("Data").row(3).columns

    async def rename(self) -> None:
        assert self._ask_after(RenameSheet(sheet="Data", to="Renamed")).workbook.find_sheet("Renamed")

    async def audit(self) -> None:
        assert not any(finding.kind == "error" for finding in audit_report(self._index).findings)

    async def query(self) -> None:
        area = self._index.sheets[self._index.workbook.sheet("Data").id].extent
        if area.width > area.height:  # A table may have only 500 columns.
            area = area._replace(right=area.right // 4)
        answer = await query(Catalog(self._index), f'select count(Amount) from "Data!{area}"', "growth", DEADLINE)
        assert answer.rows == [[area.height - 1]], answer

    async def what_if(self) -> None:
        changed, watched = input_and_total(self._index.workbook)
        (total,) = await what_if(self._index.graph, {changed: Cell(2)}, [watched], DEADLINE)
        assert not total.obstacle and math.isclose(total.after, total.before * 2), total

    async def compare(self) -> None:
        old = self._index.workbook
        new = apply_changes(old, [INSERT, SetCells(sheet="Data", at="B9", values=[[-1]])]).workbook
        differences = compare(old, new).differences
        assert len(differences.cells) == len(differences.structure) == 1, differences

    def _ask_after(self, change: Change, marker: Marker | None = None) -> WorkbookIndex:
        index = self._index.updated(apply_changes(self._index.workbook, [change], marker=marker).workbook)
        build_context(index, REQUEST)
        return index


class Job(NamedTuple):
    run: Callable[[Case], Awaitable[None]]
    why: str
    grows_on: tuple[str, ...] = tuple(KINDS)
    """The kinds on which its work grows with the size. On the others it stays the same."""


JOBS = {
    "load": Job(Case.load, "reads and indexes every cell"),
    "question": Job(
        Case.question,
        "follows an edit of one cell, and fills a fixed budget; but it weighs every sheet, and reads rows whole",
        ("wide", "many-sheet"),
    ),
    "uncalculated": Job(
        Case.uncalculated,
        "is a question after a script sets the input; it also marks each different formula that follows",
        ("wide", "many-sheet", "unlike-formula", "unlike-total"),
    ),
    "insert": Job(Case.insert, "is a question after a row is put in at the top, which moves every cell below"),
    "rename": Job(
        Case.rename,
        "is a question after a sheet is renamed, which rewrites one formula",
        ("wide", "many-sheet"),
    ),
    "audit": Job(Case.audit, "looks at every cell"),
    "query": Job(
        Case.query,
        "copies one sheet's table to the engine",
        tuple(kind for kind in KINDS if kind != "many-sheet"),
    ),
    "what-if": Job(Case.what_if, "calculates every formula"),
    "compare": Job(Case.compare, "aligns two files by their cells, after an insert and an edit"),
}


class Cost(NamedTuple):
    seconds: float
    refused: bool


class Measured(NamedTuple):
    costs: dict[str, Cost]
    megabytes: float


async def cost_of(job: Job, case: Case) -> Cost:
    # A hub seldom makes a full collection, and one that fell into a short job would be most of its time.
    gc.collect()
    gc.freeze()
    start = cpu_seconds()
    try:
        await job.run(case)
    except Refusal as refusal:
        if refusal.code != Code.TOO_LARGE:
            raise
        return Cost(cpu_seconds() - start, refused=True)
    finally:
        gc.unfreeze()
    return Cost(cpu_seconds() - start, refused=False)


def forget_cached_results() -> None:
    """Or a second round would find all of a small workbook's texts read already, and few of a large one's."""
    for each in gc.get_objects():
        if type(each) is _CACHE and each.cache_parameters()["maxsize"] and each.__module__.startswith("gridmate"):
            each.cache_clear()


async def measure(kind: Kind, size: int, rounds: int) -> Measured:
    changes = list(kind.changes(size))
    costs: dict[str, list[Cost]] = {name: [] for name in JOBS}
    for _ in range(rounds):
        forget_cached_results()
        case = Case(changes)
        for name, job in JOBS.items():
            costs[name].append(await cost_of(job, case))
    return Measured({name: min(found) for name, found in costs.items()}, peak_megabytes())


def measure_sizes(name: str, sizes: list[int], rounds: int) -> list[Measured]:
    """First comes a tiny workbook, which pays for starting the workers and the tokenizer."""
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    gc.set_threshold(20_000, 20, 100)  # As in a hub.
    with asyncio.Runner() as runner:
        runner.run(measure(KINDS[name], 10, rounds=1))
        return [runner.run(measure(KINDS[name], size, rounds)) for size in sizes]


def judged(small: Cost, large: Cost, expected: int, scale: float) -> tuple[str, bool]:
    """What to print, and whether it holds. Only a workbook that was scaled up may be past a limit."""
    if small.refused or large.refused:
        slowest = max(cost.seconds for cost in (small, large) if cost.refused)
        return "refused", scale > 1 and slowest < AT_ONCE * SECONDS
    ratio = large.seconds / small.seconds
    return f"{ratio:.1f}x", ratio <= expected * ALLOWANCE


def holds(name: str, scale: float, rounds: int) -> bool:
    kind = KINDS[name]
    size = round(kind.size * scale)
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
        small, large = process.submit(measure_sizes, name, [size, size * FACTOR], rounds).result()
    print(f"\n{name}: {size:,} and {size * FACTOR:,} {kind.unit}")
    held = []
    for job_name, job in JOBS.items():
        expected = FACTOR if name in job.grows_on else 1
        costs = small.costs[job_name], large.costs[job_name]
        growth, is_held = judged(*costs, expected, scale)
        times = "".join(f"{cost.seconds * 1000:9,.0f} ms" for cost in costs)
        print(f"  {job_name:13}{times}{growth:>9}   expected {expected}x{'' if is_held else '   EXCEEDED'}")
        held.append(is_held)
    print(f"  {'peak memory':13}{small.megabytes:9,.0f} MB{large.megabytes:9,.0f} MB", flush=True)
    return all(held)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--scale", type=float, default=1, help="multiplies both sizes")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()

    for name, job in JOBS.items():
        print(f"{name} {job.why}.")
    print(f"A job may grow {ALLOWANCE} times as much as expected. A refusal must take under {AT_ONCE * SECONDS:g} s.")
    held = [holds(name, options.scale, options.rounds) for name in options.kinds or KINDS]
    raise SystemExit(not all(held))


if __name__ == "__main__":
    main()
