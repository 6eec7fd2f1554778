import { gfmTableFromMarkdown } from "mdast-util-gfm-table";
import { gfmTable } from "micromark-extension-gfm-table";
import { createContext, memo, type ReactNode, use, useDeferredValue, useMemo } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import type { Citation } from "../../protocol";
import { CellLink } from "../parts/cell-link";
import { CrashGuard } from "../parts/crash-guard";
import { CitedValue } from "./citation";
import css from "./markdown.module.css";
import { type Mark, remarkReferences, setMarksAside } from "./references";

const PIECE_CHARS = 1_500;
const FENCE_OR_BLOCK = /^ *(```|~~~)|(?<=\n\n)(?!\s|[-+*] |\d+[.)] )(?=.{5})/gm;

const Cited = createContext<{ marks: Mark[]; verdicts: Citation[] }>({ marks: [], verdicts: [] });

function CitedMark({ id }: { id?: string }) {
  const { marks, verdicts } = use(Cited);
  const mark = marks[Number(id)];
  return mark && <CitedValue mark={mark} verdict={verdicts[Number(id)]} />;
}

function webHost(address: string): string | null {
  try {
    const { protocol, host } = new URL(address);
    return protocol === "https:" || protocol === "http:" ? host : null;
  } catch {
    return null;
  }
}

/** A cell's text can talk the model into writing a link, so the user always sees where one leads. */
function OutsideLink({ href = "", children }: { href?: string; children?: ReactNode }) {
  const host = webHost(href);
  if (!host) return <>{children}</>;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
      {children !== href && ` (${host})`}
    </a>
  );
}

const Heading = ({ children }: { children?: ReactNode }) => <h3>{children}</h3>;

const COMPONENTS: Components = {
  a: OutsideLink,
  cite: CitedMark,
  data: ({ value }) => <CellLink range={String(value)} />,
  img: ({ alt }) => <em>(image not loaded{alt ? `: ${alt}` : ""})</em>,
  table: ({ children }) => (
    <div className={css.table} role="group" aria-label="Table" tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
  ...Object.fromEntries(["h1", "h2", "h3", "h4", "h5", "h6"].map((level) => [level, Heading])),
};

/** Of GitHub's additions to Markdown, only tables. The others would strike out "~5% to ~10%" and link every address. */
function remarkTables(this: { data(key: string, extensions: unknown[]): unknown }): void {
  this.data("micromarkExtensions", [gfmTable()]);
  this.data("fromMarkdownExtensions", [gfmTableFromMarkdown()]);
}

const Parsed = memo(
  function Parsed({ source, marks }: { source: string; marks: Mark[] }) {
    return (
      <ReactMarkdown remarkPlugins={[remarkTables, [remarkReferences, marks]]} components={COMPONENTS}>
        {source}
      </ReactMarkdown>
    );
  },
  // A reply only grows, so the marks that a source stands in for stay the same.
  (before, now) => before.source === now.source,
);

/** Cuts a growing text between blocks, outside code and lists, so that only its last piece changes. */
export function settledPieces(source: string): string[] {
  const pieces: string[] = [];
  let [start, fenced] = [0, false];
  for (const { 1: fence, index } of source.matchAll(FENCE_OR_BLOCK)) {
    if (fence) fenced = !fenced;
    else if (!fenced && index - start >= PIECE_CHARS) pieces.push(source.slice(start, (start = index)));
  }
  return [...pieces, source.slice(start)];
}

interface MarkdownProps {
  text: string;
  citations?: Citation[];
  streaming?: boolean;
}

/** Markup in the text is shown as text, and no image is fetched. */
export function Markdown({ text, citations = [], streaming = false }: MarkdownProps) {
  // A long reply takes longer to parse than its next piece takes to arrive.
  const deferred = useDeferredValue(text);
  const shown = streaming ? deferred : text;
  const { source, marks } = useMemo(() => setMarksAside(shown, streaming), [shown, streaming]);
  return (
    <div className={css.markdown}>
      <Cited value={{ marks, verdicts: citations }}>
        <CrashGuard fallback={<p className={css.plain}>{text}</p>}>
          {(streaming ? settledPieces(source) : [source]).map((piece, index) => (
            <Parsed key={index} source={piece} marks={marks} />
          ))}
        </CrashGuard>
      </Cited>
    </div>
  );
}
