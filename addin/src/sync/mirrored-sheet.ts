import type { Change, SetSheet } from "../protocol";
import {
  type Area,
  cellArea,
  contains,
  formatArea,
  MAX_ROWS,
  type Shift,
  shiftArea,
  wholeRows,
} from "../workbook/addresses";
import type { SheetInfo } from "../workbook/workbook";
import type { MirroredCells } from "./mirrored-cells";
import type { Tile } from "./tiles";

/** Of merges, or of spills, on one sheet. So many fit a frame. */
export const MOST_RANGES = 50_000;

const SHEET_PREFIX = /(?:'(?:[^']|'')+'|[^\s!'"(),;+*/^&=<>{}-]+)(?=!)/g;

/** The last change sent of each kind that replaces a whole list, so that it is not sent twice. */
export class Sent {
  private readonly last = new Map<string, string>();

  ifNew(change: Change): Change[] {
    const text = JSON.stringify(change);
    if (this.last.get(change.op) === text) return [];
    this.last.set(change.op, text);
    return [change];
  }

  clear(): void {
    this.last.clear();
  }
}

/** One sheet as the hub will hold it once the outbox is empty. */
export class MirroredSheet {
  readonly id: string;
  name: string;
  visibility: SheetInfo["visibility"];
  excluded: boolean;
  /** Later rows are left out, because the workbook is over the cell limit. */
  lastRow = MAX_ROWS;
  rowsLeftOut = 0;
  /** Null when only the hub knows. */
  cells: MirroredCells | null = null;
  readonly sent = new Sent();
  private spills: Area[] = [];
  /** What stands before a `!` in its formulas, in lower case. */
  private readonly prefixes = new Set<string>();

  constructor({ id, name, visibility }: SheetInfo, excluded: boolean) {
    [this.id, this.name, this.visibility, this.excluded] = [id, name, visibility, excluded];
  }

  describe(): SetSheet {
    const { name: sheet, visibility, excluded, rowsLeftOut: rows_left_out } = this;
    return { op: "sheet", sheet, visibility, rows_left_out, ...(excluded && { excluded }) };
  }

  /** Errs towards yes. */
  mayReferTo(name: string): boolean {
    const written = name.toLowerCase().replaceAll("'", "''");
    return !this.cells || this.cells.partlyUnread || [...this.prefixes].some((prefix) => prefix.includes(written));
  }

  /** For when the hub has moved or rewritten cells by itself. */
  forget(): void {
    this.cells = null;
    this.prefixes.clear();
    this.sent.clear();
  }

  shift(shift: Shift): void {
    this.spills = this.spills.flatMap((spill) => shiftArea(spill, shift) ?? []);
    if (this.lastRow) this.lastRow = shiftArea(wholeRows(1, this.lastRow), shift)?.bottom ?? 0;
  }

  /** The spills that begin in the tile and reach outside it, both as they were and as they are. */
  spillsBeyond(tile: Tile): Area[] {
    return [...this.spills.filter((spill) => beginsIn(tile, spill)), ...spillsOf(tile)].filter(
      (spill) => !tile.areas.some((area) => contains(area, spill)),
    );
  }

  /** The changes that the tiles call for, and whether calculation alone can explain them. */
  update(cells: MirroredCells, reads: { tile: Tile; equal: Set<number> }[]): { changes: Change[]; computed: boolean } {
    const spilled = [...this.spills, ...reads.flatMap(({ tile }) => spillsOf(tile))];
    let computed = true;
    const changes = reads.flatMap(({ tile, equal }) => {
      this.learn(tile);
      return cells.update(this.name, tile, equal, (cell, formula) => {
        computed &&= formula !== null || spilled.some((spill) => contains(spill, cell));
      });
    });
    const arrays = this.spills
      .slice(0, MOST_RANGES)
      .map((spill) => ({ range: formatArea(spill), kind: "spill" as const }));
    return { changes: [...this.sent.ifNew({ op: "arrays", sheet: this.name, arrays }), ...changes], computed };
  }

  private learn(tile: Tile): void {
    const spills = [...this.spills.filter((spill) => !beginsIn(tile, spill)), ...spillsOf(tile)];
    this.spills = [...new Map(spills.map((spill) => [formatArea(spill), spill])).values()].sort(
      (one, other) => one.top - other.top || one.left - other.left,
    );
    for (const formula of tile.blocks.flatMap((block) => block.formulas.flat())) {
      if (!formula?.includes("!")) continue;
      for (const prefix of formula.match(SHEET_PREFIX) ?? []) this.prefixes.add(prefix.toLowerCase());
    }
  }
}

function spillsOf(tile: Tile): Area[] {
  return tile.blocks.flatMap((block) => block.spills);
}

function beginsIn(tile: Tile, spill: Area): boolean {
  return tile.areas.some((area) => contains(area, cellArea(spill.top, spill.left)));
}
