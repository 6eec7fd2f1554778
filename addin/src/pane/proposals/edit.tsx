import type { ProposedEdit } from "../../protocol";
import { Notice } from "../parts/layout";
import { Changes } from "./changes";

export function EditDetails({ edit: { warnings = [], cells = [], size, kind } }: { edit: ProposedEdit }) {
  return (
    <>
      {warnings.map(({ message }) => (
        <Notice key={message} tone="warning">
          {message}
        </Notice>
      ))}
      {cells.length > 0 && <Changes cells={cells} total={size} first={kind === "number_format" ? 1 : 3} />}
    </>
  );
}
