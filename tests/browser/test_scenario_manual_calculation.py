"""In a debt model under manual calculation, a drop-down switches the case and Excel fires no event."""

from tests.support.fake_claude_script import Call
from tests.support.pane import Pane
from tests.support.proposing import last_results
from tests.support.wire import context_of

DEBT_MODEL = """
excel.renameSheet("Sheet1", "Debt");
excel.paste("Debt!A1", [
  ["Case", "Base"],
  ["EBITDA", '=IF(B1="Base",500,320)'],
  ["Interest", "=B4*0.05"],
  ["Closing debt", "=2000-B2+B3"],
  ["Leverage", "=2000/B2"],
  ["Cover", '=INDIRECT("B2")/B3'],
]);
Object.assign(excel.book, { calculation: "Manual", iterative: true });
"""


async def test_silent_switch_is_in_the_next_context_and_its_figures_follow_f9(browser, hub, model):
    pane = await Pane.beside_excel(browser, hub, DEBT_MODEL)
    await pane.open(hub.token)
    await pane.synced()

    await pane.excel('excel.silently(() => excel.type("Debt!B1", "Downside"))')
    await pane.ask("What is leverage?")
    context = context_of(model.requests[-1])
    assert '"Base" → "Downside"' in context
    assert "may be out of date" in context
    assert "6.25" not in context

    await pane.excel("excel.calculate()")
    model.script = [Call("trace", {"cell": "Debt!B6", "direction": "precedents"}), "It is circular."]
    await pane.ask("And now? What drives cover?")
    assert "4 → 6.25" in context_of(model.requests[-1])
    assert "circular reference" in last_results(model)
    assert "Untraceable: INDIRECT" in last_results(model)
