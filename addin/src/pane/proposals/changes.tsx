import { Link } from "@fluentui/react-components";
import { useState } from "react";
import type { CellPreview } from "../../protocol";
import { CellLink } from "../parts/cell-link";
import { Hint, Spoken } from "../parts/layout";
import css from "./proposals.module.css";

interface ChangesProps {
  title?: string;
  cells: CellPreview[];
  /** How many there are, listed or not. */
  total?: number;
  /** How many show before the user asks for all. */
  first: number;
}

/** Cells before and after. */
export function Changes({ title, cells, total = cells.length, first }: ChangesProps) {
  const [all, setAll] = useState(cells.length <= first + 1);
  return (
    <div className={css.changes}>
      {title && <p className={css.title}>{title}</p>}
      <ul aria-label={title}>
        {(all ? cells : cells.slice(0, first)).map(({ cell, label, before, after }) => (
          <li key={cell}>
            <div className={css.place}>
              <CellLink range={cell} /> <span>{label}</span>
            </div>
            <div className={css.values}>
              <del data-empty={!before}>{before || "empty"}</del> <span aria-hidden>→</span>
              <Spoken>to</Spoken> <ins data-empty={!after}>{after || "empty"}</ins>
            </div>
          </li>
        ))}
      </ul>
      {!all && (
        <Link as="button" className={css.more} onClick={() => setAll(true)}>
          Show {(cells.length - first).toLocaleString()} more
        </Link>
      )}
      {all && total > cells.length && <Hint>And {(total - cells.length).toLocaleString()} more.</Hint>}
    </div>
  );
}
