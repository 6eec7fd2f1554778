import { type Area, height, size } from "../workbook/addresses";
import type { Workbook } from "../workbook/workbook";

/** The rest of the limit is room to keep working in. */
const SHARE_USED = 0.95;

/** The last row to send of each sheet that must lose its tail. The largest are cut, all to the same number of cells. */
export async function fitToLimit(
  workbook: Workbook,
  extents: Map<string, Area>,
  limit: number,
): Promise<Map<string, number>> {
  const lastRows = new Map<string, number>();
  if ([...extents.values()].reduce((cells, extent) => cells + size(extent), 0) <= limit) return lastRows;

  const counted = [];
  for (const [id, extent] of extents) counted.push({ id, extent, cells: await workbook.countCells(id, extent) });
  if (counted.reduce((total, { cells }) => total + cells, 0) <= limit) return lastRows;

  let room = Math.floor(limit * SHARE_USED);
  for (const [index, sheet] of counted.sort((one, other) => one.cells - other.cells).entries()) {
    const share = room / (counted.length - index);
    let { extent, cells } = sheet;
    while (cells > share) {
      extent = { ...extent, bottom: extent.top + Math.floor((height(extent) * share) / cells) - 1 };
      cells = height(extent) ? await workbook.countCells(sheet.id, extent) : 0;
      lastRows.set(sheet.id, extent.bottom);
    }
    room -= cells;
  }
  return lastRows;
}
