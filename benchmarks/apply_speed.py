"""Times `gridmate apply` of one cell against a headless LibreOffice that loads, recalculates and saves the same file.

    python -m benchmarks.apply_speed [WORKBOOK [--cell Inputs!B1]] [--rounds 5]

Without a workbook, a model of 37 sheets is generated. Without a cell, the typed number that reaches most formulas is
changed. Both programs run as new processes, in turn, after one run each that is not timed.
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import xlsxwriter

from benchmarks.libreoffice import recalculating_command
from gridmate.files.read import read_workbook
from gridmate.workbook.addresses import Range, Region, cell_name
from gridmate.workbook.dependencies.graph import Graph
from gridmate.workbook.dependencies.walk import Walk
from gridmate.workbook.values import is_number

TARGET = 3
BUSINESSES = 35
YEARS = 12
FORECAST_LINES = 10
HISTORY_LINES = 85
INPUTS_TRIED = 300


class Seconds(NamedTuple):
    clock: float
    cpu: float


def write_model(path: Path) -> None:
    """About 47,000 cells, as the public model has. Its 3,900 formulas all follow from one rate of growth."""
    chance = random.Random(0)
    growth = 0.03
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Inputs").write_row("A1", ["Growth", growth])
        summary = book.add_worksheet("Summary")
        for business in range(BUSINESSES):
            sheet = book.add_worksheet(f"Unit{business + 1}")
            total = 0.0
            for row in range(FORECAST_LINES + HISTORY_LINES):
                amounts = [chance.randrange(100, 90_000) / 10 for _ in range(YEARS + 1)]
                sheet.write_row(row, 0, [f"Line {row + 1} of unit {business + 1}", *amounts])
                for column in range(3, YEARS + 2) if row < FORECAST_LINES else ():
                    amounts[column - 1] = amounts[column - 2] * (1 + growth)
                    formula = f"={cell_name(row + 1, column)}*(1+Inputs!$B$1)"
                    sheet.write_formula(row, column, formula, None, amounts[column - 1])
                total += amounts[-1]
            summary.write(business, 0, sheet.name)
            summary.write_formula(business, 1, f"=SUM({sheet.name}!N1:N{FORECAST_LINES + HISTORY_LINES})", None, total)


def busiest_input(path: Path) -> Range:
    workbook = read_workbook(path, warn=lambda line: None)
    graph = Graph.build(workbook)
    inputs = []
    for sheet in workbook.sheets:
        for row, column, cell in sheet.cells():
            at = Region.of_cell(sheet.id, row, column)
            if is_number(cell.value) and cell.value % 1 and not graph.runs_in(at) and graph.is_read(at):
                inputs.append(at)

    def reached(at: Region) -> int:
        return sum(region.area.size for _, region in Walk(graph, (), "dependents").in_bulk([at]))

    sheet_id, area = max(inputs[:: len(inputs) // INPUTS_TRIED + 1] + inputs[:1], key=reached)
    return Range(workbook.sheets_by_id[sheet_id].name, area)


def timed(command: list[str | Path], home: Path) -> tuple[Seconds, str]:
    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "GRIDMATE_HOME": str(home)}
    start = Seconds(time.monotonic(), cpu())
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True, timeout=600)
    return Seconds(time.monotonic() - start.clock, cpu() - start.cpu), done.stdout


def measure(path: Path, cell: Range, rounds: int, folder: Path) -> float:
    old = read_workbook(path, warn=lambda line: None).sheet(cell.sheet).cell(*cell.area[:2]).value
    edit = {"range": str(cell), "kind": "number", "content": str(old * 1.1 if is_number(old) and old else 1)}
    (listing := folder / "edits.json").write_text(json.dumps({"edits": [edit]}))
    apply = [sys.executable, "-m", "gridmate", "apply", path, listing, "--out", folder / path.name, "--overwrite"]
    commands = {"gridmate apply": [*apply, "--json"], "LibreOffice": recalculating_command([path], folder / "office")}

    report = json.loads(timed(commands["gridmate apply"], folder)[1])
    timed(commands["LibreOffice"], folder)
    print(
        f"{path.name}: {cell} moves {report['moved_count']:,} cells; {len(report['not_calculated'])} causes leave some"
    )
    times = [{name: timed(command, folder)[0] for name, command in commands.items()} for _ in range(rounds)]
    medians = {
        name: Seconds(*map(statistics.median, zip(*(each[name] for each in times), strict=True))) for name in commands
    }
    for name, seconds in medians.items():
        print(f"  {name}: {seconds.clock:.2f} s by the clock, {seconds.cpu:.2f} s of CPU")
    ours, theirs = medians.values()
    by_clock, by_cpu = theirs.clock / ours.clock, theirs.cpu / ours.cpu
    print(f"  {by_clock:.1f} times as fast by the clock, {by_cpu:.1f} by CPU (goal: {TARGET})")
    return by_clock


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workbook", nargs="?", type=Path)
    parser.add_argument("--cell", type=Range.parse)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        path = arguments.workbook or Path(name, "model.xlsx")
        if not arguments.workbook:
            write_model(path)
        (folder := Path(name, "run")).mkdir()
        ratio = measure(path, arguments.cell or busiest_input(path), arguments.rounds, folder)
    raise SystemExit(ratio < TARGET)


if __name__ == "__main__":
    main()
