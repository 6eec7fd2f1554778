/**
 * When references move, Univer writes each formula anew, without some spaces and without its own sheet's name. Excel
 * changes only the addresses, and so must this grid, or one inserted row would count as hundreds of edited formulas.
 */

import type { ISetRangeValuesMutationParams } from "@univerjs/preset-sheets-core";
import { ICommandService, ObjectMatrix } from "@univerjs/presets";
import type { Grid } from "./grid";

const MOVES_REFERENCES = /insert|remove|delete|move|worksheet-name/;
const CORNER = String.raw`\$?[A-Z]{1,3}\$?\d+`;
const LINES = String.raw`\$?[A-Z]{1,3}:\$?[A-Z]{1,3}|\$?\d+:\$?\d+`;
/** Text in quotes is matched only to be passed over. */
const REFERENCE = new RegExp(
  String.raw`"[^"]*"|(?<![\w.])((?:'(?:[^']|'')+'|[\p{L}\w.]+)!)?(${CORNER}(?::${CORNER})?|${LINES}|#REF!)(?![\w(])`,
  "gu",
);

export function keepSpelling({ book, injector }: Grid): void {
  injector.get(ICommandService).beforeCommandExecuted(({ id, params }) => {
    if (id !== "sheet.mutation.set-range-values") return;
    const { subUnitId, cellValue, trigger } = params as ISetRangeValuesMutationParams & { trigger?: string };
    if (!MOVES_REFERENCES.test(trigger ?? "")) return;
    const sheet = book.getSheetBySheetId(subUnitId)?.getSheet();
    new ObjectMatrix(cellValue).forValue((row, column, cell) => {
      const before = sheet?.getCellRaw(row, column)?.f;
      if (cell?.f && before) cell.f = respelled(cell.f, before);
    });
  });
}

/** `before` with the references of `after`, if they differ in nothing else but spaces. */
function respelled(after: string, before: string): string {
  const skeleton = (formula: string) =>
    formula.replace(REFERENCE, (whole, _, address) => (address ? "§" : whole)).replace(/\s/g, "");
  if (skeleton(after) !== skeleton(before)) return after;
  const moved = after.matchAll(REFERENCE);
  return before.replace(REFERENCE, (whole, prefix: string | undefined) => {
    const [, newPrefix, address] = moved.next().value ?? [];
    if (!address) return whole;
    const renamed = newPrefix && newPrefix.replaceAll("'", "") !== prefix?.replaceAll("'", "");
    return ((renamed ? newPrefix : prefix) ?? "") + address;
  });
}
