/** Checks a claim's targets, makes its writes one by one, and reads each back. */

import type {
  Batch,
  CellReading,
  ChartReading,
  ChartToRead,
  Claim,
  LookReading,
  ObjectReading,
  PutCells,
  PutRows,
  Reorder,
  Report,
  RowsReading,
  RuleReading,
} from "../protocol";
import { sleep } from "../sync/timing";
import { type Area, cellArea, formatRange, WHOLE_SHEET } from "../workbook/addresses";
import { type Found, readCells, same } from "../workbook/puts";
import { isRuleWrite, type RuleWrite } from "../workbook/rules";
import { type ClaimedWrite, failedWith, linesOf, type Workbook, WorkbookError, type Write } from "../workbook/workbook";
import { LookChange } from "./looks";
import { type ObjectChange, objectChange, readCharts } from "./objects";
import { putOf, rowsReading } from "./rows";
import { readAround } from "./rules";

const MAX_CHANGED = 10;
const RETRY_MS = 250;

export interface Terms {
  /** No write begins after this, by `Date.now()`. */
  deadline: number;
  /** Rows, columns and sheets are deleted only if they hold nothing. */
  sparing: boolean;
  /** Fetches the cells of the `rows` write at that place in the claim. */
  batchAt?: (place: number) => Promise<Batch>;
}

/** Tries again for as long as the user is typing in a cell, until the deadline. */
export async function afterTyping<T>(task: () => Promise<T>, deadline: number): Promise<T> {
  for (;;) {
    try {
      return await task();
    } catch (error) {
      if (!failedWith(error, "cell_edit_mode") || Date.now() >= deadline) throw error;
      await sleep(RETRY_MS);
    }
  }
}

export function describeFailure(error: unknown): string {
  if (failedWith(error, "cell_edit_mode"))
    return "A cell was being edited, and Excel takes no writes until Enter is pressed.";
  if (failedWith(error, "protected")) return "The sheet or the workbook is protected.";
  return (error instanceof Error ? error.message : String(error)).slice(0, 500);
}

/**
 * Never fails: the report says how far it got. A write is never tried twice, since the user may have changed its
 * target in between.
 */
export async function carryOut(workbook: Workbook, claim: Claim, terms: Terms): Promise<Report> {
  const run = new Run(workbook, terms, claim.charts ?? []);
  try {
    const changed = await afterTyping(() => failedChecks(workbook, claim.checks), terms.deadline);
    if (changed.length) return { readings: [], changed };
    for (const write of claim.writes) await run.make(write);
    return run.report();
  } catch (error) {
    return { ...run.report(), failure: describeFailure(error), unsure: run.unsure };
  }
}

async function failedChecks(workbook: Workbook, checks: PutCells[]): Promise<string[]> {
  const changed: string[] = [];
  for (const check of checks) {
    const found = await readCells(workbook, check);
    const failed = check.cells.filter((cell, index) => !same(cell.value, found[index]?.held)).slice(0, MAX_CHANGED);
    changed.push(...failed.map(({ row, column }) => formatRange(check.sheet, cellArea(row, column))));
  }
  return changed.slice(0, MAX_CHANGED);
}

function readingOf(before: Found, after: Found): CellReading {
  const reading = { before: before.held, after: after.held };
  if (before.format === after.format) return reading;
  return { ...reading, format: { before: before.format ?? null, after: after.format ?? null } };
}

class Run {
  readonly readings: CellReading[][] = [];
  readonly looks: LookReading[][] = [];
  rows: Record<number, RowsReading> | undefined;
  objects: ObjectReading[] | undefined;
  rules: Record<number, RuleReading> | undefined;
  charts: ChartReading[] | undefined;
  unsure = false;

  constructor(
    private readonly workbook: Workbook,
    private readonly terms: Terms,
    private readonly chartsToRead: ChartToRead[],
  ) {}

  report(): Report {
    const { readings, looks, rows, objects, rules, charts } = this;
    return { readings, looks, rows, objects, rules, charts };
  }

  make(write: ClaimedWrite): Promise<void> {
    if (isRuleWrite(write) || write.op === "reorder") return this.setRule(write);
    switch (write.op) {
      case "put":
        return this.put(write, (before, after) =>
          this.end(before.map((found, index) => readingOf(found, after[index] ?? { held: null }))),
        );
      case "rows":
        return this.putRows(write);
      case "look":
        return this.restyle(write.sheet, (change) => change.set(write.parts));
      case "copy_formats":
        return this.restyle(write.sheet, (change) => change.copy(write));
      case "delete":
        return this.remove(write, linesOf(write.range));
      case "delete_sheet":
        return write.is_copy ? this.restructure(write) : this.remove(write, WHOLE_SHEET);
      case "add_chart":
      case "change_chart":
      case "delete_chart":
      case "add_pivot":
      case "delete_pivot":
        return this.changeObject(objectChange(this.workbook, write));
      default:
        return this.restructure(write);
    }
  }

  private async putRows(write: PutRows): Promise<void> {
    const place = this.readings.length;
    const batch = await this.terms.batchAt?.(place);
    if (!batch) throw new WorkbookError("invalid", "The rows to write could not be fetched.");
    const put = putOf(write, batch);
    await this.put(put, (before, after) => {
      this.rows = { ...this.rows, [place]: rowsReading(put, before, after) };
      this.end([]);
    });
  }

  private async put(write: PutCells, report: (before: Found[], after: Found[]) => void): Promise<void> {
    const before = await readCells(this.workbook, write);
    const cells = write.cells.filter((_, index) => !write.only_if || same(write.only_if[index], before[index]?.held));
    this.begin();
    const readBack = async (): Promise<void> => {
      const after = await afterTyping(() => readCells(this.workbook, write), this.terms.deadline);
      report(before, after);
    };
    try {
      await this.workbook.write([{ ...write, cells }]);
    } catch (error) {
      // A write that failed may have landed in part. One with no answer may land yet, so no reading can settle it.
      if (!failedWith(error, "no_answer")) await readBack();
      throw error;
    }
    await readBack();
  }

  private async setRule(write: RuleWrite | Reorder): Promise<void> {
    const { deadline } = this.terms;
    const readAgain = await afterTyping(() => readAround(this.workbook, write), deadline);
    const readBack = async (): Promise<RuleReading> => {
      const reading = await afterTyping(readAgain, deadline);
      this.rules = { ...this.rules, [this.readings.length]: reading };
      this.end([]);
      return reading;
    };
    this.begin();
    try {
      await this.workbook.write([write]);
    } catch (error) {
      if (!failedWith(error, "no_answer")) await readBack();
      throw error;
    }
    const { astray } = await readBack();
    // Later writes count on each row's place.
    if (astray?.length) throw new WorkbookError("failed", "The rows are not in the order that was asked for.");
  }

  private async restyle(sheet: string, make: (change: LookChange) => Promise<void>): Promise<void> {
    const change = this.lookChange(sheet);
    this.begin();
    try {
      await make(change);
    } finally {
      if (!change.unsure) this.end([], change.readings());
    }
  }

  private async changeObject(change: ObjectChange): Promise<void> {
    const note = (reading: Omit<ObjectReading, "write">): void => {
      (this.objects ??= []).push({ ...reading, write: this.readings.length });
      this.end([]);
    };
    const obstacle = await afterTyping(() => change.obstacle(), this.terms.deadline);
    if (obstacle && this.terms.sparing) return note({ spared: true });
    if (obstacle) throw new WorkbookError("invalid", obstacle);
    const readBack = () => afterTyping(() => change.readBack(), this.terms.deadline);
    this.begin();
    try {
      await change.make();
    } catch (error) {
      // It takes several calls, so one that failed may have left something for an undo to take away.
      if (failedWith(error, "no_answer")) throw error;
      const reading = await readBack();
      if (reading.figures || JSON.stringify(reading.before) !== JSON.stringify(reading.after)) note(reading);
      this.unsure = false;
      throw error;
    }
    note(await readBack());
  }

  private async remove(write: Write & { sheet: string }, area: Area): Promise<void> {
    const change = this.lookChange(write.sheet);
    if (this.terms.sparing) {
      const used = await this.workbook.usedArea(write.sheet, area);
      if (used) throw new WorkbookError("invalid", `${formatRange(write.sheet, used)} is not empty, so it stays.`);
    } else {
      await change.noteBeforeDelete(area);
    }
    const endangered = this.chartsToRead.filter((chart) => chart.write === this.readings.length);
    const readChartsAgain = await readCharts(this.workbook, endangered);
    await this.restructure(write, change.readings());
    for (const reading of await readChartsAgain(write)) (this.charts ??= []).push(reading);
  }

  private lookChange(sheet: string): LookChange {
    return new LookChange(this.workbook, sheet, (read) => afterTyping(read, this.terms.deadline));
  }

  private async restructure(write: Write, looks: LookReading[] = []): Promise<void> {
    this.begin();
    try {
      await this.workbook.write([write]);
    } catch (error) {
      this.unsure = !(error instanceof WorkbookError) || error.code === "failed" || error.code === "no_answer";
      throw error;
    }
    this.end([], looks);
  }

  private begin(): void {
    if (Date.now() > this.terms.deadline) throw new WorkbookError("failed", "Excel took too long.");
    this.unsure = true;
  }

  private end(readings: CellReading[], looks: LookReading[] = []): void {
    this.readings.push(readings);
    this.looks.push(looks);
    this.unsure = false;
  }
}
