import type { Proposal } from "../../protocol";

const WROTE: Proposal["status"][] = ["applied", "partial", "unconfirmed"];

/** Of proposals that are taken back together, with any attempts to do so. */
export function canUndo(proposals: Proposal[]): boolean {
  const undone = proposals.some(({ undo, status }) => undo && status === "applied");
  return !undone && proposals.some(({ undo, status }) => !undo && WROTE.includes(status));
}
