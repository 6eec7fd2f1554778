import { ERROR_TYPE_SET, type ErrorType, FormulaDataModel, type FWorksheet } from "@univerjs/preset-sheets-core";
import {
  CellValueType,
  ColorKit,
  HorizontalAlign,
  type ICellData,
  type IStyleData,
  type Nullable,
  type ObjectMatrix,
  type Worksheet,
} from "@univerjs/presets";
import { type Area, cellArea, contains, size, span, WHOLE_SHEET } from "../addresses";
import { addArrays } from "../arrays";
import type { ArrayArea, Block, CellValue, Style } from "../workbook";
import { frozenArrays, isMarkedAsArray } from "./arrays";
import { type Grid, mapCells } from "./grid";
import { hasNoValue, settledNumber, unfrozen } from "./saved";
import { spillAreas, spilledCells } from "./spills";

export const ALIGNMENTS = {
  general: HorizontalAlign.UNSPECIFIED,
  left: HorizontalAlign.LEFT,
  center: HorizontalAlign.CENTER,
  right: HorizontalAlign.RIGHT,
} as const;

const LOOKS_LIKE_MORE_THAN_TEXT = /^\s*(?:[=#']|(?:true|false|[-+]?[\d.]+(?:e[-+]?\d+)?)\s*$)/i;

/** A value as Univer holds it. */
export function cellData(value: CellValue): ICellData {
  if (value === null) return { v: null, t: null };
  if (typeof value === "number") return { v: value, t: CellValueType.NUMBER };
  if (typeof value === "boolean") return { v: Number(value), t: CellValueType.BOOLEAN };
  if (typeof value === "object") return { v: value.error, t: CellValueType.STRING };
  return { v: value, t: LOOKS_LIKE_MORE_THAN_TEXT.test(value) ? CellValueType.FORCE_STRING : CellValueType.STRING };
}

export function valueOf(cell: Nullable<ICellData>): CellValue {
  const richText = cell?.p?.body?.dataStream;
  if (richText) return richText.replace(/\r\n$/, "").replaceAll("\r", "\n");
  if (!cell || cell.v == null) return null;
  if (cell.t === CellValueType.BOOLEAN) return Boolean(Number(cell.v));
  if (typeof cell.v === "number") return Number.isFinite(cell.v) ? cell.v : { error: "#NUM!" };
  const isError = cell.t !== CellValueType.FORCE_STRING && ERROR_TYPE_SET.has(cell.v as ErrorType);
  return isError ? { error: String(cell.v) } : cell.v;
}

export interface Use {
  count: number;
  area: Area | null;
}

function joined(one: Use, other: Use): Use {
  if (!one.area || !other.area) return one.area ? one : other;
  return { count: one.count + other.count, area: span(one.area, other.area) };
}

const UNUSED: Use = { count: 0, area: null };

/** Reads one sheet as it is at this moment. Rows and columns count from 0. */
export class SheetCells {
  private readonly sheet: Worksheet;
  private readonly formulas: FormulaDataModel;
  private readonly spills: Area[];
  private readonly spilled: ObjectMatrix<Nullable<ICellData>>;

  constructor(
    grid: Grid,
    sheet: FWorksheet,
    /** What each whole row holds, as far as that has been found since the last change. */
    private readonly rowUses: Use[],
  ) {
    this.sheet = sheet.getSheet();
    this.formulas = grid.injector.get(FormulaDataModel);
    this.spilled = spilledCells(grid, sheet.getSheetId());
    this.spills = spillAreas(grid, sheet.getSheetId());
  }

  block(area: Area): Block {
    const block = {
      sheetName: this.sheet.getName(),
      area,
      values: mapCells(area, (row, column) => this.value(row, column)),
      formulas: mapCells(area, (row, column) => this.formula(row, column)),
      formats: mapCells(area, (row, column) =>
        formatOf(this.sheet.getComposedCellStyleByCellData(row, column, this.sheet.getCellRaw(row, column))),
      ),
      arrays: this.calculatedArrays(area),
    };
    addArrays(
      block,
      frozenArrays(area, (row, column) => this.sheet.getCellRaw(row - 1, column - 1)),
    );
    return block;
  }

  styles(area: Area): Style[][] {
    return mapCells(area, (row, column) => styleOf(this.sheet.getComposedCellStyle(row, column)));
  }

  /** The cells of the area that are not empty: how many, and the smallest area that holds them. */
  used(within: Area): Use {
    let use = UNUSED;
    const bottom = Math.min(within.bottom, this.sheet.getRowCount());
    for (let row = within.top - 1; row < bottom; row++) {
      // A long sheet is read a tile at a time, and each tile asks about all the rows below it.
      const whole = (this.rowUses[row] ??= this.usedInRow(row, WHOLE_SHEET));
      if (whole.area) use = joined(use, contains(within, whole.area) ? whole : this.usedInRow(row, within));
    }
    const own = this.sheet.getCellMatrix();
    this.spilled.forValue((row, column) => {
      if (own.getValue(row, column) === undefined) use = joined(use, this.usedInCell(row, column, within));
    });
    return use;
  }

  private usedInRow(row: number, within: Area): Use {
    let use = UNUSED;
    for (const column in this.sheet.getCellMatrix().getRow(row) ?? {}) {
      use = joined(use, this.usedInCell(row, Number(column), within));
    }
    return use;
  }

  private usedInCell(row: number, column: number, within: Area): Use {
    const area = cellArea(row + 1, column + 1);
    const isUsed = contains(within, area) && (this.value(row, column) !== null || this.hasFormula(row, column));
    return isUsed ? { count: 1, area } : UNUSED;
  }

  private calculatedArrays(within: Area): ArrayArea[] {
    return this.spills
      .filter((area) => size(area) > 1 && contains(within, cellArea(area.top, area.left)))
      .map((area) => {
        const first = this.sheet.getCellRaw(area.top - 1, area.left - 1);
        return { area, kind: isMarkedAsArray(first) ? "array" : "spill" };
      });
  }

  private value(row: number, column: number): CellValue {
    const own = this.sheet.getCellRaw(row, column);
    const value = valueOf(this.spilled.getValue(row, column) ?? own);
    if (!own || !this.hasFormula(row, column)) return value === "" ? null : value;
    if (hasNoValue(own)) return null;
    return typeof value === "number" ? settledNumber(own, value) : value;
  }

  private hasFormula(row: number, column: number): boolean {
    const cell = this.sheet.getCellRaw(row, column);
    return Boolean(cell?.f || cell?.si);
  }

  private formula(row: number, column: number): string | null {
    if (!this.hasFormula(row, column)) return null;
    const formula = this.formulas.getFormulaStringByCell(row, column, this.sheet.getSheetId(), this.sheet.unitId);
    return formula ? unfrozen(formula) : null;
  }
}

function formatOf(style: IStyleData): string | null {
  const pattern = style.n?.pattern;
  return pattern && pattern !== "General" ? pattern : null;
}

function styleOf(style: IStyleData): Style {
  const hex = (color: Nullable<string>) => (color ? new ColorKit(color).toHexString().toUpperCase() : null);
  return {
    bold: Boolean(style.bl),
    italic: Boolean(style.it),
    color: hex(style.cl?.rgb) ?? "#000000",
    fill: hex(style.bg?.rgb),
    align: (["left", "center", "right"] as const).find((align) => ALIGNMENTS[align] === style.ht) ?? "general",
  };
}
