import { count } from "../format";
import css from "./receipt.module.css";

/** A label and a colour of Fluent's palette for each part of a request. The workbook's come first, in greens. */
const PARTS: Record<string, [label: string, colour: string]> = {
  cells: ["Cells", "DarkGreen"],
  outline: ["Outline", "Seafoam"],
  selection: ["Selection", "Teal"],
  changes: ["Changes", "Peach"],
  memory: ["Memory", "Purple"],
  history: ["This chat", "Blue"],
  recalled: ["Recalled", "Lavender"],
  question: ["Question", "Pink"],
  instructions: ["Instructions", "Platinum"],
  tools: ["Tools", "Beige"],
};

export function TokenBar({ parts }: { parts: Record<string, number> }) {
  const shares = Object.keys({ ...PARTS, ...parts }).flatMap((part) => {
    const [label, colour] = PARTS[part] ?? [part, "Steel"];
    const tokens = parts[part];
    return tokens ? [{ label, tokens, background: `var(--colorPalette${colour}BorderActive)` }] : [];
  });
  const total = shares.reduce((sum, { tokens }) => sum + tokens, 0);
  if (!total) return null;
  return (
    <>
      <h3>About {count(total, "token")} in the prompt</h3>
      <div className={css.bar} aria-hidden>
        {shares.map(({ label, tokens, background }) => (
          <i key={label} title={label} style={{ flexGrow: tokens, background }} />
        ))}
      </div>
      <ul className={css.legend} aria-label="Tokens by part">
        {shares.map(({ label, tokens, background }) => (
          <li key={label}>
            <i style={{ background }} />
            <span>{label}</span> {tokens.toLocaleString()}
          </li>
        ))}
      </ul>
    </>
  );
}
