import re
import subprocess

import pytest
from playwright.async_api import expect

from tests.support.browser import ADDIN, check_accessibility
from tests.support.fake_claude_script import Call, Gate, Reply
from tests.support.files import written
from tests.support.hub import eventually
from tests.support.playground import Playground
from tests.support.wire import context_of

EV_AT_9, EV_AT_10 = pytest.approx(180_937.44), pytest.approx(155_397.0)


@pytest.fixture
async def playground(browser, hub):
    return await Playground.opened(browser, hub)


def deal(book, sheet):
    """Its total is not what the grid would calculate, to tell the saved value from a new one."""
    sheet.write_column("A1", ["Price", "Units", "Total", "Quoted", "Spelled", "Code"])
    sheet.write("B1", 2.5, book.add_format({"num_format": "$0.00", "bold": True, "bg_color": "#FFF9E5"}))
    sheet.write("B2", 3)
    sheet.write_formula("B3", "=B1*B2", None, 7.49)
    sheet.write_formula("B4", "=BDP(A1,B2)", None, 101.5)
    sheet.write_formula("B5", "=Data!B2 * 2 + B4", None, 107.5)
    sheet.write_string("B6", "007")
    sheet.write_dynamic_array_formula("D1:D3", "=SEQUENCE(B2)", None, 1)
    sheet.write_column("D2", [2, 3])
    sheet.add_table("F1:F3", {"name": "Fees", "columns": [{"header": "Fee"}], "data": [[10], [20]]})
    sheet.write_formula("G1", "=SUM(Fees[Fee])", None, 30)


async def test_the_grid_keeps_the_workbook_contract_and_names_outlast_a_rename(playground):
    command = [ADDIN / "node_modules/.bin/esbuild", "test/contract.ts", "--bundle", "--global-name=contract"]
    bundle = subprocess.run(command, cwd=ADDIN, check=True, capture_output=True, encoding="utf-8").stdout  # noqa: ASYNC221
    outcomes = await playground.excel(f"""async () => {{
        {bundle}
        const outcomes = {{}};
        for (const {{ name, run }} of contract.CONTRACT) {{
            outcomes[name] = await run(playground.workbook).then(() => "passed", String);
        }}
        return outcomes;
    }}""")
    assert outcomes and outcomes == dict.fromkeys(outcomes, "passed")

    await playground.excel("""async () => {
        const insert = { op: "insert", sheet: "Income", range: "2:2" };
        const rename = { op: "rename_sheet", sheet: "Inputs", to: "Key inputs" };
        const steps = [insert, { ...insert, op: "delete" }, rename, insert];
        for (const step of steps) await playground.workbook.write([step]);
    }""")
    block = await playground.read("Income!C17")
    assert (block["formulas"], block["values"]) == ([["=-MAX(C16,0)*TaxRate"]], [[pytest.approx(-2865.04)]])


async def test_a_typed_edit_reaches_the_model_and_an_approved_one_the_grid(playground, model):
    await playground.type("Inputs!B5", "10%")
    await playground.holds("DCF!B19", EV_AT_10)
    model.script.append("It fell to [[DCF!B19=155,397]].")
    reply = await playground.ask("What moved?")
    context = context_of(model.requests[0])
    assert re.search(r"B5.*WACC.*9%.*10%", context)
    assert re.search(r"Enterprise value.*180,?937.*155,?397", context)

    await reply.get_by_text("155,397").click()
    await playground.shows("Selected: DCF!B19")
    await check_accessibility(playground.page, "main > header, main > section, aside[aria-label]")

    edit = {"range": "Inputs!B5", "kind": "number", "content": "0.09"}
    model.script += [Call("propose_edits", {"summary": "Restore WACC", "edits": [edit]}), "Done."]
    await playground.send("Put it back.")
    await playground.click("Apply")
    await playground.holds("DCF!B19", EV_AT_9)
    await playground.shows("Done.")

    # The grid keeps Tab, so F6 is the only way out of it by keyboard.
    keyboard = playground.page.keyboard
    await playground.type("Inputs!B5", "10%", enter=False)
    await keyboard.press("F6")
    await keyboard.press("Tab")
    await expect(playground.page.get_by_role("tab", name="Chat")).to_be_focused()
    await keyboard.press("F6")
    await expect(playground.button("Larkspur Coffee (sample)")).to_be_focused()
    await keyboard.press("F6")
    await keyboard.type("11%\n")
    await playground.holds("Inputs!B5", 0.11)


async def test_the_first_minute_works_with_no_model(browser, hubs):
    playground = await Playground.opened(browser, await hubs(model_url=None, api_key=None))
    await playground.click("Raise WACC and growth")
    waterfall = playground.page.get_by_role("figure", name="Why Enterprise value moved")
    await expect(waterfall).to_contain_text(re.compile(r"180,937.*WACC -27,\d+.*Terminal growth \+10,\d+.*164,407"))
    await playground.click("Why did the value per share change?")
    await expect(playground.replies.first).to_contain_text(re.compile(r"WACC.*9(\.0)?%.*10(\.0)?%"))
    await expect(playground.replies.first).to_contain_text(re.compile(r"13\.69.*12\.3"))
    await playground.click("Type over a formula")
    await expect(playground.page.get_by_role("listitem").filter(has_text="Income!E5")).to_contain_text("115")


async def test_edits_and_a_running_reply_survive_a_reload_and_a_restart(playground, hubs, model):
    await playground.type("Inputs!B5", "10%", enter=False)
    model.script.append(Reply("Before, ", gate := Gate(), "and after."))
    await playground.send("What moved?")
    await playground.shows("Before,")
    await expect(playground.questions).to_contain_text("Inputs!B5")
    await playground.reload()
    gate.open()
    await playground.shows("Before, and after.")
    await playground.holds("DCF!B19", EV_AT_10)

    await playground.hub.stop()
    await playground.type("Inputs!B5", "9%")
    await playground.holds("DCF!B19", EV_AT_9)
    playground.hub = await hubs(port=playground.hub.port)
    await playground.mirrored()

    await playground.type("Inputs!B5", "10%")
    edited = await playground.page.evaluate_handle("playground")
    await playground.click("Larkspur Coffee (sample)", "Reset the sample")
    await playground.page.get_by_role("dialog").press("Escape")
    await expect(playground.button("Larkspur Coffee (sample)")).to_be_focused()
    await playground.click("Larkspur Coffee (sample)", "Reset the sample", "Reset")
    await eventually(lambda: playground.page.evaluate("(edited) => (window.playground ?? edited) !== edited", edited))
    await playground.holds("DCF!B19", EV_AT_9)


async def test_a_selected_column_is_still_read_once_the_grid_has_lost_a_row(playground):
    selection = await playground.page.evaluate("""async () => {
        const { workbook } = playground;
        const column = { top: 1, left: 2, bottom: 1048576, right: 2 };
        await workbook.select("DCF", column);
        const sheet = playground.grid.book.getSheetByName("DCF");
        sheet.setRowCount(sheet.getMaxRows() - 1);
        return workbook.selection();
    }""")
    assert (selection["sheetName"], selection["areas"]) == ("DCF", [{"top": 1, "left": 2, "bottom": 2**20, "right": 2}])


async def test_a_file_shows_what_excel_saved_and_then_follows_edits(playground):
    await playground.choose("old.xls", bytes.fromhex("D0CF11E0A1B11AE1"))
    await playground.shows("is damaged")
    await playground.holds("DCF!B19", EV_AT_9)

    await playground.open_file("deal.xlsx", written(deal))
    await playground.shows("1 of the formulas will keep the value that Excel saved")
    block = await playground.read("Data!B1:B6")
    assert block["values"] == [[2.5], [3], [7.49], [101.5], [107.5], ["007"]]
    assert (block["formulas"][3], block["formats"][0]) == (["=BDP(A1,B2)"], ["$0.00"])
    [[style]] = await playground.excel("playground.workbook.readStyles('Data', {top: 1, left: 2, bottom: 1, right: 2})")
    assert (style["bold"], style["fill"]) == (True, "#FFF9E5")

    await playground.type("Data!B2", "2")
    await playground.type("Data!F2", "15")
    await playground.excel("void playground.grid.book.getActiveSheet().insertRowsBefore(0, 1)")
    await playground.holds("Data!G2", 35)
    await playground.reload()
    block = await playground.read("Data!B4:B6")
    assert block["values"] == [[5], [101.5], [105.5]]
    assert block["formulas"] == [["=B2*B3"], ["=BDP(A2,B3)"], ["=Data!B3 * 2 + B5"]]
    assert block["formats"] == [[None]] * 3
    assert (await playground.read("Data!D2:D4"))["values"] == [[1], [2], [None]]
    await playground.mirrored()

    await playground.open_file("ledger.csv", b"Date;Amount\n15.01.2024;1.234,5\n")
    block = await playground.read("ledger!A2:B2")
    assert (block["values"], block["formats"]) == ([[45306, 1234.5]], [["yyyy-mm-dd", "#,##0.0"]])
    await playground.click("ledger.csv", "deal.xlsx")
    await expect(playground.button("deal.xlsx")).to_be_visible()
    await playground.holds("Data!B4", 5)
