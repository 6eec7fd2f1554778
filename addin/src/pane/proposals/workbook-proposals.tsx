import { Button } from "@fluentui/react-components";
import { ArrowUndoRegular } from "@fluentui/react-icons";
import { useEffect, useRef } from "react";
import type { Proposal, Proposals } from "../../protocol";
import { isOpen } from "../../writes/writer";
import { count } from "../format";
import { useAction } from "../parts/action";
import { Fold, Problem, Row } from "../parts/layout";
import { useResource } from "../parts/resource";
import { usePane } from "../services";
import { Card } from "./card";
import css from "./proposals.module.css";
import { useProposals, useWriter } from "./provider";
import { canUndo } from "./statuses";

interface WorkbookProposalsProps {
  /** The id of one that has ended, and that the user has put away. */
  dismissed: string | null;
  onDismiss: (id: string) => void;
}

/** Those that no chat made, such as a restore. The open ones and the latest show, and the rest are folded. */
export function WorkbookProposals({ dismissed, onDismiss }: WorkbookProposalsProps) {
  const { workbookPath } = usePane();
  const writer = useWriter();
  const stored = useResource<Proposals>(`${workbookPath}/proposals`).data?.proposals ?? [];
  const heard = useProposals().filter(({ session }) => !session);

  const byId = new Map([...stored, ...heard].map((proposal) => [proposal.id, proposal]));
  const all = [...byId.values()].sort((a, b) => a.created_at - b.created_at);
  const made = all.filter(({ undo }) => !undo).reverse();
  const latest = made.find(({ id }) => writer.hasWitnessed(id));
  const shown = made.filter((proposal) => isOpen(proposal) || (proposal === latest && proposal.id !== dismissed));
  const earlier = made.filter((proposal) => !shown.includes(proposal));
  const undosOf = ({ id }: Proposal) => all.filter(({ undoes }) => undoes === id);
  return (
    <>
      {shown.map((proposal) => (
        <Entry key={proposal.id} proposal={proposal} undos={undosOf(proposal)} onDismiss={onDismiss} />
      ))}
      {earlier.length > 0 && (
        <Fold summary={count(earlier.length, "earlier proposal")}>
          <div className={css.stack}>
            {earlier.map((proposal) => (
              <Entry key={proposal.id} proposal={proposal} undos={undosOf(proposal)} />
            ))}
          </div>
        </Fold>
      )}
    </>
  );
}

interface EntryProps {
  proposal: Proposal;
  undos: Proposal[];
  onDismiss?: (id: string) => void;
}

function Entry({ proposal, undos, onDismiss }: EntryProps) {
  const writer = useWriter();
  const { run, busy, error } = useAction();
  const entry = useRef<HTMLDivElement>(null);
  const pending = proposal.status === "pending";
  useEffect(() => {
    // The button that asked for it may be far down the page. Focus is never taken from the grid.
    if (!pending) return;
    const page = entry.current!.parentElement!;
    if (page.contains(document.activeElement)) entry.current!.focus({ preventScroll: true });
    entry.current!.scrollIntoView({ block: "nearest" });
  }, [pending]);

  const together = [proposal, ...undos];
  return (
    <div ref={entry} className={css.stack} tabIndex={-1}>
      {together.map((each) => (
        <Card key={each.id} proposal={each} />
      ))}
      {!together.some(isOpen) && (
        <Row>
          {canUndo(together) && (
            <Button
              size="small"
              icon={<ArrowUndoRegular />}
              disabledFocusable={busy}
              onClick={() => run(() => writer.undoProposal(proposal.id))}
            >
              Undo these edits
            </Button>
          )}
          {onDismiss && (
            <Button size="small" appearance="subtle" onClick={() => onDismiss(proposal.id)}>
              Dismiss
            </Button>
          )}
        </Row>
      )}
      <Problem>{error}</Problem>
    </div>
  );
}
