"""The parts that a restore is made of, beside the ordinary edits of structure. None of them is offered as a kind."""

from collections.abc import Container, Iterable, Iterator

from gridmate.proposals.contents import Position, content_of, show
from gridmate.proposals.edits.cells import show_old
from gridmate.proposals.edits.structure import AddSheetEdit, DeleteEdit, DeleteSheetEdit
from gridmate.proposals.formula_access import FormulaAccess
from gridmate.proposals.plan import PlannedEdit, Planner
from gridmate.proposals.writes import NameRevert, WriteStep
from gridmate.proposals.writes.undo import find_name
from gridmate.protocol.proposals import Caution, DefineName, EditInput, Held, PutCells
from gridmate.workbook.addresses import WHOLE_SHEET, Area, Region, quote_sheet
from gridmate.workbook.areas import areas_of, bounds_of_cells
from gridmate.workbook.formulas import Formula
from gridmate.workbook.references import try_locate
from gridmate.workbook.sheet import Cell, Sheet
from gridmate.workbook.workbook import Workbook


class _Part(PlannedEdit):
    """It is given its place, and so reads none from an input."""

    def __init__(self, planner: Planner, sheet: Sheet, area: Area = WHOLE_SHEET, content: str = "") -> None:
        self._place = sheet, area
        super().__init__(EditInput(range="", kind="", content=content), planner)

    def locate(self, workbook: Workbook) -> tuple[Sheet, Area]:
        return self._place


class RestoredContents(_Part):
    sets_contents = True
    feeds_formulas = True

    def __init__(self, planner: Planner, sheet: Sheet, wanted: dict[Position, Cell]) -> None:
        super().__init__(planner, sheet, bounds_of_cells(wanted))
        self._wanted = wanted

    def plan(self, planner: Planner) -> None:
        self.cells = {at: content_of(cell, *at) for at, cell in self._wanted.items()}
        old = (self.sheet.cell(*at) for at in self.cells)
        planner.count(len(self.cells), sum(len(str(each)) for each in (*self.cells.values(), *(c.value for c in old))))
        _claim(planner, self.sheet, self.cells)
        planner.put(self.sheet, "content", self.cells)

    def describe(self) -> str:
        return ""

    def loss(self) -> Caution | None:
        formulas = dict.fromkeys(cell.formula for cell in self._wanted.values() if cell.formula)
        return _outside(self.stage.after, formulas)

    def links(self) -> list[Region]:
        with_formulas = (at for at, cell in self._wanted.items() if cell.formula)
        return [Region(self.sheet.id, area) for area in areas_of(with_formulas)]

    def shown_cells(self) -> Iterator[tuple[Position, str, str]]:
        date1904 = self.stage.before.date1904
        for at, new in self.cells.items():
            yield at, show_old(self, at), show(new, self._wanted[at].format, date1904)


class RestoredFormats(_Part):
    def __init__(
        self, planner: Planner, sheet: Sheet, wanted: dict[Position, Held], rewritten: Container[Position]
    ) -> None:
        """Cells that are `rewritten` show in the preview already, in their old format."""
        super().__init__(planner, sheet, bounds_of_cells(wanted))
        self._wanted = wanted
        self.cells = {at: code for at, code in wanted.items() if at not in rewritten}

    def plan(self, planner: Planner) -> None:
        planner.count(len(self._wanted))
        _claim(planner, self.sheet, self._wanted)
        planner.put(self.sheet, "number_format", self._wanted)

    def describe(self) -> str:
        return ""

    def shown_cells(self) -> Iterator[tuple[Position, str, str]]:
        for at, code in self.cells.items():
            yield at, f"Format {self.sheet.cell(*at).format or 'General'}", f"Format {code or 'General'}"


class RestoredName(_Part):
    structural = True
    needs_cells = False

    @classmethod
    def names_defined(cls, asked: EditInput) -> list[str]:
        return [asked.content]

    def __init__(self, planner: Planner, sheet: Sheet, write: DefineName) -> None:
        super().__init__(planner, sheet, content=write.name)
        self._write = write

    def plan(self, planner: Planner) -> None:
        write = self._write
        now = find_name(planner.workbook, write.name, write.sheet)
        inverse = write.model_copy(update={"refers_to": now.refers_to if now else None})
        planner.count(1, len(write.refers_to or ""))
        planner.take(WriteStep(write=write, names=[NameRevert(write=inverse, only_if=write.refers_to)]))

    def describe(self) -> str:
        if refers_to := self._write.refers_to:
            return f"Define the name {self._write.name} as {refers_to[1:200]}"
        return f"Remove the name {self._write.name}"

    def loss(self) -> Caution | None:
        refers_to = self._write.refers_to
        return _outside(self.stage.after, [Formula.parse(refers_to, 1, 1)]) if refers_to else None

    def links(self) -> list[Region]:
        refers_to, workbook = self._write.refers_to, self.stage.before
        if not refers_to:
            return []
        if region := try_locate(workbook, refers_to.removeprefix("=")):
            return [region]
        # The name is a formula, which may read any cell.
        return [Region(sheet.id, WHOLE_SHEET) for sheet in workbook.sheets]

    def is_foreseeable(self) -> bool:
        return False


class RestoredSheet(AddSheetEdit):
    """At its old place, on which a formula over a run of sheets depends."""

    def __init__(self, planner: Planner, name: str, position: int) -> None:
        super().__init__(EditInput(range="", kind="", content=name), planner)
        self._write.position = position


class RemovedLines(DeleteEdit):
    def loss(self) -> Caution | None:
        """The restore counts what is lost, since its later parts mend formulas that this one breaks."""
        return None


class RemovedSheet(DeleteSheetEdit):
    def __init__(self, planner: Planner, sheet: Sheet) -> None:
        super().__init__(EditInput(range=quote_sheet(sheet.name), kind="", content=""), planner)

    def check_deletable(self, workbook: Workbook, *, can_undo: bool) -> None:
        """The restore says what cannot come back."""

    def check_broken(self, planner: Planner, lost: PutCells) -> None:
        """The restore has mended what it could, and judges the rest."""

    def loss(self) -> Caution | None:
        return None


def _claim(planner: Planner, sheet: Sheet, cells: Iterable[Position]) -> None:
    """Refuses a locked cell, and makes the cells targets."""
    for area in areas_of(cells):
        planner.check_unlocked(sheet, area)
        planner.target(sheet, area)


def _outside(workbook: Workbook, formulas: Iterable[Formula]) -> Caution | None:
    access = FormulaAccess(workbook)
    for formula in formulas:
        if way := access.outside(formula):
            return Caution(kind="outside", message=f"A formula that comes back {way}.")
    return None
