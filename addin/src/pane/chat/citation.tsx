import { Tooltip } from "@fluentui/react-components";
import { CheckmarkCircleFilled, DismissCircleFilled, HistoryRegular } from "@fluentui/react-icons";
import type { Citation } from "../../protocol";
import { CellLink } from "../parts/cell-link";
import css from "./markdown.module.css";
import type { Mark } from "./references";

const ICONS = { ok: <CheckmarkCircleFilled />, wrong: <DismissCircleFilled />, stale: <HistoryRegular /> };

function describe({ cell, status, now }: Citation): string {
  if (status === "ok") return `matches ${cell}`;
  if (status === "stale") return `${cell} has changed${now ? ` to ${now}` : ""}`;
  return `does not match ${cell}${now ? `, which holds ${now}` : ""}`;
}

export function CitedValue({ mark, verdict }: { mark: Mark; verdict: Citation | undefined }) {
  const label = `${mark.quoted}: ${verdict ? describe(verdict) : `from ${mark.cell}, not checked`}`;
  return (
    <Tooltip content={label} relationship="label">
      <CellLink range={verdict?.cell ?? mark.cell} className={css.citation} data-status={verdict?.status}>
        <span>{mark.quoted}</span>
        {verdict && ICONS[verdict.status]}
        {verdict?.now && verdict.status !== "ok" && (
          <small>
            {verdict.status === "stale" ? "now" : "cell has"} {verdict.now}
          </small>
        )}
      </CellLink>
    </Tooltip>
  );
}
