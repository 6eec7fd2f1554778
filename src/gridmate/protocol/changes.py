"""Every change that a client can make to a mirror, as it travels in an `edit` frame."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, Field, SerializerFunctionWrapHandler, Strict, model_serializer, model_validator

from gridmate.errors import Refusal
from gridmate.protocol.cell_error import CellError as CellError
from gridmate.protocol.model import Model
from gridmate.workbook.addresses import MAX_COLUMNS, MAX_ROWS, Area

# Excel's own limit for a cell.
MAX_TEXT_CHARS = 32_767
# Far above any real workbook. Excel itself has no limit.
MAX_SHEETS = 2_000
# Twice Excel's limit, since a formula grows when its sheets get longer names.
MAX_FORMULA_CHARS = 16_384
# Beyond this, a double cannot hold every whole number.
_EXACT_INTEGERS = 2**53

EditSource = Literal["user", "coauthor", "assistant", "unknown", "load"]
Author = EditSource | Literal["away", "reload"]
"""An edit's source, `away` for what a later sync found, or `reload` for a newer file loaded over an older one."""


Visibility = Literal["visible", "hidden", "very_hidden"]
ArrayKind = Literal["spill", "array", "data_table"]
Calculation = Literal["automatic", "automatic_except_tables", "manual"]
Tracking = Literal["live", "no_answer", "cell_edit_mode", "failing"]


def _check_area(text: str) -> str:
    try:
        Area.parse(text)
    except Refusal as refusal:
        raise ValueError(refusal.message) from None
    return text


def _check_lines(text: str) -> str:
    area = Area.parse(text)
    if area.width != MAX_COLUMNS and area.height != MAX_ROWS:
        raise ValueError(f"{text!r} is neither whole rows, such as 3:5, nor whole columns, such as C:D")
    return text


Address = Annotated[str, Field(max_length=40), AfterValidator(_check_area)]
WholeLines = Annotated[Address, AfterValidator(_check_lines)]
Name = Annotated[str, Field(min_length=1, max_length=255)]
FormulaText = Annotated[str, Field(pattern="^=", max_length=MAX_FORMULA_CHARS)]
NumberFormat = Annotated[str, Field(max_length=512)]
CellValue = Annotated[
    Annotated[int, Strict(), Field(ge=-_EXACT_INTEGERS, le=_EXACT_INTEGERS)]
    | Annotated[float, Strict(), Field(allow_inf_nan=False)]
    | Annotated[str, Strict(), Field(max_length=MAX_TEXT_CHARS)]
    | Annotated[bool, Strict()]
    | CellError
    | None,
    Field(union_mode="left_to_right"),
]
_Item = TypeVar("_Item")
# A frame of a million bad cells is refused at its first.
Grid = Annotated[list[Annotated[list[_Item], Field(fail_fast=True)]], Field(fail_fast=True)]


class SetSheet(Model):
    """Adds the sheet, or updates what is given."""

    op: Literal["sheet"] = "sheet"
    sheet: Name
    position: Annotated[int, Field(ge=0, le=MAX_SHEETS)] | None = None
    """Its place among the sheets, from 0."""
    visibility: Visibility | None = None
    excluded: bool | None = None
    """An excluded sheet keeps its name, but the hub drops and refuses its cells."""
    rows_left_out: Annotated[int, Field(ge=0, le=MAX_ROWS)] | None = None
    """How many rows at its end the client does not send, because the workbook is over the cell limit."""


class RenameSheet(Model):
    op: Literal["rename_sheet"] = "rename_sheet"
    sheet: Name
    to: Name


class DropSheet(Model):
    op: Literal["drop_sheet"] = "drop_sheet"
    sheet: Name


class SetCells(Model):
    """Replaces a rectangle."""

    op: Literal["cells"] = "cells"
    sheet: Name
    at: Address
    """The top left cell."""
    values: Grid[CellValue]
    formulas: Grid[FormulaText | None] | None = None
    """Without it, all the cells are constants."""
    formats: Grid[NumberFormat | None] | None = None
    """Without it, the cells keep their number formats. Null is General."""

    @model_validator(mode="after")
    def _is_a_rectangle(self) -> Self:
        if not self.values or not self.values[0]:
            raise ValueError("values must hold at least one cell")
        height, width = len(self.values), len(self.values[0])
        for name, grid in (("values", self.values), ("formulas", self.formulas), ("formats", self.formats)):
            if grid is not None and (len(grid) != height or set(map(len, grid)) != {width}):
                raise ValueError(f"{name} must be {height} rows of {width} cells each")
        corner = Area.parse(self.at)
        if corner.top + height - 1 > MAX_ROWS or corner.left + width - 1 > MAX_COLUMNS:
            raise ValueError(f"values placed at {self.at} run past the edge of the sheet")
        return self


class Clear(Model):
    op: Literal["clear"] = "clear"
    sheet: Name
    range: Address


class InsertOrDelete(Model):
    """Whole rows (`3:5`) or columns (`C:D`). Cells move, and references follow."""

    op: Literal["insert", "delete"]
    sheet: Name
    range: WholeLines


class NameEntry(Model):
    name: Name
    refers_to: FormulaText
    sheet: Name | None = None
    """The sheet that the name is local to."""


class SetNames(Model):
    """Replaces all defined names."""

    op: Literal["names"] = "names"
    names: Annotated[list[NameEntry], Field(max_length=100_000)]


class TableEntry(Model):
    name: Name
    sheet: Name
    range: Address
    """The whole table, with its header and totals rows."""
    header: bool = True
    totals: bool = False


class SetTables(Model):
    """Replaces all tables."""

    op: Literal["tables"] = "tables"
    tables: Annotated[list[TableEntry], Field(max_length=10_000)]


class SetLayer(Model):
    """The base of every change that replaces one sheet's items in a layer. `op` is the layer's name."""

    op: str
    sheet: Name

    @model_serializer(mode="wrap")
    def _keep_null(self, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        """Frames are written without their nulls, but here one says that the layer is unread.

        A return type would replace the model's schema.
        """
        return serialize(self) | {name: None for name, value in self if value is None}


class ArrayEntry(Model):
    range: Address
    kind: ArrayKind


class SetArrays(SetLayer):
    """Replaces the sheet's spills, array formulas and data tables. Only the first cell of each has the formula."""

    op: Literal["arrays"] = "arrays"
    arrays: list[ArrayEntry]


class SetMerges(SetLayer):
    """Replaces the sheet's merged ranges."""

    op: Literal["merges"] = "merges"
    ranges: list[Address] | None
    """Null from a host that cannot read them, which makes them unread."""


Text = Annotated[str, Field(max_length=MAX_TEXT_CHARS)]
Word = Annotated[str, Field(pattern="^[a-z0-9_]{1,40}$")]
Color = Annotated[str, Field(pattern="^#[0-9A-Fa-f]{6}$"), AfterValidator(str.upper)]
Ranges = Annotated[list[Address], Field(min_length=1)]
Operator = Literal["between", "not_between", "=", "<>", ">", ">=", "<", "<="]


class SetItems(SetLayer):
    """A layer's `items` on a sheet. Null, from a host that cannot read them, makes them unread."""

    items: Sequence[Model] | None


class SetItemsWithin(SetItems):
    """The base of the layers that can also be sent in parts."""

    within: Address | None = None
    """Replaces only what lies in this range. A layer that is unread stays so, since the rest is still unknown."""


class ReplyEntry(Model):
    text: Text
    author: Text = ""
    date: Annotated[str, Field(pattern="^([0-9]{4}-[0-9]{2}-[0-9]{2})?$")] = ""
    """Such as `2026-03-31`."""


class CommentEntry(ReplyEntry):
    range: Address
    resolved: bool = False
    replies: list[ReplyEntry] = []


class SetComments(SetItemsWithin):
    """Threaded comments."""

    op: Literal["comments"] = "comments"
    items: list[CommentEntry] | None


class NoteEntry(Model):
    range: Address
    text: Text
    author: Text = ""


class SetNotes(SetItemsWithin):
    """Notes, which Excel once called comments."""

    op: Literal["notes"] = "notes"
    items: list[NoteEntry] | None


class HiddenEntry(Model):
    range: WholeLines


class SetHidden(SetItemsWithin):
    """Rows and columns that are hidden: by hand, by a filter or in a closed group. `within` is rows or columns."""

    op: Literal["hidden"] = "hidden"
    items: list[HiddenEntry] | None
    within: WholeLines | None = None


class GroupEntry(Model):
    range: WholeLines
    level: Annotated[int, Field(ge=1, le=7)] = 1
    """How many groups these lines are in. No line is in two entries."""


class SetGroups(SetItemsWithin):
    """Grouped rows and columns. `within` is rows or columns."""

    op: Literal["groups"] = "groups"
    items: list[GroupEntry] | None
    within: WholeLines | None = None


class CriterionEntry(Model):
    column: FormulaText
    """Such as `=$C:$C`."""
    kind: Word
    """`values`, `custom`, `top_items`, `top_percent`, `bottom_items`, `bottom_percent`, `dynamic`, `cell_color`,
    `font_color` or `icon`."""
    values: list[Text] = []
    """The values that are shown, with "" for blanks; or one or two tests such as `>5`; or a count, period or colour."""
    match_all: bool = False
    """Whether both of two tests must hold."""


class FilterEntry(Model):
    range: Address
    """With its header row."""
    table: Name | None = None
    criteria: list[CriterionEntry] = []


class SetFilters(SetItems):
    """The sheet's own filter, and those of its tables that have criteria."""

    op: Literal["filters"] = "filters"
    items: list[FilterEntry] | None


class ValidationEntry(Model):
    ranges: Ranges
    kind: Literal["list", "whole", "decimal", "date", "time", "text_length", "custom", "any"]
    operator: Operator | None = None
    formulas: Annotated[list[FormulaText], Field(max_length=2)] = []
    """Its bounds, such as `=0`, its test, or a list's source; as the first cell of the first range sees them."""
    choices: list[Text] = []
    """A list that was typed in."""
    dropdown: bool = True
    allow_blank: bool = True
    prompt_title: Text = ""
    prompt: Text = ""
    alert: Literal["stop", "warning", "information", "none"] = "stop"
    alert_title: Text = ""
    alert_text: Text = ""


class SetValidations(SetItemsWithin):
    op: Literal["validations"] = "validations"
    items: list[ValidationEntry] | None


class ThresholdEntry(Model):
    kind: Word
    """`min`, `max`, `number`, `percent`, `percentile`, `formula` or `automatic`."""
    formula: FormulaText | None = None
    color: Color | None = None


class ConditionalFormatEntry(Model):
    ranges: Ranges
    kind: Word
    """`formula`, `cell_value`, `contains`, `not_contains`, `begins_with`, `ends_with`, `top_items`, `top_percent`,
    `bottom_items`, `bottom_percent`, `color_scale`, `data_bar`, `icon_set`; or one of Office.js's preset criteria,
    such as `duplicate_values`, `above_average`, `blanks` or `last_week`."""
    operator: Operator | None = None
    formulas: Annotated[list[FormulaText], Field(max_length=2)] = []
    """Its test or its bounds, as the first cell of the first range sees them."""
    argument: Text = ""
    """The text to look for, the count or percentage, or the name of the icon set."""
    thresholds: list[ThresholdEntry] = []
    fill: Color | None = None
    """For a data bar, the bar's colour."""
    font: Color | None = None
    bold: bool = False
    italic: bool = False
    strike: bool = False
    number_format: NumberFormat | None = None
    stop: bool = False
    """Where it holds, no later rule applies."""


class SetConditionalFormats(SetItems):
    """In order of priority."""

    op: Literal["conditional_formats"] = "conditional_formats"
    items: list[ConditionalFormatEntry] | None


class ColorEntry(Model):
    ranges: Ranges
    fill: Color | None = None
    font: Color | None = None
    strike: bool = False


class SetColors(SetItemsWithin):
    """Cells' own fills, font colours and strike-through, with themes resolved. No cell is in two ranges.

    A white fill and a black font count as none, since Office.js does not tell them apart.
    """

    op: Literal["colors"] = "colors"
    items: list[ColorEntry] | None


class SeriesEntry(Model):
    name: Text = ""
    name_from: FormulaText | None = None
    """The cell that gives the name, in place of `name`."""
    values: FormulaText | None = None
    """Such as `=Model!$C$5:$H$5`, always with the sheet and dollar signs. Null if the host cannot tell."""
    categories: FormulaText | None = None
    """For a scatter chart, the x values."""
    type: Word | None = None
    """Where it is not the chart's."""


class ChartEntry(Model):
    name: Text
    range: Address | None = None
    """The cells that it covers, if the host can tell."""
    tab: Name | None = None
    """The chart sheet that it has to itself. Such a chart is sent with the sheet that it reads first."""
    type: Word
    """Such as `line`, `column`, `bar`, `pie`, `scatter`, `area` or `waterfall`."""
    stacking: Literal["none", "stacked", "percent"] = "none"
    title: Text = ""
    title_from: FormulaText | None = None
    """The cell that gives the title, in place of `title`."""
    category_title: Text = ""
    value_title: Text = ""
    series: list[SeriesEntry] = []


class SetCharts(SetItems):
    op: Literal["charts"] = "charts"
    items: list[ChartEntry] | None


class PivotValueEntry(Model):
    field: Text
    summary: Word = "sum"
    """Such as `sum`, `count` or `average`."""


class PivotEntry(Model):
    name: Text
    range: Address
    source: FormulaText | None = None
    """Such as `=Data!$A$1:$F$900` or `=Sales`. Null if it is outside the workbook, or the host cannot tell."""
    rows: list[Text] = []
    columns: list[Text] = []
    filters: list[Text] = []
    values: list[PivotValueEntry] = []
    filtered: list[Text] = []
    """The fields that are known to leave some of their items out."""


class SetPivots(SetItems):
    op: Literal["pivots"] = "pivots"
    items: list[PivotEntry] | None


class ProtectionEntry(Model):
    range: Address | None = None
    """Null for the protection of the sheet itself. Otherwise, cells that it leaves unlocked."""
    allows: list[Word] = []
    """What users may still do, such as `format_cells`, `insert_rows`, `sort` or `auto_filter`."""


class SetProtection(SetItems):
    """Empty for a sheet that is not protected."""

    op: Literal["protection"] = "protection"
    items: list[ProtectionEntry] | None


class ObjectEntry(Model):
    kind: Word
    """Such as `picture`, `shape`, `text_box`, `control`, `slicer` or `sparkline`. `macros`, `data_connection` and
    `data_model` belong to the workbook, and are sent with every sheet."""
    name: Text = ""
    range: Address | None = None
    text: Text = ""


class SetObjects(SetItems):
    """All else that a sheet holds. The hub knows that it is there, and any text on it, and no more."""

    op: Literal["objects"] = "objects"
    items: list[ObjectEntry] | None


class SetProperties(Model):
    """Updates what is given."""

    op: Literal["properties"] = "properties"
    calculation: Calculation | None = None
    iterative: bool | None = None
    date1904: bool | None = None
    tracking: Tracking | None = None
    """`live`, or why the host cannot read the workbook just now. A sync begins as `live`."""
    saved_values_outdated: bool | None = None
    """Cells were edited, and the host cannot recalculate data tables, links to other files or some functions."""
    values_only: bool | None = None
    """The cells come from a file whose formulas, names, formats and errors cannot be read, so any may be calculated."""
    calculated: bool | None = None
    """True says that the workbook has been calculated since its last edit, and that every new value has been sent."""


class SheetExtent(Model):
    sheet: Name
    range: Address | None = None
    """Null for a sheet with no cells."""


class SyncBegin(Model):
    """The client will now send the whole workbook, less bands that it knows are equal.

    These become the workbook's sheets, in this order. Other sheets, and cells outside these ranges, go. Layers that
    have `items` are unread until they are sent again.
    """

    op: Literal["sync_begin"] = "sync_begin"
    sheets: Annotated[list[SheetExtent], Field(max_length=MAX_SHEETS)]
    writes: Annotated[dict[Word, Annotated[str, Field(max_length=200)] | None], Field(max_length=200)] | None = None
    """The `op` of each write that the client knows, with null if it can make it, and otherwise with the reason why not.

    A client that does not say is sent only `put`, `insert`, `delete`, `add_sheet`, `delete_sheet`, `rename_sheet` and
    `name`. One that offers no undo gives the reason under `undo`.
    """
    unseen: Annotated[list[Word], Field(max_length=20)] | None = None
    """What the client cannot see, and so leaves out of the layers that it does send.

    The hub knows `chart_tabs`, `sparklines`, `macros`, `data_connections` and `pivot_filters`.
    """


class SyncEnd(Model):
    op: Literal["sync_end"] = "sync_end"


Change = Annotated[
    SetSheet
    | RenameSheet
    | DropSheet
    | SetCells
    | Clear
    | InsertOrDelete
    | SetNames
    | SetTables
    | SetArrays
    | SetMerges
    | SetComments
    | SetNotes
    | SetHidden
    | SetGroups
    | SetFilters
    | SetValidations
    | SetConditionalFormats
    | SetColors
    | SetCharts
    | SetPivots
    | SetProtection
    | SetObjects
    | SetProperties
    | SyncBegin
    | SyncEnd,
    Field(discriminator="op"),
]
