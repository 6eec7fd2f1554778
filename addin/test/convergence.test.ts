/**
 * Random editing, under events that are dropped, delayed, doubled and mislabelled, an Excel that fails, and a socket
 * that is cut. The mirror must end equal to the workbook. SEEDS=500 tries more seeds, and SEEDS=7-7 one.
 */

import { setImmediate as tick, setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import type { Timing } from "../src/sync/timing";
import { type Area, formatArea, MAX_COLUMNS, MAX_ROWS, quoteSheet } from "../src/workbook/addresses";
import type { Sheet } from "./excel/book";
import type { ExcelEvent, FakeExcel, Typed } from "./excel/excel";
import { Desk, eventually, ledger, smallModel, SWEEPING, hubForThisFile } from "./rig/desk";

const ACTIONS_PER_RUN = 60;
const SECRET = "a salary";
const SHEET_NAMES = ["Inputs", "Model", "MODEL", "Cash flow", "It's Q1", "Données", "A1", "Notes"];
const CHANGE_TYPES = [
  "RangeEdited",
  "RowInserted",
  "RowDeleted",
  "ColumnInserted",
  "ColumnDeleted",
  "CellDeleted",
  "Unknown",
];

const hub = hubForThisFile({ GRIDMATE_EXCLUDED_SHEETS: "Payroll" });

class Dice {
  constructor(private state: number) {}

  /** From 1. */
  roll(sides: number): number {
    this.state = (Math.imul(this.state, 1_664_525) + 1_013_904_223) >>> 0;
    return 1 + Math.floor((this.state / 2 ** 32) * sides);
  }

  pick<T>(items: T[]): T {
    return items[this.roll(items.length) - 1]!;
  }

  /** Often near the top, and often across the edge of a band. */
  area(): Area {
    const [top, left] = [this.pick([0, 0, 58, 120]) + this.roll(10), this.roll(6)];
    return { top, left, bottom: top + this.roll(4) - 1, right: left + this.roll(3) - 1 };
  }

  lines(): Area {
    return {
      ...this.area(),
      ...this.pick([
        { left: 1, right: MAX_COLUMNS },
        { top: 1, bottom: MAX_ROWS },
      ]),
    };
  }
}

function act(excel: FakeExcel, dice: Dice, payroll: Sheet): void {
  const { book } = excel;
  const sheet = dice.pick(book.sheets);
  const place = { sheet, area: dice.area() };
  const prefix = (): string => `${quoteSheet(dice.pick(book.sheets).name)}!`;
  const reference = (): string => dice.pick(["", prefix()]) + formatArea(dice.area());
  const typed = (): Typed =>
    dice.pick<Typed>([
      dice.roll(9),
      dice.roll(999) / 7,
      "text",
      "'=A1",
      true,
      "#N/A",
      "",
      '=""',
      `=SUM(${reference()})`,
      `=SUM(${reference()})+Rate`,
    ]);
  const name = dice.pick(SHEET_NAMES);
  const free = (book.find(name) ?? sheet) === sheet;
  dice.pick([
    () => excel.type(place, typed()),
    () =>
      excel.paste(place, [
        [typed(), typed()],
        [typed(), typed()],
      ]),
    () => excel.paste(place, [[`=SEQUENCE(${dice.roll(8)},${dice.roll(2)})`]]),
    () => excel.paste({ sheet: payroll, area: place.area }, [[SECRET]]),
    () => excel.clear(dice.pick([place, { sheet, area: dice.lines() }])),
    () => excel.format(place, dice.pick(["0.0%", "yyyy-mm-dd"])),
    () => excel.sort(place),
    () => excel.select(place),
    () => excel.merge({ sheet, area: { ...place.area, right: place.area.right + 1 } }),
    () => excel.insert({ sheet, area: dice.lines() }),
    () => excel.delete({ sheet, area: dice.lines() }),
    () => excel[dice.pick(["insert", "delete"] as const)](place),
    () => book.find(name) ?? excel.addSheet(name),
    () => free && sheet !== payroll && excel.renameSheet(sheet.id, name),
    () => sheet !== payroll && dice.roll(2) === 1 && excel.deleteSheet(sheet.id),
    () => excel.moveSheet(sheet.id, dice.roll(book.sheets.length) - 1),
    () => excel.setVisibility(sheet.id, dice.pick(["Visible", "Hidden"] as const)),
    () => excel.setName("Rate", dice.pick([null, `=${prefix()}$B$2`])),
    () => excel.setTable(dice.pick(["Sales", "Costs"]), place),
    () => (book.calculation = dice.pick(["Manual", "Automatic", "Automatic"] as const)),
  ])();
}

function misroute(event: ExcelEvent, deliver: (event: ExcelEvent) => void, dice: Dice, excel: FakeExcel): void {
  const faults = [
    () => undefined,
    () => setTimeout(deliver, dice.roll(60), event),
    () => [0, dice.roll(30)].forEach((delay) => setTimeout(deliver, delay, event)),
    () => deliver({ ...event, changeType: dice.pick(CHANGE_TYPES) }),
    () => deliver({ ...event, address: dice.pick([null, "??", formatArea(dice.area()), formatArea(dice.lines())]) }),
    () => deliver({ ...event, worksheetId: dice.pick(excel.book.sheets).id }),
  ];
  if (dice.roll(2) === 1) deliver(event);
  else dice.pick(faults)();
}

const [last = 6, first = 1] = process.env.SEEDS?.split("-").map(Number).reverse() ?? [];
const seeds = Array.from({ length: last - first + 1 }, (_, index) => first + index);

async function edit(desk: Desk, seed: number, between: (dice: Dice) => unknown): Promise<void> {
  const [dice, pauses] = [new Dice(seed * 7_919), new Dice(seed * 104_729)];
  const payroll = desk.excel.sheet("Payroll");
  for (let count = 0; count < ACTIONS_PER_RUN; count++) {
    if (dice.roll(4) === 1) desk.excel.as("coauthor", () => act(desk.excel, dice, payroll));
    else act(desk.excel, dice, payroll);
    await pauses.pick([() => undefined, tick, () => sleep(pauses.roll(20))])();
    await between(pauses);
  }
}

function newDesk(timing: Partial<Timing> = {}): Desk {
  const excel = smallModel();
  excel.paste("Inputs!A5", ledger(140));
  excel.addSheet("Payroll").enter(1, 1, SECRET);
  const desk = new Desk(hub, excel, timing);
  desk.limits.set("Payroll", 0);
  return desk;
}

test.each(seeds)("the mirror ends equal to the workbook, seed %i", async (seed) => {
  const desk = newDesk(SWEEPING);
  const { excel, device } = desk;
  const faults = new Dice(seed);
  excel.api = seed % 2 ? 14 : 17;
  await desk.open();
  excel.route = (event, deliver) => misroute(event, deliver, faults, excel);
  excel.onBatch = () => (faults.roll(40) === 1 ? "GeneralException" : undefined);
  await edit(desk, seed, (dice) => {
    excel.editingCell = dice.roll(12) === 1;
    if (dice.roll(12) === 1) device.cut();
    if (dice.roll(40) === 1) desk.sync.takeOver();
  });
  excel.editingCell = false;
  await desk.changes();
  expect(device.sent.join()).not.toContain(SECRET);
  expect(device.received.filter((frame) => frame.includes('"type":"error"'))).toEqual([]);
});

test.each(seeds)("with an Excel that fires every event, no sweep is needed, seed %i", async (seed) => {
  const desk = newDesk();
  await desk.open();
  await desk.changes();
  await edit(desk, seed, (dice) => dice.roll(12) === 1 && desk.device.cut());
  // Names have no event, so the layout needs one look.
  await eventually(() => desk.sync.exclusive(async () => undefined));
  await desk.changes();
});
