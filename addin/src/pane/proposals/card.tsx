import type { Proposal, ProposedEdit, Remark, WriteResult } from "../../protocol";
import { count, when } from "../format";
import { CellLink } from "../parts/cell-link";
import { Fold, Hint, Notice } from "../parts/layout";
import { Tag } from "../parts/tag";
import { useStatus } from "../services";
import { AddressesAfter, FollowedAddresses } from "./addresses";
import { Changes } from "./changes";
import { EditDetails } from "./edit";
import css from "./proposals.module.css";
import { Review } from "./review";

const MOST_SLIPS = 5;

const STATUSES: Record<Proposal["status"], { label: string; tone?: "warning" | "error" }> = {
  pending: { label: "Waiting for you" },
  approved: { label: "Writing…" },
  writing: { label: "Writing…" },
  applied: { label: "Written" },
  partial: { label: "Partly written", tone: "warning" },
  failed: { label: "Not written", tone: "error" },
  unconfirmed: { label: "Not confirmed", tone: "warning" },
  rejected: { label: "Rejected" },
  expired: { label: "Not written", tone: "warning" },
  cancelled: { label: "Stopped" },
};

export function Card({ proposal }: { proposal: Proposal }) {
  const { status, summary, undo, client } = proposal;
  const { label, tone } = STATUSES[status] ?? { label: status };
  return (
    <div className={css.card} data-status={status} role="group" aria-label={undo ? "Undo" : `Proposal: ${summary}`}>
      <div className={css.head}>
        <strong>{summary}</strong>
        <span role="status">
          <Tag tone={tone}>{undo && status === "applied" ? "Undone" : label}</Tag>
        </span>
      </div>
      {client && <Hint>From an MCP client that calls itself “{client}”</Hint>}
      <FollowedAddresses proposal={proposal}>
        {status === "pending" ? <Review proposal={proposal} /> : <Outcome proposal={proposal} />}
      </FollowedAddresses>
    </div>
  );
}

function Outcome({ proposal }: { proposal: Proposal }) {
  const { status, reason, result, edits } = proposal;
  const accepted = edits.filter((edit) => edit.accepted).length;
  return (
    <>
      {(status === "approved" || status === "writing") && <Waiting />}
      {reason && status === "rejected" && <Hint>You said: {reason}</Hint>}
      {reason && status !== "rejected" && <Notice tone="warning">{reason}</Notice>}
      {result && status !== "writing" && <Result result={result} undo={proposal.undo} />}
      {Boolean(result?.written) && <Slips edits={edits} />}
      {edits.length > 0 && (
        <Fold
          summary={
            accepted && accepted < edits.length
              ? `${accepted} of ${edits.length} edits accepted`
              : count(edits.length, "edit")
          }
        >
          <ul className={css.edits}>
            {edits.map((edit, index) => (
              <li key={index}>
                <p>
                  {edit.description} {accepted > 0 && !edit.accepted && <Tag>Left out</Tag>}
                </p>
                <AddressesAfter proposal={proposal} edits={index}>
                  <EditDetails edit={edit} />
                </AddressesAfter>
              </li>
            ))}
          </ul>
          {proposal.decided_by && proposal.decided_at && (
            <Hint>
              {accepted ? "Approved" : "Rejected"} by {proposal.decided_by}, {when(proposal.decided_at)}
            </Hint>
          )}
        </Fold>
      )}
    </>
  );
}

/** Warnings that still hold once the cells are written, and so should not be folded away. */
function Slips({ edits }: { edits: ProposedEdit[] }) {
  const remarks = edits
    .filter((edit) => edit.accepted)
    .flatMap(({ range, warnings = [], needs = [] }) => {
      const lasting = warnings.filter(({ kind }) => kind === "circular" || kind === "left_out");
      const unmet = needs.filter((need) => !edits[need.edit]?.accepted);
      return [...lasting, ...unmet].map(({ message }) => `${range}: ${message}`);
    });
  if (!remarks.length) return null;
  return (
    <Notice tone="warning" title="Written with a warning:">
      {remarks.slice(0, MOST_SLIPS).map((remark) => (
        <span key={remark} className={css.remark}>
          {remark}
        </span>
      ))}
      {remarks.length > MOST_SLIPS && <span className={css.remark}>And {remarks.length - MOST_SLIPS} more.</span>}
    </Notice>
  );
}

function Waiting() {
  return useStatus().cellEditMode ? <Notice>Press Enter in Excel, so that it can be written.</Notice> : null;
}

function Result({ result, undo }: { result: WriteResult; undo?: boolean }) {
  const { written, moved = [], errors = [], differing = [], spared = [], lacking = [] } = result;
  return (
    <>
      {written > 0 && (
        <Hint>
          {count(written, "cell")} {undo ? "restored" : "written"}, and read back.
        </Hint>
      )}
      <Remarks title="Left as it is" remarks={spared} total={result.spared_count} />
      <Remarks title="Not brought back" remarks={lacking} />
      <Remarks title="Excel holds something else" remarks={differing} />
      <Remarks title="New errors" remarks={errors} total={result.error_count} />
      {moved.length > 0 && <Changes title="What moved" cells={moved} total={result.moved_count} first={3} />}
    </>
  );
}

function Remarks({ title, remarks, total = remarks.length }: { title: string; remarks: Remark[]; total?: number }) {
  if (!remarks.length) return null;
  return (
    <Notice tone="warning" title={`${title}:`}>
      {remarks.map(({ subject, message }, index) => (
        <span key={index} className={css.remark}>
          {subject.includes("!") ? <CellLink range={subject} /> : subject} {message}.
        </span>
      ))}
      {total > remarks.length && (
        <span className={css.remark}>And {(total - remarks.length).toLocaleString()} more.</span>
      )}
    </Notice>
  );
}
