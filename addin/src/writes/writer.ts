import type { Batch, Claim, Decision, Proposal, Proposals, Report, ServerFrame } from "../protocol";
import { inThisTab } from "../storage";
import type { Sync } from "../sync/sync";
import { sleep } from "../sync/timing";
import { afterTyping, carryOut, describeFailure } from "./carry-out";

const CLAIM_MS = 40_000;
const REPORT_MS = 600_000;
const CATCH_UP_MS = 30_000;
const RETRY_MS = 1_000;
/** A proposal may end while the socket is down, and one whose node or pane has gone ends only when someone asks. */
const ASK_AFTER_MS = 15_000;
/** Under this key is the id of the proposal that the page is writing, or of the reply that it is undoing. */
const WRITING = "writing";

export function isOpen({ status }: Proposal): boolean {
  return status === "pending" || status === "approved" || status === "writing";
}

/** The hub's HTTP routes. A failure has the response's `status`, if there was a response. */
export interface Routes {
  send<T>(method: string, path: string, body?: unknown): Promise<T>;
}

export type WriterLink = Pick<Sync, "status" | "subscribe" | "exclusive" | "beforeQuestion" | "workbook">;

function isPassing(error: unknown): boolean {
  const status = error instanceof Error && "status" in error ? Number(error.status) : 0;
  return status === 0 || status === 429 || status >= 500;
}

/** Knows the proposals that the hub has sent, and carries out those that are approved. */
export class Writer {
  private proposals: ReadonlyMap<string, Proposal> = new Map();
  private readonly witnessed = new Set<string>();
  private readonly tried = new Set<string>();
  private readonly listeners = new Set<() => void>();
  private running = false;
  private cutOffByReload = inThisTab.read(WRITING);

  constructor(
    private readonly sync: WriterLink,
    private readonly hub: Routes,
  ) {}

  /** Gives the function that stops it. */
  start(): () => void {
    this.running = true;
    const stops = [
      this.sync.subscribe((frame: ServerFrame) => frame.type === "proposal" && this.note(frame)),
      this.sync.status.subscribe(() => this.writeApproved()),
    ];
    const timer = setInterval(() => this.askAfterOpen(), ASK_AFTER_MS);
    return () => {
      this.running = false;
      clearInterval(timer);
      for (const stop of stops) stop();
    };
  }

  readonly get = (): ReadonlyMap<string, Proposal> => this.proposals;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  /** False if it had ended before this page heard of it. The hub sends a new socket those of the last minute too. */
  hasWitnessed(id: string): boolean {
    return this.witnessed.has(id);
  }

  note(proposal: Proposal): void {
    if ((proposal.revision ?? 0) <= (this.proposals.get(proposal.id)?.revision ?? -1)) return;
    if (isOpen(proposal) || !proposal.revision) this.witnessed.add(proposal.id);
    this.proposals = new Map(this.proposals).set(proposal.id, proposal);
    for (const listener of this.listeners) listener();
    this.abandonIfCutOff(proposal);
    this.writeApproved();
  }

  async decide(id: string, decision: Decision): Promise<void> {
    this.note(await this.hub.send<Proposal>("POST", `/api/proposals/${id}/decision`, decision));
  }

  undo(reply: string): Promise<void> {
    return this.takeBack(reply, `/api/messages/${reply}/undo`);
  }

  /** For one that no chat made. */
  undoProposal(id: string): Promise<void> {
    return this.takeBack(id, `/api/proposals/${id}/undo`);
  }

  private async takeBack(subject: string, claimPath: string): Promise<void> {
    try {
      // The user is working in this pane, so it takes over from any other.
      await this.sync.beforeQuestion();
      await this.write(subject, claimPath, true);
    } catch (error) {
      throw new Error(describeFailure(error), { cause: error });
    }
  }

  /** Only the pane that feeds the mirror writes, since the hub plans from what that pane has read. */
  private writeApproved(): void {
    const { connection, superseded } = this.sync.status.get();
    if (connection !== "online" || superseded) return;
    for (const { id, status } of this.proposals.values()) {
      if (status !== "approved" || this.tried.has(id)) continue;
      this.tried.add(id);
      // If there is no claim to be had, the hub says why in the proposal, at the latest when it expires.
      this.write(id, `/api/proposals/${id}/claim`, false).catch((error: unknown) => {
        if (isPassing(error)) setTimeout(() => this.tryAgain(id), RETRY_MS);
      });
    }
  }

  private tryAgain(id: string): void {
    this.tried.delete(id);
    if (this.running) this.writeApproved();
  }

  private abandonIfCutOff({ id, reply, undo, undoes, status }: Proposal): void {
    if (status !== "writing" || (undo ? reply || undoes : id) !== this.cutOffByReload) return;
    this.cutOffByReload = null;
    inThisTab.remove(WRITING);
    // If this fails, the write still ends at its deadline.
    this.hub.send<Proposal>("POST", `/api/proposals/${id}/abandon`).then(
      (ended) => this.note(ended),
      () => undefined,
    );
  }

  private askAfterOpen(): void {
    const open = [...this.proposals.values()].filter(isOpen);
    for (const session of new Set(open.map((proposal) => proposal.session))) {
      const owner = session ? `sessions/${session}` : `workbooks/${this.sync.status.get().workbook?.id}`;
      this.hub.send<Proposals>("GET", `/api/${owner}/proposals`).then(
        ({ proposals }) => proposals.forEach((proposal) => this.note(proposal)),
        () => undefined,
      );
    }
  }

  private async write(subject: string, claimPath: string, isUndo: boolean): Promise<void> {
    // From here on, a write of this subject is a new one.
    if (subject === this.cutOffByReload) this.cutOffByReload = null;
    inThisTab.write(WRITING, subject);
    try {
      await this.claimWriteAndReport(subject, claimPath, isUndo);
    } finally {
      if (inThisTab.read(WRITING) === subject) inThisTab.remove(WRITING);
    }
  }

  private async claimWriteAndReport(subject: string, claimPath: string, isUndo: boolean): Promise<void> {
    let done: { claim: Claim; report: Report; deadline: number } | undefined;
    const claimAndWrite = async () => {
      const asked = Date.now();
      const claim = await this.hub.send<Claim>("POST", claimPath);
      const batchAt = (place: number) =>
        this.hub.send<Batch>("GET", `/api/proposals/${claim.proposal}/writes/${place}`);
      const terms = { deadline: asked + claim.seconds * 1000, sparing: isUndo, batchAt };
      done = { claim, report: await carryOut(this.sync.workbook, claim, terms), deadline: terms.deadline };
    };
    const by = isUndo || this.isUsersRestore(subject) ? "user" : "assistant";
    try {
      await afterTyping(async () => done ?? this.sync.exclusive(claimAndWrite, by), Date.now() + CLAIM_MS);
    } catch (error) {
      if (!done) throw error;
    }
    // The hub tells the model what moved, so it needs the recalculated values first.
    const caughtUp = await this.sync.beforeQuestion();
    if (!done) return;
    if (done.report.rows && !caughtUp) done.report.behind = !(await this.catchesUp(done.deadline));
    await this.deliver(done.claim.proposal, done.report);
  }

  /** Neither a chat nor an MCP client asked for it. */
  private isUsersRestore(id: string): boolean {
    const { session, client, edits } = this.proposals.get(id) ?? {};
    return !session && !client && Boolean(edits?.every(({ kind }) => kind === "restore"));
  }

  /** A large result takes longer to reach the hub than a question would wait, and a query may read it next. */
  private async catchesUp(claimEnds: number): Promise<boolean> {
    const deadline = Math.min(Date.now() + CATCH_UP_MS, claimEnds);
    while (this.running && Date.now() < deadline) {
      await sleep(RETRY_MS);
      if (await this.sync.beforeQuestion()) return true;
    }
    return false;
  }

  private async deliver(id: string, report: Report): Promise<void> {
    const deadline = Date.now() + REPORT_MS;
    while (this.running) {
      try {
        return this.note(await this.hub.send<Proposal>("POST", `/api/proposals/${id}/report`, report));
      } catch (error) {
        if (!isPassing(error) || Date.now() > deadline) throw error;
        await sleep(RETRY_MS);
      }
    }
  }
}
