/** Turns a file that the hub has read into Univer's data, with the values that Excel saved. */

import { ALL_IMPLEMENTED_FUNCTIONS } from "@univerjs/preset-sheets-core";
import {
  DateSystem,
  generateRandomId,
  type ICellData,
  type IWorkbookData,
  type IWorksheetData,
  LocaleType,
  mergeWorksheetSnapshotWithDefault,
  WorksheetHiddenState,
} from "@univerjs/presets";
import type { ArrayEntry, Change, OpenedFile, SetCells } from "../protocol";
import { type Area, cellArea, formatArea, MAX_COLUMNS, MAX_ROWS, parseArea, size } from "../workbook/addresses";
import { areaAt } from "../workbook/looks";
import { markAsArray } from "../workbook/univer/arrays";
import { cellData, valueOf } from "../workbook/univer/cells";
import { rangeOf } from "../workbook/univer/grid";
import { HELD_NAMES } from "../workbook/univer/layers";
import { type StoredName, storedName, storedTable } from "../workbook/univer/names";
import { frozen, unfrozen } from "../workbook/univer/saved";
import { addLayers } from "./file-layers";
import type { Origin } from "./origin";
import { dress, outline, styleData } from "./styles";

const ITERATIONS = { maxIterations: 100, maxChange: 0.001 };
const INDIRECT_ROWS = /INDIRECT\(\s*"\$?(\d+):\$?(\d+)"/gi;
const LARGEST_ARRAY = 1_000_000;
const SPARE = { rows: 500, columns: 26 };
const CSV_COLUMN_PIXELS = { least: 72, most: 280, perCharacter: 8 };
const HIDDEN = {
  visible: WorksheetHiddenState.VISIBLE,
  hidden: WorksheetHiddenState.HIDDEN,
  very_hidden: WorksheetHiddenState.VERY_HIDDEN,
};
const FUNCTIONS = new Set(ALL_IMPLEMENTED_FUNCTIONS.map(([, name]) => String(name)));
const LINK_TO_A_FILE = /\][^!()[\],*/+&=<>]*!|\.xl\w+'?!/i;

export interface Snapshot {
  data: IWorkbookData;
  /** The id of the sheet to show first. */
  front: string | undefined;
  /** What the user should know about how the file was read. */
  notes: string[];
  /** Some formulas were saved without a value, so the grid calculates those as it opens. */
  lacksValues?: boolean;
  /** The first release kept no comments, rules or charts of a file. */
  hasLayers?: boolean;
  /** The .xlsx or .xlsm as it was opened. The first release did not keep it. */
  original?: ArrayBuffer;
  /** Noted when a file with an `original` is first drawn. */
  origin?: Origin;
}

export function snapshotOf(file: OpenedFile, content: ArrayBuffer): Snapshot {
  const builder = new Builder(file);
  for (const change of file.changes) builder.take(change);
  return { ...builder.finish(), original: file.appearance ? content : undefined };
}

/** What the first release left out of a file is unread. */
export function upgraded(snapshot: Snapshot): Snapshot {
  if (snapshot.hasLayers) return snapshot;
  for (const sheet of Object.values(snapshot.data.sheets)) sheet.custom = { unread: [...HELD_NAMES, "groups"] };
  return { ...snapshot, hasLayers: true };
}

class Builder {
  private readonly sheets = new Map<string, IWorksheetData>();
  private readonly names: StoredName[] = [];
  private readonly data: IWorkbookData;
  private frozenCount = 0;
  private withoutValue = { calculated: 0, left: 0 };
  private manual = false;

  constructor(private readonly file: OpenedFile) {
    const styles = Object.fromEntries((file.appearance?.styles ?? []).map((style, id) => [id, styleData(style)]));
    this.data = {
      id: generateRandomId(),
      name: file.name,
      appVersion: "",
      locale: LocaleType.EN_US,
      styles,
      sheetOrder: [],
      sheets: {},
    };
  }

  take(change: Change): void {
    switch (change.op) {
      case "sheet": {
        const hidden = HIDDEN[change.visibility ?? "visible"];
        const sheet = {
          id: generateRandomId(),
          name: change.sheet,
          hidden,
          rowCount: SPARE.rows,
          columnCount: SPARE.columns,
        };
        return void this.sheets.set(change.sheet, mergeWorksheetSnapshotWithDefault(sheet));
      }
      case "cells":
        return this.addCells(change);
      case "arrays":
        return change.arrays.forEach((array) => this.addArray(this.sheet(change.sheet), array));
      case "merges":
        return change.ranges?.forEach((range) =>
          this.sheet(change.sheet).mergeData.push(rangeOf(this.cover(change.sheet, range))),
        );
      case "notes":
      case "validations":
      case "conditional_formats":
        // A rule may run to the sheet's last row, so the grid is made to reach only its first cell.
        return change.items
          ?.flatMap((item) => ("ranges" in item ? item.ranges : [item.range]))
          .forEach((range) => this.cover(change.sheet, firstCellOf(range)));
      case "names":
        return change.names.forEach(({ name, refers_to, sheet }) =>
          this.names.push(storedName(name, refers_to, sheet ? this.sheet(sheet).id : undefined)),
        );
      case "tables":
        return change.tables.forEach((table) => this.names.push(storedTable(table)));
      case "properties":
        this.data.custom = { valuesOnly: change.values_only ?? false };
        this.manual = change.calculation === "manual";
        this.data.dateSystem = change.date1904 ? DateSystem.Date1904 : DateSystem.Date1900;
        this.data.calculationSettings = {
          ...ITERATIONS,
          iterativeCalculation: change.iterative ?? false,
        };
    }
  }

  finish(): Snapshot {
    const { data, file } = this;
    for (const look of file.appearance?.sheets ?? []) dress(this.sheet(look.sheet), look);
    for (const change of file.changes) {
      if (change.op === "groups") outline(this.sheet(change.sheet), change.items ?? []);
    }
    for (const sheet of this.sheets.values()) {
      if (!file.appearance) fitColumns(sheet);
      data.sheets[sheet.id] = sheet;
      data.sheetOrder.push(sheet.id);
    }
    const names = Object.fromEntries(this.names.map((name) => [name.id, name]));
    data.resources = [{ name: "SHEET_DEFINED_NAME_PLUGIN", data: JSON.stringify(names) }];
    addLayers(data, file.changes);
    const notes = [...file.warnings];
    if (this.frozenCount) {
      notes.push(
        `This grid cannot calculate data tables, links to other files or some functions, so ${this.frozenCount.toLocaleString("en")} of the formulas will keep the value that Excel saved. After an edit they are struck through, since they and the cells that read them may be out of date.`,
      );
    }
    const { calculated, left } = this.withoutValue;
    if (calculated) {
      notes.push(
        `This grid has calculated ${calculated.toLocaleString("en")} of the formulas itself, with all that reads them. Excel’s results may differ.`,
      );
    }
    if (left) {
      notes.push(
        `This grid cannot calculate ${left.toLocaleString("en")} of the formulas that have no value. They show #N/A, and what reads them is not to be trusted.`,
      );
    }
    if (data.custom?.valuesOnly) notes.push("Every cell in this grid is a constant, so an edit will move no result.");
    if (this.manual) notes.push("The file is set to manual calculation, but this grid calculates after every edit.");
    return {
      data,
      front: this.sheets.get(file.appearance?.active_sheet ?? "")?.id,
      notes,
      lacksValues: calculated > 0,
      hasLayers: true,
    };
  }

  private sheet(name: string): IWorksheetData {
    const sheet = this.sheets.get(name);
    if (!sheet) throw new Error(`The file names a sheet "${name}" that it does not have.`);
    return sheet;
  }

  /** Makes the sheet large enough for the range, or for that many rows and columns from it. */
  private cover(name: string, range: string, rows = 0, columns = 0): Area {
    const [sheet, area] = [this.sheet(name), parseArea(range)];
    if (!area) throw new Error(`The file has a range "${range}" that cannot be read.`);
    sheet.rowCount = Math.min(Math.max(sheet.rowCount, area.bottom + rows + SPARE.rows), MAX_ROWS);
    sheet.columnCount = Math.min(Math.max(sheet.columnCount, area.right + columns + SPARE.columns), MAX_COLUMNS);
    return area;
  }

  private addCells({ sheet, at, values, formulas, formats }: SetCells): void {
    const { top, left } = this.cover(sheet, at, values.length, values[0]?.length);
    const cells = this.sheet(sheet).cellData;
    values.forEach((row, r) =>
      row.forEach((value, c) => {
        const [formula, pattern] = [formulas?.[r]?.[c], formats?.[r]?.[c]];
        if (value === null && !formula) return;
        const cell = ((cells[top - 1 + r] ??= {})[left - 1 + c] = cellData(value));
        if (this.file.appearance) cell.s = "0";
        else if (pattern) this.data.styles[(cell.s = pattern)] ??= { n: { pattern } };
        if (!formula) return;
        if (value === null) this.addWithoutValue(cell, formula, top + r);
        else if (canCalculate(formula, top + r)) cell.f = formula;
        else this.freeze(cell, formula);
        if (typeof value === "number") cell.custom = { saved: value };
      }),
    );
  }

  private addArray(sheet: IWorksheetData, { range, kind }: ArrayEntry): void {
    const area = this.cover(sheet.name, range);
    const first = sheet.cellData[area.top - 1]?.[area.left - 1];
    if (!first?.f || size(area) > LARGEST_ARRAY) return;
    const formula = unfrozen(first.f);
    if (kind === "array") markAsArray(first, formula);
    if (formula === first.f) {
      first.ref = range;
    } else if (kind !== "spill") {
      // Excel shows the formula in every cell of a data table, and without it they would pass for typed numbers.
      for (const cell of cellsIn(sheet, area)) {
        if (cell === first || cell.v == null) continue;
        this.freeze(cell, formula);
        if (kind === "array") markAsArray(cell, formula);
      }
    }
  }

  private addWithoutValue(cell: ICellData, formula: string, row: number): void {
    if (canCalculate(formula, row)) {
      cell.f = formula;
      this.withoutValue.calculated++;
    } else {
      Object.assign(cell, cellData({ error: "#N/A" }), { f: frozen(formula, null) });
      this.withoutValue.left++;
    }
  }

  private freeze(cell: ICellData, formula: string): void {
    cell.f = frozen(formula, valueOf(cell));
    this.frozenCount++;
  }
}

function firstCellOf(range: string): string {
  const { top, left } = areaAt(range);
  return formatArea(cellArea(top, left));
}

function cellsIn(sheet: IWorksheetData, area: Area): ICellData[] {
  const cells: ICellData[] = [];
  for (let row = area.top - 1; row < area.bottom; row++) {
    for (const [column, cell] of Object.entries(sheet.cellData[row] ?? {})) {
      if (Number(column) >= area.left - 1 && Number(column) < area.right) cells.push(cell);
    }
  }
  return cells;
}

function canCalculate(formula: string, row: number): boolean {
  // `ROW(INDIRECT("1:12"))` counts to 12. In one of those rows Univer takes it for a loop, and silently skips the cell.
  for (const [, first, last] of formula.matchAll(INDIRECT_ROWS)) {
    if (Number(first) <= row && row <= Number(last)) return false;
  }
  const code = formula.replace(/"[^"]*"/g, '""');
  if (LINK_TO_A_FILE.test(code)) return false;
  const calls = code.replace(/'[^']*'|\[[^\]]*\]/g, "").match(/[\w.]+(?=\()/g) ?? [];
  return calls.every((name) => FUNCTIONS.has(name.toUpperCase()));
}

/** A CSV has no widths of its own. */
function fitColumns(sheet: IWorksheetData): void {
  const { least, most, perCharacter } = CSV_COLUMN_PIXELS;
  for (let row = 0; row < 100; row++) {
    for (const [column, cell] of Object.entries(sheet.cellData[row] ?? {})) {
      const characters = Math.max(String(cell.v).length, typeof cell.s === "string" ? cell.s.length : 0);
      const line = (sheet.columnData[Number(column)] ??= {});
      line.w = Math.min(Math.max(line.w ?? least, (characters + 2) * perCharacter), most);
    }
  }
}
