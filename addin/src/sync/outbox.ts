import type { Ack, Change, Edit, Limits, SetCells } from "../protocol";
import { cellArea, formatArea, parseArea } from "../workbook/addresses";
import { byteLength, serialize } from "./socket";
import { Signal, type Timing } from "./timing";

/** Small frames keep a question from queueing long behind them. */
const PREFERRED_FRAME_BYTES = 512 * 1024;
const ENVELOPE_BYTES = 100;
/** The hub takes no more renames or deletions in one edit. */
export const CHANGES_PER_FRAME = 500;
const FRAMES_IN_FLIGHT = 4;

export type Source = Edit["source"];

export class Stopped extends Error {}

export interface OutboxOptions {
  send: (text: string) => boolean;
  limits: Limits;
  version: number;
  timing: Timing;
  onWaiting: (waiting: boolean) => void;
  /** Who is credited with the pane's own writes, which are all noted as the assistant's. */
  writtenBy: () => Source;
}

/** One client's edits: numbered, cut to the hub's limits, and kept until they are acknowledged. */
export class Outbox {
  /** The mirror's version after the last acknowledged edit. */
  version: number;
  acknowledged = 0;
  stopped = false;
  /** Counts the calls of `push` that had something to send. */
  pushes = 0;
  private readonly options: OutboxOptions;
  private readonly frames: string[] = [];
  private readonly changed = new Signal();
  private sentAt: number[] = [];
  private inFlight = 0;
  private online = true;
  private paceTimer: ReturnType<typeof setTimeout> | undefined;
  private waitTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(options: OutboxOptions) {
    this.options = options;
    this.version = options.version;
  }

  push(noted: Source, changes: Change[]): void {
    const source = noted === "assistant" ? this.options.writtenBy() : noted;
    if (changes.length) this.pushes++;
    for (const batch of pack(changes, this.options.limits.frame_bytes - ENVELOPE_BYTES)) this.enqueue(source, batch);
  }

  /** An empty edit, whose answer tells whether this client still feeds the workbook. */
  probe(): void {
    this.enqueue("unknown", []);
  }

  acknowledge({ n, version }: Ack): void {
    if (n <= this.acknowledged) return;
    const count = n - this.acknowledged;
    this.frames.splice(0, count);
    this.inFlight = Math.max(this.inFlight - count, 0);
    [this.acknowledged, this.version] = [n, version];
    this.stopWaiting();
    this.pump();
  }

  /** After a reconnection all that is unanswered goes again, and the hub ignores what it has had. */
  setOnline(online: boolean): void {
    [this.online, this.inFlight] = [online, 0];
    this.stopWaiting();
    this.pump();
  }

  stop(): void {
    this.stopped = true;
    this.setOnline(false);
  }

  /** Reading waits for this, so that a slow or absent hub costs no memory. */
  room(): Promise<void> {
    return this.until(() => this.online && this.frames.length < FRAMES_IN_FLIGHT);
  }

  drained(): Promise<void> {
    return this.until(() => this.frames.length === 0);
  }

  private async until(condition: () => boolean): Promise<void> {
    while (!this.stopped && !condition()) await this.changed.wait();
    if (this.stopped) throw new Stopped();
  }

  private enqueue(source: Source, changes: string[]): void {
    if (this.stopped) throw new Stopped();
    const n = this.acknowledged + this.frames.length + 1;
    this.frames.push(`{"type":"edit","n":${n},"source":"${source}","changes":[${changes.join(",")}]}`);
    this.pump();
  }

  private pump(): void {
    clearTimeout(this.paceTimer);
    const { send, limits, timing, onWaiting } = this.options;
    for (const frame of this.online ? this.frames.slice(this.inFlight, FRAMES_IN_FLIGHT) : []) {
      // Half of the allowed rate is left for the chat.
      this.sentAt = this.sentAt.filter((time) => time > performance.now() - 1_000);
      if (this.sentAt.length >= limits.frames_per_second / 2) {
        this.paceTimer = setTimeout(() => this.pump(), 50);
        break;
      }
      if (!send(frame)) break;
      this.sentAt.push(performance.now());
      this.inFlight++;
    }
    if (this.inFlight) this.waitTimer ??= setTimeout(() => onWaiting(true), timing.patience);
    this.changed.notify();
  }

  private stopWaiting(): void {
    clearTimeout(this.waitTimer);
    this.waitTimer = undefined;
    this.options.onWaiting(false);
  }
}

function pack(changes: Change[], mostBytes: number): string[][] {
  const batches: string[][] = [];
  let room = 0;
  for (const { text, bytes } of changes.flatMap((change) => fit(change, mostBytes))) {
    if (bytes > room || batches.at(-1)?.length === CHANGES_PER_FRAME) {
      batches.push([]);
      room = Math.min(mostBytes, PREFERRED_FRAME_BYTES);
    }
    batches.at(-1)?.push(text);
    room -= bytes + 1;
  }
  return batches;
}

function fit(change: Change, mostBytes: number): { text: string; bytes: number }[] {
  const text = serialize(change);
  const bytes = byteLength(text);
  const parts = bytes > mostBytes && change.op === "cells" ? halve(change) : null;
  // What cannot be cut goes as it is, and the hub's refusal is shown.
  return parts ? parts.flatMap((part) => fit(part, mostBytes)) : [{ text, bytes }];
}

function halve(change: SetCells): SetCells[] | null {
  const corner = parseArea(change.at);
  const byRows = change.values.length > 1;
  const middle = Math.floor((byRows ? change.values.length : (change.values[0]?.length ?? 0)) / 2);
  if (!corner || !middle) return null;
  const part = (start: number, end?: number): SetCells => {
    const cut = <T>(grid: T[][]): T[][] => (byRows ? grid.slice(start, end) : grid.map((row) => row.slice(start, end)));
    return {
      ...change,
      at: formatArea(cellArea(corner.top + (byRows ? start : 0), corner.left + (byRows ? 0 : start))),
      values: cut(change.values),
      formulas: change.formulas && cut(change.formulas),
      formats: change.formats && cut(change.formats),
    };
  };
  return [part(0, middle), part(middle)];
}
