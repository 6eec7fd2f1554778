import type { ProposedEdit } from "../../protocol";
import { Notice } from "../parts/layout";
import { Changes } from "./changes";

export function EditDetails({ edit: { warnings = [], cells = [], size } }: { edit: ProposedEdit }) {
  return (
    <>
      {warnings.map(({ kind, message }) => (
        <Notice key={kind} tone="warning">
          {message}
        </Notice>
      ))}
      {cells.length > 0 && <Changes cells={cells} total={size} first={4} />}
    </>
  );
}
