"""The network drops in mid-answer, the user goes on editing a ledger, and it returns."""

from playwright.async_api import expect

from tests.support.fake_claude_script import Call, Gate, Reply
from tests.support.pane import Pane
from tests.support.wire import context_of, text_of

LEDGER = """
excel.renameSheet("Sheet1", "Ledger");
excel.paste("Ledger!A1", [
  ["Account", "Actual", "Budget"],
  ...Array.from({ length: 500 }, (_, row) => [`Account ${row % 10}`, 1010, 1000]),
]);
excel.select("Ledger!A:C");
"""


class Network:
    """Carries the pane's socket, until it is cut."""

    def __init__(self):
        self.up, self._ends = True, []

    async def carry(self, socket):
        if self.up:
            self._ends += [socket, socket.connect_to_server()]
        else:
            await socket.close()

    async def cut(self):
        self.up = False
        for end in self._ends:
            await end.close()


async def test_a_dropped_network_loses_neither_the_answer_nor_the_edits(browser, hub, model):
    pane, network, gate = await Pane.beside_excel(browser, hub, LEDGER), Network(), Gate()
    await pane.page.route_web_socket("**/ws", network.carry)
    await pane.open(hub.token)
    await pane.synced()
    model.script = [Reply("Every account is over, ", gate, "by the same amount.")]
    await pane.send("Which are the five largest variances?")
    await expect(pane.replies).to_contain_text("Every account is over,")

    await network.cut()
    await pane.shows("Offline.")
    gate.open()
    await pane.excel('excel.type("Ledger!B400", 8787); excel.insert("Ledger!2:3")')
    network.up = True
    await expect(pane.replies.get_by_role("paragraph")).to_have_text("Every account is over, by the same amount.")

    model.script = [Call("query", {"sql": "select sum(Actual - Budget) from Ledger"}), "One stands out now."]
    await pane.ask("And now?")
    assert "8787" in context_of(model.requests[-1])
    assert "12777" in text_of(model.requests[-1]["messages"][-1]).replace(",", "")
    await pane.page.reload()
    await expect(pane.questions).to_have_count(2)
    await expect(pane.replies).to_have_count(2)
    assert len(model.requests) == 3
