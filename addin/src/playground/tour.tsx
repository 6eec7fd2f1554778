import { Button } from "@fluentui/react-components";
import { CheckmarkRegular, DismissRegular } from "@fluentui/react-icons";
import { type ReactNode, useState } from "react";
import { useAction } from "../pane/parts/action";
import { IconButton, Notice, Problem } from "../pane/parts/layout";
import * as storage from "../storage";
import { cellArea, parseRange } from "../workbook/addresses";
import { findSheet, rangeOf } from "../workbook/univer/grid";
import type { Shown } from "./display";
import css from "./playground.module.css";
import type { Spreadsheet } from "./spreadsheet";

const HIDDEN = "playground.tour-hidden";
const WHAT_MOVED = "Why did the value per share change?";
const FORECAST = { sheet: "Income", area: cellArea(5, 5) };

/** The first minute: two edits and their waterfall, a question that needs them, and a mistake caught. */
export function Tour({ spreadsheet, pane }: Shown) {
  const [hidden, setHidden] = useState(() => storage.read(HIDDEN) === true);
  const [done, setDone] = useState<number[]>([]);
  const { run, error } = useAction();
  if (hidden) return null;

  const step = (number: number, title: string, label: string, action: () => unknown) => (
    <Step number={number} title={title} done={done.includes(number)}>
      <Button
        size="small"
        appearance={number === [1, 2, 3].find((one) => !done.includes(one)) ? "primary" : "secondary"}
        onClick={() => run(async () => (await action(), setDone([...done, number])))}
      >
        {label}
      </Button>
    </Step>
  );
  return (
    <section className={css.tour} aria-label="Try Gridmate">
      <ol>
        {step(1, "Change two inputs, get a waterfall", "Raise WACC and growth", async () => {
          await raise(spreadsheet, "WACC", 0.01);
          await raise(spreadsheet, "TerminalGrowth", 0.005);
          pane.show("changes");
        })}
        {step(2, "Ask what moved", WHAT_MOVED, () => pane.ask(WHAT_MOVED))}
        {step(3, "Catch a slip", "Type over a formula", async () => {
          await enter(spreadsheet, FORECAST, (revenue) => Math.round(revenue / 5000) * 5000);
          pane.show("audit");
        })}
      </ol>
      <IconButton
        label="Hide these steps"
        icon={<DismissRegular />}
        onClick={() => (storage.write(HIDDEN, true), setHidden(true))}
      />
      <Problem>{error}</Problem>
    </section>
  );
}

function Step({
  number,
  title,
  done,
  children,
}: {
  number: number;
  title: string;
  done: boolean;
  children: ReactNode;
}) {
  return (
    <li data-done={done}>
      <span aria-hidden>{done ? <CheckmarkRegular /> : number}</span>
      <p>{title}</p>
      {children}
    </li>
  );
}

async function raise(spreadsheet: Spreadsheet, input: string, by: number): Promise<void> {
  const name = (await spreadsheet.workbook.names()).find((one) => one.name === input);
  await enter(spreadsheet, parseRange(name?.refers_to.slice(1) ?? ""), (rate) => Number((rate + by).toFixed(6)));
}

/** Through the grid and not the workbook's `write`, which would credit the assistant. */
async function enter(
  { grid, workbook }: Spreadsheet,
  place: ReturnType<typeof parseRange>,
  change: (old: number) => number,
): Promise<void> {
  const cell = place && findSheet(grid, place.sheet ?? "")?.getRange(rangeOf(place.area));
  const old = cell?.getRawValue();
  if (!place || !cell || typeof old !== "number")
    throw new Error("That cell is gone. Reset the sample to get it back.");
  await workbook.select(cell.getSheetId(), place.area);
  cell.setValue({ v: change(old), f: null, si: null });
}

export function Notes({ notes }: { notes: string[] }) {
  const [hidden, setHidden] = useState(false);
  if (hidden || !notes.length) return null;
  return (
    <div className={css.notes}>
      <Notice>{notes.join(" ")}</Notice>
      <IconButton label="Hide this note" icon={<DismissRegular />} onClick={() => setHidden(true)} />
    </div>
  );
}
