import { type Area, height, isWholeColumns, isWholeRows, width } from "../addresses";
import { type Content, type Operation, type Style, WorkbookError } from "../workbook";
import { rangeAt, run, supports } from "./run";

const ALIGNMENTS = { general: "General", left: "Left", center: "Center", right: "Right" } as const;

export function write(operations: Operation[]): Promise<void> {
  const undoable = operations.every(({ op }) => op !== "rename_sheet" && op !== "delete_sheet" && op !== "add_sheet");
  return run(
    async (context) => {
      for (const operation of operations) await apply(context, operation);
      await context.sync();
    },
    undoable && supports("1.20") ? { mergeUndoGroup: true } : {},
  );
}

async function apply(context: Excel.RequestContext, operation: Operation): Promise<void> {
  const sheets = context.workbook.worksheets;
  switch (operation.op) {
    case "cells":
      return setGrid(
        context,
        operation,
        "formulas",
        operation.contents.map((row) => row.map(typed)),
      );
    case "formats":
      return setGrid(
        context,
        operation,
        "numberFormat",
        operation.formats.map((row) => row.map((code) => code ?? "General")),
      );
    case "style":
      return setStyle(rangeAt(context, operation.sheet, operation.area).format, operation.style);
    case "insert":
    case "delete":
      return shift(rangeAt(context, operation.sheet, operation.area), operation.op, operation.area);
    case "add_sheet": {
      const sheet = sheets.add(operation.sheet);
      if (operation.position !== undefined) sheet.position = operation.position;
      return;
    }
    case "rename_sheet":
      sheets.getItem(operation.sheet).name = operation.to;
      return context.sync();
    case "delete_sheet":
      return sheets.getItem(operation.sheet).delete();
    case "set_name":
      return setName(namesOf(context, operation.sheet), operation.name, operation.refersTo);
    case "delete_name":
      return namesOf(context, operation.sheet).getItem(operation.name).delete();
  }
}

/** What a user would type to get this content. Null would leave the cell alone, and so would NaN. */
function typed(content: Content): string | number | boolean {
  if (content === null) return "";
  if (typeof content === "number" && !Number.isFinite(content)) {
    throw new WorkbookError("invalid", "A cell cannot hold a number that is not finite.");
  }
  if (typeof content !== "object") return content;
  if ("text" in content) return content.text && `'${content.text}`;
  return "formula" in content ? content.formula : content.error;
}

async function setGrid(
  context: Excel.RequestContext,
  { sheet, area }: { sheet: string; area: Area },
  property: "formulas" | "numberFormat",
  grid: (string | number | boolean)[][],
): Promise<void> {
  if (grid.length !== height(area) || grid.some((row) => row.length !== width(area))) {
    throw new WorkbookError("invalid", `The range needs ${height(area)} rows of ${width(area)} cells.`);
  }
  const range = rangeAt(context, sheet, area);
  if (grid.length > 1 && (await hasHiddenRows(range))) {
    // One write over filtered rows puts data in the wrong ones.
    grid.forEach((row, index) => (range.getRow(index)[property] = [row]));
  } else {
    range[property] = grid;
  }
}

async function hasHiddenRows(range: Excel.Range): Promise<boolean> {
  await range.load("rowHidden").context.sync();
  return range.rowHidden !== false;
}

function setStyle(format: Excel.RangeFormat, style: Partial<Style>): void {
  if (style.bold !== undefined) format.font.bold = style.bold;
  if (style.italic !== undefined) format.font.italic = style.italic;
  if (style.color !== undefined) format.font.color = style.color;
  if (style.align !== undefined) format.horizontalAlignment = ALIGNMENTS[style.align];
  if (style.fill === null) format.fill.clear();
  else if (style.fill !== undefined) format.fill.color = style.fill;
}

function shift(range: Excel.Range, op: "insert" | "delete", area: Area): void {
  const rows = isWholeRows(area);
  if (!rows && !isWholeColumns(area)) {
    throw new WorkbookError("invalid", "Only whole rows or whole columns can be inserted or deleted.");
  }
  if (op === "insert") range.insert(rows ? "Down" : "Right");
  else range.delete(rows ? "Up" : "Left");
}

function namesOf(context: Excel.RequestContext, sheet: string | undefined): Excel.NamedItemCollection {
  return (sheet === undefined ? context.workbook : context.workbook.worksheets.getItem(sheet)).names;
}

async function setName(names: Excel.NamedItemCollection, name: string, refersTo: string): Promise<void> {
  const existing = names.getItemOrNullObject(name);
  await names.context.sync();
  if (existing.isNullObject) names.add(name, refersTo);
  else existing.formula = refersTo;
}
