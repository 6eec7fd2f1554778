"""The hosts under test. Each opens a sheet named Model with "Plan" in A1, and tells its facts from its own insides."""

from contextlib import asynccontextmanager
from pathlib import Path

from gridmate.client import Client, FileHost
from gridmate.protocol.proposals import Proposal
from tests.browser.conformance.file_facts import facts_of
from tests.support.files import written
from tests.support.pane import Pane
from tests.support.playground import Playground

_FACTS = Path(__file__).parent


class PaneHost:
    """A pane writes what is approved by itself, and undoes at a click."""

    def __init__(self, pane, workbook, facts):
        self.workbook = workbook
        self._pane = pane
        self._facts = (_FACTS / facts).read_text(encoding="utf-8")

    @classmethod
    async def at(cls, pane, workbook, facts):
        await pane.click("Changes")
        # Drawing would take longer than all else.
        await pane.page.evaluate("document.body.style.display = 'none'")
        return cls(pane, workbook, facts)

    async def facts(self):
        return _remarkable(await self._pane.excel(self._facts))

    async def undo(self, proposal):
        card = self._pane.page.locator("[role=group]", has_text=proposal["summary"])
        await card.locator("..").get_by_text("Undo these edits").dispatch_event("click")


class SavingHost:
    """Its facts are those of the file that it last saved."""

    workbook = "book"

    def __init__(self, host, saved):
        self._host = host
        self._saved = saved

    async def facts(self):
        return _remarkable(facts_of(self._saved.read_bytes()))

    async def undo(self, proposal):
        await self._host.undo(Proposal.model_validate(proposal))


@asynccontextmanager
async def excel(browser, hub, folder):
    pane = await Pane.beside_excel(browser, hub, 'excel.renameSheet("Sheet1", "Model"); excel.type("A1", "Plan")')
    await pane.open(hub.token)
    yield await PaneHost.at(pane, await pane.synced(), "excel-facts.js")


@asynccontextmanager
async def playground(browser, hub, folder):
    page = await Playground.on_file(browser, hub, "empty.xlsx", written(_begin))
    yield await PaneHost.at(page, await page.mirrored(), "playground-facts.js")


@asynccontextmanager
async def file(browser, hub, folder):
    original, saved = folder / "empty.xlsx", folder / "saved.xlsx"
    original.write_bytes(written(_begin))
    client = Client(hub.url, hub.token, SavingHost.workbook, calculates=True)
    async with client, FileHost(client, original, saved) as host:
        yield SavingHost(host, saved)


def _begin(book, sheet):
    sheet.name = "Model"
    sheet.write("A1", "Plan")


def _remarkable(facts):
    return {fact: value for fact, value in facts.items() if value not in (None, "", []) and value is not False}


HOSTS = [excel, playground, file]
