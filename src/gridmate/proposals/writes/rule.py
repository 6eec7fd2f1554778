"""What every write has: a rule that applies it to a workbook and takes it back, and a step that records it."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

from gridmate.errors import Code, Refusal
from gridmate.protocol.changes import Change
from gridmate.protocol.model import Model
from gridmate.protocol.objects import HeldChart, ObjectReading
from gridmate.protocol.proposals import (
    DefineName,
    GroupOrUngroup,
    PutCells,
    Remark,
    SetLook,
    Write,
)
from gridmate.protocol.rules import RuleReading, RuleWrite, SetTable
from gridmate.workbook.addresses import Area
from gridmate.workbook.apply import apply_changes
from gridmate.workbook.following import Trail
from gridmate.workbook.workbook import Workbook

if TYPE_CHECKING:
    from gridmate.proposals.writes.undo import Undo

# A host that does not say what it can write is taken to know these.
_FIRST_WRITES = dict.fromkeys(("put", "insert", "delete", "add_sheet", "delete_sheet", "rename_sheet", "name"))
_UNKNOWN_TO_HOST = "the pane or program that holds this workbook is older than the hub, and must be reloaded or updated"

W = TypeVar("W")


class NameRevert(Model):
    write: DefineName
    only_if: str | None
    """None if the name must not exist."""


class TableRevert(Model):
    name: str
    only_if: str | None
    """The table's range once the deleted cells are back. None if it went with them."""
    headers: PutCells | None = None
    """Those that were deleted. Excel makes up a header for a table's new column, so they are written over anything."""
    write: SetTable | None = None


class ChartRevert(Model):
    """A chart just before and just after a delete."""

    sheet: str
    name: str
    before: HeldChart | None = None
    """None until the host has read it, if the mirror does not know its cells."""
    after: HeldChart | None = None


class WriteStep(Model):
    """A write, with the cells and names that it overwrites or damages, as they were. It is stored as JSON."""

    write: Write
    reading: RuleReading | None = None
    digest: str = ""
    """Of the rows that it reorders, as it leaves them."""
    layers: list[RuleWrite | GroupOrUngroup] = []
    """What brings back the comments, rules and groups that it deletes."""
    tables: list[TableRevert] = []
    charts: list[ChartRevert] = []
    lost: list[str] = []
    """What it deletes for good, in words."""
    cells: list[PutCells] = []
    names: list[NameRevert] = []
    look: SetLook | None = None
    object: ObjectReading | None = None
    lacks_revert: bool = False
    """It sets how cells look, and no report has said how they looked before."""


class Finding(NamedTuple):
    """What a host's reading shows of one write."""

    changed: bool
    missed: Remark | None = None
    spared: Remark | None = None


class WriteRule(ABC, Generic[W]):
    """The effect and the inverse of one `op`. To define a subclass, in any module, is to register it."""

    by_op: ClassVar[dict[str, "WriteRule[Any]"]] = {}

    looks_before_revert: ClassVar[bool] = False
    """Its revert does no harm if the write was never made."""
    unconfirmed: ClassVar[str | None] = None
    """What to say of it if no host can read it back."""

    def __init_subclass__(cls, op: str | None = None) -> None:
        super().__init_subclass__()
        if op:
            cls.by_op[op] = cls()

    @abstractmethod
    def apply(self, workbook: Workbook, write: W) -> Workbook: ...

    @abstractmethod
    def revert(self, undo: "Undo", write: W, step: WriteStep) -> None:
        """Takes the writes that reverse it, or says what it spares."""

    def followed(self, write: W, trail: Trail) -> W:
        """With its formulas as they would read after these moves."""
        return write

    def judge(self, write: W, reading: RuleReading) -> Finding:
        raise mismatch()

    def breaks_lock(self, write: W, lock: Area) -> bool:
        """For a lock on the write's own sheet."""
        return True


def mismatch() -> Refusal:
    return Refusal(Code.INVALID, "The readings do not match the writes that were claimed.")


def after_write(workbook: Workbook, write: Write) -> Workbook:
    """The workbook as the write would leave it, with nothing recalculated."""
    return WriteRule.by_op[write.op].apply(workbook, write)


def why_not(workbook: Workbook, op: str) -> str | None:
    """Why the workbook's host cannot make such a write. None if it can."""
    known = _FIRST_WRITES if workbook.host_writes is None else workbook.host_writes
    return known.get(op, _UNKNOWN_TO_HOST)


def why_no_undo(workbook: Workbook) -> str | None:
    """None unless its host has said that it offers none."""
    return (workbook.host_writes or {}).get("undo")


def after_changes(workbook: Workbook, *changes: Change) -> Workbook:
    return apply_changes(workbook, changes, note_cells=False).workbook
