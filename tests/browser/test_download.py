"""The playground's Download, read back by another library."""

import io

import openpyxl
from playwright.async_api import expect

from tests.support.browser import check_accessibility
from tests.support.files import parts_of, written, zipped
from tests.support.playground import Playground

BY_HAND = """async () => {
  const { api, book } = playground.grid;
  const [model, summary] = book.getSheets();
  model.insertRowsBefore(2, 1);
  model.getRange("A3:B3").setValues([["Other", 5]]);
  model.deleteRows(4, 1);
  model.deleteRows(1, 1);
  await api.undo();
  model.getRange("A2").setFontWeight("bold").setFontSize(14).setBackground("#ffff00");
  model.getRange("B2").setNumberFormat("0.0");
  model.getRange("C1").createOrUpdateNote({ note: "Ask Bo", width: 160, height: 60 });
  model.setColumnWidth(0, 140);
  model.setName("Summary 2");
  summary.setName("Model");
  model.setName("Summary");
  book.insertSheet("Extra", { index: 1 }).getRange("A1").setFormula("=Summary!B5*2");
  model.activate();
}"""
PROPOSED = [
    {"range": "Summary!A2:B4", "kind": "chart", "type": "column", "content": "Lines", "at": "Summary!E20"},
    {"range": "Summary!B2", "kind": "comment", "content": "From the May review"},
    {"range": "Summary!B2:B4", "kind": "conditional_format", "when": "=B2>50", "content": "fill #FFC7CE"},
]
FORGET_ORIGINAL = """async () => {
  const opening = indexedDB.open("gridmate.playground");
  await new Promise((done) => (opening.onsuccess = done));
  const transaction = opening.result.transaction("files", "readwrite");
  transaction.objectStore("files").delete(["1", "deal.xlsx", "original"]);
  await new Promise((done) => (transaction.oncomplete = done));
}"""


def deal(book, sheet):
    sheet.name = "Model"
    sheet.write_row("A1", ["Line", "Amount"])
    sheet.write("A2", "Sales", book.add_format({"locked": False, "valign": "vjustify"}))
    sheet.write("B2", 100)
    sheet.write_url("C2", "https://example.com/sales")
    sheet.write_row("A3", ["Fees", 20])
    sheet.write_row("A4", ["Stale", 1])
    sheet.write_formula("B5", "=SUM(B2:B4)", value=121)
    sheet.conditional_format("B2:B4", {"type": "3_color_scale"})
    book.add_worksheet("Summary").write_formula("A1", "=Model!B5", value=121)


async def test_a_download_is_the_original_with_every_edit_and_names_what_it_lacks(browser, hub):
    original = zipped(parts_of(written(deal)) | {"customXml/item1.xml": b"<kept/>"})
    playground = await Playground.on_file(browser, hub, "deal.xlsx", original)
    await playground.type("Model!B2", "110")
    await playground.page.evaluate(BY_HAND)
    proposals = f"/api/workbooks/{await playground.mirrored()}/proposals"
    await hub.api("POST", proposals, {"summary": "Dress it", "edits": PROPOSED})
    await playground.click("Changes", "Apply")
    await expect(playground.button("Undo these edits")).to_be_visible()
    await playground.reload()

    name, content = await playground.download()
    formulas, values = (openpyxl.load_workbook(io.BytesIO(content), data_only=only) for only in (False, True))
    assert (name, formulas.sheetnames) == ("deal.xlsx", ["Summary", "Extra", "Model"])
    lines = [("Sales", 110), ("Other", 5), ("Fees", 20), (None, "=SUM(B2:B4)")]
    sheet = formulas["Summary"]
    assert list(sheet.iter_rows(2, 5, 1, 2, values_only=True)) == lines
    assert formulas["Model"]["A1"].value == "=Summary!B5"
    assert (values["Model"]["A1"].value, values["Extra"]["A1"].value) == (135, 270)
    label = sheet["A2"]
    assert (label.font.b, label.font.sz, label.fill.fgColor.rgb) == (True, 14, "FFFFFF00")
    assert (sheet["B2"].number_format, sheet.column_dimensions["A"].width) == ("0.0", 20)
    assert "From the May review" in sheet["B2"].comment.text
    assert len(sheet._charts) == 1
    rules = {rule.type for ranges in sheet.conditional_formatting for rule in ranges.rules}
    assert rules == {"colorScale", "expression"}
    # What the grid does not hold is as it was, even on the row that was deleted and brought back.
    assert (label.protection.locked, label.alignment.vertical) == (False, "justify")
    assert sheet["C2"].hyperlink.target == "https://example.com/sales"
    assert parts_of(content)["customXml/item1.xml"] == parts_of(original)["customXml/item1.xml"]
    left_out = playground.page.get_by_role("dialog").get_by_role("listitem")
    await expect(left_out).to_contain_text(["note on Summary!C1 Notes cannot be added"])
    await expect(left_out).to_have_count(1)
    await check_accessibility(playground.page, "dialog")

    await playground.page.evaluate(FORGET_ORIGINAL)
    await playground.reload()
    await playground.click("Settings")
    await playground.page.get_by_role("checkbox", name="Extra").click()
    await playground.click("Exclude")
    await expect(playground.page.get_by_role("checkbox", name="Extra")).not_to_be_checked()
    await playground.click("Download")
    await playground.shows("must be sent the whole workbook, with Extra")
    _, content = await playground.download(playground.page.get_by_role("dialog"))
    await playground.shows("does not have the original")
    rebuilt = openpyxl.load_workbook(io.BytesIO(content), data_only=True)
    assert (rebuilt["Extra"]["A1"].value, rebuilt["Summary"]["A2"].font.b) == (270, True)
