"""Times a what-if through every formula of large workbooks. Each must be answered rightly, or refused at once.

    python -m benchmarks.what_if_size [--formulas 60000] [SHAPE ...]

Time is the CPU's, in this process and the worker together, as a share of the deadline. What is not refused runs to its
end, however busy the machine is.
"""

import argparse
import asyncio
import math

from benchmarks.usage import cpu_seconds
from benchmarks.workbooks import AMOUNTS, input_and_total, notes
from gridmate.analysis.engine import runtime
from gridmate.analysis.engine.cost import foreseen, refuse_if_too_long, refuse_if_too_many
from gridmate.analysis.engine.paths import find_paths
from gridmate.analysis.engine.workers import with_engine
from gridmate.analysis.what_if import what_if
from gridmate.errors import Refusal
from gridmate.settings import Settings
from gridmate.workbook.apply import apply_changes
from gridmate.workbook.dependencies.graph import Graph
from gridmate.workbook.sheet import Cell
from gridmate.workbook.workbook import Workbook

SECONDS = Settings.model_fields["tool_seconds"].default
# A refusal comes at once if it takes under this share of the deadline.
AT_ONCE = 0.05
# It goes by the clock, and must not stop a job on a busy machine.
DEADLINE = 600


async def holds(name: str, count: int) -> bool:
    workbook = apply_changes(Workbook(), notes(count, AMOUNTS[name]), note_cells=False).workbook
    graph = Graph.build(workbook)
    factor, output = input_and_total(workbook)
    start = cpu_seconds()
    try:
        refuse_if_too_many(graph, [factor], [output], SECONDS)
        parts = find_paths(graph, [factor], [output]).parts
        refuse_if_too_long(graph, parts, SECONDS)
    except Refusal as refusal:
        share = (cpu_seconds() - start) / SECONDS
        print(f"{name:20} refused after  {share:5.1%}: {refusal.message}")
        return share < AT_ONCE
    _, allowed = foreseen(graph, parts)
    start = cpu_seconds()
    (total,) = await what_if(graph, {factor: Cell(2)}, [output], DEADLINE)
    share = (cpu_seconds() - start) / SECONDS
    print(f"{name:20} answered after {share:5.1%}, with {allowed / SECONDS:.1%} allowed for")
    assert math.isclose(total.after, total.before * 2), total
    return share < 1


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(AMOUNTS))
    parser.add_argument("--formulas", type=int, default=60_000)
    arguments = parser.parse_args()
    await with_engine(lambda timed: timed.worker.call(runtime.start), DEADLINE)  # Starts the worker.
    held = [await holds(name, arguments.formulas) for name in arguments.shapes or AMOUNTS]
    raise SystemExit(not all(held))


if __name__ == "__main__":
    asyncio.run(main())
