"""Two versions of a workbook in one layout, which has the sheets, rows and columns of both."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from gridmate.analysis.engine.calculation import with_cells
from gridmate.analysis.engine.job import Place
from gridmate.analysis.engine.paths import cell_at
from gridmate.errors import Code, Refusal
from gridmate.workbook.addresses import Region
from gridmate.workbook.areas import bounds
from gridmate.workbook.comparison import Alignment, Comparison, SheetPair
from gridmate.workbook.dependencies.resolver import Resolver
from gridmate.workbook.effects import CellEdit
from gridmate.workbook.formulas import Formula
from gridmate.workbook.layers import ARRAYS, TABLES, Array, Table
from gridmate.workbook.line_map import LineMap
from gridmate.workbook.references import range_of
from gridmate.workbook.sheet import EMPTY, Cell, Row, Sheet
from gridmate.workbook.shifting import Shift
from gridmate.workbook.values import same_value
from gridmate.workbook.workbook import DefinedName, Workbook


class Lines(NamedTuple):
    """Rows or columns that only one version has, in that version's addresses. With no `shift`, a whole sheet."""

    sheet: str
    shift: Shift | None


class Edited(NamedTuple):
    sheet: int
    edit: CellEdit
    """In the newer version's addresses."""
    inserted: Lines | None


class Repointed(NamedTuple):
    old: DefinedName
    new: DefinedName
    description: str


class Overlay:
    """All places here are those of the shared layout. A sheet that the newer version has keeps its id and name."""

    def __init__(self, comparison: Comparison) -> None:
        self._alignment = alignment = comparison.alignment
        self._from_old, self._from_new = _into_one_layout(alignment)
        self.edited: dict[Place, Edited] = {}
        self.deleted: dict[Place, Lines] = dict(self._deleted_cells())
        self.recalculated: set[Place] = set()
        self.repointed: list[Repointed] = []
        self.old = replace(self._from_old.new, sheets=tuple(self._old_sheets()), names=self._names())
        self._resolver = Resolver(self.old)
        later = dict.fromkeys(self.deleted, EMPTY) | dict(self._changed_cells(comparison))
        self.new = replace(with_cells(self.old, later), calculation=alignment.new.calculation)

    def place(self, sheet: int, row: int, column: int) -> Place:
        """Of a cell of the newer version."""
        return _moved(self._from_new.pairs[sheet], row, column)

    def address(self, place: Place) -> str:
        """As the user knows it."""
        for alignment, remark in ((self._from_new, ""), (self._from_old, " of the older version")):
            if region := alignment.inverse.region(Region.of_cell(*place)):
                return f"{range_of(alignment.old, region)}{remark}"
        return f"a cell of {self.old.sheets_by_id[place[0]].name}"

    def broken_by(self, place: Place) -> Lines | None:
        """The deleted lines that held a cell which the older formula here names by itself."""
        formula = cell_at(self.old, place).formula
        for reference in formula.references if formula else ():
            area = reference.area(*place[1:])
            sheets = self._resolver.sheets(reference, place[0])
            is_one_cell = not reference.is_range and len(sheets) == 1
            if area and is_one_cell and (lines := self.deleted.get((sheets[0], area.top, area.left))):
                return lines
        return None

    def names_with(self, repointed: list[Repointed]) -> tuple[DefinedName, ...]:
        later = {each.old: each.new for each in repointed}
        return tuple(later.get(name, name) for name in self.old.names)

    def either(self) -> Workbook:
        """A workbook in which each cell and name reads all that it reads in either version. Its values mean nothing."""
        cells = {}
        for place in self.edited:
            old, new = (cell_at(workbook, place) for workbook in (self.old, self.new))
            cells[place] = Cell(0, _both(old.formula, new.formula))
        workbook = with_cells(self.old, cells)
        if not self.repointed:
            return workbook
        both = {
            old: old._replace(formula=_both(old.formula, new.formula) or old.formula) for old, new, _ in self.repointed
        }
        return replace(workbook, names=tuple(both.get(name, name) for name in workbook.names))

    def _deleted_cells(self) -> Iterator[tuple[Place, Lines]]:
        for moved in self._from_old.pairs.values():
            pair = self._alignment.pairs.get(moved.old.id)
            gone = [Lines(moved.old.name, None)]
            if pair:
                gone = [Lines(pair.new.name, shift) for shift in _added_lines(pair.rows.inverse, pair.columns.inverse)]
            for lines in gone:
                cells = moved.old.cells(lines.shift.lines) if lines.shift else moved.old.cells()
                for row, column, _ in cells:
                    yield _moved(moved, row, column), lines

    def _changed_cells(self, comparison: Comparison) -> Iterator[tuple[Place, Cell]]:
        for sheet, edit, _ in comparison.differences.cells:
            place, new = self.place(sheet, edit.row, edit.column), edit.new
            if edit.recalculated:
                self.recalculated.add(place)
                yield place, cell_at(self.old, place)._replace(value=new.value)
            elif edit.old.formula != new.formula or not same_value(edit.old.value, new.value):
                self.edited[place] = Edited(sheet, edit, self._inserted_lines(sheet, edit))
                formula = new.formula and self._from_new.formula(new.formula, sheet, edit.row, edit.column)
                yield place, new._replace(formula=formula)

    def _inserted_lines(self, sheet: int, edit: CellEdit) -> Lines | None:
        name = self._alignment.new.sheets_by_id[sheet].name
        back = self._alignment.inverse.pairs.get(sheet)
        if back is None:
            return Lines(name, None)
        for lines, index in ((back.rows, edit.row), (back.columns, edit.column)):
            if lines.line(index) is None:
                added = next(gap.deleted for gap in lines.gaps if index in gap.deleted)
                return Lines(name, Shift(lines.axis, added.start, len(added)))
        return None

    def _old_sheets(self) -> Iterator[Sheet]:
        earlier = {pair.new.id: pair for pair in self._from_old.pairs.values()}
        for sheet in self._from_old.new.sheets:
            pairs = list(filter(None, (earlier.get(sheet.id), self._from_new.pairs.get(sheet.id))))
            sheet = replace(
                sheet,
                excluded=any(pair.old.excluded for pair in pairs),
                rows_left_out=max(pair.old.rows_left_out for pair in pairs),
                layers={ARRAYS.name: _arrays(pairs), TABLES.name: _tables(pairs)},
            )
            pair = earlier.get(sheet.id)
            if pair is None or sheet.excluded:
                yield sheet
            elif self._from_old.moves_references:
                yield sheet.with_rows(self._moved_rows(pair))
            else:
                yield replace(
                    sheet, pages=pair.old.pages, cell_count=pair.old.cell_count, cell_bytes=pair.old.cell_bytes
                )

    def _moved_rows(self, pair: SheetPair) -> Iterator[tuple[int, Row]]:
        for number, row in pair.old.rows():
            formulas = tuple(
                formula and self._from_old.formula(formula, pair.old.id, number, column)
                for column, formula in zip(row.columns, row.formulas, strict=True)
            )
            columns = row.columns
            if pair.columns.gaps:
                columns = tuple(_line(pair.columns, column) for column in columns)
            yield _line(pair.rows, number), Row(columns, row.values, formulas, row.formats)

    def _names(self) -> tuple[DefinedName, ...]:
        """The older meanings. A name that only one version has is defined in both, so it is no cause of its own."""
        names = {_key(moved): (name, moved) for name, moved in _moved_names(self._from_old)}
        for name, moved in _moved_names(self._from_new):
            before, old = names.setdefault(_key(moved), (name, moved))
            if before is not name and self._alignment.formula(before.formula, None) != name.formula:
                self.repointed.append(Repointed(old, moved, f"{before.refers_to} → {name.refers_to}"))
        return tuple(moved for _, moved in names.values())


def _into_one_layout(alignment: Alignment) -> tuple[Alignment, Alignment]:
    """From each version to a workbook of empty sheets. Where lines both went and came, those that went stand first."""
    new = alignment.new
    sheets = [Sheet(sheet.id, sheet.name) for sheet in new.sheets]
    from_new = {sheet.id: SheetPair(sheet, empty) for sheet, empty in zip(new.sheets, sheets, strict=True)}
    from_old: list[SheetPair] = []
    for sheet in alignment.old.sheets:
        pair = alignment.pairs.get(sheet.id)
        if pair:
            empty = from_new[pair.new.id].new
            old_rows, new_rows = _widened(pair.rows)
            old_columns, new_columns = _widened(pair.columns)
            from_old.append(SheetPair(sheet, empty, old_rows, old_columns))
            from_new[empty.id] = SheetPair(pair.new, empty, new_rows, new_columns)
            continue
        spare_id = max(each.id for each in sheets) + 1
        empty = Sheet(spare_id, f"Deleted {spare_id}" if new.find_sheet(sheet.name) else sheet.name)
        # It stays after the sheet that it followed, so that a span such as Jan:Dec!A1 takes it in.
        sheets.insert(sheets.index(from_old[-1].new) + 1 if from_old else 0, empty)
        from_old.append(SheetPair(sheet, empty))
    old = alignment.old
    layout = Workbook(tuple(sheets), (), old.calculation, old.iterative or new.iterative, new.date1904)
    return Alignment(old, layout, from_old), Alignment(new, layout, from_new.values())


def _widened(lines: LineMap) -> tuple[LineMap, LineMap]:
    """The inserts that give each version the lines of the other. They are made from the bottom up."""
    gaps = lines.gaps[::-1]
    into_old = (Shift(lines.axis, deleted.stop, len(inserted)) for deleted, inserted in gaps if inserted)
    into_new = (Shift(lines.axis, inserted.start, len(deleted)) for deleted, inserted in gaps if deleted)
    return LineMap.of_shifts(lines.axis, into_old), LineMap.of_shifts(lines.axis, into_new)


def _added_lines(*maps: LineMap) -> Iterator[Shift]:
    for lines in maps:
        for _, inserted in lines.gaps:
            if inserted:
                yield Shift(lines.axis, inserted.start, len(inserted))


def _moved(pair: SheetPair, row: int, column: int) -> Place:
    return pair.new.id, _line(pair.rows, row), _line(pair.columns, column)


def _line(lines: LineMap, index: int) -> int:
    moved = lines.line(index)
    if moved is None:
        raise Refusal(Code.TOO_LARGE, f"The two versions together have more {lines.axis} than a sheet can hold.")
    return moved


def _arrays(pairs: list[SheetPair]) -> tuple[Array, ...]:
    """Of two that begin in one cell, the older."""
    arrays: dict[tuple[int, int], Array] = {}
    for pair in pairs:
        for array in pair.old.arrays:
            if area := pair.area(array.area):
                arrays.setdefault(area[:2], array._replace(area=area))
    return tuple(arrays.values())


def _tables(pairs: list[SheetPair]) -> tuple[Table, ...]:
    """A table has the rows of both versions. Those that one lacks are empty there."""
    tables: dict[str, Table] = {}
    for pair in pairs:
        for table in pair.old.items(TABLES) or ():
            if area := pair.area(table.area):
                if other := tables.get(table.name.casefold()):
                    area = bounds(area, other.area)
                tables[table.name.casefold()] = table._replace(sheet=pair.new.id, area=area)
    return tuple(tables.values())


def _moved_names(alignment: Alignment) -> Iterator[tuple[DefinedName, DefinedName]]:
    for name in alignment.old.names:
        home = None if name.sheet is None else alignment.pairs[name.sheet].new.id
        yield name, DefinedName(name.name, alignment.formula(name.formula, None), home)


def _key(name: DefinedName) -> tuple[str, int | None]:
    return name.name.casefold(), name.sheet


def _both(one: Formula | None, other: Formula | None) -> Formula | None:
    """Their sum."""
    if not (one and other):
        return one or other
    joint = f"{one.literals[-1]}+{other.literals[0][1:]}"
    return Formula((*one.literals[:-1], joint, *other.literals[1:]), one.references + other.references)
