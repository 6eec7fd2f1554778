import { Tooltip } from "@fluentui/react-components";
import { CheckmarkCircleFilled, DismissCircleFilled, HistoryRegular } from "@fluentui/react-icons";
import type { Citation } from "../../protocol";
import { CellLink } from "../parts/cell-link";
import { Spoken } from "../parts/layout";
import css from "./markdown.module.css";
import type { Mark } from "./references";

const ICONS = { ok: <CheckmarkCircleFilled />, wrong: <DismissCircleFilled />, stale: <HistoryRegular /> };

function describe({ cell, status }: Citation): string {
  if (status === "stale") return `${cell} has changed`;
  return status === "ok" ? `matches ${cell}` : `does not match ${cell}`;
}

export function CitedValue({ mark, verdict }: { mark: Mark; verdict: Citation | undefined }) {
  const judgement = verdict ? describe(verdict) : `from ${mark.cell}, not checked`;
  return (
    <Tooltip content={judgement} relationship="inaccessible">
      <CellLink range={verdict?.cell ?? mark.cell} className={css.citation} data-status={verdict?.status}>
        <span>{mark.quoted}</span>
        {verdict && ICONS[verdict.status]}
        {verdict?.now && verdict.status !== "ok" && (
          <small>{` ${verdict.status === "stale" ? "now" : "cell has"} ${verdict.now}`}</small>
        )}
        <Spoken> ({judgement})</Spoken>
      </CellLink>
    </Tooltip>
  );
}
