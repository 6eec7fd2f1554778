/** A card's addresses are those of its time. These keep a click on one from going to another cell. */
import type { ReactNode } from "react";
import type { Place, Proposal, ProposedEdit } from "../../protocol";
import { AddressesAreLive, FollowAddress } from "../parts/cell-link";
import { usePane } from "../services";

const MOVES_NOTHING: ProposedEdit["kind"][] = ["name", "add_sheet", "copy_sheet"];
const UNWRITTEN: Proposal["status"][] = ["pending", "approved", "rejected", "expired", "cancelled"];

export function FollowedAddresses({ proposal, children }: { proposal: Proposal; children: ReactNode }) {
  const { hub, sync } = usePane();

  async function follow(range: string): Promise<string> {
    // The hub should first hear of an insert that the user has just made. That would take over from another pane.
    if (!sync.status.get().superseded) await sync.beforeQuestion();
    const place = await hub.get<Place>(`/api/proposals/${proposal.id}/place?${new URLSearchParams({ range })}`);
    return place.range;
  }

  return <FollowAddress value={follow}>{children}</FollowAddress>;
}

interface AddressesAfterProps {
  proposal: Proposal;
  /** How many of its edits the addresses count on. */
  edits: number;
  children: ReactNode;
}

/** They are links only if the edits that have moved cells are just those that they count on. */
export function AddressesAfter({ proposal: { status, edits: all }, edits, children }: AddressesAfterProps) {
  const areLive = all.every((edit, index) => {
    if (!edit.structural || MOVES_NOTHING.includes(edit.kind)) return true;
    const isCountedOn = index < edits;
    if (UNWRITTEN.includes(status)) return !isCountedOn;
    return status === "applied" && isCountedOn === Boolean(edit.accepted);
  });
  return <AddressesAreLive value={areLive}>{children}</AddressesAreLive>;
}
