"""After inserts, deletes and renames, the repaired index equals a new one, and rows that only moved are not reread."""

import os
import random
from contextlib import suppress
from dataclasses import astuple

import pytest

from gridmate.context import postings
from gridmate.context.index import WorkbookIndex
from gridmate.errors import Refusal
from gridmate.protocol import changes as op
from gridmate.workbook.addresses import WHOLE_SHEET, Region, column_letters
from tests.support.grids import book, edited, fill, names, put

SEEDS = int(os.environ.get("CONTEXT_SEEDS", "4"))
WORDS = ["rent", "lease", "audit", "freight", "refund", "licence", "payroll", "travel"]
FORMULAS = ["=B{n}+{n}", "=B{n}*$B$5+{n}", "=SUM(B$2:B{n})", "=B{n}*Rate", "=Model!C{n}", "=[@Amount]*{n}", "=B{n}#"]


def start():
    """Notes runs over three pages, and Model has blocks of headers and headings on both sides of a page's end."""
    notes = [["Note", "Amount", "Adjusted", "Comment"]]
    for n in range(2, 540):
        comment = f"{WORDS[n % 7]} and so on " * 9 if n % 5 == 0 else None
        notes.append([f"{WORDS[n % 8]} {n}", n, FORMULAS[n // 20 % 7].format(n=n), comment])
    model = []
    for top in (1, 10, 247, 256):
        block = [
            [f"Plan {top}"],
            [None, 2024, (f"=B{top + 1}+1", 2025), 2026],
            ["Revenue", 1.5, 2.5, True],
            ["Costs", 4],
        ]
        model += [
            put(f"Model!A{top}", [*block, ["EBITDA"]]),
            fill(f"Model!B{top + 4}:D{top + 4}", f"=Notes!B{top}-$B$3"),
        ]
    return book(
        put("Notes!A1", notes),
        *model,
        names(Rate="=Model!$B$3"),
        op.SetTables(tables=[{"name": "Items", "sheet": "Notes", "range": "A1:D300"}]),
        op.SetArrays(sheet="Notes", arrays=[{"range": "B125:B127", "kind": "spill"}]),
    )


def random_change(chance, workbook):
    sheet = chance.choice(workbook.sheets).name
    kind = chance.choice(["insert", "delete"])
    row = chance.choice([chance.randint(1, 16), chance.randint(245, 262), chance.randint(1, 540)])
    column = column_letters(chance.randint(1, 5))
    rows = op.InsertOrDelete(op=kind, sheet=sheet, range=f"{row}:{row + chance.choice([0, 0, 2, 40, 255])}")
    return chance.choice(
        [
            *[rows] * 4,
            op.InsertOrDelete(op=kind, sheet=sheet, range=f"{column}:{column}"),
            op.RenameSheet(sheet=sheet, to=chance.choice(["Inputs", "Notes", "Model"])),
            put(f"{sheet}!{column}{row}", [[chance.choice(["zebra", 1, True, 2025, None, "=B2"])]]),
        ]
    )


def contents(index):
    found = [index.vocabulary, index.key_cells]
    for sheet_id, sheet in index.sheets.items():
        for number, page in sheet.pages.items():
            terms = {term for part in page.labels + page.prose + page.keys for term in part.terms}
            found.append((number, page.rows_with(terms), page.extent, page.errors))
        layout = sheet.layout
        found += [layout.marks, layout.headings, layout.titles, [astuple(header) for header in layout.headers]]
        found.append([(profile.area, profile.columns) for profile in sheet.profiles])
        found.append([(run.area, run.formula, run.links, run.untraceable) for run in index.graph.runs(sheet_id)])
        found.append(sorted(index.graph.read_areas(sheet_id)))
        found.append(index.graph.dependents(Region(sheet_id, WHOLE_SHEET)))
    return found


@pytest.mark.parametrize("seed", range(SEEDS))
def test_after_structural_changes_the_repaired_index_equals_a_new_one(seed):
    chance = random.Random(seed)
    index = WorkbookIndex.build(start())
    for _ in range(8):
        workbook = index.workbook
        for _ in range(chance.choice([1, 1, 2, 5])):
            with suppress(Refusal):
                workbook = edited(workbook, random_change(chance, workbook))
        index = index.updated(workbook)
        assert contents(index) == contents(WorkbookIndex.build(workbook))


@pytest.mark.parametrize(
    ("change", "touched"),
    [
        (op.InsertOrDelete(op="insert", sheet="Notes", range="3:3"), []),
        (op.InsertOrDelete(op="delete", sheet="Notes", range="3:40"), []),
        (op.InsertOrDelete(op="insert", sheet="Notes", range="B:B"), []),
        (op.InsertOrDelete(op="delete", sheet="Notes", range="C:C"), ["Note", "Amount", "Comment"]),
        (op.RenameSheet(sheet="Model", to="Plan"), []),
    ],
)
def test_only_rows_whose_texts_changed_are_read_again(change, touched, monkeypatch):
    index = WorkbookIndex.build(start())
    read = []
    terms_of = postings.terms_of
    monkeypatch.setattr(postings, "terms_of", lambda text: read.append(text) or terms_of(text))
    index.updated(edited(index.workbook, change, put("Notes!A600", [["zebra"]])))
    assert read == [*touched, "zebra"]
