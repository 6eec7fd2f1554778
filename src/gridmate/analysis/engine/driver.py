"""Drives formulon. This runs in a worker process, which holds one job from `load` to `unload`."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

from gridmate.analysis.engine import runtime
from gridmate.analysis.engine.job import (
    LOOP_TOLERANCE,
    TOLERANCE,
    UNSETTLED,
    Answer,
    Computed,
    Content,
    FormulaText,
    Job,
    Patch,
    Place,
    Scenario,
    agree,
)
from gridmate.analysis.engine.job_file import job_file, saved_cells
from gridmate.errors import Code, Refusal
from gridmate.protocol.cell_error import CellError
from gridmate.workbook.addresses import Area
from gridmate.workbook.values import Value, same_value

if TYPE_CHECKING:
    import formulon

_MAX_ITERATIONS = 1_000
# A call for one cell costs about as much as this many cells of a file, and any file as much as so many calls.
_CELLS_FOR_A_CALL = 12
_CALLS_FOR_A_FILE = 60
# What formulon says of a function that it knows only by name, since it needs a server.
_UNAVAILABLE = 3
# In the order of formulon's codes.
_ERRORS = ("#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A", "#GETTING_DATA", "#SPILL!", "#CALC!")
_CIRCULAR = "meets a circular reference, and iteration is off"

_loaded: "list[_Engine]" = []


def start() -> None:
    """To call it in a new worker is also to import this module there."""
    runtime.start()


def unreadable(texts: Mapping[Place, str]) -> list[Place]:
    import formulon

    runtime.start()
    found = []
    with formulon.Workbook.create_default() as book:
        for place, text in texts.items():
            try:
                book.set_formula(0, 0, 0, text)
            except formulon.FormulonError:
                found.append(place)
    return found


def unknown_functions(names: Iterable[str]) -> set[str]:
    import formulon

    runtime.start()
    known = {name: formulon.Workbook.function_metadata(name) for name in names}
    return {name for name, about in known.items() if about is None or about.availability == _UNAVAILABLE}


def load(job: Job) -> None:
    unload()
    _loaded.append(_Engine(job))


def unload() -> None:
    while _loaded:
        _loaded.pop().close()


def answers(scenarios: Sequence[Scenario], afresh: bool) -> list[Answer]:
    found = []
    with _engine() as engine:
        for scenario in scenarios:
            engine.calculate(scenario, afresh)
            found.append(engine.answer())
    return found


def computed(scenario: Scenario) -> Computed:
    with _engine() as engine:
        engine.calculate(scenario, afresh=False)
        return engine.computed()


@contextmanager
def _engine() -> Iterator["_Engine"]:
    import formulon

    runtime.start()
    try:
        yield _loaded[0]
    except formulon.FormulonError as failure:
        if failure.status_name == "kInternalError":
            raise  # The engine cannot be used again, so its process must end.
        raise Refusal(Code.ENGINE, f"The engine could not calculate these cells: {failure.status_name}.") from None


class _Engine:
    """Recalculates only what follows from the cells in which a scenario differs from the one before."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._indexes = {sheet: index for index, sheet in enumerate(job.sheets)}
        self._now = datetime.now().timetuple()[:6]
        self._book: formulon.Workbook | None = None
        self._applied: dict[int, Patch] = {}
        """By identity."""
        self._loop_faults: dict[Place, str] = {}

    def close(self) -> None:
        if self._book:
            self._book.close()
        self._book = None

    def calculate(self, scenario: Scenario, afresh: bool) -> None:
        wanted = {id(patch): patch for patch in scenario}
        changes = self._changes_to(wanted)
        self._applied = wanted
        if self._book and not (changes or afresh):
            return
        if self._book and not afresh and self._can_be_set(changes):
            for place, content in changes.items():
                self._set(self._book, place, content)
            self._recalculate(self._book)
        else:
            self.close()
            self._book = self._calculated_book(self._job.looped, _MAX_ITERATIONS)
        self._loop_faults = self._find_loop_faults(self._book)

    def answer(self) -> Answer:
        job, book = self._job, self._book
        assert book
        values, _ = self._read(book, job.watched)
        faults = dict(self._loop_faults)
        for place, area in job.spills.items():
            if (self._spill(book, place) or Area.of_cell(*place[1:])) != area:
                faults.setdefault(place, "would spill over another range")
        return Answer([values[place] for place in job.watched], faults, UNSETTLED not in faults.values())

    def computed(self) -> Computed:
        job, book = self._job, self._book
        assert book
        values, spills = self._read(book, job.calculated, with_spills=True)
        circular = dict.fromkeys(self._falsely_zero(book, job.maybe_looped, values), _CIRCULAR)
        return Computed(values, spills, circular | self._loop_faults)

    def _changes_to(self, wanted: dict[int, Patch]) -> dict[Place, Content]:
        changes: dict[Place, Content] = {}
        for key in self._applied.keys() - wanted.keys():
            changes.update((place, self._job.contents.get(place)) for place in self._applied[key])
        for key in wanted.keys() - self._applied.keys():
            changes.update(wanted[key])
        return changes

    def _can_be_set(self, changes: Collection[Place]) -> bool:
        """A loop starts from its last values, so it may not follow another scenario. A call cannot write into an
        array or a data table."""
        job = self._job
        if (job.iterative and job.looped) or job.arrays or job.data_tables:
            return False
        return self._calls_are_cheaper(len(changes))

    def _calls_are_cheaper(self, count: int) -> bool:
        return count < _CALLS_FOR_A_FILE + len(self._job.contents) // _CELLS_FOR_A_CALL

    def _contents(self) -> dict[Place, Content]:
        contents = dict(self._job.contents)
        for patch in self._applied.values():
            contents.update(patch)
        return contents

    def _loaded_book(
        self, contents: Mapping[Place, Content], starts: Mapping[Place, Value], iterations: int
    ) -> "formulon.Workbook":
        import formulon

        book = formulon.Workbook.load(job_file(self._job, contents, starts, iterations))
        book.set_pinned_now(*self._now)
        return book

    def _calculated_book(self, starts: Mapping[Place, Value], iterations: int) -> "formulon.Workbook":
        book = self._loaded_book(self._contents(), starts, iterations)
        for sheet, area, *inputs in self._job.data_tables:
            by_row, by_column = (at and (at[0] - 1, at[1] - 1) for at in inputs)
            top, left, bottom, right = (edge - 1 for edge in area)
            book.add_data_table(self._indexes[sheet], top, left, bottom, right, row_input=by_row, col_input=by_column)
        self._recalculate(book)
        return book

    def _recalculate(self, book: "formulon.Workbook") -> None:
        for _ in range(self._job.passes):
            book.recalc()

    def _find_loop_faults(self, book: "formulon.Workbook") -> dict[Place, str]:
        """The engine tells of a loop only by giving its cells #REF!, or 0 if it passes through a range."""
        job = self._job
        if not job.looped:
            return {}
        values, _ = self._read(book, job.looped)
        if not job.iterative:
            broken = [place for place, value in values.items() if value == CellError("#REF!")]
            return dict.fromkeys([*broken, *self._falsely_zero(book, job.looped, values)], _CIRCULAR)
        with self._calculated_book(values, iterations=1) as further:
            next_values, _ = self._read(further, job.looped)
        return {
            place: UNSETTLED
            for place, value in values.items()
            if value == CellError("#NUM!") or not agree(value, next_values[place], TOLERANCE, LOOP_TOLERANCE)
        }

    def _falsely_zero(
        self, book: "formulon.Workbook", places: Iterable[Place], values: Mapping[Place, Value]
    ) -> Iterator[Place]:
        """Those whose formulas give something else when they are tried alone."""
        zeros = [place for place in places if same_value(values.get(place), 0)]
        if not zeros:
            return
        contents = self._contents()
        with self._book_of_values(book, contents) as still:
            for place in zeros:
                if isinstance(formula := contents.get(place), FormulaText):
                    [[first, *beside], *below] = still.evaluate_formula_array(*self._position(place), formula.text)
                    if not (beside or below) and first.to_python() not in (0, None):
                        yield place

    def _book_of_values(self, book: "formulon.Workbook", contents: Mapping[Place, Content]) -> "formulon.Workbook":
        """A copy whose only formulas are those that spill. To try a formula alone, the engine calculates all that it
        reads again, and there takes a reference with no sheet to be on that formula's sheet."""
        formulas = [place for place, content in contents.items() if isinstance(content, FormulaText)]
        values, spills = self._read(book, {*formulas, *self._job.calculated}, with_spills=True)
        for (sheet, _, _), area in spills.items():
            for row, column in area.positions():
                values.pop((sheet, row, column), None)
        copy = self._loaded_book({**contents, **values}, {}, iterations=1)
        self._recalculate(copy)
        return copy

    def _read(
        self, book: "formulon.Workbook", places: Collection[Place], *, with_spills: bool = False
    ) -> tuple[dict[Place, Value], dict[Place, Area]]:
        job = self._job
        saved: dict[Place, Value] = {}
        spills: dict[Place, Area] = {}
        may_spill = set(places) - job.intersecting - job.arrays.keys() if with_spills else set()
        if self._calls_are_cheaper(len(places) + len(may_spill)):
            spills = {place: area for place in may_spill if (area := self._spill(book, place))}
        else:
            for place, value, area in saved_cells(book.save(), job, {place[0] for place in places}):
                saved[place] = value
                if area and place in may_spill:
                    spills[place] = area
        spilled = [(place[0], *at) for place, area in spills.items() for at in area.positions()]
        if not saved and not self._calls_are_cheaper(len(spilled)):
            saved = {at: value for at, value, _ in saved_cells(book.save(), job, {place[0] for place in spills})}
        values = {}
        for place in (*places, *spilled):
            value = saved.get(place)
            # In the file, #VALUE! also stands for newer errors.
            is_told = value is not None and not (isinstance(value, CellError) and value.error == "#VALUE!")
            values[place] = value if is_told else self._value(book, place)
        return values, spills

    def _value(self, book: "formulon.Workbook", place: Place) -> Value:
        found = book.get_value(*self._position(place))
        if found.error_code is not None:
            return CellError(_ERRORS[found.error_code] if found.error_code < len(_ERRORS) else "#VALUE!")
        value = found.to_python()
        # What is left is a LAMBDA that is never called.
        return value if value is None or isinstance(value, bool | float | str) else CellError("#CALC!")

    def _spill(self, book: "formulon.Workbook", place: Place) -> Area | None:
        position = self._position(place)
        spill = book.spill_info(*position)
        if not spill.engaged or (spill.anchor_row, spill.anchor_col) != position[1:] or spill.rows * spill.cols == 1:
            return None
        _, row, column = place
        return Area(row, column, row + spill.rows - 1, column + spill.cols - 1)

    def _set(self, book: "formulon.Workbook", place: Place, content: Content) -> None:
        position = self._position(place)
        match content:
            case FormulaText():
                book.set_formula(*position, content.text)
            case CellError():
                book.set_error(*position, _ERRORS.index(content.error if content.error in _ERRORS else "#VALUE!"))
            case None:
                book.set_blank(*position)
            case bool():
                book.set_bool(*position, content)
            case str():
                book.set_text(*position, content)
            case _:
                book.set_number(*position, content)

    def _position(self, place: Place) -> tuple[int, int, int]:
        return self._indexes[place[0]], place[1] - 1, place[2] - 1
