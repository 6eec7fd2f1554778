import type { Change, SetCells } from "../protocol";
import { type Area, cellArea, contains, formatArea, overlap, span, wholeRows } from "../workbook/addresses";
import type { Block } from "../workbook/workbook";
import { BAND_ROWS, bandOf, bandRecord, fingerprint, hashBand } from "./hashes";
import type { Tile } from "./tiles";

const UNKNOWN = "";

const bandArea = (band: number): Area => wholeRows(band * BAND_ROWS + 1, (band + 1) * BAND_ROWS);

/** Told of each cell that is known to have changed. */
type Witness = (cell: Area, formula: string | null) => void;

/**
 * What the hub holds of one sheet, known just well enough to tell what a read must send.
 *
 * A band is in one of three states. The pane has read it, and has a fingerprint of each cell; or it has only the hub's
 * hash of it, which may be unknown; or it is empty.
 */
export class MirroredCells {
  /** By band, then by column. */
  private readonly prints = new Map<number, Map<number, Uint32Array>>();
  private readonly hashes: Map<number, string>;

  constructor(hashes: Record<string, string> = {}) {
    this.hashes = new Map(Object.entries(hashes).map(([band, hash]) => [Number(band), hash]));
  }

  /** The hub holds cells that the pane has not seen. */
  get partlyUnread(): boolean {
    return this.hashes.size > 0;
  }

  /** The bands of the tile that equal the hub's by their hash. Changes nothing, so the tile can still be dropped. */
  async equalBands(tile: Tile): Promise<Set<number>> {
    const equal = new Set<number>();
    for (const band of new Set(tile.blocks.flatMap((block) => bandsIn(block.area)))) {
      const hash = this.hashes.get(band);
      if (hash && covers(tile, band) && hash === (await hashBand(recordsOf(tile.blocks, band)))) equal.add(band);
    }
    return equal;
  }

  /** The changes that make the hub agree with the tile. From now on it is taken to. */
  update(sheet: string, tile: Tile, equal: Set<number>, witness: Witness): Change[] {
    const pieces = [
      ...tile.empty.map((area) => ({ area, block: null, bands: this.knownBands(area) })),
      ...tile.blocks.map((block) => ({ area: block.area, block, bands: bandsIn(block.area) })),
    ];
    const changes: Change[] = [];
    for (const { area, block, bands } of pieces) {
      for (const band of bands) {
        const part = overlap(area, bandArea(band)) ?? area;
        const hashed = this.hashes.has(band);
        const wasEmpty = !hashed && !this.prints.has(band);
        const differing = this.imprint(band, part, block, hashed ? null : witness);
        const toSend = hashed ? !equal.has(band) && part : differing;
        if (!toSend) continue;
        changes.push(
          block ? cellsChange(sheet, block, toSend, wasEmpty) : { op: "clear", sheet, range: formatArea(toSend) },
        );
      }
    }
    for (const band of new Set(pieces.flatMap((piece) => piece.bands))) {
      if (covers(tile, band)) this.hashes.delete(band);
      else if (this.hashes.has(band)) this.hashes.set(band, UNKNOWN);
    }
    return changes;
  }

  private knownBands(area: Area): number[] {
    const [first, last] = [bandOf(area.top), bandOf(area.bottom)];
    return [...new Set([...this.prints.keys(), ...this.hashes.keys()])].filter((band) => first <= band && band <= last);
  }

  /** Gives the smallest area that holds every cell whose fingerprint it changed. */
  private imprint(band: number, area: Area, block: Block | null, witness: Witness | null): Area | null {
    const columns = this.prints.get(band) ?? new Map<number, Uint32Array>();
    const visited = block
      ? numbers(area.left, area.right)
      : [...columns.keys()].filter((column) => area.left <= column && column <= area.right);
    let differing: Area | null = null;
    for (const column of visited) {
      let prints = columns.get(column);
      for (let row = area.top; row <= area.bottom; row++) {
        const slot = (row - 1) % BAND_ROWS;
        const content = block && cellOf(block, row, column);
        const print = content ? fingerprint(...content) : 0;
        if (print === (prints?.[slot] ?? 0)) continue;
        if (!prints) columns.set(column, (prints = new Uint32Array(BAND_ROWS)));
        prints[slot] = print;
        const cell = cellArea(row, column);
        differing = span(differing ?? cell, cell);
        witness?.(cell, content?.[1] ?? null);
      }
    }
    if (columns.size) this.prints.set(band, columns);
    return differing;
  }
}

function numbers(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

function bandsIn(area: Area): number[] {
  return numbers(bandOf(area.top), bandOf(area.bottom));
}

function covers(tile: Tile, band: number): boolean {
  return tile.areas.some((area) => contains(area, bandArea(band)));
}

/** As the mirror keeps it: an empty cell has no number format. */
function cellOf(block: Block, row: number, column: number): Parameters<typeof fingerprint> {
  const [r, c] = [row - block.area.top, column - block.area.left];
  const [value, formula] = [block.values[r]?.[c] ?? null, block.formulas[r]?.[c] ?? null];
  return [value, formula, value === null && formula === null ? null : (block.formats[r]?.[c] ?? null)];
}

function recordsOf(blocks: Block[], band: number): string {
  const { top, bottom } = bandArea(band);
  const leftToRight = blocks.toSorted((one, other) => one.area.left - other.area.left);
  let records = "";
  for (let row = top; row <= bottom; row++) {
    for (const block of leftToRight.filter(({ area }) => area.top <= row && row <= area.bottom)) {
      for (let column = block.area.left; column <= block.area.right; column++) {
        const cell = cellOf(block, row, column);
        if (cell[0] !== null || cell[1] !== null) records += bandRecord(row, column, ...cell);
      }
    }
  }
  return records;
}

function cellsChange(sheet: string, block: Block, area: Area, wasEmpty: boolean): SetCells {
  const columns = numbers(area.left, area.right);
  const cells = numbers(area.top, area.bottom).map((row) => columns.map((column) => cellOf(block, row, column)));
  const formulas = cells.map((row) => row.map((cell) => cell[1]));
  const formats = cells.map((row) => row.map((cell) => cell[2]));
  const any = (grid: (string | null)[][]): boolean => grid.some((row) => row.some((entry) => entry !== null));
  return {
    op: "cells",
    sheet,
    at: formatArea(cellArea(area.top, area.left)),
    values: cells.map((row) => row.map((cell) => cell[0])),
    ...(any(formulas) && { formulas }),
    ...((!wasEmpty || any(formats)) && { formats }),
  };
}
