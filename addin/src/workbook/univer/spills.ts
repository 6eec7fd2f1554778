/** While a workbook is open, Univer keeps what formulas spill apart from the cells. In its saved data, they are cells. */

import { FormulaDataModel } from "@univerjs/preset-sheets-core";
import { type ICellData, type IRange, type IWorkbookData, type Nullable, ObjectMatrix } from "@univerjs/presets";
import { type Area, formatArea } from "../addresses";
import { areaOf, type Grid } from "./grid";

export function spillAreas({ injector, book }: Grid, sheetId: string): Area[] {
  const ranges = injector.get(FormulaDataModel).getArrayFormulaRange()[book.getId()]?.[sheetId];
  return Object.values(ranges ?? {}).flatMap((row) => Object.values<IRange>(row).map(areaOf));
}

export function spilledCells({ injector, book }: Grid, sheetId: string): ObjectMatrix<Nullable<ICellData>> {
  return new ObjectMatrix(injector.get(FormulaDataModel).getArrayFormulaCellData()[book.getId()]?.[sheetId]);
}

/** Takes the spills of a workbook that was just opened out of its cells, where they would outlive their formula. */
export function adoptSpills(grid: Grid): void {
  // Asking for the formulas is what makes Univer notice each first cell's `ref`.
  grid.injector.get(FormulaDataModel).getFormulaData();
  for (const sheet of grid.book.getSheets()) {
    spilledCells(grid, sheet.getSheetId()).forValue((row, column) => {
      const cell = sheet.getSheet().getCellRaw(row, column) ?? {};
      for (const key of cell.f ? (["ref", "ft", "fd"] as const) : (["v", "t"] as const)) delete cell[key];
    });
  }
}

/** The workbook's data, from which it opens again as it is now without calculating. */
export function saveWithSpills(grid: Grid): IWorkbookData {
  const data = grid.book.save();
  for (const [id, sheet] of Object.entries(data.sheets)) {
    const cells = new ObjectMatrix(sheet.cellData);
    const amend = (row: number, column: number, part: ICellData) =>
      cells.setValue(row, column, { ...cells.getValue(row, column), ...part });
    spilledCells(grid, id).forValue((row, column, cell) => void (cell && amend(row, column, { v: cell.v, t: cell.t })));
    for (const area of spillAreas(grid, id)) amend(area.top - 1, area.left - 1, { ref: formatArea(area) });
  }
  return data;
}
