"""One small workbook, opened in the fake Excel or in the playground, so that a scenario runs on both."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from gridmate.workbook.addresses import Area, Range
from tests.support.files import written
from tests.support.pane import Pane
from tests.support.playground import Playground

_FACTS = Path(__file__).parent.parent / "browser" / "conformance"


@dataclass
class Book:
    """All but `sheets` are by address, such as `Inputs!B2:B4`."""

    sheets: dict
    """Rows from A1. A formula comes with its value, as a pair."""
    looks: dict = field(default_factory=dict)
    """Any of `format`, `color`, `fill` and `bold`."""
    comments: dict = field(default_factory=dict)
    drop_downs: dict = field(default_factory=dict)
    hidden_rows: list = field(default_factory=list)
    line_charts: dict = field(default_factory=dict)
    """By the range of its values, that of its categories."""


class InExcel:
    def __init__(self, pane):
        self.pane = pane

    @classmethod
    async def opened(cls, browser, hub, book):
        pane = await Pane.beside_excel(browser, hub, "\n".join(_script(book)))
        await pane.open(hub.token)
        await pane.synced()
        return cls(pane)

    async def type(self, cell, value):
        await self.pane.excel(_call("type", cell, value))

    async def facts(self):
        return await _facts(self.pane, "excel-facts.js")


class InPlayground:
    def __init__(self, pane):
        self.pane = pane

    @classmethod
    async def opened(cls, browser, hub, book):
        pane = await Playground.on_file(
            browser, hub, "model.xlsx", written(lambda file, first: _fill(file, first, book))
        )
        return cls(pane)

    async def type(self, cell, value):
        sheet, area = Range.parse(cell)
        await self.pane.excel(
            f'void playground.grid.book.getSheetByName("{sheet}").getRange("{area}").setValue({value})'
        )

    async def facts(self):
        return await _facts(self.pane, "playground-facts.js")


HOSTS = [InExcel, InPlayground]


async def _facts(pane, script):
    found = await pane.excel((_FACTS / script).read_text(encoding="utf-8"))
    # A value that is calculated again differs from the saved one in a double's last digits.
    found |= {fact: round(value, 9) for fact, value in found.items() if type(value) is float}
    return {fact: value for fact, value in found.items() if value not in (None, "", []) and value is not False}


def _call(method, *arguments):
    return f"excel.{method}({json.dumps(arguments)[1:-1]});"


def _script(book):
    first, *others = book.sheets
    yield _call("renameSheet", "Sheet1", first)
    yield from (_call("addSheet", name) for name in others)
    for name, rows in book.sheets.items():
        for number, row in enumerate(rows, 1):
            if row:
                yield _call("paste", f"{name}!A{number}", [[cell[0] if type(cell) is tuple else cell for cell in row]])
    for place, look in book.looks.items():
        style = json.dumps({aspect: value for aspect, value in look.items() if aspect != "format"})
        yield f'excel.decorate("{place}", (cell) => ({{ ...cell, style: {{ ...cell.style, ...{style} }} }}));'
        if "format" in look:
            yield _call("format", place, look["format"])
    yield from (_call("comment", place, text) for place, text in book.comments.items())
    yield from (_call("hide", rows) for rows in book.hidden_rows)
    for place, choices in book.drop_downs.items():
        sheet, area = Range.parse(place)
        rule = {"list": {"source": ",".join(choices), "inCellDropDown": True}}
        yield f'excel.sheet("{sheet}").validations.push({json.dumps({"area": area._asdict(), "rule": rule})});'
    for number, (values, categories) in enumerate(book.line_charts.items(), 1):
        series = {"name": "Series1", "values": f"={values}", "categories": f"={categories}"}
        chart = {"id": f"chart{number}", "name": f"Chart {number}", "type": "Line", "series": [series]}
        yield f'excel.sheet("{Range.parse(values).sheet}").charts.push({json.dumps(chart)});'


def _fill(file, first, book):
    """XlsxWriter writes no threads, so a comment becomes a note."""
    first.name, *others = book.sheets
    sheets = {first.name: first} | {name: file.add_worksheet(name) for name in others}
    for name, rows in book.sheets.items():
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                look = file.add_format(_look_at(book, name, row + 1, column + 1))
                if type(cell) is tuple:
                    sheets[name].write_formula(row, column, cell[0], look, cell[1])
                else:
                    sheets[name].write(row, column, cell, look)
    for place, text in book.comments.items():
        name, area = Range.parse(place)
        sheets[name].write_comment(str(area), text)
    for name, area in map(Range.parse, book.hidden_rows):
        for row in range(area.top - 1, area.bottom):
            sheets[name].set_row(row, options={"hidden": True})
    for place, choices in book.drop_downs.items():
        name, area = Range.parse(place)
        sheets[name].data_validation(str(area), {"validate": "list", "source": choices})
    for values, categories in book.line_charts.items():
        chart = file.add_chart({"type": "line"})
        chart.add_series({"values": f"={values}", "categories": f"={categories}"})
        sheets[Range.parse(values).sheet].insert_chart("L2", chart)


def _look_at(book, sheet, row, column):
    names = {"format": "num_format", "color": "font_color", "fill": "bg_color", "bold": "bold"}
    found = {}
    for place, look in book.looks.items():
        if Range.parse(place).sheet == sheet and Range.parse(place).area.overlap(Area.of_cell(row, column)):
            found |= {names[aspect]: value for aspect, value in look.items()}
    return found
