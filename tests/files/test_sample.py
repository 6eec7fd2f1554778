import subprocess
import sys
from pathlib import Path

import pytest

from gridmate.files.read import read_workbook
from gridmate.files.sample import SAMPLE

SCRIPT = Path(__file__).parents[2] / "scripts/make_sample.py"


def lines(workbook, sheet):
    return {row.values[0]: row.values[1:] for _, row in workbook.sheet(sheet).rows()}


def test_the_saved_valuation_follows_from_the_inputs():
    workbook = read_workbook(SAMPLE)
    inputs, income, balance, flows = (lines(workbook, name) for name in ("Inputs", "Income", "Balance", "Cash flow"))
    wacc, growth, tax = (inputs[label][0] for label in ("WACC", "Terminal growth", "Tax rate"))
    adjustments = [flows[label] for label in ("Depreciation", "Capital expenditure", "Change in working capital")]
    free = [ebit * (1 - tax) + sum(others) for ebit, *others in zip(income["EBIT"], *adjustments, strict=True)][1:]
    terminal = free[-1] * (1 + growth) / (wacc - growth)
    value = sum(flow / (1 + wacc) ** year for year, flow in enumerate(free, 1)) + terminal / (1 + wacc) ** 5
    assert lines(workbook, "DCF")["Enterprise value"] == pytest.approx([value])
    assert balance["Total assets"] == pytest.approx(balance["Total liabilities and equity"])


def test_the_shipped_sample_is_what_its_script_writes(tmp_path):
    subprocess.run([sys.executable, SCRIPT, tmp_path / "made.xlsx"], check=True)

    def cells(path):
        found = [cell for sheet in read_workbook(path).sheets for _, _, cell in sheet.cells()]
        return [cell.value for cell in found], [cell[1:] for cell in found]

    (made, made_rest), (shipped, shipped_rest) = cells(tmp_path / "made.xlsx"), cells(SAMPLE)
    assert (made, made_rest) == (pytest.approx(shipped), shipped_rest)
