/** An analyst's desk: a fake Excel, real office.js, the tracker, and a real hub to check it against. */

import { afterAll, beforeAll, expect, onTestFinished, vi } from "vitest";
import { Sync } from "../../src/sync/sync";
import type { Timing } from "../../src/sync/timing";
import { type Area, cellArea, formatArea, span, WHOLE_SHEET } from "../../src/workbook/addresses";
import type { Workbook } from "../../src/workbook/workbook";
import { type Book, isFilled, type Sheet } from "../excel/book";
import { FakeExcel } from "../excel/excel";
import { openInOffice } from "../excel/node";
import { Device } from "./device";
import { START_MS, TestHub, TOKEN } from "./hub";

const NEVER = 1e8;

/** With no sweep, so that a test shows what events and questions alone achieve. */
export const EVENTS_ONLY: Timing = {
  settle: 2,
  idle: NEVER,
  betweenTiles: NEVER,
  betweenSweeps: NEVER,
  retry: 5,
  longestRetry: 100,
  question: 25_000,
  verify: 25_000,
  patience: 10_000,
};
export const SWEEPING: Partial<Timing> = { idle: 0, betweenTiles: 0, betweenSweeps: 20 };

export function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  return vi.waitFor(check, { timeout: 20_000, interval: 30 });
}

export function hubForThisFile(...settings: ConstructorParameters<typeof TestHub>): TestHub {
  const hub = new TestHub(...settings);
  beforeAll(() => hub.start(), START_MS);
  afterAll(() => hub.dispose());
  return hub;
}

/** Inputs!B1 and B2 feed Model!B1, which feeds Model!B2. */
export function smallModel(): FakeExcel {
  const excel = new FakeExcel("Inputs");
  excel.addSheet("Model");
  excel.paste("Inputs!A1", [
    ["Price", 10],
    ["Units", 3],
    ["Case", "Base"],
  ]);
  excel.paste("Model!A1", [
    ["Revenue", "=Inputs!B1*Inputs!B2"],
    ["Twice", "=B1*2"],
  ]);
  return excel;
}

export function ledger(rows: number, columns = 4): number[][] {
  return Array.from({ length: rows }, (_row, r) => Array.from({ length: columns }, (_column, c) => r * columns + c));
}

export class Desk {
  device = new Device();
  sync!: Sync;
  /** The last row that the hub should hold, of sheets that it should not hold whole. Zero is for an excluded sheet. */
  readonly limits = new Map<string, number>();
  private workbook!: Workbook;
  private version = 0;

  constructor(
    readonly hub: TestHub,
    readonly excel = smallModel(),
    private readonly timing: Partial<Timing> = {},
  ) {}

  /** Opens the file, and waits for its sync. Changes count from then on. */
  static async synced(...parts: ConstructorParameters<typeof Desk>): Promise<Desk> {
    const desk = new Desk(...parts);
    await desk.open();
    await desk.changes();
    return desk;
  }

  get status() {
    return this.sync.status.get();
  }

  async open(): Promise<void> {
    this.sync?.stop();
    this.workbook = await openInOffice(this.excel);
    this.sync = this.startPane();
  }

  startPane(token: string | null = TOKEN): Sync {
    const timing = { ...EVENTS_ONLY, ...this.timing };
    const sync = new Sync({ workbook: this.workbook, hub: this.hub.url, token: async () => token, timing });
    onTestFinished(() => sync.stop());
    sync.start();
    return sync;
  }

  /** Waits until the mirror equals the workbook. Gives the net change since the last call. */
  async changes(): Promise<string[]> {
    const mirror = await eventually(async () => {
      expect(this.status).toMatchObject({ connection: "online", progress: null });
      const found = await this.hub.mirror(this.status.workbook!.id, this.version);
      expect(found.content).toEqual(contentOf(this.excel.book, this.limits));
      expect(found.syncing).toBe(false);
      return found;
    });
    this.version = mirror.version;
    return mirror.changes;
  }

  /** The same, after the check that comes before a question. */
  async changesAtQuestion(): Promise<string[]> {
    await this.sync.beforeQuestion();
    const { content } = await this.hub.mirror(this.status.workbook!.id, this.version);
    expect(content).toEqual(contentOf(this.excel.book, this.limits));
    return this.changes();
  }

  /** The hub's layers by sheet, and those that differ from when `changes` was last called. */
  async layers() {
    const { layers, layerChanges } = await this.hub.mirror(this.status.workbook!.id, this.version);
    return { held: layers, changes: layerChanges };
  }

  async outdated(): Promise<string[]> {
    return (await this.hub.mirror(this.status.workbook!.id, this.version)).outdated;
  }

  /** Changes count from the start again, as they must for another workbook or a restored one. */
  forgetHistory(): void {
    this.version = 0;
  }
}

function contentOf(book: Book, limits: Map<string, number>): object {
  return {
    manual: book.calculation === "Manual",
    iterative: book.iterative,
    tracking: "live",
    date1904: book.date1904,
    names: Object.fromEntries(
      book.names
        .filter(({ sheet }) => !sheet || limits.get(sheet.name) !== 0)
        .map(({ name, formula, sheet }) => [`${sheet?.name ?? ""}!${name}`, formula]),
    ),
    tables: Object.fromEntries(book.tables.map(({ name, sheet, area }) => [name, [sheet.name, formatArea(area)]])),
    sheets: book.sheets.map((sheet) => sheetContent(sheet, limits.get(sheet.name) ?? WHOLE_SHEET.bottom)),
  };
}

function arraysByFormula(sheet: Sheet): Map<string | undefined, Area> {
  const areas = new Map<string | undefined, Area>();
  sheet.each(WHOLE_SHEET, ({ savedAsArray, formula }, row, column) => {
    const cell = cellArea(row, column);
    if (savedAsArray !== undefined) areas.set(formula, span(areas.get(formula) ?? cell, cell));
  });
  return areas;
}

function sheetContent(sheet: Sheet, lastRow: number): object {
  const cells: Record<string, unknown[]> = {};
  const spills: Record<string, string> = {};
  const arrays: Record<string, string> = {};
  const arrayAreas = arraysByFormula(sheet);
  sheet.each({ ...WHOLE_SHEET, bottom: lastRow }, (cell, row, column) => {
    const address = formatArea(cellArea(row, column));
    const array = cell.savedAsArray === undefined ? null : arrayAreas.get(cell.formula);
    if (array) arrays[formatArea(array)] = cell.savedAsArray ? "array" : "data_table";
    const follows = array && (array.top !== row || array.left !== column);
    const formula = follows ? null : (cell.formula ?? null);
    const value = cell.shows ?? cell.value;
    if (isFilled(cell)) cells[address] = [value === 0 ? 0 : value, formula, cell.format ?? null];
    if (cell.spill) spills[formatArea(cell.spill)] = "spill";
  });
  return {
    name: sheet.name,
    hidden: sheet.visibility !== "Visible",
    excluded: lastRow === 0,
    merges: null,
    spills: { ...spills, ...arrays },
    cells,
  };
}
