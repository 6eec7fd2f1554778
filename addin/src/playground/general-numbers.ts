/** Excel drops decimals until a number with no format fits its column. Univer would show 91.7431 as 9.2E+01 or ####. */

import {
  FontCache,
  getFontStyleString,
  INTERCEPTOR_POINT,
  SheetInterceptorService,
} from "@univerjs/preset-sheets-core";
import { InterceptorEffectEnum, isDefaultFormat } from "@univerjs/presets";
import type { Grid } from "../workbook/univer/grid";

const MOST_DECIMALS = 9;
/** Univer's, on both sides together. */
const PADDING = 4;

export function fitGeneralNumbers({ injector }: Grid): void {
  injector.get(SheetInterceptorService).intercept(INTERCEPTOR_POINT.CELL_CONTENT, {
    displayOnly: true,
    effect: InterceptorEffectEnum.Value,
    handler(cell, { worksheet, row, col, rawData }, next) {
      if (typeof cell?.v !== "number" || Number.isInteger(cell.v)) return next(cell);
      const style = worksheet.getComposedCellStyleByCellData(row, col, rawData);
      if (!isDefaultFormat(style.n?.pattern)) return next(cell);

      const font = getFontStyleString(style).fontCache;
      const room = worksheet.getColumnWidth(col) - PADDING;
      // Univer keeps room for one more digit.
      const fits = (value: number) => FontCache.getMeasureText(`${value}0`, font).width <= room;
      return next({ ...cell, v: roundedToFit(cell.v, fits) });
    },
  });
}

/** A number that would not fit even so, or would read as zero, is left for Univer to write with an exponent. */
function roundedToFit(value: number, fits: (value: number) => boolean): number {
  for (let decimals = MOST_DECIMALS; decimals >= 0; decimals--) {
    const rounded = Number(value.toFixed(decimals));
    if (rounded !== 0 && fits(rounded)) return rounded;
  }
  return value;
}
