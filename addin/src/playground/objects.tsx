/** The panel beside the grid, for what the grid cannot draw: comments, charts, pivot tables and the like. */

import { Button, Textarea } from "@fluentui/react-components";
import { CheckmarkRegular, DeleteRegular, ArrowUndoRegular } from "@fluentui/react-icons";
import { ICommandService } from "@univerjs/presets";
import { type ReactNode, useEffect, useReducer, useState } from "react";
import { Fold, Form, Hint, IconButton, Item, List, Section } from "../pane/parts/layout";
import type { ChartEntry, CommentEntry, FilterEntry, PivotEntry, ProtectionEntry, ReplyEntry } from "../protocol";
import { cellArea, formatArea } from "../workbook/addresses";
import type { Entry } from "../workbook/layers";
import { areaAt } from "../workbook/looks";
import { heldEntries, SET_ITEMS, setEntries } from "../workbook/univer/layers";
import { STORED, type StoredName, storeOf } from "../workbook/univer/layers/store";
import type { Workbook } from "../workbook/workbook";
import { LiveChart } from "./live-chart";
import css from "./playground.module.css";
import type { Spreadsheet } from "./spreadsheet";

const AUTHOR = "You";
const CHANGES_OBJECTS = [SET_ITEMS, "sheet.operation.set-worksheet-active"];

interface Props {
  spreadsheet: Spreadsheet;
}

/** The store of the sheet in front, kept current. */
function useStore({ grid }: Spreadsheet) {
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    const commands = grid.injector.get(ICommandService);
    const listening = commands.onCommandExecuted(({ id }) => void (CHANGES_OBJECTS.includes(id) && redraw()));
    return () => listening.dispose();
  }, [grid]);
  return storeOf(grid.book.getActiveSheet().getSheet().getConfig());
}

/** Null removes the item. */
function replace<Name extends StoredName>({ grid }: Spreadsheet, name: Name, old: Entry<Name>, by: Entry<Name> | null) {
  const sheet = grid.book.getActiveSheet();
  const entries = heldEntries(grid, sheet, name).flatMap((entry) => (entry === old ? (by ?? []) : [entry]));
  setEntries(grid, sheet, name, entries as Entry<Name>[]);
}

export function ObjectsButton({
  spreadsheet,
  open,
  setOpen,
}: Props & { open: boolean; setOpen: (open: boolean) => void }) {
  const store = useStore(spreadsheet);
  const charts = store.charts?.length ?? 0;
  const sheetId = spreadsheet.grid.book.getActiveSheet().getSheetId();
  // A chart is meant to be seen, so the panel opens for a sheet that has one, and for a new one.
  useEffect(() => void (charts && setOpen(true)), [charts, sheetId, setOpen]);
  // It gives its room back to the grid on a sheet that has nothing to list.
  const isBare = STORED.every((name) => !store[name]?.length);
  useEffect(() => void (isBare && setOpen(false)), [isBare, sheetId, setOpen]);
  const { protection = [], ...others } = Object.fromEntries(STORED.map((name) => [name, store[name] ?? []]));
  const count = Object.values(others).flat().length + Math.min(protection.length, 1);
  return (
    <Button appearance="subtle" aria-expanded={open} onClick={() => setOpen(!open)}>
      Comments and objects{count > 0 && ` (${count})`}
    </Button>
  );
}

export function Objects({ spreadsheet }: Props) {
  const {
    comments = [],
    charts = [],
    pivots = [],
    filters = [],
    objects = [],
    protection = [],
  } = useStore(spreadsheet);
  const sheetId = spreadsheet.grid.book.getActiveSheet().getSheetId();

  function place(range: string | null | undefined): ReactNode {
    const select = () => void spreadsheet.workbook.select(sheetId, areaAt(range!));
    return (
      range && (
        <Button appearance="transparent" size="small" className={css.place} onClick={select}>
          {range}
        </Button>
      )
    );
  }

  function section<Name extends StoredName>(
    title: string,
    name: Name,
    entries: Entry<Name>[],
    describe: (entry: Entry<Name>) => ReactNode,
  ): ReactNode {
    if (!entries.length) return null;
    return (
      <Section title={title}>
        <List>
          {entries.map((entry, index) => {
            const remove = () => replace(spreadsheet, name, entry, null);
            return (
              <Item key={index} actions={<IconButton label="Delete" icon={<DeleteRegular />} onClick={remove} />}>
                {place(entry.range)}
                {describe(entry)}
              </Item>
            );
          })}
        </List>
      </Section>
    );
  }

  return (
    <aside className={css.objects} aria-label="Comments and objects" onFocus={() => spreadsheet.endEditing()}>
      {section("Charts", "charts", charts, (chart) => (
        <Chart chart={chart} workbook={spreadsheet.workbook} />
      ))}
      <NewComment spreadsheet={spreadsheet} />
      {section("Comments", "comments", comments, (comment) => (
        <Thread comment={comment} onChange={(by) => replace(spreadsheet, "comments", comment, by)} />
      ))}
      {section("Pivot tables", "pivots", pivots, (pivot) => (
        <Pivot pivot={pivot} />
      ))}
      {section("Filters", "filters", filters, (filter) => (
        <Filter filter={filter} />
      ))}
      {section("Other objects", "objects", objects, ({ kind, name, text }) => (
        <>
          <strong>{name || spaced(kind)}</strong>
          {name && <Hint>{spaced(kind)}</Hint>}
          {text && <p>{text}</p>}
        </>
      ))}
      {protection.length > 0 && <Protection entries={protection} />}
    </aside>
  );
}

const spaced = (word: string): string => word.replaceAll("_", " ");

/** Starts a thread on the selected cell, or replies to the one that is there. */
function NewComment({ spreadsheet }: Props) {
  const [text, setText] = useState("");

  async function add(): Promise<void> {
    const { grid, workbook } = spreadsheet;
    const [{ top, left } = cellArea(1, 1)] = (await workbook.selection()).areas;
    const range = formatArea(cellArea(top, left));
    // Swedish dates are ISO's, and this one is in the user's time zone.
    const said = { text: text.trim(), author: AUTHOR, date: new Date().toLocaleDateString("sv") };
    const sheet = grid.book.getActiveSheet();
    const threads = heldEntries(grid, sheet, "comments");
    const thread = threads.find((each) => each.range === range);
    if (thread) replace(spreadsheet, "comments", thread, { ...thread, replies: [...(thread.replies ?? []), said] });
    else setEntries(grid, sheet, "comments", [...threads, { ...said, range, resolved: false, replies: [] }]);
    setText("");
  }

  return (
    <Form onSubmit={() => void add()}>
      <Textarea
        aria-label="Comment"
        placeholder="Comment or reply on the selected cell"
        textarea={{ maxLength: 32_767 }}
        value={text}
        onChange={(_, { value }) => setText(value)}
      />
      <Button type="submit" size="small" disabled={!text.trim()}>
        Add comment
      </Button>
    </Form>
  );
}

function Thread({ comment, onChange }: { comment: CommentEntry; onChange: (comment: CommentEntry) => void }) {
  const { resolved, replies = [] } = comment;
  return (
    <>
      {[comment, ...replies].map(({ author, date, text }: ReplyEntry, index) => (
        <div key={index}>
          <Hint>{[author, date, index === 0 && resolved && "resolved"].filter(Boolean).join(" · ")}</Hint>
          <p>{text}</p>
        </div>
      ))}
      <Button
        size="small"
        icon={resolved ? <ArrowUndoRegular /> : <CheckmarkRegular />}
        onClick={() => onChange({ ...comment, resolved: !resolved })}
      >
        {resolved ? "Reopen" : "Resolve"}
      </Button>
    </>
  );
}

function Chart({ chart, workbook }: { chart: ChartEntry; workbook: Workbook }) {
  const { name, type, tab, series = [] } = chart;
  return (
    <>
      <LiveChart workbook={workbook} chart={chart} />
      <Fold summary={`${name}: ${spaced(type)} chart${tab ? `, on the tab ${tab}` : ""}`}>
        {series.map((each, index) => (
          <p key={index}>
            {each.name || each.name_from?.slice(1) || `Series ${index + 1}`}: {each.values?.slice(1) ?? "typed values"}
          </p>
        ))}
      </Fold>
    </>
  );
}

function Pivot({ pivot }: { pivot: PivotEntry }) {
  const values = pivot.values?.map(({ field, summary = "sum" }) => `${spaced(summary)} of ${field}`);
  const parts = { Rows: pivot.rows, Columns: pivot.columns, Filters: pivot.filters, Values: values };
  return (
    <>
      <strong>{pivot.name}</strong>
      <Hint>From {pivot.source?.slice(1) ?? "outside the workbook"}. This grid does not refresh it.</Hint>
      {Object.entries(parts).map(
        ([part, fields]) => Boolean(fields?.length) && <p key={part}>{`${part}: ${fields?.join(", ")}`}</p>,
      )}
    </>
  );
}

function Filter({ filter }: { filter: FilterEntry }) {
  return (
    <>
      {filter.table && <strong>{filter.table}</strong>}
      {filter.criteria?.map(({ column, kind, values = [] }, index) => (
        <p key={index}>
          Column {/[A-Z]+/.exec(column)?.[0]}: {spaced(kind)} {values.join(", ")}
        </p>
      ))}
      <Hint>This grid cannot apply it again. Its rows stay as they were saved.</Hint>
    </>
  );
}

function Protection({ entries }: { entries: ProtectionEntry[] }) {
  const unlocked = entries.flatMap(({ range }) => range ?? []);
  return (
    <Section title="Protection" hint="The sheet is protected in Excel. This grid does not enforce that.">
      {unlocked.length > 0 && <p>Unlocked: {unlocked.join(", ")}</p>}
    </Section>
  );
}
