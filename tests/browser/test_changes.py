import asyncio
import re

import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility
from tests.support.files import written
from tests.support.hub import eventually
from tests.support.playground import Playground


def earlier_inputs(book, sheet):
    sheet.name = "Inputs"
    for row, line in enumerate([["Assumptions"], ["WACC", 0.08], ["Terminal growth", 0.02]]):
        sheet.write_row(row, 0, line)


async def saved_page(pane):
    async with pane.page.expect_download() as download:
        await pane.click("Save as a page")
    return (await (await download.value).path()).read_text(encoding="utf-8")


async def test_waterfall_explains_the_chosen_cell_and_older_entries_come_by_the_page(pane):
    await pane.click("Changes")
    await pane.shows("No changes yet")
    comparisons = []
    pane.page.on("request", lambda request: "/compare?" in request.url and comparisons.append(request.url))
    await pane.excel('excel.type("Inputs!B2", 0.105); excel.type("Inputs!B3", 0.025)')
    waterfall = pane.page.get_by_role("figure")
    await expect(waterfall).to_contain_text(re.compile(r"Why Enterprise value moved.*1,853\.78.*WACC.*1,587\.07"))
    await check_accessibility(pane.page)
    await pane.click("Chat", "Changes")
    await pane.excel('excel.select("DCF!B3:C3")')
    await expect(pane.button("Selected cell")).to_have_attribute("title", "DCF!B3")
    await pane.click("Selected cell")
    await expect(waterfall).to_contain_text(re.compile(r"Why Present value.*91\.7431.*90\.4977"))
    assert len(comparisons) == len(set(comparisons))

    await pane.excel('excel.select("Inputs!A1")')
    await expect(pane.button("Selected cell")).to_have_attribute("title", "Inputs!A1")
    await pane.click("Selected cell")
    await expect(waterfall).to_contain_text("no number")
    await pane.page.get_by_label("Output to explain").select_option("DCF!B5")
    await expect(waterfall).to_contain_text("Why Terminal value moved")

    wire = await pane.hub.connect(await pane.synced())
    for step in range(32):
        edit = {"op": "cells", "sheet": "Inputs", "at": "D9", "values": [[100 + step]]}
        await wire.edit(edit, source="coauthor" if step % 2 else "user")
    entries = pane.page.get_by_role("region", name="Today").get_by_role("heading", level=3)
    await expect(entries).to_have_count(30)
    today = pane.page.get_by_role("region", name="Today")
    await expect(today).not_to_contain_text("WACC")
    await pane.click("Show older changes")
    await expect(today).to_contain_text("WACC")
    await expect(pane.button("Show older changes")).to_have_count(0)


async def test_edits_that_come_while_the_timeline_is_fetched_wait_for_its_answer(pane):
    asked, answer = [], asyncio.Event()

    async def hold(route):
        asked.append(route.request.url)
        await answer.wait()
        await route.continue_()

    await pane.page.route(re.compile(r"/changes\?"), hold)
    await pane.click("Changes")
    counts = []
    for rate in (0.101, 0.102, 0.103):
        await pane.excel(f'excel.type("Inputs!B2", {rate})')
        await asyncio.sleep(1.5)  # Longer than the view waits for edits to settle.
        counts.append(len(asked))
    assert counts[0] == counts[-1] > 0
    answer.set()
    await pane.shows("1,552.94")


async def test_a_version_is_named_compared_saved_and_gone_back_to(pane):
    await pane.excel('excel.type("Inputs!B2", 0.105)')
    await pane.click("Changes", "Name this version…")
    await pane.page.get_by_role("textbox", name="Name").fill("Sent to the <bank>")
    await pane.click("Save")
    entries = pane.page.get_by_role("region", name="Today").get_by_role("button", name=re.compile(r"^Version \d+$"))
    await pane.shows("Sent to the <bank>")
    await pane.excel('excel.delete("Inputs!3:3"); excel.type("DCF!B2", 90)')
    await expect(entries).to_have_count(2)
    await entries.last.click()
    await pane.click("Compare this version with now")
    await pane.shows("New errors")
    assert "Sent to the &lt;bank&gt;" in await saved_page(pane)

    await pane.page.get_by_role("region", name="Structure").get_by_role("button", name="Restore").click()
    await pane.click("Chat", "Review", "Apply")
    await pane.shows_no("New errors")
    await pane.click("Restore…", "The whole workbook", "Reject")
    await pane.shows("Rejected")
    await pane.click("Restore…", "The whole workbook", "Apply")
    await pane.shows("No difference was found")
    assert await pane.excel('excel.cell("DCF!B6").value') == pytest.approx(1514.86, abs=0.01)

    await pane.click("Back")
    await entries.last.click()
    await pane.click("Remove the name")
    await expect(pane.page.get_by_role("region", name="Today")).not_to_contain_text("Sent to the")


async def test_another_file_is_compared_on_either_side(pane):
    async def choose(name, content):
        await pane.click("Compare…")
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        await pane.page.get_by_label("File to compare with").set_input_files(file)

    await pane.click("Changes")
    await choose("old.xls", bytes.fromhex("D0CF11E0A1B11AE1"))
    await pane.shows("is damaged")
    await pane.click("Back")
    await choose("v5.xlsx", written(earlier_inputs))
    wacc = pane.page.get_by_role("region", name="Edits").get_by_role("listitem").filter(has_text="WACC")
    await expect(wacc).to_contain_text(re.compile(r"(8%|0\.08) to 9%"))
    await expect(wacc.get_by_role("button")).to_have_text(["Inputs!B2"])
    assert "v5.xlsx" in await saved_page(pane)

    await pane.click("Swap sides")
    await pane.shows("Addresses are those of v5.xlsx")
    await expect(wacc.get_by_role("button")).to_have_count(0)
    await pane.excel('excel.type("Inputs!B2", 0.07)')
    await pane.click("Compare again")
    await expect(wacc).to_contain_text("7% to")


async def test_a_row_column_or_sheet_deleted_and_undone_is_no_change_and_keeps_citation_and_pin(browser, hub, model):
    playground = await Playground.opened(browser, hub)
    await playground.select("Inputs!B5")
    await playground.shows("Selected: Inputs!B5")
    await playground.click("Pin to this chat", "Pin the selection")
    model.script.append("WACC is [[Inputs!B5=9%]].")
    reply = await playground.ask("What is the WACC?")
    citation = reply.get_by_role("button", name=re.compile(r"^9% \(matches Inputs!B5"))
    workbook = await playground.mirrored()

    async def nothing_has_changed():
        timeline = await hub.api("GET", f"/api/workbooks/{workbook}/changes")
        since = timeline["since_question"]
        return (since["structure"], since["edits"], since["effects"], timeline["entries"]) == ([], [], [], [])

    inputs = "playground.grid.book.getSheetByName('Inputs')"
    for deletion in (
        f"{inputs}.deleteRows(4, 1)",
        f"{inputs}.deleteColumns(1, 1)",
        f"playground.grid.book.deleteSheet({inputs})",
    ):
        await playground.excel(f"void {deletion}")
        await expect(citation).to_have_count(0)
        await playground.mirrored()
        await playground.excel("void playground.grid.book.undo()")
        await playground.holds("Inputs!B5", 0.09)
        await playground.mirrored()
        await expect(citation).to_be_visible()
        await expect(playground.button("Unpin Inputs!B5")).to_be_visible()
        await eventually(nothing_has_changed)  # The colours follow the cells to the hub.
