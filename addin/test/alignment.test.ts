import { expect, test } from "vitest";
import { type FilledCell, shiftsBetween } from "../src/sync/alignment";
import { formatArea } from "../src/workbook/addresses";

/** Rows are divided by `/` and cells by spaces. `=` is a formula, and `_` an empty cell. */
function sheet(text: string): FilledCell[] {
  return text.split("/").flatMap((cells, row) =>
    cells
      .trim()
      .split(" ")
      .flatMap((cell, column) =>
        cell === "_" ? [] : [{ row: row + 1, column: column + 1, constant: cell === "=" ? null : cell }],
      ),
  );
}

test.each([
  ["a row at the top", "a/b/c", "x/a/b/c", ["insert 1:1"]],
  ["rows in two places", "a/b/c/d", "a/x/b/c/_/_/d", ["insert 2:2", "insert 5:6"]],
  ["deleted rows", "a/b/c/d/e", "a/d/e", ["delete 2:3"]],
  ["an insert, and a larger delete below it", "a/b/c/d/e/f", "a/x/b/c/f", ["insert 2:2", "delete 5:6"]],
  ["a row among lines with no landmark", "a/% =/= =/_/b", "a/% =/x/= =/_/b", ["insert 3:3"]],
  ["a deleted row that had no landmark", "a/% =/= =/% =/b", "a/% =/% =/b", ["delete 3:3"]],
  ["a column", "_ 2026 2027/a 1 =", "_ 2025 2026 2027/a 0 1 =", ["insert B:B"]],
  ["a row and a column at once", "a 1 2/b 3 4/c 5 6", "a 2/x 9/b 4/c 6", ["insert 2:2", "delete B:B"]],
  ["an insert beside edited numbers", "a 1/b 2/c 3", "a 1/x 4/b 3/c 2", ["insert 2:2"]],
  ["rows added at the end", "a/b", "a/b/c/d", []],
  ["a label moved into a gap", "a/b/_/_/c/d/e", "a/_/_/b/c/d/e/f", []],
  ["a table that was sorted and grew", "a/b/c/d/e/f/g/h", "x/c/h/a/f/b/g/e/d", []],
  ["a sheet that was replaced", "a/b/c/d", "w/x/a/y/z", []],
  ["a sheet of formulas", "= =/= =", "= =/= =/= =", []],
])("%s", (_, before, after, expected) => {
  const shifts = shiftsBetween(sheet(before), sheet(after));
  expect(shifts.map(({ op, area }) => `${op} ${formatArea(area)}`)).toEqual(expected);
});

test("a blank row after every line is too many inserts to be of use", () => {
  const labels = Array.from({ length: 100 }, (_, index) => `line${index}`);
  expect(shiftsBetween(sheet(labels.join("/")), sheet(labels.join("/_/")))).toEqual([]);
});
