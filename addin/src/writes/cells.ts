/** Reads and sets one aspect of scattered cells, in as few ranges as their places allow. */

import type { Put, PutCells } from "../protocol";
import { type Area, height, width } from "../workbook/addresses";
import type { Block, Content, Operation, Workbook } from "../workbook/workbook";

export type Held = Put["value"];
type Place = Pick<Put, "row" | "column">;

const keyOf = ({ row, column }: Place): string => `${row},${column}`;

export function same(one: Held | undefined, other: Held | undefined): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}

/** Rectangles that cover exactly these cells. */
export function rectangles(cells: Place[]): Area[] {
  const runs: Area[] = [];
  for (const { row, column } of cells.toSorted((a, b) => a.row - b.row || a.column - b.column)) {
    const last = runs.at(-1);
    if (last?.top === row && last.right === column - 1) runs[runs.length - 1] = { ...last, right: column };
    else runs.push({ top: row, left: column, bottom: row, right: column });
  }
  const areas: Area[] = [];
  const endingAt = new Map<string, number>();
  for (const run of runs) {
    const index = endingAt.get(`${run.top - 1},${run.left},${run.right}`) ?? areas.length;
    areas[index] = { ...run, top: areas[index]?.top ?? run.top };
    endingAt.set(`${run.top},${run.left},${run.right}`, index);
  }
  return areas;
}

function grid<T>(area: Area, at: (place: Place, down: number, across: number) => T): T[][] {
  return Array.from({ length: height(area) }, (_, down) =>
    Array.from({ length: width(area) }, (_, across) =>
      at({ row: area.top + down, column: area.left + across }, down, across),
    ),
  );
}

function contentOf({ formulas, values }: Block, down: number, across: number): Held {
  const formula = formulas[down]?.[across];
  const value = values[down]?.[across] ?? null;
  if (formula) return { formula };
  return typeof value === "string" ? { text: value } : value;
}

/** What each of the cells holds now, in their order. */
export async function readCells(workbook: Workbook, { sheet, aspect, cells }: PutCells): Promise<Held[]> {
  const areas = rectangles(cells);
  const found = new Map<string, Held>();
  const note = (area: Area, at: (down: number, across: number) => Held | undefined) =>
    grid(area, (place, down, across) => found.set(keyOf(place), at(down, across) ?? null));
  if (aspect === "content" || aspect === "number_format") {
    for (const block of await workbook.read(sheet, areas)) {
      note(block.area, (down, across) =>
        aspect === "content" ? contentOf(block, down, across) : block.formats[down]?.[across],
      );
    }
  } else {
    for (const area of areas) {
      const styles = await workbook.readStyles(sheet, area);
      note(area, (down, across) => styles[down]?.[across]?.[aspect]);
    }
  }
  return cells.map((cell) => found.get(keyOf(cell)) ?? null);
}

export function operationsFor({ sheet, aspect, cells }: PutCells): Operation[] {
  const values = new Map(cells.map((cell) => [keyOf(cell), cell.value]));
  const valuesOf = <T extends Held>(area: Area) => grid(area, (place) => values.get(keyOf(place)) as T);
  if (aspect === "content") {
    return rectangles(cells).map((area) => ({ op: "cells", sheet, area, contents: valuesOf<Content>(area) }));
  }
  if (aspect === "number_format") {
    return rectangles(cells).map((area) => ({ op: "formats", sheet, area, formats: valuesOf<string | null>(area) }));
  }
  return [...new Set(values.values())].flatMap((value) =>
    rectangles(cells.filter((cell) => cell.value === value)).map((area): Operation => ({
      op: "style",
      sheet,
      area,
      style: { [aspect]: value },
    })),
  );
}
