import { sameName } from "../workbook/addresses";
import type { Hint, Operation } from "../workbook/workbook";

const by = "assistant";

/**
 * The hints that a write ought to cause, so that it is tracked and credited whatever Excel reports. Of a write that is
 * not `complete`, any part may have been made.
 */
export function hintsOf(operations: Operation[], sheets: { id: string; name: string }[], complete: boolean): Hint[] {
  const known = sheets.map(({ id, name }) => ({ id, name }));
  return operations.flatMap((operation): Hint[] => {
    const { sheet: named = "" } = operation;
    const sheet = known.find(({ id, name }) => id === named || sameName(name, named));
    if (sheet && operation.op === "rename_sheet") sheet.name = operation.to;
    // A new sheet is read whole once the layout has found it.
    if (!sheet || !("area" in operation)) return [{ kind: "layout", by }];
    if (operation.op !== "insert" && operation.op !== "delete") {
      return [{ kind: "edited", sheet: sheet.id, areas: [operation.area], by }];
    }
    if (complete) return [{ kind: "shifted", sheet: sheet.id, op: operation.op, area: operation.area, by }];
    return [
      { kind: "edited", sheet: sheet.id, areas: null, by },
      { kind: "layout", by },
    ];
  });
}
