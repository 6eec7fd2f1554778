"""The model's own checks, where they fail."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping

from gridmate.analysis.audit.findings import Finding
from gridmate.context.index import WorkbookIndex
from gridmate.text.phrases import excerpt
from gridmate.workbook.addresses import Area, Region
from gridmate.workbook.areas import bounds
from gridmate.workbook.comparison import Differences
from gridmate.workbook.dependencies.runs import Run
from gridmate.workbook.formula_text import normalised, tokens
from gridmate.workbook.layout.display import show_value
from gridmate.workbook.sheet import Cell, Sheet
from gridmate.workbook.values import Value, is_number

# Less than half a cent is rounding.
_TOLERANCE = 0.005
_CHECK_LABEL = re.compile(
    r"(?<!average )(?<!sanity )(?<!sense )\b(?:che?cks?|chk)\b(?! (?:size|amount|no|number))"
    r"|\b(?:proof|imbalance|out of balance|balanced|tie[- ]out|(?:must|should) be zero|cuadre|contrôle|kontrolle)\b",
    re.IGNORECASE,
)
_FAILURE = re.compile(
    r"\W*(?:err(?:or)?s?|fail(?:s|ed)?|check|mismatch|unbalanced|not? (?:ok|balanced?)|out of balance)\W*",
    re.IGNORECASE,
)
# How `IF(test, 1, 0)` and its like end, and what each gives when the test is true.
_FLAG_ENDINGS = {",1,0)": 1, ",0,1)": 0}


def may_fail_a_check(sheet: Sheet) -> bool:
    """Far quicker than laying the sheet out. Without a check's label or a word of failure, it has none that fails."""
    texts = {value for _, row in sheet.rows() for value in row.values if isinstance(value, str)}
    return any(_CHECK_LABEL.search(text[:200]) or _FAILURE.fullmatch(text) for text in texts)


def failing_checks(index: WorkbookIndex, sheets: Container[int] | None = None) -> Iterator[Finding]:
    for run in index.graph.runs():
        if sheets is not None and run.sheet not in sheets:
            continue
        if failing := list(_failing_cells(index, run)):
            assert run.formula
            sheet, first = index.workbook.sheets_by_id[run.sheet], failing[0]
            value = excerpt(show_value(sheet.cell(first.top, first.left)))
            where = f" in {len(failing):,} cells, from {first} on" if len(failing) > 1 else ""
            message = f"The check fails{where}: {excerpt(run.formula.text(first.top, first.left))} gives {value}."
            yield Finding("failing_check", "high", Region(run.sheet, bounds(*failing)), message)


def new_failures_first(
    index: WorkbookIndex, failing: Iterable[Finding], change: Differences
) -> list[tuple[Finding, bool]]:
    """Each failing check, with whether all of its cells that fail did so before the change too."""
    checks = list(failing)
    old = {(sheet, edit.row, edit.column): edit.old for sheet, edit, _ in change.cells} if checks else {}
    judged = [(check, _failed_before(index, check.region, old)) for check in checks]
    return sorted(judged, key=lambda pair: pair[1])


def _failed_before(index: WorkbookIndex, check: Region, old: Mapping[tuple[int, int, int], Cell]) -> bool:
    run = index.graph.run_at(check.sheet, check.area.top, check.area.left)
    fails = _test_of(index, run) if run else None
    assert fails
    for row, column, cell in index.workbook.sheets_by_id[check.sheet].cells(check.area):
        before = old.get((check.sheet, row, column), cell)
        if fails(cell.value) and not (before.formula and fails(before.value)):
            return False
    return True


def _failing_cells(index: WorkbookIndex, run: Run) -> Iterator[Area]:
    if fails := _test_of(index, run):
        for row, column, cell in index.workbook.sheets_by_id[run.sheet].cells(run.area):
            if fails(cell.value):
                yield Area.of_cell(row, column)


def _test_of(index: WorkbookIndex, run: Run) -> Callable[[Value], bool] | None:
    """Whether a value of these formulas is a failure. None if they are no check."""
    if not run.formula or not run.links:
        return None
    shape = "_".join(run.formula.literals)
    names_a_failure = '"' in shape and any(_FAILURE.fullmatch(t.text) for t in tokens(shape) if t.kind == "string")
    if not names_a_failure and not re.search(r"[-=<>]", shape[1:]):
        return None
    naming = index.naming(run.sheet, run.area.top, run.area.left)
    is_labelled = bool(_CHECK_LABEL.search(f"{naming.label[:200]}\n{naming.header[:200]}"))
    if not is_labelled and not names_a_failure:
        return None
    code = normalised("".join(token.text for token in tokens(shape) if token.kind != "string"))

    def fails(value: Value) -> bool:
        if isinstance(value, str):
            return bool(_FAILURE.fullmatch(value))
        return is_labelled and _fails(value, code)

    return fails


def _fails(value: Value, code: str) -> bool:
    """A comparison should say that its sides agree, and a difference should be nothing."""
    if code.startswith(("=IF(", "=+IF(")) and code[-5:] in _FLAG_ENDINGS:
        value = value == _FLAG_ENDINGS[code[-5:]]
    if isinstance(value, bool):
        tests_for_a_fault = "<>" in code or (">" in code and "ABS(" in code)
        return value == tests_for_a_fault
    is_difference = "-" in code and "*" not in code and "/" not in code
    return is_difference and is_number(value) and abs(value) > _TOLERANCE
