"""Another program opens the saved files, and calculates the same values from their formulas."""

import os
import subprocess

import openpyxl
import pytest

from benchmarks.libreoffice import recalculating_command
from gridmate.client import apply_edits
from tests.support.edited_files import patched
from tests.support.files import written

EDITS = {
    "cells": [
        ("Data!B2", "number", "250"),
        ("Data!A3", "text", "=007"),
        ("Data!E2:E4", "formula", '=IF(D2>Limit,A2&"!",IFERROR(1/(C2-60),"none"))'),
        ("Summary!B5", "formula", "=NPV(8%,Data!D2:D4)/0"),
        ("Data!A1:C1", "style", "bold, fill #DDEEFF"),
        ("Data!A2", "comment", "Checked"),
        ("Data!A1:B4", "chart", "Sales"),
    ],
    "structure": [
        ("Data!3:4", "insert", ""),
        ("Data!A3:D3", "copy", "Data!A2:D2"),
        ("Data!B:B", "insert", ""),
        ("Data!2:2", "delete", ""),
        ("Data", "rename_sheet", "Bob's 2026"),
        ("Summary", "copy_sheet", "Summary again"),
        ("Summary!3:3", "insert", ""),
    ],
    "lists": [
        ("Data!A1:D4", "table", "Regions"),
        ("Summary!B5", "formula", "=SUM(Regions[Profit])"),
        ("Regions", "sort", "B descending"),
        ("Data!A1:D4", "filter", "B > 100"),
    ],
}


def fill(book, data):
    data.write_row("A1", ["Region", "Sales", "Cost", "Profit"])
    for row, (region, sales, cost) in enumerate([("East", 100, 40), ("West", 300, 60), ("North", 200, 150)], 2):
        data.write_row(f"A{row}", [region, sales, cost])
        data.write_formula(f"D{row}", f"=B{row}-C{row}", None, sales - cost)
    summary = book.add_worksheet("Summary")
    summary.write("A1", 230)
    book.define_name("Limit", "=Summary!$A$1")
    book.define_name("Below", "=Summary!A2")
    summary.write_formula("B1", "=SUM(Data!D2:D4)-Limit", None, 120)
    summary.write_formula("B2", "=Below+1", None, 601)
    summary.write_formula("B3", "=SUBTOTAL(9,Data!B2:B4)", None, 600)
    summary.write_formula("B4", "=INDEX(Data!A2:A4,2)", None, "West")


def values_of(path):
    book = openpyxl.load_workbook(path, data_only=True)
    cells = (cell for sheet in book for row in sheet.iter_rows() for cell in row)
    return {f"{cell.parent.title}!{cell.coordinate}": cell.value for cell in cells if cell.value is not None}


def test_libreoffice_calculates_the_values_that_were_saved(tmp_path):
    (original := tmp_path / "original.xlsx").write_bytes(written(fill))
    saved = [tmp_path / f"{name}.xlsx" for name in EDITS]
    for path, listed in zip(saved, EDITS.values(), strict=True):
        edits = [dict(zip(("range", "kind", "content"), edit, strict=True)) for edit in listed]
        assert apply_edits(original, edits, path).not_calculated == []
    (stale := tmp_path / "stale.xlsx").write_bytes(patched(original.read_bytes(), "<v>240</v>", "<v>1</v>"))

    out = tmp_path / "office"
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    subprocess.run(recalculating_command([*saved, stale], out), env=environment, capture_output=True, check=True)

    assert values_of(out / stale.name)["Data!D3"] == 240, "It must recalculate, or it would agree with anything."
    for path in saved:
        assert values_of(out / path.name) == pytest.approx(values_of(path)), path.name
