import { Button } from "@fluentui/react-components";
import { CheckmarkRegular, DismissRegular } from "@fluentui/react-icons";
import { type ReactNode, useState } from "react";
import { useAction } from "../pane/parts/action";
import { IconButton, Notice, Problem } from "../pane/parts/layout";
import * as storage from "../storage";
import { parseRange } from "../workbook/addresses";
import { rangeOf, sheetOf } from "../workbook/univer/grid";
import type { Shown } from "./playground";
import css from "./playground.module.css";
import type { Spreadsheet } from "./spreadsheet";

const HIDDEN = "playground.tour-hidden";
const WHAT_MOVED = "Why did the value per share change?";
const WHERE_FROM = "How is the enterprise value worked out?";

/** The first minute: an edit, and a question that only makes sense to someone who saw it. */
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
        {step(1, "Edit the model, as you would in Excel", "Raise WACC by a point", () => raiseWacc(spreadsheet))}
        {step(2, "Ask. Gridmate saw what moved", WHAT_MOVED, () => pane.ask(WHAT_MOVED))}
        {step(3, "Follow a figure to its cells", WHERE_FROM, () => pane.ask(WHERE_FROM))}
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

/** Through the grid and not the workbook's `write`, which would credit the assistant. */
async function raiseWacc({ grid, workbook }: Spreadsheet): Promise<void> {
  const name = (await workbook.names()).find((one) => one.name === "WACC");
  const { sheet, area } = parseRange(name?.refers_to.slice(1) ?? "") ?? {};
  if (!sheet || !area) throw new Error("The WACC cell is gone. Reset the sample to get it back.");
  await workbook.select(sheet, area);
  const cell = sheetOf(grid, sheet).getRange(rangeOf(area));
  cell.setValue(Number(((Number(cell.getRawValue()) || 0) + 0.01).toFixed(6)));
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
