/** One workbook's tie to the hub: the socket, and the tracker that feeds it. Any doubt ends in a new client and a sync. */

import type { ClientFrame, Error as Rejection, ServerFrame, Welcome } from "../protocol";
import type { Hint, Workbook } from "../workbook/workbook";
import { Agenda } from "./agenda";
import { HubCopy } from "./hub-copy";
import { Exclusions } from "./exclusions";
import type { Identified } from "./identity";
import { Outbox, type Source } from "./outbox";
import { HubSocket } from "./socket";
import type { Connection, StatusStore } from "./status";
import { backOff, type Timing } from "./timing";
import { Tracker } from "./tracker";
import { UnsavedHints } from "./unsaved-hints";

export interface LinkOptions {
  workbook: Workbook;
  identity: Identified;
  hub: string;
  token: () => Promise<string | null>;
  timing: Timing;
  status: StatusStore;
  onFrame: (frame: ServerFrame) => void;
  writtenBy: () => Source;
}

export class Link {
  readonly id: string;
  tracker: Tracker | null = null;
  private readonly options: LinkOptions;
  private readonly socket: HubSocket;
  private readonly exclusions: Exclusions;
  private readonly unsaved: UnsavedHints;
  private outbox: Outbox | null = null;
  private rejections = 0;
  private rejectedAt = -Infinity;
  private resyncTimer: ReturnType<typeof setTimeout> | undefined;
  private silenceTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(options: LinkOptions) {
    const { hub, token, timing, identity } = options;
    [this.options, this.id] = [options, identity.id];
    this.exclusions = new Exclusions(identity.id, identity.copiedFrom);
    this.unsaved = new UnsavedHints(identity.id);
    this.socket = new HubSocket({
      hub,
      token,
      timing,
      workbook: { id: identity.id, name: identity.name },
      onFrame: (frame) => this.receive(frame),
      onLost: (connection, forgotten) => this.lose(connection, forgotten),
    });
  }

  connect(): void {
    this.lose("connecting", false);
    this.socket.connect();
  }

  close(): void {
    this.stopFeeding();
    this.socket.close();
  }

  send(frame: ClientFrame): boolean {
    return this.socket.send(frame);
  }

  note(hint: Hint): void {
    // The pane that feeds the workbook sends these.
    if (!this.options.status.get().superseded) this.unsaved.add(hint);
    this.tracker?.note(hint);
  }

  /** Syncs as a new client, which also takes over from any other pane. */
  resync(): void {
    this.stopFeeding();
    this.options.status.update({ superseded: false });
    this.connect();
  }

  /** By a new sync, so that no cell of the sheet is left waiting in the outbox. */
  setExcluded(name: string, excluded: boolean): void {
    if (!this.exclusions.choose(name, excluded)) return;
    const { status } = this.options;
    const excludedBy = excluded ? "user" : null;
    status.update({ sheets: status.get().sheets.map((each) => (each.name === name ? { ...each, excludedBy } : each)) });
    this.resync();
  }

  private receive(frame: ServerFrame): void {
    if (frame.type === "ack") return this.outbox?.acknowledge(frame);
    if (frame.type === "error" && frame.n) return this.reject(frame);
    if (frame.type === "storage") return this.options.status.update({ storageProblem: frame.problem ?? null });
    if (frame.type === "welcome") {
      if (this.outbox && !this.canResume(this.outbox, frame)) return this.resync();
      this.exclusions.patterns = frame.excluded_patterns;
      if (this.outbox) this.outbox.setOnline(true);
      else if (!this.options.status.get().superseded) this.startFeeding(frame);
      this.options.status.update({
        connection: "online",
        welcome: frame,
        storageProblem: frame.storage_problem ?? null,
      });
    }
    this.options.onFrame(frame);
  }

  /** Not if the database has gone back in time, or if what is waiting may have been excluded meanwhile. */
  private canResume(outbox: Outbox, welcome: Welcome): boolean {
    const { sheets, welcome: earlier } = this.options.status.get();
    return (
      welcome.last_n >= outbox.acknowledged &&
      welcome.version >= outbox.version &&
      JSON.stringify([welcome.excluded_patterns, welcome.limits]) ===
        JSON.stringify([earlier?.excluded_patterns, earlier?.limits]) &&
      !sheets.some(({ name, excludedBy }) => !excludedBy && welcome.excluded_sheets.includes(name))
    );
  }

  private startFeeding({ limits, version, synced }: Welcome): void {
    const { workbook, hub, token, timing, status, identity } = this.options;
    clearTimeout(this.resyncTimer);
    const outbox = new Outbox({
      send: (text) => this.socket.sendText(text),
      onWaiting: (waiting) => this.wait(waiting),
      writtenBy: this.options.writtenBy,
      limits,
      version,
      timing,
    });
    const copy = new HubCopy(hub, token, this.id);
    const agenda = new Agenda();
    for (const hint of this.unsaved.all) agenda.note(hint);
    this.outbox = outbox;
    this.tracker = new Tracker({
      feed: {
        workbook,
        outbox,
        limits,
        hub: copy,
        exclusions: this.exclusions,
        agenda,
        unsaved: this.unsaved,
        sheets: new Map(),
      },
      original: async () =>
        identity.copiedFrom && !synced ? new HubCopy(hub, token, identity.copiedFrom).sheets() : [],
      status,
      timing,
      synced,
    });
  }

  private stopFeeding(): void {
    clearTimeout(this.resyncTimer);
    this.tracker?.stop();
    this.tracker = this.outbox = null;
    this.socket.renewClient();
    this.options.status.update({ progress: null, cellEditMode: false });
  }

  private reject({ code, message }: Rejection): void {
    const { status, timing } = this.options;
    if (!this.outbox) return;
    this.stopFeeding();
    if (code === "superseded") return status.update({ superseded: true });
    if (performance.now() - this.rejectedAt > 2 * timing.longestRetry) this.rejections = 0;
    this.rejectedAt = performance.now();
    // A sync mends most refusals unseen, but it makes no room.
    if (this.rejections || code === "too_large") status.update({ problem: message });
    this.resyncTimer = setTimeout(() => this.resync(), backOff(timing, this.rejections++));
  }

  private lose(connection: Connection, forgotten: boolean): void {
    // With no tracker, a sync is already due at the next greeting.
    if (forgotten || !this.outbox) this.stopFeeding();
    this.outbox?.setOnline(false);
    this.options.status.update({ connection });
  }

  private wait(waiting: boolean): void {
    this.options.status.update({ waitingToSave: waiting });
    clearTimeout(this.silenceTimer);
    // A browser can take many minutes to notice that a network has gone.
    if (waiting) this.silenceTimer = setTimeout(() => this.connect(), 6 * this.options.timing.patience);
  }
}
