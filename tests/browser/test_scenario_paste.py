"""A paste of 400 by 12 figures into Excel, of which 37 differ: one is text, and three were formulas."""

import re

from playwright.async_api import expect

from tests.support.pane import Pane
from tests.support.wire import context_of

ACTUALS = """
excel.renameSheet("Sheet1", "Actuals");
window.figures = Array.from({ length: 400 }, (_, r) =>
  Array.from({ length: 12 }, (_, c) => (c < 6 ? 1000 : `=${"BCDEFGHIJKL"[c - 1]}${r + 2}+10`)),
);
excel.paste("Actuals!A1", [
  ["Account", ..."Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ")],
  ...figures.map((row, r) => [`Account ${r + 2}`, ...row]),
]);
excel.addSheet("Summary");
excel.paste("Summary!A1", [["Sales", 10000000], ["Costs", "=SUM(Actuals!B2:M401)"], ["Margin", "=1-B2/B1"]]);
excel.format("Summary!B3", "0.0%");
"""
PASTE = """() => {
  for (let n = 0; n < 33; n++) figures[n * 12][n % 5] += 250;
  figures[88][2] = "'1,000";
  for (const [row, column] of [[48, 8], [168, 6], [331, 11]]) figures[row][column] = 777;
  excel.paste("Actuals!B2", figures);
}"""


async def test_a_paste_shows_as_the_cells_that_differ_and_audit_follows_the_mending(browser, hub, model):
    pane = await Pane.beside_excel(browser, hub, ACTUALS)
    await pane.open(hub.token)
    await pane.synced()

    await pane.excel(PASTE)
    await pane.ask("What did that paste change?")
    changes = context_of(model.requests[-1]).split("# Change")[1]
    assert re.search(r"\b37\b", changes)
    assert all(f"Actuals!{cell} " in changes for cell in ("J50", "H170", "M333", "D90"))
    assert re.search(r"Margin.*51\.16% → 51\.1\d+%", changes)

    await pane.click("Audit")
    lost = pane.page.get_by_role("heading", name="Constant among formulas")
    await expect(lost).to_have_count(3)
    await pane.shows("Number stored as text")
    await pane.excel('excel.type("Actuals!J50", "=I50+10")')
    await expect(lost).to_have_count(2)
