import { expect, test } from "vitest";
import { rangesOf } from "../../src/pane/chat/selection";
import { complete, findTrigger, paneCommandIn, rangeChoices, sessionChoices } from "../../src/pane/composer/completion";
import type { Session } from "../../src/protocol";

test.each([
  ["/re", "/", "re"],
  ["compare with @", "@", ""],
  ['see @"Debt sch', "@", "Debt sch"],
  ["in #'Cash f", "#", "Cash f"],
])("%s opens a list", (text, sign, typed) => {
  expect(findTrigger(text, text.length)).toMatchObject({ sign, typed });
});

test.each(["a/b", "and /new", "ada@example", "A1#", '@"Done" and', "#Inputs "])("%s opens none", (text) => {
  expect(findTrigger(text, text.length)).toBeNull();
});

test("a choice replaces only what was typed for it", () => {
  const text = "Is #ca right?";
  const choice = { label: "", detail: "", text: "#'Cash flow'" };
  expect(complete(text, findTrigger(text, 6)!, choice)).toEqual({ text: "Is #'Cash flow' right?", caret: 16 });
});

test("only a whole command that the pane handles is kept from the hub", () => {
  const texts = [" /New ", "/new plan", "/council", "/remember", "/constructor", "new"];
  expect(texts.map(paneCommandIn)).toEqual(["new", null, null, null, null, null]);
});

test("a chat is named by its number where its title would not do", () => {
  const sessions = ["Debt", 'The "base" case', "Tax", "Tax"].map((title, at) => ({ title, number: at + 1 }) as Session);
  expect(sessionChoices(sessions, "").map(({ text }) => text)).toEqual(['@"Debt"', "@2", "@3", "@4"]);
  expect(sessionChoices(sessions, "1").map(({ label }) => label)).toEqual(["Debt"]);
});

test("# offers words that begin with the typed text, and no excluded sheet", () => {
  const sheets = [
    { name: "Cash flow", excludedBy: null, rowsLeftOut: 0 },
    { name: "Flow of pay", excludedBy: "admin" as const, rowsLeftOut: 0 },
  ];
  const names = ["Floor", "Overflow"].map((name) => ({ name, refers_to: "=A!$B$1" }));
  const choices = rangeChoices({ sheets, selection: null }, { names, tables: [] }, "flo");
  expect(choices.map(({ text }) => text)).toEqual(["#Floor", "#'Cash flow'"]);
});

test("each area of a selection gets its sheet", () => {
  expect(rangesOf("'A, B'!B4,D2:D9")).toEqual(["'A, B'!B4", "'A, B'!D2:D9"]);
});
