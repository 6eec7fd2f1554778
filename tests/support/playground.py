"""The playground, driven as a user would drive it."""

import json

from playwright.async_api import expect

from gridmate.workbook.addresses import Area, Range
from tests.support.hub import eventually
from tests.support.pane import Pane

_LAPTOP = {"width": 1360, "height": 800}

_READ_ALL = """async () => {
  const { workbook } = playground;
  const blocks = [];
  for (const { id } of await workbook.sheets()) {
    const area = await workbook.usedArea(id);
    if (area) blocks.push(...(await workbook.read(id, [area])));
  }
  return JSON.stringify({ tag: (await workbook.identity()).tag, blocks });
}"""

# No file is open while the playground changes from one to another.
_READ_IF_OPEN = "async ([sheet, area]) => (await window.playground?.workbook.read(sheet, [area]).catch(() => []))?.[0]"


class Playground(Pane):
    """The pane's helpers work here too. In `excel` scripts, `playground.grid.book` is Univer's workbook, and what is
    done through it counts as the user's."""

    def __init__(self, hub, page):
        super().__init__(hub, page, page)

    @classmethod
    async def opened(cls, browser, hub):
        """Signed in, on the sample, once the hub has all of it."""
        playground = cls(hub, await browser.new_page())
        await playground.page.set_viewport_size(_LAPTOP)
        await playground.open(hub.token)
        await playground.mirrored()
        return playground

    @classmethod
    async def on_file(cls, browser, hub, name, content, size=_LAPTOP):
        """The same on a file. The sample is kept from loading first, which would double the time."""
        playground = cls(hub, await browser.new_page())
        await playground.page.set_viewport_size(size)
        session = await browser.new_cdp_session(playground.page)
        await session.send("Network.enable")
        await session.send("Network.setBlockedURLs", {"urls": ["*/sample.*"]})
        await playground.page.goto(f"{hub.url}/playground#token={hub.token}")
        await playground.open_file(name, content)
        await session.detach()
        return playground

    async def open(self, token=None):
        await self.page.goto(f"{self.hub.url}/playground" + (f"#token={token}" if token else ""))
        await self._drawn()

    async def reload(self):
        await self.page.reload()
        await self._drawn()

    async def choose(self, name, content):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        await self.page.get_by_label("Workbook file").set_input_files(file)

    async def open_file(self, name, content):
        await self.choose(name, content)
        await expect(self.button(name)).to_be_visible()
        await self.mirrored()

    async def download(self, within=None):
        """The file's name and its content."""
        async with self.page.expect_download(timeout=90_000) as saving:
            await (within or self.page).get_by_role("button", name="Download").click()
        saved = await saving.value
        return saved.suggested_filename, (await saved.path()).read_bytes()

    async def select(self, reference):
        await self.page.evaluate("([sheet, area]) => playground.workbook.select(sheet, area)", _place(reference))

    async def type(self, reference, text, enter=True):
        """With the keyboard."""
        await self.page.locator("canvas[id^=univer-sheet-main-canvas]").click(position={"x": 90, "y": 60})
        await self.select(reference)
        await self.page.keyboard.type(text)
        if enter:
            await self.page.keyboard.press("Enter")

    async def read(self, reference):
        """The grid's `values`, `formulas`, `formats` and `arrays`."""
        script = "async ([sheet, area]) => (await playground.workbook.read(sheet, [area]))[0]"
        return await self.page.evaluate(script, _place(reference))

    async def holds(self, reference, value):
        async def check():
            block = await self.page.evaluate(_READ_IF_OPEN, _place(reference))
            return block and block["values"] == [[value]]

        await eventually(check)

    async def mirrored(self, **options):
        """Waits until the hub holds each sheet's cells as the grid does. Gives the workbook's id."""

        async def is_equal():
            grid = json.loads(await self.page.evaluate(_READ_ALL))
            workbook = (grid["tag"] or "none").partition("@")[0]
            for block in grid["blocks"]:
                wanted = {"range": str(Range(block["sheetName"], Area(**block["area"])))}
                path = f"/api/workbooks/{workbook}/cells"
                held = (await self.hub.request("GET", path, params=wanted, **options)).json()
                if any(held.get(part) != block[part] for part in ("values", "formulas")):
                    return None
            return workbook

        return await eventually(is_equal)

    async def _drawn(self):
        await eventually(lambda: self.page.evaluate("'playground' in window"))


def _place(reference):
    sheet, area = Range.parse(reference)
    return [sheet, area._asdict()]
