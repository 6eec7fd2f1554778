import {
  type FWorksheet,
  InsertDefinedNameCommand,
  RemoveDefinedNameCommand,
  SetDefinedNameCommand,
  SetRangeValuesCommand,
} from "@univerjs/preset-sheets-core";
import type { ICellData, IStyleData } from "@univerjs/presets";
import { type Area, height, isWholeColumns, isWholeRows, width } from "../addresses";
import { type Content, type Operation, type Style, WorkbookError } from "../workbook";
import { ALIGNMENTS, cellData } from "./cells";
import { findSheet, type Grid, mapCells, rangeOf, sheetOf } from "./grid";
import { findName, storedName } from "./names";

const NEW_SHEET = { rowCount: 1000, columnCount: 52 };
const SHEET_NAME = /^(?!')[^[\]:*?/\\]{1,31}(?<!')$/;
const NAME = /^(?![a-z]{1,3}\d+$|[rc]$|r\d*c\d*$|true$|false$)[\p{L}_\\][\p{L}\p{N}_.\\]{0,254}$/iu;

export function apply(grid: Grid, operation: Operation): void {
  switch (operation.op) {
    case "cells":
      return setCells(
        grid,
        operation,
        operation.contents.map((row) => row.map(entered)),
      );
    case "formats":
      return setCells(
        grid,
        operation,
        operation.formats.map((row) => row.map((pattern) => ({ s: { n: pattern ? { pattern } : null } }))),
      );
    case "style":
      return setCells(
        grid,
        operation,
        mapCells(operation.area, () => ({ s: styleData(operation.style) })),
      );
    case "insert":
    case "delete":
      return shift(sheetOf(grid, operation.sheet), operation.op, operation.area);
    case "add_sheet":
      return addSheet(grid, operation.sheet, operation.position);
    case "rename_sheet": {
      const sheet = sheetOf(grid, operation.sheet);
      checkSheetName(grid, operation.to, sheet);
      return void sheet.setName(operation.to);
    }
    case "delete_sheet":
      return check(grid.book.deleteSheet(sheetOf(grid, operation.sheet)), "The last sheet cannot be deleted.");
    case "set_name":
      return setName(grid, operation.name, operation.refersTo, operation.sheet);
    case "delete_name": {
      const name = findName(grid, operation.name, operation.sheet && sheetOf(grid, operation.sheet).getSheetId());
      if (!name) throw new WorkbookError("not_found", `The workbook has no name "${operation.name}".`);
      return run(grid, RemoveDefinedNameCommand.id, name);
    }
  }
}

function check(holds: boolean, otherwise: string): void {
  if (!holds) throw new WorkbookError("invalid", otherwise);
}

function run({ api, book }: Grid, command: string, params: object): void {
  if (!api.syncExecuteCommand(command, { unitId: book.getId(), ...params })) {
    throw new WorkbookError("failed", "The grid refused the change.");
  }
}

function entered(content: Content): ICellData {
  const empty = { v: null, t: null, f: null, si: null, p: null, ref: null };
  check(typeof content !== "number" || Number.isFinite(content), "A cell cannot hold a number that is not finite.");
  if (content === null || typeof content !== "object" || "error" in content) return { ...empty, ...cellData(content) };
  return { ...empty, ...("formula" in content ? { f: content.formula } : cellData(content.text || null)) };
}

function styleData({ bold, italic, color, fill, align }: Partial<Style>): IStyleData {
  return {
    ...(bold !== undefined && { bl: Number(bold) }),
    ...(italic !== undefined && { it: Number(italic) }),
    ...(color !== undefined && { cl: { rgb: color } }),
    ...(fill !== undefined && { bg: fill ? { rgb: fill } : null }),
    ...(align !== undefined && { ht: ALIGNMENTS[align] }),
  };
}

function setCells(grid: Grid, { sheet, area }: { sheet: string; area: Area }, value: ICellData[][]): void {
  const target = sheetOf(grid, sheet);
  const fits = value.length === height(area) && value.every((row) => row.length === width(area));
  check(fits, `The range needs ${height(area)} rows of ${width(area)} cells.`);
  makeRoom(target, area);
  run(grid, SetRangeValuesCommand.id, { subUnitId: target.getSheetId(), range: rangeOf(area), value });
}

export function makeRoom(sheet: FWorksheet, area: Area): void {
  if (!isWholeColumns(area) && area.bottom > sheet.getMaxRows()) sheet.setRowCount(area.bottom);
  if (!isWholeRows(area) && area.right > sheet.getMaxColumns()) sheet.setColumnCount(area.right);
}

function shift(sheet: FWorksheet, op: "insert" | "delete", area: Area): void {
  check(isWholeRows(area) !== isWholeColumns(area), "Only whole rows or whole columns can be inserted or deleted.");
  makeRoom(sheet, area);
  if (isWholeRows(area)) sheet[op === "insert" ? "insertRowsBefore" : "deleteRows"](area.top - 1, height(area));
  else sheet[op === "insert" ? "insertColumnsBefore" : "deleteColumns"](area.left - 1, width(area));
}

function checkSheetName(grid: Grid, name: string, renamed?: FWorksheet): void {
  check(SHEET_NAME.test(name), `"${name}" cannot be a sheet's name.`);
  check(
    findSheet(grid, name)?.getSheetId() === (findSheet(grid, name) && renamed?.getSheetId()),
    `There is already a sheet named "${name}".`,
  );
}

function addSheet(grid: Grid, name: string, position?: number): void {
  checkSheetName(grid, name);
  const shown = grid.book.getActiveSheet();
  const index = Math.min(position ?? Infinity, grid.book.getNumSheets());
  grid.book.insertSheet(name, { index, sheet: NEW_SHEET });
  shown.activate();
}

/** By command, since Univer's facade refuses names that Excel allows, such as `Rate`. */
function setName(grid: Grid, name: string, refersTo: string, sheet?: string): void {
  check(NAME.test(name), `"${name}" cannot be a name.`);
  const sheetId = sheet && sheetOf(grid, sheet).getSheetId();
  const [existing, wanted] = [findName(grid, name, sheetId), storedName(name, refersTo, sheetId)];
  if (existing) run(grid, SetDefinedNameCommand.id, { ...existing, formulaOrRefString: wanted.formulaOrRefString });
  else run(grid, InsertDefinedNameCommand.id, wanted);
}
