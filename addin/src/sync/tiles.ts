/** Reading an area of any size, a tile at a time, without paying for its empty parts. */

import { type Area, halves, overlap, size, subtract, wholeRows, width } from "../workbook/addresses";
import type { Block, Workbook } from "../workbook/workbook";
import { BAND_ROWS, bandOf } from "./hashes";

/** Far under the 5 MB that Excel on the web allows a response, and short enough not to be felt while typing. */
export const TILE_CELLS = 10_000;

export interface Tile {
  /** What was looked at. */
  areas: Area[];
  /** With `empty`, these cover the areas exactly. */
  blocks: Block[];
  empty: Area[];
  /** What is still to be read. */
  rest: Area | null;
}

/**
 * Takes areas that together fit a tile, or one larger area, of which it reads the first bands that hold anything.
 * Rows after `lastRow` count as empty.
 */
export async function readTile(workbook: Workbook, sheet: string, areas: Area[], lastRow: number): Promise<Tile> {
  const kept = (area: Area): Area | null => overlap(area, wholeRows(1, lastRow));
  const [first] = areas;
  if (!first || size(first) <= TILE_CELLS) {
    const wanted = areas.flatMap((area) => kept(area) ?? []);
    const blocks = wanted.length ? await workbook.read(sheet, wanted) : [];
    return { areas, blocks, empty: areas.flatMap((area) => subtract(area, kept(area))), rest: null };
  }

  const wanted = kept(first);
  const used = wanted && (await workbook.usedArea(sheet, wanted));
  if (!used) return { areas, blocks: [], empty: areas, rest: null };
  const bands = Math.max(Math.floor(TILE_CELLS / width(used) / BAND_ROWS), 1);
  const end = (bandOf(used.top) + bands) * BAND_ROWS;
  const area = end < used.bottom ? { ...first, bottom: end } : first;
  const tile: Tile = { areas: [area], blocks: [], empty: [], rest: area === first ? null : { ...first, top: end + 1 } };
  await readInto(tile, workbook, sheet, area, overlap(area, used));
  return tile;
}

async function readInto(tile: Tile, workbook: Workbook, sheet: string, area: Area, used: Area | null): Promise<void> {
  tile.empty.push(...subtract(area, used));
  if (!used) return;
  if (size(used) <= TILE_CELLS) {
    tile.blocks.push(...(await workbook.read(sheet, [used])));
    return;
  }
  for (const half of halves(used)) await readInto(tile, workbook, sheet, half, await workbook.usedArea(sheet, half));
}
