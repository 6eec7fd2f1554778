import json

from playwright.async_api import expect

from tests.support.browser import check_accessibility
from tests.support.pane import Pane


async def test_guided_check_reports_what_excel_announced_and_no_cell_contents(browser, hub):
    pane = await Pane.beside_excel(browser, hub)
    await pane.page.goto(f"{hub.url}/diagnostics")
    await pane.click("Start")
    await pane.shows("Step 1 of")
    await pane.click("Skip")
    await pane.shows("Step 2 of")
    await check_accessibility(pane.page)

    await pane.excel("excel.insert('3:4'); excel.editingCell = true")
    await pane.click("Done")
    await pane.shows("Press Enter in Excel")
    await pane.excel("excel.editingCell = false")
    await pane.click("Done")
    await pane.shows("Step 3 of")
    await pane.click("Finish now")

    report = pane.page.get_by_role("textbox", name="Report")
    await expect(report).to_be_visible()
    await check_accessibility(pane.page)
    text = await report.input_value()
    [step] = json.loads(text)["steps"]
    assert (step["step"], step["events"][0]["changeType"]) == ("Insert rows", "RowInserted")
    assert "WACC" not in text
    assert await pane.excel("excel.book.sheets.map((sheet) => sheet.name)") == ["Inputs", "DCF"]
