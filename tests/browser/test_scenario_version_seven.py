"""A colleague returns the model with five edits, an inserted row and a renamed sheet, and the share price is lower."""

import re

import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility
from tests.support.pane import DCF, Pane

SHARE_PRICE = """
excel.paste("Inputs!A4", [["Net debt", 400], ["Shares", 10]]);
excel.paste("DCF!A7", [["Share price", "=(B6-Inputs!B4)/Inputs!B5"]]);
excel.format("DCF!B7", "0.00");
"""
COLLEAGUES_WORK = """
excel.type("Inputs!B2", 0.1);
excel.type("Inputs!B3", 0.025);
excel.type("Inputs!B4", 450);
excel.type("DCF!C2", 105);
excel.type("DCF!D3", 80);
excel.insert("DCF!2:2");
excel.renameSheet("Inputs", "Drivers");
"""


@pytest.fixture
def hub_settings():
    return {"model_url": None, "api_key": None}


def share_price(wacc, growth, debt, second_year, typed_over=None):
    flows = [100, second_year, 121, 133.1, 146.41]
    present = [flow / (1 + wacc) ** year for year, flow in enumerate(flows, 1)]
    present[2] = typed_over or present[2]
    return (sum(present) + present[-1] * (1 + growth) / (wacc - growth) - debt) / 10


async def test_the_edits_are_listed_the_fall_is_split_and_the_formula_is_put_back(browser, hub):
    pane = await Pane.beside_excel(browser, hub, DCF + SHARE_PRICE)
    await pane.open(hub.token)
    await pane.synced()
    await pane.click("Changes", "Name this version…")
    await pane.page.get_by_role("textbox", name="Name").fill("Version 6, as sent")
    await check_accessibility(pane.page)
    await pane.click("Save")
    await pane.shows("Version 6, as sent")

    await pane.close()
    await pane.excel(COLLEAGUES_WORK)
    await pane.open()
    await pane.shows("5 cells edited, 2 structural changes")
    await pane.click("See what changed", "Compare…")
    await expect(pane.page.get_by_label("An earlier version")).to_contain_text("Version 6, as sent")
    await check_accessibility(pane.page)
    await pane.click("Compare")

    def listed(section):
        return pane.page.get_by_role("region", name=section, exact=True).get_by_role("listitem")

    await expect(listed("Structure")).to_have_text([re.compile("Inputs.*Drivers"), re.compile("Inserted row.* 2")])
    edits = [
        r"DCF!D4.*Formula overwritten",
        r"Drivers!B2.*9% to 10%",
        "Drivers!B3",
        "Drivers!B4",
        r"DCF!C3.*110 to 105",
    ]
    await expect(listed("Edits")).to_have_text([re.compile(edit) for edit in edits])

    waterfall = pane.page.get_by_role("figure", name="Why Share price moved")
    await expect(waterfall.get_by_role("listitem")).to_have_count(7)
    figures = await waterfall.locator("li > p:first-child > strong").all_text_contents()
    before, *shares, after = map(float, figures)
    assert before == round(share_price(0.09, 0.02, 400, 110), 2)
    assert after == round(share_price(0.1, 0.025, 450, 105, typed_over=80), 2)
    assert sum(shares) == pytest.approx(after - before, abs=0.035)
    await expect(waterfall.get_by_role("listitem").filter(has_text="Formula overwritten")).to_contain_text("DCF!D4")

    await pane.click("Restore DCF!D4")
    card = pane.page.get_by_role("group", name="Proposal: Restore DCF!D4 from Version 6, as sent")
    await expect(card).to_be_in_viewport()
    await expect(card).to_contain_text("80 →to =D3/(1+Drivers!$B$2)^(D1-$B$1+1)")
    assert await pane.excel('excel.cell("DCF!D4").value') == 80
    await check_accessibility(pane.page)
    await pane.button("Apply").press("Enter")
    await expect(card).to_contain_text("read back")
    await expect(card).to_be_focused()
    await expect(listed("Edits")).to_have_count(4)
    assert await pane.excel('excel.cell("DCF!B8").value') == pytest.approx(share_price(0.1, 0.025, 450, 105))

    [workbook] = (await hub.api("GET", "/api/workbooks"))["workbooks"]
    timeline = await hub.api("GET", f"/api/workbooks/{workbook['id']}/changes")
    assert timeline["entries"][0]["author"] == "user", "no assistant had a hand in it"

    await pane.page.reload()
    await pane.click("Changes", "1 earlier proposal", "Undo these edits")
    await pane.shows("Undone")
    assert await pane.excel('excel.cell("DCF!D4").value') == 80
