"""From requested edits to the steps that make them, by trying each edit on a copy of the mirror.

`PlannedEdit` is what every kind of edit is, and `Planner` what it works with. The kinds themselves are in `edits`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import ClassVar

from gridmate.errors import MOST_FAULTS, Code, Refusal
from gridmate.proposals.coloring import Coloring
from gridmate.proposals.contents import Position, content_of, count_filled, own_cells, put_cells
from gridmate.proposals.engines import Engines
from gridmate.proposals.past import Past
from gridmate.proposals.writes import WriteStep, after_write, why_no_undo, why_not
from gridmate.proposals.writes.undo import name_of_lock
from gridmate.protocol.objects import Picture
from gridmate.protocol.proposals import Aspect, Caution, EditInput, Held, LookPart, PutCells, SetLook
from gridmate.workbook.addresses import MAX_COLUMNS, WHOLE_SHEET, Area, Range, Region
from gridmate.workbook.dependencies.graph import Graph
from gridmate.workbook.following import Trail
from gridmate.workbook.formulas import Formula
from gridmate.workbook.references import locate
from gridmate.workbook.sheet import Sheet
from gridmate.workbook.workbook import Workbook

# A claim and its report must each fit one request, and Excel must write them within the claim's minute.
MAX_CELLS = 20_000
_CHARS_A_CELL = 75
# Each insert, delete or rename is tried on the whole workbook, so a larger one gets fewer.
_MAX_CELLS_MOVED = 5_000_000
_LEAST_MOVES = 3
# The search for a landmark stays cheap beside a long gap.
_LANDMARK_ROWS = 100

NOTHING_TO_CHANGE = "These cells already hold all that the edits ask for."


class NeedsCalculation(Refusal):
    """An edit goes by values that are not calculated yet. It may be planned once the edits before it are made."""

    edits_before = 0


@dataclass(eq=False)
class Stage:
    """The workbook before and after the cell edits between two structural ones, which share their addresses."""

    before: Workbook
    after: Workbook


class PlannedEdit(ABC):
    """One edit of a plan. To define a subclass with a `kind` is to offer that kind to the model."""

    kinds: ClassVar[dict[str, type["PlannedEdit"]]] = {}

    usage: ClassVar[str]
    """Its line in the tool's description. Kinds with the same text share a line."""
    writes: ClassVar[tuple[str, ...]] = ("put",)
    """The `op` of each write that it cannot do without."""
    structural: ClassVar[bool] = False
    """The edits after it cannot be accepted without it."""
    moves_references: ClassVar[bool] = False
    """Trying it takes a pass over the whole workbook."""
    sets_contents: ClassVar[bool] = False
    """A what-if should take its `cells` as changed."""
    feeds_formulas: ClassVar[bool] = False
    """Formulas that read its range may get new data from it."""
    carries_cells: ClassVar[bool] = False
    """It copies or reorders cells, and their errors with them."""
    needs_cells: ClassVar[bool] = True
    """It is refused where the mirror lacks the rows of its range."""

    def __init_subclass__(cls, kind: str | None = None) -> None:
        super().__init_subclass__()
        if kind:
            cls.kinds[kind] = cls

    @classmethod
    def of_kind(cls, kind: str) -> type["PlannedEdit"]:
        if kind not in cls.kinds:
            raise Refusal(Code.INVALID, f"{kind[:40]!r} is not a kind of edit. The kinds are: {', '.join(cls.kinds)}.")
        return cls.kinds[kind]

    @classmethod
    def writes_by_option(cls) -> Mapping[str, str]:
        """The `op` of any further write, under the words in `usage` that call for it."""
        return {}

    @classmethod
    def names_defined(cls, asked: EditInput) -> list[str]:
        """A change to any of these defined names expires the proposal."""
        return []

    @classmethod
    def relies_on_everything(cls, asked: EditInput) -> bool:
        """Any edit to the workbook expires the proposal, since it could change what this one writes."""
        return False

    def __init__(self, asked: EditInput, planner: "Planner") -> None:
        self.asked = asked
        # The sheet is as the edits before this one leave it.
        self.sheet, self.area = self.locate(planner.workbook)
        self.stage = planner.stage
        self.moves_before = len(planner.plan.trail.moves)
        # The cells that it changes, each with its new content or look.
        self.cells: dict[Position, Held] = {}
        self.formulas: set[Formula] = set()
        # What the user and the model are told of it, beside its description.
        self.notes: list[str] = []
        # Its parts follow it in the plan's edits. The user sees them, and accepts them, as this one edit.
        self.parts: list[PlannedEdit] = []
        self.is_part = False

    @property
    def place(self) -> Range:
        return Range(self.sheet.name, self.area)

    @property
    def region(self) -> Region:
        return Region(self.sheet.id, self.area)

    @property
    def size(self) -> int:
        """How many cells it changes."""
        return len(self.cells)

    def locate(self, workbook: Workbook) -> tuple[Sheet, Area]:
        written = self.asked.range
        # A query's table has the name of its sheet, and a whole sheet is refused.
        is_table = any(table.name.casefold() == written.casefold() for table in workbook.tables)
        region = locate(workbook, f"{written}[#All]" if is_table else written)
        sheet = workbook.sheets_by_id[region.sheet]
        if not _is_address(written):
            if region.area == WHOLE_SHEET:
                raise Refusal(Code.INVALID, f"{written[:40]!r} is a whole sheet; give its cells, like Inputs!B4.")
            # A name may be repointed before the claim, and the user approves these very cells.
            self.asked = self.asked.model_copy(update={"range": str(Range(sheet.name, region.area))})
        return sheet, region.area

    @abstractmethod
    def plan(self, planner: "Planner") -> None:
        """Reads its input, refuses what cannot be done, and gives the planner its writes and targets."""

    @abstractmethod
    def describe(self) -> str:
        """One line of the preview."""

    def loss(self) -> Caution | None:
        """What it destroys, if that should wait for a click in every mode."""
        return None

    def side_effects(self, graph: Graph) -> list[Caution]:
        """What else should wait for a click, as only the dependencies show. `graph` is from before the plan."""
        return []

    def filled(self) -> list[Position]:
        """The empty cells that it gives contents."""
        return []

    def replaced(self) -> list[Position]:
        """The typed values, as opposed to formulas, that it changes."""
        return []

    def empties(self) -> bool:
        """Whether it takes contents away."""
        return False

    def links(self) -> list[Region]:
        """The cells that it gives a formula or a name. A loop that it closes passes through them."""
        if self.formulas or self.names_defined(self.asked):
            return [self.region]
        return []

    def shown_cells(self) -> Iterable[tuple[Position, str, str]]:
        """For the preview: each cell, with its text before and after."""
        return ()

    def picture(self) -> Picture | None:
        """For the preview, where cells would not show what it makes."""
        return None

    def is_foreseeable(self) -> bool:
        """Whether a what-if can tell how outputs move in a plan that has this edit."""
        return True

    def changes_meanings(self) -> bool:
        """Whether formulas that it does not write may come to read other cells, as after a delete."""
        return self.structural and not self.is_foreseeable()


@dataclass
class Plan:
    """`targets` and `checks` are in the addresses of the workbook before any step."""

    after: Workbook
    edits: list[PlannedEdit] = field(default_factory=list)
    steps: list[WriteStep] = field(default_factory=list)
    targets: list[Region] = field(default_factory=list)
    filled: int = 0
    """How many cells the targets hold."""
    sheets: set[int] = field(default_factory=set)
    """All whose addresses the edits rely on."""
    checks: list[PutCells] = field(default_factory=list)
    trail: Trail = field(default_factory=Trail)
    """Its inserts and deletes."""

    def final_place(self, edit: PlannedEdit, at: Position) -> Region | None:
        """Where one of the edit's cells is once all the edits are made."""
        return self._moves_after(edit).region(Region.of_cell(edit.sheet.id, *at))

    def final_region(self, edit: PlannedEdit) -> Region | None:
        return self._moves_after(edit).region(edit.region)

    def final_links(self, edit: PlannedEdit) -> list[Region]:
        moved = filter(None, map(self._moves_after(edit).region, edit.links()))
        return [region for region in moved if region.sheet in self.after.sheets_by_id]

    def first_region(self, edit: PlannedEdit) -> Region | None:
        """Where the edit's range is before any edit is made. None if it lies in lines that the plan inserts."""
        earlier = Trail(self.trail.moves[: edit.moves_before])
        return earlier.backwards().region(edit.region)

    def _moves_after(self, edit: PlannedEdit) -> Trail:
        return Trail(self.trail.moves[edit.moves_before :])


def make_plan(
    workbook: Workbook,
    edits: Sequence[EditInput],
    locks: Sequence[Region] = (),
    pasts: Mapping[str, Past] | None = None,
    engines: Engines | None = None,
    most_cells: int = MAX_CELLS,
    *,
    first_number: int = 1,
) -> Plan:
    """`pasts` has the version of each restore, under that edit's content. A refusal counts from `first_number`."""
    kinds = [PlannedEdit.of_kind(asked.kind) for asked in edits]
    check_moves(workbook, sum(kind.moves_references for kind in kinds))
    planner = Planner(workbook, locks, pasts or {}, engines, most_cells)
    faults: list[Refusal] = []
    for place, (kind, asked) in enumerate(zip(kinds, edits, strict=True)):
        try:
            planner.add(kind(asked, planner))
        except Refusal as refusal:
            cause = refusal.message.removeprefix("changes[0]: ")
            message = f"Edit {first_number + place} ({asked.range[:60]}): {cause}"
            if isinstance(refusal, NeedsCalculation) and not faults:
                waiting = NeedsCalculation(refusal.code, message)
                waiting.edits_before = place
                raise waiting from None
            faults.append(Refusal(refusal.code, message))
            # Later addresses count on a change of structure, and a limit once passed would refuse every later edit.
            if place + 1 < len(edits) and (kind.structural or planner.is_full or len(faults) == MOST_FAULTS):
                faults.append(Refusal(refusal.code, "The edits after it were not checked."))
                break
    if faults:
        raise Refusal(faults[0].code, "\n".join(fault.message for fault in faults))
    return planner.finish()


def check_moves(workbook: Workbook, moves: int) -> None:
    most = max(_LEAST_MOVES, _MAX_CELLS_MOVED // (workbook.cell_count + 1))
    if moves > most:
        cause = f"In a workbook this large, a proposal can insert, delete or rename {most} times."
        raise Refusal(Code.TOO_LARGE, cause)


class Planner:
    """An edit may give it any number of writes, on any sheets."""

    def __init__(
        self,
        workbook: Workbook,
        locks: Sequence[Region],
        pasts: Mapping[str, Past],
        engines: Engines | None = None,
        most_cells: int = MAX_CELLS,
    ) -> None:
        self.can_undo = why_no_undo(workbook) is None
        self._most_cells = most_cells
        self._most_chars = most_cells * _CHARS_A_CELL
        self.pasts = pasts
        self._engines = engines
        self.original = workbook
        self.coloring = Coloring(workbook)
        self.plan = Plan(workbook)
        self.stage = Stage(workbook, workbook)
        self._locks = list(locks)
        self._puts: dict[tuple[str, Aspect], dict[Position, Held]] = {}
        self._looks: dict[str, list[LookPart]] = {}
        self._implied: dict[tuple[str, Aspect], dict[Position, tuple[Held, Held]]] = {}
        self._landmarks: list[Region] = []
        self._unchecked: list[Region] = []
        self._cells = 0
        self._chars = 0

    @property
    def workbook(self) -> Workbook:
        """As the writes so far leave it."""
        return self.plan.after

    @property
    def engines(self) -> Engines:
        if self._engines is None:
            raise Refusal(Code.INVALID, "Nothing can be calculated for this plan.")
        return self._engines

    @property
    def is_full(self) -> bool:
        return self._cells > self._most_cells or self._chars > self._most_chars

    @property
    def has_stale_values(self) -> bool:
        """The edits before this one may have moved the values of formulas, and planning calculates nothing."""
        earlier = self.plan.edits[:-1]
        return any((edit.sets_contents and edit.size) or edit.changes_meanings() for edit in earlier)

    def add(self, edit: PlannedEdit) -> None:
        for op in edit.writes:
            self.check_host_can(op)
        self.rely_on(edit.sheet, edit.area, edit.needs_cells)
        self.plan.edits.append(edit)
        edit.plan(self)

    def rely_on(self, sheet: Sheet, area: Area, needs_cells: bool = True) -> None:
        """Refuses cells that the assistant cannot see. Nothing is written if they move before the claim."""
        if sheet.excluded:
            raise Refusal(Code.EXCLUDED, f"The sheet {sheet.name!r} is excluded from the assistant.")
        if sheet.rows_left_out and needs_cells and area.bottom > (sheet.extent or area).bottom:
            raise Refusal(
                Code.TOO_LARGE, f"The last rows of {sheet.name!r} are not mirrored, so they cannot be changed."
            )
        self.plan.sheets.add(sheet.id)
        if area != WHOLE_SHEET:
            self._add_landmark(sheet, area)

    def check_host_can(self, op: str) -> None:
        if reason := why_not(self.original, op):
            raise Refusal(Code.INVALID, f"This cannot be done here: {reason}.")

    def finish(self) -> Plan:
        self._end_stage()
        if not self.plan.steps:
            raise Refusal(Code.UNCHANGED, NOTHING_TO_CHANGE)
        self.plan.checks = _checks_of(self.original, self.plan.targets + self._landmarks)
        self.plan.targets += self._unchecked
        self.plan.filled = count_filled(self.original, self.plan.targets)
        return self.plan

    def locks_on(self, sheet: Sheet) -> list[Area]:
        return [lock.area for lock in self._locks if lock.sheet == sheet.id]

    def check_unlocked(self, sheet: Sheet, area: Area) -> None:
        for lock in self.locks_on(sheet):
            if lock.overlap(area):
                raise locked(sheet, lock)

    def count(self, cells: int = 0, chars: int = 0) -> None:
        """Refuses a proposal that grows too large. Call it before building what it counts."""
        self._cells += cells
        self._chars += chars
        if self.is_full:
            limit = f"{self._most_chars:,} characters"
            if self._cells > self._most_cells:
                limit = f"{self._most_cells:,} cells"
            raise Refusal(Code.TOO_LARGE, f"A proposal can change at most {limit}. Split it into several.")

    def target(self, sheet: Sheet, area: Area, *, checked: bool = True) -> None:
        """Nothing is written if these cells change first. The host looks too, unless they are too many to send."""
        if region := self._at_start(sheet, area):
            (self.plan.targets if checked else self._unchecked).append(region)

    def put(self, sheet: Sheet, aspect: Aspect, cells: dict[Position, Held]) -> None:
        """Its inverse comes from what the host finds in the cells."""
        if cells:
            self._puts.setdefault((sheet.name, aspect), {}).update(cells)
            self.plan.after = after_write(self.workbook, put_cells(sheet.name, aspect, cells))

    def look(self, sheet: Sheet, part: LookPart) -> None:
        """It is written after the stage's contents, which a size may have to fit. Its inverse comes from the host."""
        self.check_host_can("look")
        self._looks.setdefault(sheet.name, []).append(part)
        self.plan.after = after_write(self.workbook, SetLook(sheet=sheet.name, parts=[part]))

    def expect_formats(self, sheet: Sheet, formats: dict[Position, Held]) -> None:
        """The number formats that the steps so far will turn out to have given these cells."""
        self.plan.after = after_write(self.workbook, put_cells(sheet.name, "number_format", formats))

    def imply(self, sheet: Sheet, aspect: Aspect, at: Position, value: Held, only_if: Held = None) -> None:
        """A format that is set only if the host finds `only_if`. One that an edit asks for wins."""
        self.count(1)
        self._implied.setdefault((sheet.name, aspect), {})[at] = value, only_if

    def take(self, step: WriteStep) -> None:
        """For any other write. It begins a new stage."""
        self.check_host_can(step.write.op)
        self._end_stage()
        self.plan.steps.append(step)
        self.plan.after = after_write(self.workbook, step.write)
        self.stage = Stage(self.workbook, self.workbook)

    def follow(self, moved: Trail) -> None:
        """From here on, addresses are those after this insert or delete."""
        self.plan.trail += moved
        self._locks = [moved.region(lock) or lock for lock in self._locks]

    def _at_start(self, sheet: Sheet, area: Area) -> Region | None:
        """None for cells that these edits bring into being."""
        if sheet.id not in self.original.sheets_by_id:
            return None
        return self.plan.trail.backwards().region(Region(sheet.id, area))

    def _add_landmark(self, sheet: Sheet, area: Area) -> None:
        """A cell that an unnoticed insert above or left of the area would move. Empty targets could not tell."""
        if region := self._at_start(sheet, area):
            top = region.area.top
            for number, row in self.original.sheets_by_id[sheet.id].rows(top, top + _LANDMARK_ROWS):
                self._landmarks.append(Region.of_cell(sheet.id, number, row.columns[-1]))
                break

    def _end_stage(self) -> None:
        """Makes one step of each sheet's aspect, since every step costs three round trips to Excel."""
        for (name, aspect), implied in self._implied.items():
            # The mirror does not know the format of an empty cell, so the host looks.
            write = put_cells(name, aspect, {at: value for at, (value, _) in implied.items()})
            write.only_if = [implied[at][1] for at in sorted(implied)]
            self.plan.steps.append(WriteStep(write=write, lacks_revert=True))
        # Contents go last: a formula that is entered under the Text format stays text.
        for (name, aspect), cells in sorted(self._puts.items(), key=lambda item: item[0][1] == "content"):
            # To check a step, pydantic would first build the schema of every kind of write.
            step = WriteStep.model_construct(write=put_cells(name, aspect, cells), lacks_revert=aspect != "content")
            if aspect == "content":
                sheet = self.stage.before.sheet(name)
                revert = put_cells(name, aspect, {at: content_of(sheet.cell(*at), *at) for at in cells})
                step.cells = [revert.model_copy(update={"only_if": [cells[at] for at in sorted(cells)]})]
            self.plan.steps.append(step)
        for name, parts in self._looks.items():
            self.plan.steps.append(WriteStep(write=SetLook(sheet=name, parts=parts), lacks_revert=True))
        self.stage.after = self.workbook
        self._puts = {}
        self._looks = {}
        self._implied = {}


def locked(sheet: Sheet, lock: Area) -> Refusal:
    return Refusal(Code.LOCKED, f"The user has locked {name_of_lock(sheet, lock)} against the assistant.")


def _is_address(written: str) -> bool:
    with suppress(Refusal):
        Range.parse(written)
        return True
    return False


def _checks_of(workbook: Workbook, regions: Iterable[Region]) -> list[PutCells]:
    """What a host must find. Of whole rows, and of areas beyond `MAX_CELLS` in all, only filled cells are checked."""
    held: dict[str, dict[Position, Held]] = {}
    room = MAX_CELLS
    for sheet_id, area in regions:
        sheet = workbook.sheets_by_id[sheet_id]
        cells = held.setdefault(sheet.name, {})
        if area.size <= room and area.width < MAX_COLUMNS:
            room -= area.size
            cells |= {at: None for at in area.positions() if sheet.cell(*at).value is None}
        cells |= {(row, column): content_of(cell, row, column) for row, column, cell in own_cells(sheet, area)}
    return [put_cells(name, "content", cells) for name, cells in held.items() if cells]
