"""Writes that the model proposes, the user decides on, and one pane carries out."""

from typing import Annotated, Literal

from pydantic import Field, Strict

from gridmate.protocol.changes import Address, CellError, InsertOrDelete, PivotEntry, RenameSheet, WholeLines
from gridmate.protocol.model import Model
from gridmate.protocol.objects import ChartReading, ChartToRead, ChartWrite, ObjectReading, Picture
from gridmate.protocol.rules import Reorder, RuleReading, RuleWrite

MAX_NOTES = 20
MAX_NOTE_CHARS = 2_000

ProposalStatus = Literal[
    "pending", "approved", "writing", "applied", "partial", "failed", "unconfirmed", "rejected", "expired", "cancelled"
]
UNCLAIMED = ("pending", "approved")
OPEN = (*UNCLAIMED, "writing")
Aspect = Literal["content", "number_format", "bold", "italic", "color", "fill", "align"]


class CellPreview(Model):
    """One cell before and after, as text to show. An empty string is an empty cell."""

    cell: str
    label: str
    before: str
    after: str


class Caution(Model):
    """A reason why an edit waits for a click in every mode."""

    kind: Literal["outside", "overwrites", "deletes", "circular", "left_out", "large", "moves", "protected"]
    message: str


class Need(Model):
    """Another edit of the proposal, without which this one would go wrong."""

    edit: int
    """Its place, from 0."""
    message: str
    """What to tell a user who accepts this edit and not that one."""


class EditInput(Model):
    """What an edit asks for. A field that a kind needs beside these goes here, so that a proposal keeps it."""

    range: str
    kind: str
    content: str
    type: str = ""
    """Of a chart."""
    at: str = ""
    """Where a chart or a pivot table goes."""
    when: str = ""
    """The formula of a conditional format or of validation."""


class ProposalRequest(Model):
    """`POST /api/workbooks/{id}/proposals`, which gives the pending `Proposal`. No model is called.

    To go back, an edit has the `kind` `restore`, and a version's number or name as its `content`. Its `range` is cells,
    a sheet's name, `*` for the whole workbook, or the `restore` that a comparison gives for what was deleted.
    """

    summary: str
    edits: list[EditInput]
    version: Annotated[int, Field(ge=0)] | None = None
    """The version whose addresses the edits are written in, if not the latest. Should they have moved, it expires."""


class ProposedEdit(EditInput):
    """Edits apply in order, so `range` is an address once the edits before it are made."""

    description: str
    size: int
    """How many cells it changes. `cells` may show only the first of them."""
    cells: list[CellPreview] = []
    picture: Picture | None = None
    warnings: list[Caution] = []
    notes: list[str] = []
    """What else to know of it. Unlike a warning, a note does not make it wait for a click."""
    needs: list[Need] = []
    structural: bool = False
    """The edits after it cannot be accepted without it."""
    accepted: bool = True


class Remark(Model):
    """Something to say about one cell, range, sheet or name."""

    subject: str
    message: str


class WriteResult(Model):
    """What was read back from Excel. Long lists are cut short, and the counts are whole."""

    written: int
    """Cells that now hold what was asked for."""
    differing: list[Remark] = []
    """Cells that Excel holds otherwise than they were written."""
    moved: list[CellPreview] = []
    """Cells that were recalculated, outputs first."""
    moved_count: int = 0
    errors: list[Remark] = []
    """Cells that show an error and did not before."""
    error_count: int = 0
    spared: list[Remark] = []
    """What an undo left alone."""
    spared_count: int = 0
    lacking: list[Remark] = []
    """What an undo could not bring back."""
    notes: list[str] = []
    """What else the host said, such as which cells it could not calculate."""


class Proposal(Model):
    """Replaces any earlier proposal of this id and a lower `revision`.

    `pending` waits for the user, `approved` for a pane to claim it, and `writing` for that pane's report. The other
    statuses are final, except that a late report replaces `unconfirmed`.
    """

    type: Literal["proposal"] = "proposal"
    id: str
    session: str = ""
    """Empty if no chat made it. Then every socket of the workbook is sent it."""
    reply: str = ""
    """The id of the reply that it belongs to, if any."""
    client: str = ""
    """If an MCP client made it, the name that it gives itself, which nothing proves."""
    revision: int = 0
    status: ProposalStatus
    summary: str
    edits: list[ProposedEdit]
    undo: bool = False
    """It reverts the reply's writes, or else those of one proposal, and has no edits of its own."""
    undoes: str | None = None
    """The id of the first proposal that it reverts."""
    expected: list[CellPreview] = []
    """Outputs that should move if all the edits are made, as far as a what-if can tell."""
    unforeseen: bool = False
    """No what-if could tell, so outputs may move although `expected` is empty."""
    reason: str | None = None
    """Why it was not written in full: the user's words if `rejected`, and otherwise the hub's."""
    result: WriteResult | None = None
    created_at: float
    decided_by: str | None = None
    """The user who approved or rejected it. Null for one that `auto` mode approved."""
    decided_at: float | None = None
    written_by: str | None = None
    ended_at: float | None = None


class Proposals(Model):
    """`GET /api/sessions/{id}/proposals`, oldest first. `/api/workbooks/{id}/proposals` has those of no chat."""

    proposals: list[Proposal]


class Decision(Model):
    """`POST /api/proposals/{id}/decision`, which gives the `Proposal`."""

    accept: list[int]
    """The places, from 0, of the edits to write. An empty list rejects the proposal."""
    reason: Annotated[str, Field(max_length=2_000)] = ""


class FormulaContent(Model):
    formula: str


class TextContent(Model):
    text: str


Held = (
    FormulaContent
    | TextContent
    | CellError
    | Annotated[bool, Strict()]
    | Annotated[int, Strict()]
    | Annotated[float, Strict(), Field(allow_inf_nan=False)]
    | str
    | None
)
"""One aspect of a cell. A bare string is a number format, a colour or an alignment, and never a cell's text."""


class Put(Model):
    row: int
    column: int
    value: Held


class PutCells(Model):
    """Sets one aspect of some cells."""

    op: Literal["put"] = "put"
    sheet: str
    aspect: Aspect
    cells: list[Put]
    only_if: list[Held] | None = None
    """For each of the cells, what it must hold now. One that holds anything else is passed over."""


RowsAspect = Literal["content", "number_format"]


class Batch(Model):
    """`GET /api/proposals/{id}/writes/{place}`: the cells of the `rows` write at that place in the claim, from 0."""

    values: list[list[Held]]
    """Here a bare string among contents is a text, since most cells are."""
    only_if: list[list[Held]] | None = None
    """For each of the cells, what it must hold now. One that holds anything else is passed over."""


class PutRows(Model):
    """Sets one aspect of every cell of a range, which is small enough for one call to Excel."""

    op: Literal["rows"] = "rows"
    sheet: str
    range: Address
    aspect: RowsAspect
    batch: str | None = None
    """Its `Batch`, as the hub stores it. A claim leaves it out, so as to stay small."""


class AddOrDeleteSheet(Model):
    op: Literal["add_sheet", "delete_sheet"]
    sheet: str
    position: int | None = None
    """Its place among the sheets, from 0. Without one, a new sheet comes last."""
    is_copy: bool = False
    """An undo deletes only an empty sheet, unless the hub has found it to be an untouched copy."""


class CopySheet(Model):
    """The copy is visible and stands after its source. Its references to the source, names included, become its own."""

    op: Literal["copy_sheet"] = "copy_sheet"
    sheet: str
    source: str


class DefineName(Model):
    op: Literal["name"] = "name"
    name: str
    refers_to: str | None
    """Null deletes the name."""
    sheet: str | None = None
    """The sheet that the name is local to."""


LookAspect = Literal[
    "wrap", "border_top", "border_bottom", "border_left", "border_right", "size", "hidden", "merged", "frozen", "style",
    "sheet",
]  # fmt: skip
LookValue = Annotated[bool, Strict()] | Annotated[float, Strict(), Field(allow_inf_nan=False)] | str


class LookPart(Model):
    """One aspect of how some ranges look.

    Each cell has a `wrap` and four borders, which it shares with its neighbours. A border is `none`, or a line as a
    file names it and a colour: `thin #000000`. Whole rows or columns have `hidden` and a `size`, which is in points,
    `fit` or `standard`. A range as a whole is `merged` or `frozen`. `style` is all else of a cell's format, and `sheet`
    the like for a sheet; their values mean something only to the host that gave them.
    """

    aspect: LookAspect
    ranges: list[Address]
    value: LookValue
    only_if: LookValue | None = None
    """A cell or a line that has anything else is passed over."""


class SetLook(Model):
    """Where parts overlap, the last one counts."""

    op: Literal["look"] = "look"
    sheet: str
    parts: list[LookPart]


class CopyFormats(Model):
    """The range is as large as the source, or a multiple of it. Merges come along, and the sizes of whole lines."""

    op: Literal["copy_formats"] = "copy_formats"
    sheet: str
    range: Address
    source_sheet: str
    source: Address


class GroupOrUngroup(Model):
    """By one level."""

    op: Literal["group", "ungroup"]
    sheet: str
    range: WholeLines


class AddPivot(Model):
    """In tabular layout, with grand totals and no subtotals."""

    op: Literal["add_pivot"] = "add_pivot"
    sheet: str
    pivot: PivotEntry
    formats: list[str | None]
    """For each of its values."""
    figures: list[PutCells]
    """What it should show, contents first. A host that has no pivot tables writes these."""


class DeletePivot(Model):
    """With its figures."""

    op: Literal["delete_pivot"] = "delete_pivot"
    sheet: str
    pivot: PivotEntry
    only_if: str
    """The `figures` of an `ObjectReading`. A pivot table that shows any others is left alone."""


Write = Annotated[
    PutCells
    | PutRows
    | InsertOrDelete
    | AddOrDeleteSheet
    | CopySheet
    | RuleWrite
    | Reorder
    | RenameSheet
    | DefineName
    | SetLook
    | CopyFormats
    | ChartWrite
    | AddPivot
    | DeletePivot
    | GroupOrUngroup,
    Field(discriminator="op"),
]


class Claim(Model):
    """The right to write, from `POST /api/proposals/{id}/claim` or `POST /api/messages/{id}/undo`."""

    proposal: str
    checks: list[PutCells]
    """What cells must hold for anything to be written."""
    writes: list[Write]
    seconds: float
    """No write may begin later than this after the claim was asked for."""
    charts: list[ChartToRead] = []


class FormatChange(Model):
    before: str | None
    after: str | None


class CellReading(Model):
    before: Held
    after: Held
    format: FormatChange | None = None
    """Only if the host changed the cell's number format by itself, as Excel does for `=TODAY()`."""


class LookReading(Model):
    """Ranges whose look a write changed, deleted or failed to change."""

    aspect: LookAspect
    ranges: Annotated[list[Address], Field(min_length=1)]
    before: LookValue
    after: LookValue | None = None
    """Null for what was deleted."""
    fault: Literal["missed", "spared", "unread"] | None = None
    """It did not become what was asked, was passed over for its `only_if`, or was too large to read."""


class FormatRun(FormatChange):
    cells: Annotated[int, Field(ge=1)]


class CellFault(Model):
    row: int
    column: int
    wanted: Held
    found: Held
    passed_over: bool
    """It did not hold its `only_if`."""


class RowsReading(Model):
    """What became of a `rows` write."""

    written: int
    changed: bool
    faults: list[CellFault] = []
    """The first few cells that do not hold what was asked."""
    fault_count: int = 0
    formats: list[FormatRun] = []
    """Of a write of number formats: what it did to each cell, in reading order."""


class Report(Model):
    """`POST /api/proposals/{id}/report`, which gives the `Proposal`."""

    readings: list[list[CellReading]]
    """For each write that was made, in order, what its cells (if any) held just before and just after."""
    looks: list[list[LookReading]] = []
    """For each of the same writes, what it did to how the sheet looks."""
    rows: dict[int, RowsReading] = {}
    """For each `rows` write among them, by its place."""
    objects: list[ObjectReading] = []
    charts: list[ChartReading] = []
    behind: bool = False
    """The hub has not yet been sent all the rows that were written."""
    changed: list[str] = []
    """The first few cells that failed the checks."""
    rules: dict[int, RuleReading] = {}
    """For each write of a comment, a rule, a filter, a table or an order, by its place."""
    notes: Annotated[list[Annotated[str, Field(max_length=MAX_NOTE_CHARS)]], Field(max_length=MAX_NOTES)] = []
    """Sentences for the user and the model."""
    failure: Annotated[str, Field(max_length=MAX_NOTE_CHARS)] | None = None
    """Why the pane stopped."""
    unsure: bool = False
    """The write after the last of the readings may have landed, in whole or in part."""


class Place(Model):
    """`GET /api/proposals/{id}/place?range=`: where a range that the proposal shows is now."""

    range: str


class OutdatedTables(Model):
    """`GET /api/workbooks/{id}/outdated-tables`: the sensitivity tables whose values the workbook no longer gives."""

    ranges: list[str]


class Locks(Model):
    """`GET` and `PUT /api/workbooks/{id}/locks`: ranges, and names of sheets, that the assistant may not change."""

    locks: Annotated[list[Annotated[str, Field(max_length=300)]], Field(max_length=500)]
