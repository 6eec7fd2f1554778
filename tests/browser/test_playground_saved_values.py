"""What the playground's grid cannot calculate, and what it does to a cell that is being typed in."""

import pytest
from playwright.async_api import expect

from tests.support.fake_claude_script import Call
from tests.support.files import SHEET, parts_of, written, zipped
from tests.support.formats import SAVED
from tests.support.playground import Playground
from tests.support.wire import context_of

OUTDATED = "Data tables are out of date"


@pytest.fixture
async def playground(browser, hub):
    return await Playground.opened(browser, hub)


def sensitivity():
    """B5:B6 is a data table of B2 over the rates in A5:A6. D1:D2 is an array that the grid can calculate, E1:E2 not."""

    def fill(book, sheet):
        sheet.write_column("A1", ["Rate", "Value", None, None, 0.2, 0.25])
        sheet.write("B1", 0.1)
        sheet.write_formula("B2", "=10/B1", None, 100)
        sheet.write_formula("B4", "=B2", None, 100)
        sheet.write_formula("B5", "=TO_BE_A_TABLE", None, 50)
        sheet.write("B6", 40)
        sheet.write_array_formula("D1:D2", "{=B1:B2*2}", None, 0.2)
        sheet.write("D2", 200)
        sheet.write_array_formula("E1:E2", "{=BDH(B1)}", None, 7)
        sheet.write("E2", 8)
        sheet.write_formula("F2", '=SUMPRODUCT(ROW(INDIRECT("1:4")))*B1', None, 1)

    parts = parts_of(written(fill))
    parts[SHEET] = parts[SHEET].replace(b"<f>TO_BE_A_TABLE</f>", b'<f t="dataTable" ref="B5:B6" r1="B1"/>')
    return zipped(parts)


async def test_data_tables_and_arrays_reach_the_hub_and_are_not_current_after_an_edit(browser, hub, model):
    playground = await Playground.on_file(browser, hub, "sensitivity.xlsx", sensitivity())
    await playground.excel("void playground.grid.book.getActiveSheet().insertRowsBefore(0, 1)")
    await playground.holds("Data!B7", 40)
    await playground.mirrored()
    block = await playground.read("Data!A1:E7")
    assert sorted((array["kind"], array["area"]["top"], array["area"]["bottom"]) for array in block["arrays"]) == [
        ("array", 2, 3),
        ("array", 2, 3),
        ("data_table", 6, 7),
    ]
    assert [row[1] for row in block["formulas"][5:]] == ["=TABLE(,B2)", None]

    what_if = Call("what_if", {"set": [{"cell": "Data!B2", "value": 0.5}], "watch": ["Data!B7"]})
    model.script += [what_if, "It is [[Data!B7=40]]."]
    reply = await playground.ask("What if the rate were 50%?")
    # The table puts its own rate in that cell.
    assert 'Data!B7 "0.25": 40, unchanged' in str(model.requests[1]["messages"][-1])
    assert OUTDATED not in context_of(model.requests[0])
    assert await reply.locator("[data-status=ok]").count() == 1

    await playground.type("Data!B2", "0.5")
    await playground.holds("Data!D3", 40)
    struck = "[6, 2].map((row) => playground.grid.book.getActiveSheet().getSheet().getCell(row, 1).s?.st?.s ?? 0)"
    assert await playground.excel(struck) == [1, 0]
    # Univer would take this one for a loop, and leave its old value unmarked.
    assert await playground.excel("playground.grid.book.getActiveSheet().getSheet().getCell(2, 5).s.st.s") == 1
    await playground.reload()
    model.script.append("It is [[Data!B7=40]].")
    reply = await playground.ask("And now?")
    assert OUTDATED in context_of(model.requests[-1])
    assert "not recalculated" in await reply.inner_text()


async def test_the_selection_stays_on_a_cell_that_is_entered_by_going_to_the_pane(playground):
    await playground.type("Inputs!B5", "10%", enter=False)
    await playground.composer.click()
    await playground.holds("Inputs!B5", 0.1)
    [area] = (await playground.excel("playground.workbook.selection()"))["areas"]
    assert (area["top"], area["left"]) == (5, 2)
    await playground.page.keyboard.type("Why?")
    assert await playground.composer.input_value() == "Why?"


async def test_formulas_without_values_are_calculated_or_left_without(browser, hub, model):
    def fill(_, sheet):
        sheet.write_column("A1", [4, "=A1*2", "=BDH(A1)", "=A3+1"])

    playground = await Playground.on_file(browser, hub, "script.xlsx", written(fill))
    await playground.holds("Data!A2", 8)
    await playground.mirrored()
    assert (await playground.read("Data!A3:A4"))["values"] == [[None], [{"error": "#N/A"}]]
    await expect(playground.page.get_by_text("has calculated 2 of the formulas itself")).to_be_visible()
    await playground.ask("What is in A3?")
    assert "(no value)" in context_of(model.requests[0])


async def test_an_xls_opens_as_values_and_both_user_and_model_are_told(browser, hub, model):
    playground = await Playground.on_file(browser, hub, "deal.xls", SAVED["xls"].read_bytes())
    await playground.holds("Data!C4", 5000)
    await expect(playground.page.get_by_text("an edit will move no result")).to_be_visible()
    await playground.reload()
    await playground.ask("Is the revenue typed in?")
    assert "formulas and errors are unread" in context_of(model.requests[0])
