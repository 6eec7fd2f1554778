/** Keeps the hub's mirror equal to a workbook, and carries the pane's frames. This is all that the pane sees of it. */

import type { ClientFrame, ServerFrame } from "../protocol";
import { formatArea, quoteSheet } from "../workbook/addresses";
import { failedWith, type Hint, type Write, type Workbook, WorkbookError } from "../workbook/workbook";
import { type CopyAnswer, type Identified, Identifier } from "./identity";
import { Link } from "./link";
import type { Source } from "./outbox";
import { describeProblem, StatusStore } from "./status";
import { backOff, orAfter, sleep, type Timing, TIMING } from "./timing";
import type { Tracker } from "./tracker";
import { hintsOf } from "./written";

const MOST_SELECTED_AREAS = 100;

export interface SyncOptions {
  workbook: Workbook;
  /** The hub's origin. */
  hub: string;
  /** Asked at each use. Null when the user is signed out. */
  token: () => Promise<string | null>;
  timing?: Partial<Timing>;
}

export class Sync {
  readonly status = new StatusStore();
  /** What is written through this is credited as `exclusive` was told, whatever events Excel fires. */
  readonly workbook: Workbook;
  private readonly options: SyncOptions;
  private readonly timing: Timing;
  private readonly listeners = new Set<(frame: ServerFrame) => void>();
  private running: AbortController | null = null;
  private link: Link | null = null;
  private answer: ((answer: CopyAnswer) => void) | null = null;
  /** Excel has left a write unanswered, and may make it at any time. */
  private writeMayLand = false;
  /** It holds until the next write, since Excel's events for this one may come late. */
  private writtenBy: Source = "assistant";
  private selectionTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(options: SyncOptions) {
    this.options = options;
    this.timing = { ...TIMING, ...options.timing };
    this.workbook = new Proxy(options.workbook, {
      get: (target, key: keyof Workbook) =>
        key === "write" ? (writes: Write[]) => this.write(writes) : target[key]?.bind(target),
    });
  }

  start(): void {
    if (this.running) return;
    this.running = new AbortController();
    void this.watch(this.running.signal);
  }

  stop(): void {
    this.running?.abort();
    this.running = null;
    clearTimeout(this.selectionTimer);
    this.unlink();
  }

  reconnect(): void {
    this.link?.connect();
  }

  takeOver(): void {
    this.link?.resync();
  }

  /** False while there is no connection. */
  send(frame: ClientFrame): boolean {
    return this.link?.send(frame) ?? false;
  }

  /** The listener gets every frame but the answers to edits. */
  subscribe(listener: (frame: ServerFrame) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  answerCopyQuestion(answer: CopyAnswer): void {
    this.answer?.(answer);
  }

  setExcluded(sheet: string, excluded: boolean): void {
    this.link?.setExcluded(sheet, excluded);
  }

  /**
   * Takes over from any other pane, and brings the mirror and the selection up to date, as far as a few seconds allow.
   * False if it is known to be behind.
   */
  async beforeQuestion(): Promise<boolean> {
    const { question } = this.timing;
    const readUntil = performance.now() + 0.75 * question;
    const verified = this.withTracker((tracker) => tracker.verify(readUntil), { takeOver: true }).catch(() => false);
    return orAfter(
      question,
      false,
      verified.finally(() => this.readSelection()),
    );
  }

  /**
   * Runs the task with tracking held still. The hub has all known edits before it, and what it wrote after it.
   * It fails if another pane feeds the mirror, since that one may have another copy of the file open.
   */
  async exclusive<T>(task: () => Promise<T>, writtenBy: Source = "assistant"): Promise<T> {
    const { question, patience } = this.timing;
    const pausing = this.withTracker((tracker) => tracker.pause(), { takeOver: false });
    const resume = await orAfter(question + patience, null, pausing);
    if (!resume) {
      pausing.then((late) => late()).catch(() => undefined);
      throw new WorkbookError("failed", "The latest changes have not reached the hub yet. Try again in a moment.");
    }
    this.writtenBy = writtenBy;
    try {
      return await task();
    } finally {
      await orAfter<unknown>(question + patience, null, Promise.allSettled([resume()]));
    }
  }

  /** Failures are retried for as long as a question is held. */
  private async withTracker<T>(
    task: (tracker: Tracker) => Promise<T>,
    { takeOver }: { takeOver: boolean },
  ): Promise<T> {
    const deadline = performance.now() + this.timing.question;
    let failure: unknown;
    do {
      if (this.status.get().superseded) {
        if (!takeOver) throw new WorkbookError("failed", "Another pane is tracking this workbook.");
        this.takeOver();
      }
      const { connection, copyQuestion } = this.status.get();
      if (!this.running || copyQuestion || (connection !== "online" && connection !== "connecting")) break;
      try {
        if (this.link?.tracker) return await task(this.link.tracker);
      } catch (error) {
        failure = error;
        if (failedWith(error, "cell_edit_mode")) this.status.update({ cellEditMode: true });
      }
      await sleep(this.timing.settle);
    } while (performance.now() < deadline);
    throw failure instanceof WorkbookError ? failure : new WorkbookError("failed", "The hub cannot be reached.");
  }

  private async write(writes: Write[]): Promise<void> {
    const sheets = await this.options.workbook.sheets();
    // Excel's event for a format does not say who set it, and whoever is noted first gets the credit for the cells.
    const formats = writes.filter(
      (write) => write.op === "copy_formats" || (write.op === "put" && write.aspect !== "content"),
    );
    this.link?.tracker?.noteWrite(hintsOf(formats, sheets, false));
    let complete = false;
    try {
      await this.options.workbook.write(writes);
      complete = true;
    } catch (error) {
      this.writeMayLand ||= failedWith(error, "no_answer");
      throw error;
    } finally {
      this.link?.tracker?.noteWrite(hintsOf(writes, sheets, complete));
    }
  }

  /** Starts listening, and then keeps asking which workbook this is, since Save As fires no event. */
  private async watch(stopped: AbortSignal): Promise<void> {
    const { workbook } = this.options;
    globalThis.addEventListener?.("online", () => this.status.get().connection === "offline" && this.reconnect(), {
      signal: stopped,
    });
    const identifier = new Identifier(workbook, (originalId) => this.askIfCopy(originalId));
    let [listening, failures] = [false, 0];
    while (!stopped.aborted) {
      try {
        if (!listening) {
          const stopListening = await workbook.listen((hint) => this.note(hint));
          if (stopped.aborted) return stopListening();
          stopped.addEventListener("abort", stopListening);
          listening = true;
        }
        const identity = await identifier.identify();
        if (!stopped.aborted && identity.id !== this.link?.id) this.linkUp(identity);
        failures = 0;
        await sleep(this.timing.betweenSweeps, stopped);
      } catch (error) {
        const cellEditMode = failedWith(error, "cell_edit_mode");
        if (!this.link) this.status.update({ cellEditMode, problem: cellEditMode ? null : describeProblem(error) });
        await sleep(backOff(this.timing, cellEditMode ? 1 : failures++), stopped);
      }
    }
  }

  private linkUp(identity: Identified): void {
    const { workbook, hub, token } = this.options;
    this.unlink();
    const { id, name, copiedFrom } = identity;
    const onFrame = (frame: ServerFrame): void => this.listeners.forEach((listener) => listener(frame));
    const { timing, status } = this;
    this.link = new Link({ workbook, identity, hub, token, onFrame, timing, status, writtenBy: () => this.writtenBy });
    this.status.update({ workbook: { id, name }, copiedFrom, superseded: false, cellEditMode: false, problem: null });
    this.link.connect();
    void this.readSelection();
  }

  private unlink(): void {
    this.link?.close();
    this.link = null;
    this.status.update({ connection: "connecting" });
  }

  private async askIfCopy(originalId: string): Promise<CopyAnswer> {
    this.unlink();
    const answered = new Promise<CopyAnswer>((resolve) => (this.answer = resolve));
    this.status.update({ workbook: null, copyQuestion: { originalId }, cellEditMode: false });
    return answered.finally(() => this.status.update({ copyQuestion: null }));
  }

  private note(hint: Hint): void {
    if (this.writeMayLand && hint.kind === "shifted" && hint.by === "assistant") {
      // The tracker takes an insert of the assistant's for known, but this one may be of the write that was given up.
      this.link?.note({ kind: "edited", sheet: hint.sheet, areas: null, by: hint.by });
    }
    this.link?.note(hint);
    if (hint.kind !== "selected" && hint.kind !== "layout") return;
    clearTimeout(this.selectionTimer);
    this.selectionTimer = setTimeout(() => void this.readSelection(), this.timing.settle);
  }

  private async readSelection(): Promise<void> {
    const selection = await this.options.workbook.selection().catch(() => null);
    if (!selection) return;
    const areas = selection.areas.slice(0, MOST_SELECTED_AREAS).map(formatArea);
    this.status.update({ selection: areas.length ? `${quoteSheet(selection.sheetName)}!${areas.join(",")}` : null });
  }
}
