"""The sheet moves under a proposal, and later the user edits a written cell and undoes the turn."""

import re

from playwright.async_api import expect

from tests.support.browser import check_accessibility
from tests.support.hub import eventually
from tests.support.pane import Pane
from tests.support.proposing import last_results, proposing
from tests.support.wire import context_of

COSTS = """
excel.renameSheet("Sheet1", "Costs");
excel.paste("Costs!A1", [["Year", 2026, 2027, 2028], ["Wages", 100, 110, 120], ["Rent", 30, 30, 30]]);
excel.paste("Costs!A5", [["Total costs", "=SUM(B2:B4)", "=SUM(C2:C4)", "=SUM(D2:D4)"]]);
excel.paste("Costs!A7", Array.from({ length: 100 }, (_, at) => [`Supplier ${at}`, at, at, at]));
"""


def cost_line(sheet, row, wages):
    edits = (f"{sheet}!A{row}", "text", "Insurance"), (f"{sheet}!B{row}:D{row}", "formula", f"=B{wages}*0.1")
    return proposing(*edits, summary="Add insurance at 10% of wages")


async def row_of(pane, sheet, row):
    return await pane.excel(f'[..."ABCD"].map((column) => excel.cell(`{sheet}!${{column}}{row}`).value)')


async def test_nothing_lands_at_an_old_address_and_undo_spares_a_later_edit(browser, hub, model):
    pane = await Pane.beside_excel(browser, hub, COSTS)
    await pane.open(hub.token)
    workbook = await pane.synced()
    model.script = [cost_line("Costs", 4, wages=2), "The sheet changed, so nothing was written."]
    await pane.send("Add an insurance line")
    await pane.shows("Expected to move")
    await check_accessibility(pane.page)

    await pane.excel('excel.insert("Costs!2:3"); excel.renameSheet("Costs", "Opex"); excel.type("Opex!C6", 7)')
    await expect(pane.page.get_by_role("group", name="Proposal")).to_contain_text(
        re.compile("Not written.*The workbook changed under this proposal: .*(inserted|renamed)")
    )
    await expect(pane.button("Apply")).to_have_count(0)

    model.script = [cost_line("Opex", 6, wages=4), "Added."]
    await pane.click("Ask again")
    await expect(pane.page.get_by_role("group", name="Proposal").last).to_contain_text(re.compile(r"7 →\s*to =C4\*0.1"))
    assert await row_of(pane, "Opex", 4) == ["Wages", 100, 110, 120]
    assert await row_of(pane, "Opex", 6) == [None, None, 7, None]
    context = context_of(model.requests[-1])
    assert "Inserted rows 2:3" in context and "Cells edited, by the user: 1\n" in context

    await pane.click("Apply")
    await pane.shows("Added.")
    assert await row_of(pane, "Opex", 6) == ["Insurance", 10, 11, 12]
    assert '"Total costs, 2026": 130 → 140' in last_results(model)

    await pane.excel('excel.type("Opex!D6", 99); excel.insert("Opex!1:1")')

    async def is_mirrored():
        return (await hub.cells("Opex!D7", workbook))["values"] == [[99]]

    await eventually(is_mirrored)
    await pane.close()
    await pane.open()
    await pane.page.get_by_role("list", name="What moved").get_by_role("button", name="Opex!B7").click()
    await pane.shows("Selected: Opex!B8")
    await pane.click("Undo these edits")
    await expect(pane.page.get_by_role("group", name="Undo")).to_contain_text(
        re.compile("Undone.*Opex!D7 was edited since")
    )
    assert await row_of(pane, "Opex", 7) == [None, None, 7, 99]
    await check_accessibility(pane.page)

    await pane.ask("What is left?")
    context = context_of(model.requests[-1])
    assert "Cells edited, by the user: " in context and "by an assistant" not in context
