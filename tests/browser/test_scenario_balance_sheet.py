"""A balance sheet of 60 months has a hard-coded number and a sum that stops short, both in month 36."""

import re

from playwright.async_api import expect

from gridmate.workbook.addresses import column_letters
from tests.support.fake_claude_script import Call
from tests.support.pane import Pane
from tests.support.proposing import last_results, proposing
from tests.support.wire import context_of

LINES = {
    1: ("Month", "M{month}"),
    3: ("Revenue", "1{month:02}0"),
    4: ("Net income", "={c}3*0.1"),
    20: ("Cash", "={c}26-{c}21-{c}22+{c}25"),
    21: ("Receivables", "={c}3*0.5"),
    22: ("Inventory", "={c}3*0.2"),
    23: ("Total assets", "=SUM({c}20:{c}22)"),
    25: ("Payables", "={c}3*0.3"),
    26: ("Equity", "=2000+{c}4"),
    27: ("Total liabilities and equity", "=SUM({c}25:{c}26)"),
    30: ("Balance check", "={c}23-{c}27"),
}
FAULTS = 'excel.type("Balance!AK20", 1600); excel.type("Balance!AK23", "=SUM(AK20:AK21)");'
EVERY_FORMULA = """() => {
  const held = {};
  excel.sheet("Balance").each({ top: 1, left: 1, bottom: 40, right: 70 }, (cell, row, column) => {
    held[`${row},${column}`] = cell.formula ?? cell.value;
  });
  return held;
}"""


def balance_sheet():
    script = 'excel.book.calculation = "Manual"; excel.renameSheet("Sheet1", "Balance");'
    for row, (label, shape) in LINES.items():
        cells = [shape.format(c=column_letters(month + 1), month=month) for month in range(1, 61)]
        script += f'excel.paste("Balance!A{row}", [{[label, *cells]}]);'
    return script + f'excel.book.calculation = "Automatic"; {FAULTS} excel.select("Balance!AK30");'


async def test_one_fault_is_fixed_on_request_and_the_other_is_credited_to_the_user(browser, hub, model):
    pane = await Pane.beside_excel(browser, hub, balance_sheet())
    await pane.open(hub.token)
    await pane.synced()

    model.script = [Call("audit"), "AK20 is hard-coded, and AK23 leaves out inventory."]
    await pane.ask("Why does this check fail?")
    context, findings = context_of(model.requests[0]), last_results(model)
    selected = next(line for line in context.splitlines() if "AK30" in line and "Balance check" in line)
    assert "M36" in selected and "-264" in selected
    assert "=AK23-AK27" in context and "=SUM(AK20:AK21)" in context
    assert "Balance!AK20" in findings and "Balance!AK23" in findings

    before = await pane.excel(EVERY_FORMULA)
    model.script = [proposing(("Balance!B20:BI20", "formula", "=B26-B21-B22+B25")), "Fixed; 272 remains."]
    await pane.send("Fix only the hard-code")
    card = pane.page.get_by_role("group", name="Proposal")
    await expect(card).to_contain_text(re.compile(r"Balance!AK20 Cash, M36\s*1,?600 →\s*to =AK26-AK21-AK22\+AK25"))
    await pane.click("Apply")
    await pane.shows("Fixed; 272 remains.")
    assert await pane.excel(EVERY_FORMULA) == before | {"20,37": "=AK26-AK21-AK22+AK25"}
    assert re.search(r"Checks that fail now:\nBalance!AK30 .*: -272", last_results(model))

    await expect(pane.replies.last).to_have_attribute("aria-busy", "false")
    await pane.excel('excel.type("Balance!AK23", "=SUM(AK20:AK22)")')
    await pane.ask("Does it balance now?")
    changes = context_of(model.requests[-1])
    assert re.search(r"Balance!AK23 .*SUM\(AK20:AK22\).*by the user", changes)
    assert re.search(r"Balance!AK20 .*by an assistant", changes)
