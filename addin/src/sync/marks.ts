import { type Area, contains, overlap, type Shift, shiftArea, size, span } from "../workbook/addresses";
import type { Source } from "./outbox";
import { TILE_CELLS } from "./tiles";

const MOST_MARKS = 500;
const AREAS_PER_READ = 100;

/** Areas of one sheet that must be read again, and who is credited with what the read finds. */
export interface Mark {
  sheet: string;
  areas: Area[];
  source: Source;
}

interface Entry {
  sheet: string;
  area: Area;
  source: Source;
}

/** A queue of areas to read. It stays small however many hints come, by merging them. */
export class Marks {
  private entries: Entry[] = [];
  private most = MOST_MARKS;

  get empty(): boolean {
    return this.entries.length === 0;
  }

  add({ sheet, areas, source }: Mark): void {
    for (const area of areas) {
      const known = this.entries.some(
        (old) => old.sheet === sheet && old.source === source && contains(old.area, area),
      );
      if (!known) this.entries.push({ sheet, area, source });
      if (this.entries.length > this.most) this.merge();
    }
  }

  putBack({ sheet, areas, source }: Mark): void {
    this.entries.unshift(...areas.map((area) => ({ sheet, area, source })));
  }

  /** Queues what is left of a large area behind the other sheets and the small areas, so that it holds up none of them. */
  defer({ sheet, areas, source }: Mark): void {
    const isLong = (entry: Entry): boolean => entry.sheet === sheet && size(entry.area) > TILE_CELLS;
    const rest = areas.map((area) => ({ sheet, area, source }));
    this.entries = [...this.entries.filter((entry) => !isLong(entry)), ...rest, ...this.entries.filter(isLong)];
  }

  /** The first area, with as many of those next in line as one read can hold. */
  take(): Mark | null {
    const [first] = this.entries;
    if (!first) return null;
    let [count, cells] = [1, size(first.area)];
    for (const { sheet, source, area } of this.entries.slice(1, AREAS_PER_READ)) {
      cells += size(area);
      if (sheet !== first.sheet || source !== first.source || cells > TILE_CELLS) break;
      count++;
    }
    return { sheet: first.sheet, source: first.source, areas: this.entries.splice(0, count).map(({ area }) => area) };
  }

  /** The source of the first mark that touches any of these areas. */
  sourceIn(sheet: string, areas: Area[]): Source | undefined {
    return this.entries.find((entry) => entry.sheet === sheet && areas.some((area) => overlap(entry.area, area)))
      ?.source;
  }

  /** How many cells are marked within each sheet's given area. */
  cellsWithin(extents: Map<string, Area>): number {
    return this.entries.reduce((cells, { sheet, area }) => {
      const extent = extents.get(sheet);
      const part = extent && overlap(area, extent);
      return cells + (part ? size(part) : 0);
    }, 0);
  }

  shift(sheet: string, shift: Shift): void {
    this.entries = this.entries.flatMap((entry) => {
      const area = entry.sheet === sheet ? shiftArea(entry.area, shift) : entry.area;
      return area ? [{ ...entry, area }] : [];
    });
  }

  private merge(): void {
    const merged = new Map<string, Entry>();
    for (const entry of this.entries) {
      const key = `${entry.source} ${entry.sheet}`;
      merged.set(key, { ...entry, area: span(entry.area, merged.get(key)?.area ?? entry.area) });
    }
    this.entries = [...merged.values()];
    this.most = this.entries.length + MOST_MARKS;
  }
}
