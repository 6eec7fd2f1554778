"""An analyst changes two inputs of a DCF, asks why the valuation moved, and changes them back."""

import re

from playwright.async_api import expect

from tests.support.fake_claude_script import Call, Reply
from tests.support.proposing import last_results
from tests.support.wire import context_of


def line_about(cell, text):
    return next(line for line in text.splitlines() if line.startswith(f"- {cell} ") and "→" in line)


def what_if(wacc, growth):
    inputs = [{"cell": "Inputs!B2", "value": wacc}, {"cell": "Inputs!B3", "value": growth}]
    return Call("what_if", {"set": inputs, "watch": ["DCF!B6"]})


async def test_valuation_is_cited_goes_stale_is_explained_and_comes_back(pane, model):
    model.script = ["Enterprise value is [[DCF!B6=1,853.78]]."]
    first = await pane.ask("What is the enterprise value?")
    assert "1853.78" in context_of(model.requests[-1]).replace(",", "")
    await expect(first.get_by_role("button", name="1,853.78 (matches DCF!B6)")).to_be_visible()

    await pane.excel('excel.type("Inputs!B2", 0.105); excel.type("Inputs!B3", 0.025); excel.select("DCF!B6")')
    await expect(first.get_by_role("button", name="1,853.78 now 1,587.07 (DCF!B6 has changed)")).to_be_visible()
    await pane.ask("What moved?")
    context = context_of(model.requests[-1])
    assert "9% → 10.5%" in line_about("Inputs!B2", context)
    assert "2% → 2.5%" in line_about("Inputs!B3", context)
    assert "1,853.78 → 1,587.07; -266.71" in line_about("DCF!B6", context)

    model.script = [Reply(what_if(0.09, 0.02), what_if(0.105, 0.02), what_if(0.09, 0.025)), "Mostly WACC."]
    await pane.ask("How much came from each?")
    before, wacc_alone, growth_alone = map(float, re.findall(r"DCF!B6 .* → ([\d.]+)", last_results(model)))
    assert (round(wacc_alone - before, 2), round(growth_alone - before, 2)) == (-338.91, 113.98)

    await pane.excel('excel.type("Inputs!B2", 0.09); excel.type("Inputs!B3", 0.02)')
    await expect(first.get_by_role("button", name="1,853.78 (matches DCF!B6)")).to_be_visible()
    await pane.ask("And now?")
    context = context_of(model.requests[-1])
    assert "10.5% → 9%" in line_about("Inputs!B2", context)
    assert "2.5% → 2%" in line_about("Inputs!B3", context)
