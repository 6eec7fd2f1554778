"""Charts and pivot tables as pictures: in a preview, and beside the playground's grid."""

from playwright.async_api import expect

from tests.support.browser import check_accessibility
from tests.support.files import written
from tests.support.pane import Pane
from tests.support.playground import Playground


def with_chart(book, sheet):
    sheet.name = "Model"
    sheet.write_row("A1", ["Line", 2026, 2027, 2028])
    sheet.write_row("A2", ["Sales", 100, 120, 150])
    sheet.write_row("A3", ["Costs", 60, 70, 80])
    chart = book.add_chart({"type": "column"})
    chart.add_series({"name": "=Model!$A$2", "categories": "=Model!$B$1:$C$1", "values": "=Model!$B$2:$C$2"})
    chart.set_title({"name": "Growth"})
    sheet.insert_chart("F1", chart)


async def test_a_files_chart_follows_its_cells_and_takes_in_a_year_after_a_preview(browser, hub):
    playground = await Playground.on_file(browser, hub, "plan.xlsx", written(with_chart))
    beside = playground.page.get_by_role("complementary", name="Comments and objects").locator("rect > title")
    await expect(beside).to_have_text(["Sales, 2026: 100", "Sales, 2027: 120"])
    await playground.type("Model!C2", "130")
    await expect(beside).to_have_text(["Sales, 2026: 100", "Sales, 2027: 130"])

    edits = [
        {"range": "Growth", "kind": "change_chart", "content": "extend Model!D:D"},
        {"range": "Model!A1:D3", "kind": "pivot", "content": "rows Line; sum 2027", "at": "Model!A20"},
    ]
    proposals = f"/api/workbooks/{await playground.mirrored()}/proposals"
    await hub.api("POST", proposals, {"summary": "Add 2028", "edits": edits})
    await playground.click("Changes")
    pane = playground.page.get_by_role("complementary", name="Gridmate")
    extended = ["Sales, 2026: 100", "Sales, 2027: 130", "Sales, 2028: 150"]
    await expect(pane.locator("rect > title")).to_have_text(extended)
    await expect(pane.get_by_role("row", name="Grand Total")).to_contain_text("200")
    await check_accessibility(playground.page, "figure")

    await playground.click("Apply")
    await expect(beside).to_have_text(extended)
    await playground.holds("Model!B23", 200)
    await playground.click("Undo these edits")
    await expect(beside).to_have_count(2)
    await playground.holds("Model!B23", None)


IN_EXCEL = """
    excel.renameSheet("Sheet1", "Model");
    excel.paste("Model!A1", [["Line", 2026, 2027], ["Sales", 100, 120]]);
    const series = [{ name: "Sales", values: "=Model!$B$2:$C$2", categories: "=Model!$B$1:$C$1" }];
    excel.sheet("Model").charts.push({ id: "1", name: "Growth", type: "Line", series });
"""


async def test_in_excel_a_chart_is_shown_as_it_is_and_an_undo_says_what_it_could_not_bring_back(browser, hub):
    pane = await Pane.beside_excel(browser, hub, IN_EXCEL)
    await pane.open(hub.token)
    edits = [
        {"range": "Growth", "kind": "change_chart", "content": "title Sales"},
        {"range": "Model!C:C", "kind": "delete"},
    ]
    await hub.api("POST", f"/api/workbooks/{await pane.synced()}/proposals", {"summary": "Tidy", "edits": edits})
    await pane.click("Changes")
    await expect(pane.page.get_by_role("img", name="The chart “Growth”")).to_be_visible()
    await pane.shows("and the ranges of charts. It will not bring back any groups,")
    await pane.click("Apply", "Undo these edits")
    await pane.shows("is back without any groups,")
    assert await pane.excel('excel.sheet("Model").charts[0].series[0].values') == "=Model!$B$2:$C$2"
