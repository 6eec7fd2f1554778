/** Failures that users have reported of Excel. The numbers are those of github.com/OfficeDev/office-js/issues. */

import { expect, test } from "vitest";
import type { ExcelEvent } from "./excel/excel";
import { Desk, eventually, ledger, smallModel, SWEEPING, hubForThisFile } from "./rig/desk";

const hub = hubForThisFile();

/** Visited cells are read as soon as the user is still, but no sweep ever starts. */
const AFTER_VISITS = { idle: 0, betweenTiles: 0 };

test("3888: a drop-down choice that fires nothing is found once the selection leaves it", async () => {
  const desk = await Desk.synced(hub, smallModel(), AFTER_VISITS);
  const { excel } = desk;
  excel.select("Inputs!B3");
  await eventually(() => expect(desk.status.selection).toBe("Inputs!B3"));
  excel.silently(() => excel.type("Inputs!B3", "Downside"));
  excel.select("Model!A1");
  expect(await desk.changes()).toEqual(["unknown: Inputs!B3 Base -> Downside"]);
});

test("3888: it is found before a question in a large sheet, with no time to read the rest", async () => {
  const excel = smallModel();
  excel.paste("Inputs!A10", ledger(3_000));
  const desk = await Desk.synced(hub, excel, { verify: 0 });
  excel.silently(() => {
    excel.select("Inputs!A2900");
    excel.type("Inputs!A2900", "Downside");
  });
  expect(await desk.changesAtQuestion()).toEqual(["unknown: Inputs!A2900 11560 -> Downside"]);
});

test("3729: a silent Text to Columns is found by the sweep, beyond the used range too", async () => {
  const desk = await Desk.synced(hub, smallModel(), SWEEPING);
  desk.excel.silently(() => desk.excel.paste("Model!F90", [["North", "East"]]));
  expect(await desk.changes()).toEqual(["unknown: Model!F90 None -> North", "unknown: Model!G90 None -> East"]);
});

test("1110: a silent drag-fill is found from the selection that it left", async () => {
  const desk = await Desk.synced(hub, smallModel(), AFTER_VISITS);
  const { excel } = desk;
  excel.silently(() => excel.type("Inputs!C1:C3", 1));
  excel.select("Inputs!C1:C3");
  excel.select("Inputs!A1");
  expect(await desk.changes()).toHaveLength(3);
});

test("669: a column insert that arrives as RowInserted shifts no rows", async () => {
  const desk = await Desk.synced(hub);
  desk.excel.route = (event, deliver) => deliver({ ...event, changeType: "RowInserted" });
  desk.excel.insert("Inputs!A:A");
  expect((await desk.changes()).join()).not.toContain("LinesShifted");
});

test("728: a table event that names the wrong rows shifts nothing, and the table's bounds are read", async () => {
  const excel = smallModel();
  excel.setTable("Drivers", "Inputs!A1:B3");
  const desk = await Desk.synced(hub, excel);
  excel.setTable("Drivers", "Inputs!A1:B6");
  excel.fire("tableChanged", excel.sheet("Inputs"), { changeType: "RowInserted", address: "A2:B4" });
  expect(await desk.changes()).toEqual(["user: SettingChanged Drivers"]);
});

test("5347: an edit of several cells, which has no details, has its old values", async () => {
  const desk = await Desk.synced(hub);
  desk.excel.type("Inputs!A1:A2", "x");
  expect(await desk.changes()).toEqual(["user: Inputs!A1 Price -> x", "user: Inputs!A2 Units -> x"]);
});

test("3899, 955: dependents are read on a calculated event, even one with no address", async () => {
  const desk = await Desk.synced(hub);
  desk.excel.route = (event, deliver) => deliver(event.kind === "calculated" ? { ...event, address: null } : event);
  desk.excel.type("Inputs!B2", 4);
  expect(await desk.changes()).toContain("user: Model!B2 60 -> 80");
});

test.each([
  ["the cell says that it is busy", { error: "#BUSY!" }, false],
  ["Excel says that it is calculating", 0, true],
])("587: a result that follows the calculated event is read, when %s", async (_, meanwhile, calculating) => {
  const desk = await Desk.synced(hub, smallModel(), AFTER_VISITS);
  const { excel } = desk;
  excel.book.calculating = calculating;
  excel.cell("Model!B2").value = meanwhile;
  excel.fire("calculated", excel.sheet("Model"), { address: "B2" });
  await desk.changes();
  excel.cell("Model!B2").value = 61;
  excel.book.calculating = false;
  expect((await desk.changes()).join()).toMatch(/Model!B2 .* -> 61/);
});

test("6781: a read that gives null with no error is made smaller, and never taken for empty", async () => {
  const excel = smallModel();
  excel.paste("Inputs!A10", ledger(100));
  const desk = await Desk.synced(hub, excel);
  excel.readableCells = 50;
  excel.type("Inputs!D109", "last");
  excel.fire("changed", excel.sheet("Inputs"), { changeType: "Unknown" });
  expect(await desk.changesAtQuestion()).toEqual(["user: Inputs!D109 399 -> last"]);
});

test("6687: text that looks like a formula stays text", async () => {
  const desk = await Desk.synced(hub);
  desk.excel.type("Inputs!C1", "'=A1");
  expect(await desk.changes()).toEqual(["user: Inputs!C1 None -> =A1"]);
});

test("806: cell-edit mode is shown, holds no question for good, and loses nothing", async () => {
  const desk = await Desk.synced(hub, smallModel(), { question: 100 });
  desk.excel.type("Inputs!B3", "Upside");
  desk.excel.editingCell = true;
  expect(await desk.sync.beforeQuestion()).toBe(false);
  await eventually(() => expect(desk.status.cellEditMode).toBe(true));
  await expect(desk.sync.exclusive(async () => undefined)).rejects.toMatchObject({ code: "cell_edit_mode" });
  desk.excel.editingCell = false;
  expect(await desk.changes()).toEqual(["user: Inputs!B3 Base -> Upside"]);
  await eventually(() => expect(desk.status.cellEditMode).toBe(false));
});

test("806: a pane that opens in cell-edit mode says so, and starts after Enter", async () => {
  const desk = new Desk(hub);
  desk.excel.editingCell = true;
  await desk.open();
  await eventually(() => expect(desk.status.cellEditMode).toBe(true));
  desk.excel.editingCell = false;
  await desk.changes();
  expect(desk.status.cellEditMode).toBe(false);
});

test("1760: edits made while a read is in flight are all kept, and events are never muted", async () => {
  const desk = await Desk.synced(hub);
  const { excel } = desk;
  let row = 10;
  excel.onBatch = (request) => {
    expect(request).not.toContain("EnableEvents");
    if (row < 30) excel.type(`Inputs!A${row}`, row++);
  };
  excel.type("Inputs!A9", 9);
  await eventually(() => expect(row).toBe(30));
  expect(await desk.changes()).toHaveLength(21);
});

test("6964: a read that fails because another sheet was deleted is tried again", async () => {
  const excel = smallModel();
  excel.addSheet("Scratch");
  const desk = await Desk.synced(hub, excel);
  excel.onBatch = (request) => {
    if (!request.includes("valueTypes") || !excel.book.find("Scratch")) return undefined;
    excel.deleteSheet("Scratch");
    return "GeneralException";
  };
  excel.type("Inputs!B3", "Upside");
  expect(await desk.changes()).toEqual(["user: SheetDropped Scratch", "user: Inputs!B3 Base -> Upside"]);
});

test("3141: settings, whose saving clears undo, are saved once in a file's life", async () => {
  const desk = await Desk.synced(hub, smallModel(), SWEEPING);
  desk.excel.type("Inputs!B1", 11);
  await desk.changesAtQuestion();
  await desk.open();
  await desk.changesAtQuestion();
  expect([desk.excel.settingsSaves, desk.excel.traffic.writes]).toEqual([1, 0]);
});

test("3253: with onNameChanged missing, the other events work and a rename is found", async () => {
  const excel = smallModel();
  excel.missing.add("_RegisterEventNameChanged");
  const desk = await Desk.synced(hub, excel);
  excel.setVisibility("Model", "Hidden");
  expect(await desk.changes()).toEqual(["user: SettingChanged Model"]);
  excel.renameSheet("Inputs", "Drivers");
  expect(await desk.changesAtQuestion()).toEqual(["unknown: SheetRenamed Drivers"]);
});

test("1502: events that are held back do not make a question stale, or count twice when they come", async () => {
  const desk = await Desk.synced(hub);
  const { excel } = desk;
  const held: ExcelEvent[] = [];
  excel.route = (event) => held.push(event);
  excel.type("Inputs!B1", 11);
  excel.insert("Model!1:1");
  expect(await desk.changesAtQuestion()).toContain("unknown: Inputs!B1 10 -> 11");
  held.forEach(excel.deliver);
  expect(await desk.changesAtQuestion()).toEqual([]);
});

test("an Excel that keeps failing is reported, and the report goes when it recovers", async () => {
  const desk = await Desk.synced(hub);
  desk.excel.onBatch = () => "GeneralException";
  desk.excel.type("Inputs!B3", "Upside");
  await eventually(() => expect(desk.status.problem).toContain("GeneralException"));
  desk.excel.onBatch = () => undefined;
  expect(await desk.changes()).toEqual(["user: Inputs!B3 Base -> Upside"]);
  await eventually(() => expect(desk.status.problem).toBeNull());
});
