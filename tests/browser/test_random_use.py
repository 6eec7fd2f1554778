"""Random use of the playground. After every few steps, all that the hub and the pane say must agree with the grid.

Each row has a label and each column a header that no other has, so the grid alone tells where a cell has gone.
"""

import asyncio
import os
import random
import re
import time
from itertools import count
from typing import NamedTuple

import pytest
from playwright.async_api import expect

from gridmate.workbook.addresses import Area, Range
from tests.support.files import written
from tests.support.playground import Playground

SEEDS = int(os.environ.get("PLAYGROUND_SEEDS", "1"))
# Every seed plays all of these, in an order of its own. Opening a page takes most of the time.
STEPS = {
    "type": 1,
    "write": 5,
    "clear": 1,
    "insert": 5,
    "delete": 4,
    "rename": 2,
    "undo": 5,
    "redo": 1,
    "pin": 2,
    "ask": 2,
    "reload": 1,
    "second_tab": 1,
}
# More than the inserts can fill, so that a cell that the mirror has kept too long is seen.
WATCHED = Area(1, 1, 24, 18)
ROWS, YEARS = 7, 5
# Drawing the grid takes time with its size.
WINDOW = {"width": 900, "height": 520}

READ_GRID = """async (area) => {
  const { workbook } = playground;
  const sheets = await workbook.sheets();
  return JSON.parse(JSON.stringify((await Promise.all(sheets.map(({ id }) => workbook.read(id, [area])))).flat()));
}"""


class Cell(NamedTuple):
    place: Range
    value: object
    formula: str | None


class Asked(NamedTuple):
    selected: tuple
    cited: list[tuple]
    cells: dict
    version: int


def plan(book, inputs):
    """Numbers on one sheet, and on another formulas that double them."""
    outputs = book.add_worksheet("Doubled")
    for sheet in (inputs, outputs):
        sheet.write_row("B1", [f"Column {sheet.name} {year}" for year in range(YEARS)])
        sheet.write_column("A2", [f"Row {sheet.name} {row}" for row in range(ROWS)])
    for row, column in Area(2, 2, ROWS + 1, YEARS + 1).positions():
        cell, number = str(Area.of_cell(row, column)), 10 * row + column
        inputs.write(cell, number)
        outputs.write_formula(cell, f"=Data!{cell}*2", None, 2 * number)


def cells_by_name(blocks):
    """By its row's label and its column's header, each cell that has either. The labels and headers are among them."""
    cells = {}
    for block in blocks:
        values = block["values"]
        labels = [_first_text(row, "Row") for row in values]
        headers = [_first_text(column, "Column") for column in zip(*values, strict=True)]
        for row, column in WATCHED.positions():
            name = labels[row - 1], headers[column - 1]
            value = values[row - 1][column - 1]
            if all(name) or value is not None:
                place = Range(block["sheetName"], Area.of_cell(row, column))
                cells[name] = Cell(place, value, block["formulas"][row - 1][column - 1])
    return cells


def _first_text(values, start):
    return next((value for value in values if str(value).startswith(start)), None)


def cells_of(listed):
    ranges = [Range.parse(change["cell"]) for change in listed]
    return {str(Range(sheet, Area.of_cell(*at))) for sheet, area in ranges for at in area.positions()}


class Player:
    def __init__(self, browser, hub, model, seed):
        self.browser, self.hub, self.model = browser, hub, model
        self.random = random.Random(seed)
        self.numbers = count(1000)
        self.pins, self.asked = [], []

    async def open_tab(self):
        self.playground = Playground(self.hub, await self.browser.new_page())
        await self.playground.page.set_viewport_size(WINDOW)
        await self.playground.open()

    async def begin(self):
        self.playground = await Playground.on_file(self.browser, self.hub, "plan.xlsx", written(plan), WINDOW)
        self.path = f"/api/workbooks/{await self.playground.mirrored()}"
        await self.read_grid()
        for step in ("pin", "insert", "pin", "ask"):
            await self.play(step)

    async def play(self, step):
        name = self.random.choice([name for name in self.cells if all(name)])
        print(step, self.cells[name].place, name)  # A failure shows the steps that led to it.
        await getattr(self, step)(name)
        await self.read_grid()

    async def read_grid(self):
        self.blocks = await self.playground.page.evaluate(READ_GRID, WATCHED._asdict())
        self.cells = cells_by_name(self.blocks)

    async def on_sheet(self, name, script):
        sheet = self.cells[name].place.sheet
        await self.playground.page.evaluate(f"(name) => void playground.grid.book.getSheetByName(name).{script}", sheet)

    async def type(self, name):
        number = next(self.numbers)
        await self.playground.type(str(self.cells[name].place), str(number))
        await self.playground.holds(str(self.cells[name].place), number)

    async def write(self, name):
        await self.on_sheet(name, f"getRange('{self.cells[name].place.area}').setValue({next(self.numbers)})")

    async def clear(self, name):
        await self.on_sheet(name, f"getRange('{self.cells[name].place.area}').clearContent()")

    async def insert(self, name):
        area = self.cells[name].place.area
        kind, last = self.random.choice([("Row", area.top), ("Column", area.left)])
        await self.on_sheet(name, f"insert{kind}sBefore({self.random.randrange(last)}, {self.random.randint(1, 2)})")

    async def delete(self, name):
        # Most often, what a pin or a citation points at.
        name = self.random.choice([name, *self.present([*self.pins, *self.asked[-1].cited[:1]])])
        area = self.cells[name].place.area
        kind, line = self.random.choice([("Row", area.top), ("Column", area.left)])
        await self.on_sheet(name, f"delete{kind}s({line - 1}, 1)")

    async def rename(self, name):
        await self.on_sheet(name, f"setName('Plan {next(self.numbers)}')")

    async def undo(self, _):
        await self.playground.excel("async () => void (await playground.grid.api.undo())")

    async def redo(self, _):
        await self.playground.excel("async () => void (await playground.grid.api.redo())")

    async def select(self, name):
        await self.playground.select(str(self.cells[name].place))
        await self.playground.shows(f"Selected: {self.cells[name].place}")

    async def pin(self, name):
        await self.select(name)
        await self.playground.click("Pin to this chat", "Pin the selection")
        # A new pin forgets those that are lost.
        self.pins = self.present(dict.fromkeys([*self.pins, name]))
        await expect(self.playground.button(f"Unpin {self.cells[name].place}")).to_be_visible()

    async def ask(self, name):
        figures = [other for other, cell in self.cells.items() if isinstance(cell.value, int)]
        cited = self.random.sample(figures, 12)
        self.model.script.append(" ".join(f"[[{self.cells[one].place}={self.cells[one].value}]]" for one in cited))
        await self.select(name)
        await expect(self.playground.replies).to_have_count(len(self.asked))
        await self.playground.ask("Which figures matter?")
        version = (await self.get(f"{self.path}/cells", range=str(self.cells[name].place)))["version"]
        self.asked.append(Asked(name, cited, self.cells, version))

    async def reload(self, _):
        await self.playground.reload()
        await self.holds_the_same_cells()

    async def second_tab(self, _):
        first = self.playground
        await self.open_tab()
        await first.shows("Open in another tab")
        await first.page.close()
        await self.holds_the_same_cells()

    async def holds_the_same_cells(self):
        before = self.cells
        await self.read_grid()
        assert self.cells == before

    def present(self, names):
        return [name for name in names if name in self.cells]

    def places(self, names):
        return [str(self.cells[name].place) for name in self.present(names)]

    async def get(self, path, **params):
        return await self.hub.api("GET", path, params=params)

    async def check(self):
        """The hub and the pane may take a moment, so only a disagreement that lasts fails."""
        deadline = time.monotonic() + 30
        while True:
            try:
                await self.check_mirror()
                [session] = (await self.get(f"{self.path}/sessions"))["sessions"]
                await self.check_pins(session)
                await self.check_messages(session)
                await self.check_changes(session)
                await self.check_comparison()
                return
            except AssertionError:
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(0.3)

    async def check_mirror(self):
        for block in self.blocks:
            held = await self.get(f"{self.path}/cells", range=str(Range(block["sheetName"], WATCHED)))
            assert (held["values"], held["formulas"]) == (block["values"], block["formulas"])

    async def check_pins(self, session):
        assert session["options"]["pins"] == self.places(self.pins)
        chips = self.playground.page.locator("button[aria-label^=Unpin]")
        labels = await chips.evaluate_all("all => all.map(chip => chip.ariaLabel)")
        assert labels == [f"Unpin {place}" for place in self.places(self.pins)]

    async def check_messages(self, session):
        messages = (await self.get(f"/api/sessions/{session['id']}/messages"))["messages"]
        questions, replies = await self.playground.questions.all_inner_texts(), self.playground.replies
        assert len(questions) == len(self.asked)
        for turn, asked in enumerate(self.asked):
            question, reply = messages[2 * turn : 2 * turn + 2]
            selected = self.places([asked.selected])
            assert [question["selection"]] == (selected or ["#REF!"])
            assert (selected or ["Cells since deleted"])[0] in questions[turn]

            stale = 0
            for name, citation in zip(asked.cited, reply["citations"], strict=True):
                holds = name in self.cells and self.cells[name].value == asked.cells[name].value
                assert citation["status"] == ("ok" if holds else "stale"), (name, citation)
                assert self.places([name]) in ([citation["cell"]], []), (name, citation)
                stale += not holds
            doubts = await replies.nth(turn).get_by_text(re.compile(r"figures? (is|are) out of date")).all_inner_texts()
            assert [int(doubt.split()[0]) for doubt in doubts] == ([stale] if stale else [])

    def differences(self, before):
        """The cells that were edited, and those that only have another value. A formula is never typed here."""
        edited, moved = set(), set()
        for name, cell in self.cells.items():
            old = before.get(name, Cell(None, None, None))
            is_mended = "#REF!" in str(old.formula) and "#REF!" not in str(cell.formula)
            if cell.formula and old.formula and not is_mended:
                if cell.value != old.value:
                    moved.add(str(cell.place))
            elif cell[1:] != old[1:]:
                edited.add(str(cell.place))
        return edited, moved

    def edited(self, listed, before):
        """A line that was deleted, with an empty one inserted in its place, may as well be told as cleared."""
        cells = cells_of(listed)
        if before.keys() <= self.cells.keys():
            return cells
        cleared = cells_of(change for change in listed if change["change"] == "cleared")
        return cells - (cleared - set(self.places(self.cells)))

    async def check_changes(self, session):
        report = (await self.get(f"{self.path}/changes", session=session["id"]))["since_question"]
        before = self.asked[-1].cells
        assert (self.edited(report["edits"], before), cells_of(report["effects"])) == self.differences(before)

    async def check_comparison(self):
        first = self.asked[0]
        comparison = await self.get(f"{self.path}/compare", bridges=0, **{"from": first.version})
        edited, moved = self.differences(first.cells)
        assert (self.edited(comparison["edits"], first.cells), comparison["moved"]) == (edited, len(moved))


@pytest.mark.parametrize("seed", range(SEEDS))
async def test_the_mirror_changes_pins_and_citations_agree_with_the_grid(browser, hub, model, seed):
    player = Player(browser, hub, model, seed)
    await player.begin()
    steps = [step for step, times in STEPS.items() for _ in range(times)]
    player.random.shuffle(steps)
    for step in steps:
        await player.play(step)
        # Otherwise the next step comes while the hub may not yet have this one.
        if player.random.random() < 0.5:
            await player.check()
    await player.check()
