import { expect, test } from "vitest";
import { respelled } from "../src/workbook/univer/spelling";

test.each([
  ["keeps its spaces", "=A5:C6 + 1", "=A7:C8+ 1", "=A7:C8 + 1"],
  ["keeps its own sheet's name", "='My model'!$E66/365", "=$E68/365", "='My model'!$E68/365"],
  ["follows a renamed sheet", "=Income!B5 * 2", "='P and L'!B5* 2", "='P and L'!B5 * 2"],
  ["follows a cell that moved to its own sheet", "=Income!B5", "=C9", "=C9"],
  ["follows a cell that moved to another sheet", "=B5", "=Income!C9", "=Income!C9"],
  ["loses a deleted sheet", "=-Income!B5", "=-#REF!", "=-#REF!"],
  ["takes new text as it is", '="A1 b" & B1', '="A1b"&B2', '="A1b" & B2'],
  ["is left alone when more than references changed", "=A1 + 1", "=SUM(A2)", "=SUM(A2)"],
])("a formula whose references moved %s", (_, before, after, expected) => {
  expect(respelled(after, before, "My model")).toBe(expected);
});
