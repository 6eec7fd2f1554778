"""What a file holds besides cells, in the playground's grid and from there in the hub."""

import pytest
from playwright.async_api import expect

from gridmate.workbook.layers import LAYERS, EntryLayer
from tests.support.browser import check_accessibility
from tests.support.files import Read, written
from tests.support.hub import eventually
from tests.support.playground import Playground

UNDO = "playground.grid.api.undo()"
# A paste of cut cells, and a drag, both come to this command's mutations.
CUT_TO_LISTS = """() => {
    const [data, lists] = playground.grid.book.getSheets();
    const [fromRange, toRange] = [data.getRange("B2:B4").getRange(), lists.getRange("D12:D14").getRange()];
    const params = { fromRange, toRange, fromSubUnitId: data.getSheetId(), toSubUnitId: lists.getSheetId() };
    return playground.grid.api.executeCommand("sheet.command.move-range", params);
}"""


def furnished(book, sheet):
    lists = book.add_worksheet("Lists")
    lists.write_column("A1", ["Base", "Down"])
    for row, cells in enumerate([("Shop", "Fee"), ("North", 5), ("South", 20), ("West", 30)]):
        sheet.write_row(row, 0, cells)
    sheet.write("D2", "Base", book.add_format({"font_color": "#0000FF", "bg_color": "#FFFF00", "locked": False}))
    sheet.write("D4", "Old", book.add_format({"font_strikeout": True}))
    sheet.write_comment("B3", "Too high?", {"author": "Bo"})
    sheet.autofilter("A1:B4")
    sheet.filter_column("B", "x > 10")
    sheet.set_row(1, options={"hidden": True})
    sheet.set_column("F:G", options={"hidden": True, "level": 1})
    sheet.data_validation("D2", {"validate": "list", "source": "=Lists!$A$1:$A$2", "input_message": "Pick one"})
    sheet.data_validation("B2:B4", {"validate": "decimal", "criteria": "between", "minimum": 0, "maximum": "=$E$3"})
    red = book.add_format({"bg_color": "#FFC7CE", "num_format": "0.0"})
    sheet.conditional_format("B2:B4", {"type": "cell", "criteria": ">", "value": "$B$3", "format": red})
    sheet.conditional_format("A2:A4", {"type": "formula", "criteria": "=B2>10", "format": red})
    sheet.conditional_format("B2:B4", {"type": "icon_set", "icon_style": "3_arrows"})
    chart = book.add_chart({"type": "line"})
    chart.add_series({"name": "Fees", "values": "=Data!$B$2:$B$4", "categories": "=Lists!$A$1:$A$2"})
    sheet.insert_chart("I2", chart)
    sheet.protect()


def layers_of(workbook):
    layers = [layer for layer in LAYERS.values() if isinstance(layer, EntryLayer)]
    held = {(sheet.name, layer): sheet.items(layer) for sheet in workbook.sheets for layer in layers}
    return {
        (name, layer.name): None if items is None else sorted(map(repr, map(layer.to_stored, items)))
        for (name, layer), items in held.items()
    }


class Opened:
    """The playground on that file, beside the hub's copy of it."""

    def __init__(self, playground, mirror):
        self.playground = playground
        self._mirror = mirror

    async def layers(self):
        return layers_of((await self._mirror.current()).workbook)

    async def hub_has(self, wanted):
        async def is_equal():
            return await self.layers() == wanted

        try:
            await eventually(is_equal)
        finally:
            assert await self.layers() == wanted

    async def grid(self, sheet, layer):
        script = "async ([sheet, layer]) => (await playground.workbook.readLayers(sheet, [layer])).layers[layer]"
        return await self.playground.page.evaluate(script, [sheet, layer])

    async def hub_mentions(self, layer, text):
        async def does():
            return text in "".join((await self.layers())["Data", layer])

        await eventually(does)


@pytest.fixture
async def opened(browser, hub):
    playground = await Playground.on_file(browser, hub, "shops.xlsx", written(furnished))
    [(key,)] = await hub.sql("select key from workbooks where name = 'shops.xlsx'")
    return Opened(playground, await hub.services.mirrors.by_key(key))


async def test_a_files_layers_reach_the_hub_follow_their_cells_and_outlast_undo_and_a_reload(opened):
    playground = opened.playground
    as_saved = layers_of(Read(written(furnished), "shops.xlsx").workbook)
    await opened.hub_has(as_saved)

    await playground.excel("""() => {
        const [data, lists] = playground.grid.book.getSheets();
        data.insertRowsBefore(0, 2);
        data.deleteRows(3, 1);
        lists.insertColumnsBefore(0, 1);
        lists.setName("My lists");
    }""")
    rules = await opened.grid("Data", "validations")
    assert [(rule["ranges"], rule["formulas"]) for rule in rules] == [(["B4:B5"], ["=0", "=$E$4"])]
    rules = await opened.grid("Data", "conditional_formats")
    assert [(rule["ranges"], rule["formulas"]) for rule in rules[:2]] == [
        (["B4:B5"], ["=$B$4"]),
        (["A4:A5"], ["=B4>10"]),
    ]
    [series] = (await opened.grid("Data", "charts"))[0]["series"]
    assert (series["values"], series["categories"]) == ("=Data!$B$4:$B$5", "='My lists'!$B$1:$B$2")
    assert await opened.grid("Data", "notes") == [{"range": "B4", "text": "Too high?", "author": "Bo"}]
    await opened.hub_mentions("charts", "'My lists'!$B$1:$B$2")

    for _ in range(4):
        await playground.page.evaluate(UNDO)
    await opened.hub_has(as_saved)

    await playground.excel(CUT_TO_LISTS)
    [series] = (await opened.grid("Data", "charts"))[0]["series"]
    assert (series["values"], series["categories"]) == ("=Lists!$D$12:$D$14", "=Lists!$A$1:$A$2")
    assert [len(await opened.grid("Data", "notes")), (await opened.grid("Lists", "notes"))[0]["range"]] == [0, "D13"]
    await opened.hub_mentions("charts", "Lists!$D$12:$D$14")
    await playground.page.evaluate(UNDO)
    await opened.hub_has(as_saved)
    await playground.reload()
    await playground.mirrored()
    await opened.hub_has(as_saved)

    await playground.select("Data!B4")
    await expect(playground.button("Comments and objects (2)")).to_have_attribute("aria-expanded", "true")
    panel = playground.page.get_by_role("complementary", name="Comments and objects")
    await panel.get_by_role("textbox", name="Comment").fill("Source?")
    await panel.get_by_role("button", name="Add comment").click()
    await expect(panel.get_by_text("Source?")).to_be_visible()
    await opened.hub_mentions("comments", "Source?")
    await check_accessibility(playground.page, "[aria-label='Comments and objects']")

    await playground.excel("""() => {
        const { api, book } = playground.grid;
        const sheet = book.getActiveSheet();
        sheet.getFilter().removeFilterCriteria();
        sheet.hideRows(8, 1);
        sheet.getRange("A3").setBackgroundColor("#00ff00").createOrUpdateNote({ note: "New", width: 99, height: 99 });
        sheet.getRange("C1").setDataValidation(api.newDataValidation().requireValueInList(["Yes", "No"]).build());
        const rule = sheet.newConditionalFormattingRule().whenTextContains("th").setBold(true);
        sheet.addConditionalFormattingRule(rule.setRanges([sheet.getRange("A2:A4").getRange()]).build());
    }""")
    assert await opened.grid("Data", "hidden") == [{"range": "F:G"}, {"range": "9:9"}]
    mentions = {"hidden": "top=9", "colors": "#00FF00", "notes": "New", "validations": "'Yes', 'No'"}
    for layer, text in {**mentions, "conditional_formats": "kind='contains'"}.items():
        await opened.hub_mentions(layer, text)
