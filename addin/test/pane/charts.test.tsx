import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import type { AnalysisChart } from "../../src/pane/charts/chart";
import Charts from "../../src/pane/charts/charts";
import { type Pane, PaneContext } from "../../src/pane/services";
import type { Bridge, GoalSeekResult } from "../../src/protocol";

const PRICE = { cell: "DCF!B9", label: "Price", format: "0.00" };
const WACC = { cell: "Inputs!B2", label: "WACC", format: "0.0%" };
const BRIDGE: Bridge = { ...PRICE, kind: "bridge", old: 20, new: 17, steps: [], unexplained: 0, method: "exact" };
const SEEK: GoalSeekResult = {
  ...PRICE,
  kind: "goal_seek",
  input: WACC,
  goal: 30,
  status: "none",
  now: { input: 0.09, output: 20 },
  solutions: [],
  curve: [],
};

function markup(chart: AnalysisChart): string {
  return renderToStaticMarkup(
    <PaneContext value={{} as Pane}>
      <Charts chart={chart} />
    </PaneContext>,
  );
}

function shown(chart: AnalysisChart): string {
  return markup(chart).replace(/<[^>]*>/g, "");
}

test("a waterfall shows what is unexplained, why, and its notes", () => {
  const step = { kind: "input" as const, cells: [], label: "WACC", description: "9% → 10%", alone: -2, share: -2 };
  const text = shown({ ...BRIDGE, steps: [step], unexplained: -1, reason: "B4 calls BDP.", notes: ["Sampled."] });
  expect(text).toMatch(/Before 20\.00.*WACC -2\.00.*Unexplained -1\.00.*After 17\.00.*B4 calls BDP\..*Sampled\./);
});

test("a waterfall joins its smaller causes in one bar, but not a lost formula", () => {
  const steps = [9, 8, 7, 6, 5, 4, 3, 2, 1].map((share) => {
    const kind = share === 1 ? ("overwritten" as const) : ("input" as const);
    return { kind, cells: [], label: `Cause ${share}`, description: "", alone: share, share };
  });
  const text = shown({ ...BRIDGE, new: 65, steps });
  expect(text).toMatch(/Cause 4 \+4\.00Cause 1 \+1\.00Formula overwritten2 smaller causes \+5\.00After 65\.00/);
});

test("a waterfall says when its axis is cut", () => {
  expect(shown({ ...BRIDGE, unexplained: -3 })).toContain("does not start at zero");
  expect(shown({ ...BRIDGE, new: -5, unexplained: -25 })).not.toContain("does not start at zero");
});

test("an output that did not move, or is no number, gets words and no bars", () => {
  expect(shown({ ...BRIDGE, new: 20 })).toContain("Price did not move");
  const failed = { ...BRIDGE, new: null, reason: "It shows #REF!." };
  expect(shown(failed)).toContain("From 20.00 to no number.It shows #REF!.");
  expect(markup(failed)).not.toContain("<rect");
});

test.each<[GoalSeekResult["status"], string]>([
  ["none", "No value of WACC was found that gives 30.00"],
  ["jump", "Price jumps past it"],
  ["several", "More than one value of WACC gives 30.00"],
])("a goal seek that ends as %s says so", (status, text) => {
  expect(shown({ ...SEEK, status })).toContain(text);
});

test("a tornado says which end gave no number, and what it left out", () => {
  const bars = [{ ...WACC, down: "8.1%", up: "9.9%", at_down: null, at_up: 18 }];
  const text = shown({ ...PRICE, kind: "tornado", now: 20, by: 0.1, bars, notes: ["Left out: B7"] });
  expect(text).toMatch(/9\.9%.*18\.00.*8\.1%.*no number.*Left out: B7/);
});
