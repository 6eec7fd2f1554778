/**
 * Makes the writes that change or delete how a sheet looks, and reads what was there before and after. The mirror
 * knows little of that, so an undo has only these readings to go by.
 */

import type { CopyFormats, LookPart, LookReading } from "../protocol";
import {
  type Area,
  cellArea,
  contains,
  formatArea,
  formatRange,
  isWholeColumns,
  isWholeRows,
  MAX_COLUMNS,
  MAX_ROWS,
  overlap,
  sameArea,
  size,
  span,
  WHOLE_SHEET,
} from "../workbook/addresses";
import {
  areaAt,
  BORDERS,
  CELL_ASPECTS,
  cellsOf,
  eachLine,
  isBorder,
  isOfCells,
  isOfLines,
  type Look,
  type LookAspect,
  type LookValue,
  moved,
  sourceCell,
  type Subject,
} from "../workbook/looks";
import { rectangles } from "../workbook/puts";
import { failedWith, type Workbook, WorkbookError, type Write } from "../workbook/workbook";

/** Excel gives the formats of this many within a claim's minute, in about 25 calls. */
const MOST_CELLS = 50_000;
/** Lines can have a size of their own though no cell of theirs has a format. These are always read before a delete. */
const FIRST_LINES: Area = { top: 1, left: 1, bottom: 200, right: 52 };
/** Excel rounds a size to whole pixels. */
const SIZE_TOLERANCE = 1;
/** What Excel gives as the size of a hidden line. To write any size there would show the line. */
const HIDDEN_SIZE = 0;

type Looks = Map<string, Look>;
type Asked = Look & Pick<LookPart, "only_if">;
type Retry = <T>(read: () => Promise<T>) => Promise<T>;

const keyOf = ({ aspect, area }: Subject): string => `${aspect} ${area.top},${area.left},${area.bottom},${area.right}`;
const isOfRanges = (aspect: LookAspect): boolean => aspect === "merged" || aspect === "frozen";
const allOf = (area: Area): Subject[] => [...CELL_ASPECTS, "merged" as const].map((aspect) => ({ aspect, area }));

/** What one write does to one sheet. */
export class LookChange {
  /** Something may have been written that has not been read back. */
  unsure = false;
  private readonly seen = new Map<string, { before: Look; after?: Look }>();
  private readonly wanted = new Map<string, LookValue>();
  private readonly spared = new Set<string>();
  private readonly unread: LookReading[] = [];

  constructor(
    private readonly workbook: Workbook,
    private readonly sheet: string,
    private readonly retry: Retry,
  ) {}

  /** Lines are shown and cells parted first, and hidden and merged last, so that all else is set in plain sight. */
  async set(parts: LookPart[]): Promise<void> {
    // The standards of a sheet decide what its cells and lines must have of their own.
    await this.setAll(askedLooks(parts.filter(({ aspect }) => aspect === "sheet")));
    const asked = askedLooks(parts.filter(({ aspect }) => aspect !== "sheet"));
    const isSwitch = ({ aspect }: Asked): boolean => aspect === "hidden" || isOfRanges(aspect);
    await this.setAll(asked.filter((each) => isSwitch(each) && !each.value));
    await this.setAll(asked.filter((each) => !isSwitch(each)));
    await this.setAll(asked.filter((each) => isSwitch(each) && each.value));
  }

  async copy(write: CopyFormats): Promise<void> {
    const [from, to] = [areaAt(write.source), areaAt(write.range)];
    const isLines = isWholeRows(from) || isWholeColumns(from);
    let [source, target] = [from, to];
    if (isLines) {
      // Only as far as can be read, or an undo would leave formats behind.
      const extent = span(await this.extent(write.source_sheet, from), await this.extent(this.sheet, to));
      const along = isWholeRows(from) ? { right: extent.right } : { bottom: extent.bottom };
      [source, target] = [
        { ...from, ...along },
        { ...to, ...along },
      ];
    }
    if (size(target) > MOST_CELLS) {
      throw new WorkbookError(
        "too_large",
        `Formats can be copied to at most ${MOST_CELLS.toLocaleString("en")} cells.`,
      );
    }
    await this.copyCells(write, source, target);
    if (isLines) await this.copySizes(write.source_sheet, from, to);
  }

  /** To be called before these lines, or the whole sheet, are deleted. */
  async noteBeforeDelete(deleted: Area): Promise<void> {
    const extent = await this.extent(this.sheet, deleted);
    const cells = overlap(deleted, extent);
    const formatted = overlap(deleted, (await this.workbook.formattedArea(this.sheet)) ?? extent);
    if (formatted && size(formatted) > MOST_CELLS) {
      this.unread.push({ aspect: "style", ranges: [formatArea(deleted)], before: "", fault: "unread" });
    }
    if (cells && size(cells) > MOST_CELLS) return;
    const subjects = cells ? allOf(cells) : [];
    const { bottom, right } = span(extent, FIRST_LINES);
    const rows = isWholeRows(deleted) && overlap(deleted, { ...WHOLE_SHEET, bottom: Math.min(bottom, MOST_CELLS) });
    const columns =
      isWholeColumns(deleted) && overlap(deleted, { ...WHOLE_SHEET, right: Math.min(right, MAX_COLUMNS - 1) });
    for (const area of [rows, columns]) {
      if (area) subjects.push({ aspect: "size", area }, { aspect: "hidden", area });
    }
    if (sameArea(deleted, WHOLE_SHEET))
      subjects.push({ aspect: "frozen", area: deleted }, { aspect: "sheet", area: deleted });
    for (const [key, before] of await this.read(subjects)) this.seen.set(key, { before });
  }

  readings(): LookReading[] {
    const remarkable: (Subject & Omit<LookReading, "ranges">)[] = [];
    for (const [key, { before, after }] of this.seen) {
      const fault = this.faultOf(key, after);
      if (before.value === after?.value && !fault) continue;
      remarkable.push({ aspect: before.aspect, area: before.area, before: before.value, after: after?.value, fault });
    }
    return [...joined(remarkable), ...this.unread];
  }

  private faultOf(key: string, after?: Look): LookReading["fault"] {
    const wanted = this.wanted.get(key);
    if (this.spared.has(key)) return "spared";
    return after && wanted !== undefined && !fulfils(after, wanted) ? "missed" : undefined;
  }

  private async setAll(asked: Asked[]): Promise<void> {
    if (!asked.length) return;
    // Excel gives all of a new merge the format of its first cell.
    const watched = asked.flatMap((each) => (each.aspect === "merged" && each.value ? allOf(each.area) : [each]));
    const before = await this.read(watched);
    const ranges = [...before.values()].filter(({ aspect }) => isOfRanges(aspect));
    const looks = asked.flatMap((each) =>
      isOfRanges(each.aspect) ? this.ofRange(each, ranges) : this.ofUnit(each, before),
    );
    const parts = joined(looks.map(({ aspect, area, value }) => ({ aspect, area, value })));
    if (parts.length) await this.write({ op: "look", sheet: this.sheet, parts }, watched, before);
  }

  /** What must be written for one cell, one line or the sheet. */
  private ofUnit(asked: Asked, before: Looks): Look[] {
    const now = before.get(keyOf(asked));
    if (!now || now.value === asked.value) return [];
    const isHidden = asked.aspect === "size" && now.value === HIDDEN_SIZE;
    const isAllowed = this.expect(now, asked.value, (asked.only_if ?? now.value) === now.value);
    return isAllowed && !isHidden ? [asked] : [];
  }

  /** The same for a range to merge, part, freeze or unfreeze. `ranges` are those that the sheet has. */
  private ofRange(asked: Asked, ranges: Look[]): Look[] {
    const clashing = ranges.filter(
      ({ aspect, area }) => aspect === asked.aspect && (aspect === "frozen" || overlap(area, asked.area)),
    );
    const exists = clashing.some(({ area }) => sameArea(area, asked.area));
    const isConditional = typeof asked.only_if === "boolean";
    if (!asked.value) {
      const parted = clashing.filter((look) => this.expect(look, false, !isConditional || exists));
      return parted.map((look) => ({ ...look, value: false }));
    }
    if (exists) return [];
    const cutsOne = asked.aspect === "merged" && clashing.some(({ area }) => !contains(asked.area, area));
    const isAllowed = this.expect({ ...asked, value: false }, true, !isConditional || !clashing.length);
    return isAllowed && !cutsOne ? [asked] : [];
  }

  /** Notes what a look should become, or that it is spared. Gives `isAllowed` back. */
  private expect(now: Look, wanted: LookValue, isAllowed: boolean): boolean {
    const key = keyOf(now);
    this.note(now, now);
    if (isAllowed) this.wanted.set(key, wanted);
    else this.spared.add(key);
    return isAllowed;
  }

  private async copyCells(write: CopyFormats, source: Area, target: Area): Promise<void> {
    const originals = await this.read([{ aspect: "style", area: source }], write.source_sheet);
    const before = await this.read(allOf(target));
    for (const { aspect, area } of before.values()) {
      if (aspect !== "merged" || contains(target, area)) continue;
      throw new WorkbookError(
        "invalid",
        `The copy would cut through ${formatRange(this.sheet, area)}, which is merged.`,
      );
    }
    try {
      await this.write({ ...write, source: formatArea(source), range: formatArea(target) }, allOf(target), before);
    } finally {
      // A source whose characters differ in font reads as no copy of it does, so any change counts as the copy.
      for (const [key, { before, after }] of this.seen) {
        if (before.aspect !== "style" || before.value !== after?.value) continue;
        const original = originals.get(keyOf({ aspect: "style", area: sourceCell(before.area, target, source) }));
        if (original) this.wanted.set(key, original.value);
      }
    }
  }

  private async copySizes(sourceSheet: string, source: Area, target: Area): Promise<void> {
    const sizes = await this.workbook.readLooks(sourceSheet, [source], ["size"]);
    const now = await this.read([{ aspect: "size", area: target }]);
    const asked = [...now.values()].flatMap((line, index) => {
      const value = sizes[index % sizes.length]!.value;
      return value === HIDDEN_SIZE || line.value === HIDDEN_SIZE ? [] : [{ ...line, value }];
    });
    await this.setAll(asked);
  }

  private async write(write: Write, watched: Subject[], before: Looks): Promise<void> {
    const readBack = async (): Promise<void> => {
      const after = await this.retry(() => this.read(watched));
      // A range that is not listed is not merged or frozen.
      for (const [key, look] of before) this.note(look, after.get(key) ?? { ...look, value: false });
      for (const [key, look] of after) if (!before.has(key)) this.note({ ...look, value: false }, look);
      this.unsure = false;
    };
    this.unsure = true;
    try {
      await this.workbook.write([write]);
    } catch (error) {
      if (!failedWith(error, "no_answer")) await readBack();
      throw error;
    }
    await readBack();
  }

  private note(before: Look, after: Look): void {
    const key = keyOf(before);
    this.seen.set(key, { before: this.seen.get(key)?.before ?? before, after });
  }

  private async read(subjects: Subject[], sheet = this.sheet): Promise<Looks> {
    const looks: Looks = new Map();
    for (const alike of grouped(subjects, ({ aspect }) => (isOfCells(aspect) ? "cells" : aspect))) {
      const aspects = [...new Set(alike.map(({ aspect }) => aspect))];
      const areas = cover(alike[0]!.aspect, [...new Set(alike.map(({ area }) => area))]);
      for (const look of await this.workbook.readLooks(sheet, areas, aspects)) looks.set(keyOf(look), look);
    }
    return looks;
  }

  /** From A1 to the last cell that has a format. If the lines have too many such cells, to the last that is filled. */
  private async extent(sheet: string, lines: Area): Promise<Area> {
    const first = cellArea(1, 1);
    const formatted = span(first, (await this.workbook.formattedArea(sheet)) ?? first);
    const part = overlap(lines, formatted);
    if (!part || size(part) <= MOST_CELLS) return formatted;
    return span(first, (await this.workbook.usedArea(sheet)) ?? first);
  }
}

/** One for each cell, line or range. Where parts overlap, the last counts. */
function askedLooks(parts: LookPart[]): Asked[] {
  const asked = new Map<string, Asked>();
  for (const { ranges, ...part } of parts) {
    if (part.aspect === "size" && part.value === HIDDEN_SIZE) continue;
    for (const area of ranges.flatMap((address) => unitsOf(part.aspect, areaAt(address)))) {
      asked.set(keyOf({ ...part, area }), { ...part, area });
      if (!isBorder(part.aspect)) continue;
      const { facing, down, across } = BORDERS[part.aspect];
      const shared = asked.get(keyOf({ aspect: facing, area: moved(area, down, across) }));
      if (shared) shared.value = part.value;
    }
  }
  return [...asked.values()];
}

function unitsOf(aspect: LookAspect, area: Area): Area[] {
  if (isOfCells(aspect)) return cellsOf(area);
  return isOfLines(aspect) ? eachLine(area) : [area];
}

function fulfils({ aspect, value, points = NaN }: Look, wanted: LookValue): boolean {
  if (aspect !== "size" || value === wanted) return value === wanted;
  if (wanted === "fit") return value !== HIDDEN_SIZE;
  return Math.abs(points - Number(wanted)) <= SIZE_TOLERANCE;
}

function grouped<T>(items: T[], key: (item: T) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const name = key(item);
    if (!groups.get(name)?.push(item)) groups.set(name, [item]);
  }
  return [...groups.values()];
}

/** Few areas that cover the same cells or lines. */
function cover(aspect: LookAspect, areas: Area[]): Area[] {
  const join = (cells: Area[]): Area[] => {
    const distinct = new Map(cells.map(({ top, left }) => [`${top},${left}`, { row: top, column: left }]));
    return rectangles([...distinct.values()]);
  };
  if (isOfCells(aspect)) return join(areas.flatMap(cellsOf));
  if (!isOfLines(aspect)) return areas;
  const rows = join(areas.filter(isWholeRows).flatMap(eachLine));
  const columns = join(areas.filter((area) => !isWholeRows(area)).flatMap(eachLine));
  return [
    ...rows.map((area) => ({ ...area, right: MAX_COLUMNS })),
    ...columns.map((area) => ({ ...area, bottom: MAX_ROWS })),
  ];
}

/** Items that differ only in their area become one, with its ranges. */
function joined<T extends Subject>(items: T[]): (Omit<T, "area"> & { ranges: string[] })[] {
  return grouped(items, (item) => JSON.stringify({ ...item, area: null })).map((alike) => {
    const { area: _, ...shared } = alike[0]!;
    const areas = alike.map(({ area }) => area);
    return { ...shared, ranges: cover(alike[0]!.aspect, areas).map(formatArea) };
  });
}
