import { type Area, formatArea, halves, height, size, span, width } from "../addresses";
import { type Block, type CellValue, failedWith, type Style, WorkbookError } from "../workbook";
import { areaOf, rangeAt, run } from "./run";

const ALIGNMENTS: Record<string, Style["align"]> = { Left: "left", Center: "center", Right: "right" };

/** Reads in smaller pieces what Excel finds too large. */
export async function readBlocks(sheet: string, areas: Area[]): Promise<Block[]> {
  try {
    return await run((context) => readInOneGo(context, sheet, areas));
  } catch (error) {
    if (!failedWith(error, "too_large") || (areas.length === 1 && areas.every((area) => size(area) === 1))) throw error;
  }
  const blocks: Block[] = [];
  for (const area of areas) {
    const parts: Block[] = [];
    for (const part of areas.length > 1 ? [area] : halves(area)) parts.push(...(await readBlocks(sheet, [part])));
    blocks.push(parts.reduce(join));
  }
  return blocks;
}

async function readInOneGo(context: Excel.RequestContext, sheet: string, areas: Area[]): Promise<Block[]> {
  const worksheet = context.workbook.worksheets.getItem(sheet);
  const reads = areas.map((area) => ({
    area,
    range: worksheet.getRange(formatArea(area)).load(["values", "formulas", "valueTypes", "numberFormat", "hasSpill"]),
  }));
  worksheet.load("name");
  await context.sync();
  const blocks: Block[] = [];
  for (const { area, range } of reads) {
    const cells = cellsOf(range, area);
    // hasSpill is null when only some of the cells have one.
    const spills = range.hasSpill === false ? [] : await findSpills(range, cells.formulas);
    blocks.push({ sheetName: worksheet.name, area, ...cells, spills });
  }
  return blocks;
}

function cellsOf(range: Excel.Range, area: Area): Pick<Block, "values" | "formulas" | "formats"> {
  const grids: (unknown[][] | null)[] = [range.values, range.formulas, range.valueTypes, range.numberFormat];
  // An oversized read can give null with no error.
  if (grids.some((grid) => grid?.length !== height(area) || grid.some((row) => row.length !== width(area)))) {
    throw new WorkbookError("too_large", "Excel gave no cells for this range.");
  }
  const [raw, types] = [range.values as Exclude<CellValue, object>[][], range.valueTypes];
  const formulas = range.formulas.map((row, r) => row.map((formula, c) => formulaOf(formula, raw[r]?.[c])));
  const values = raw.map((row, r) =>
    row.map((value, c): CellValue => {
      if (types[r]?.[c] === "Error") return { error: String(value) };
      return value === "" && !formulas[r]?.[c] ? null : value;
    }),
  );
  const formats = range.numberFormat.map((row) =>
    row.map((format) => (format && format !== "General" ? format : null)),
  );
  return { values, formulas, formats };
}

/** Excel gives a constant's value in place of a formula, so the text `=A1` is known by being its own value. */
function formulaOf(formula: unknown, value: unknown): string | null {
  if (typeof formula !== "string" || formula === value) return null;
  if (formula.startsWith("{=") && formula.endsWith("}")) return formula.slice(1, -1);
  return formula.startsWith("=") ? formula : null;
}

async function findSpills(range: Excel.Range, formulas: Block["formulas"]): Promise<Area[]> {
  const probes = formulas.flatMap((row, r) =>
    row.flatMap((formula, c) => {
      const hemmedIn = row[c + 1] && formulas[r + 1]?.[c];
      return formula && !hemmedIn ? [range.getCell(r, c).getSpillingToRangeOrNullObject().load("address")] : [];
    }),
  );
  if (probes.length) await range.context.sync();
  return probes
    .filter((probe) => !probe.isNullObject)
    .map(areaOf)
    .filter((spill) => size(spill) > 1);
}

function join(first: Block, second: Block): Block {
  const stacked = first.area.left === second.area.left;
  const both = <T>(one: T[][], other: T[][]): T[][] =>
    stacked ? one.concat(other) : one.map((row, r) => row.concat(other[r] ?? []));
  return {
    sheetName: second.sheetName,
    area: span(first.area, second.area),
    values: both(first.values, second.values),
    formulas: both(first.formulas, second.formulas),
    formats: both(first.formats, second.formats),
    spills: [...first.spills, ...second.spills],
  };
}

export function readStyles(sheet: string, area: Area): Promise<Style[][]> {
  return run(async (context) => {
    const cells = rangeAt(context, sheet, area).getCellProperties({
      format: {
        font: { bold: true, italic: true, color: true },
        fill: { color: true, pattern: true },
        horizontalAlignment: true,
      },
    });
    await context.sync();
    return cells.value.map((row) => row.map(styleOf));
  });
}

function styleOf({ format }: Excel.CellProperties): Style {
  // A cell with no fill reads as white, and only its pattern tells.
  const filled = format?.fill?.pattern && format.fill.pattern !== "None";
  return {
    bold: format?.font?.bold ?? false,
    italic: format?.font?.italic ?? false,
    color: format?.font?.color?.toUpperCase() ?? "#000000",
    fill: (filled && format.fill?.color?.toUpperCase()) || null,
    align: ALIGNMENTS[format?.horizontalAlignment ?? ""] ?? "general",
  };
}
