"""Times reading workbooks against openpyxl's two read-only passes, one for formulas and one for saved values.

python benchmarks/read_files.py FILE...
"""

import argparse
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import openpyxl

from gridmate.files.read import read_workbook

RUNS = 3


def with_openpyxl(path: Path) -> None:
    for saved_values in (False, True):
        book = openpyxl.load_workbook(path, read_only=True, data_only=saved_values, keep_links=False)
        for sheet in book.worksheets:
            for _ in sheet.iter_rows(values_only=True):
                pass
        book.close()


def least_seconds(read: Callable[[Path], object], path: Path) -> float:
    def once() -> float:
        started = time.process_time()
        read(path)
        return time.process_time() - started

    return min(once() for _ in range(RUNS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    warnings.simplefilter("ignore")
    print("| file | sheets | cells | Gridmate, s | openpyxl, s | times faster |\n" + "| --- " * 6 + "|")
    for path in parser.parse_args().files:
        workbook = read_workbook(path)
        ours, theirs = least_seconds(read_workbook, path), least_seconds(with_openpyxl, path)
        size = f"{len(workbook.sheets)} | {workbook.cell_count:,}"
        print(f"| {path.name} | {size} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f} |")


if __name__ == "__main__":
    main()
