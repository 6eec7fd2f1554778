"""Writes what a recalculation found: values, the sizes of spills, and which cells are left for Excel."""

from gridmate.files.editing.book import EditedBook
from gridmate.files.editing.markup import tag
from gridmate.files.package import is_on
from gridmate.protocol.changes import CellError
from gridmate.workbook.results import Position, Results
from gridmate.workbook.values import SAVED_ERRORS


def spilling_formulas(book: EditedBook, name: str) -> set[Position]:
    """The sheet's formulas that work on whole arrays. Any other takes one cell of a range where it needs one value."""
    sheet = book.sheet(name)
    if b' cm="' not in book.parts.content(sheet.part):
        return set()
    return {position for position, array in sheet.contents.arrays.items() if array.kind == "spill"}


def is_unfinished(book: EditedBook) -> bool:
    """Cells were left for Excel. If all were, only this tells the file from one that was never calculated."""
    settings = book.root.find(tag("calcPr"))
    return settings is not None and not is_on(settings.get("calcCompleted", "1"))


def write_results(book: EditedBook, results: Results) -> None:
    for name, found in results.sheets.items():
        contents = book.sheet(name).contents
        for area in found.spills.values():
            contents.set_spill(area)
        for (row, column), value in sorted(found.values.items()):
            contents.set_result(row, column, value)
            # It is saved as #VALUE!, and Excel would show that until it next calculates the cell.
            if isinstance(value, CellError) and value.error not in SAVED_ERRORS:
                book.child("calcPr").set("fullCalcOnLoad", "1")
    if not results.is_complete:
        book.child("calcPr").attrib.update({"fullCalcOnLoad": "1", "calcCompleted": "0"})
