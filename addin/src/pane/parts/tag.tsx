import type { ReactNode } from "react";
import css from "./parts.module.css";

export function Tag({ tone, children }: { tone?: "warning" | "error"; children: ReactNode }) {
  return (
    <span className={css.tag} data-tone={tone}>
      {children}
    </span>
  );
}
