/** Gives the user their file back, with their edits in it, and says what it lacks. */

import { Button, Spinner } from "@fluentui/react-components";
import { ArrowDownloadRegular } from "@fluentui/react-icons";
import { useState } from "react";
import { useAction } from "../pane/parts/action";
import { Confirm } from "../pane/parts/confirm";
import type { DownloadedFile } from "../protocol";
import type { Shown } from "./display";
import { download, downloadName, OTHER_FORMAT } from "./files";
import css from "./playground.module.css";

const MOST_RANGES = 12;

export function Download({ snapshot, spreadsheet, pane }: Shown) {
  const { run, busy, error } = useAction();
  const [excluded, setExcluded] = useState<string[]>([]);
  const [made, setMade] = useState<DownloadedFile | null>(null);
  const [closedFailure, setClosedFailure] = useState(false);

  function start() {
    setClosedFailure(false);
    run(async () => setMade(await download(spreadsheet)));
  }

  function onClick() {
    const sheets = pane.excludedSheets();
    if (sheets.length) setExcluded(sheets);
    else start();
  }

  const isWhole = snapshot.original && !made?.left_out.length && !made?.not_calculated.length && !made?.notes.length;
  return (
    <>
      <Button
        className={css.open}
        icon={busy ? <Spinner size="extra-tiny" /> : <ArrowDownloadRegular />}
        disabledFocusable={busy}
        onClick={onClick}
      >
        <span className={css.label}>Download</span>
      </Button>
      {excluded.length > 0 && (
        <Confirm
          title="Send the excluded sheets too?"
          action="Download"
          onConfirm={async () => start()}
          onClose={() => setExcluded([])}
        >
          <p>
            The hub makes the file, so it must be sent the whole workbook, with {excluded.join(", ")}. It holds that
            only until the file is made. Nothing of it is stored, logged or shown to the model.
          </p>
        </Confirm>
      )}
      {error && !closedFailure && (
        <Confirm title="Nothing was downloaded" onClose={() => setClosedFailure(true)}>
          <p>{error}</p>
        </Confirm>
      )}
      {made && !isWhole && (
        <Confirm title={`Downloaded ${downloadName(snapshot)}`} onClose={() => setMade(null)}>
          <div className={css.outcome} tabIndex={0} role="region" aria-label="What to know of the file">
            {!snapshot.original && <NewWorkbook name={snapshot.data.name} />}
            <Outcome {...made} />
          </div>
        </Confirm>
      )}
    </>
  );
}

function NewWorkbook({ name }: { name: string }) {
  const cause = OTHER_FORMAT.test(name)
    ? "Only an .xlsx or .xlsm can be edited in place."
    : "The playground does not have the original of this file.";
  return <p>This is a new workbook, which has only what the grid holds. {cause}</p>;
}

function Outcome({ left_out, not_calculated, notes }: DownloadedFile) {
  return (
    <>
      <Remarks title="Not in the file" remarks={left_out} />
      <Remarks
        title="Left for Excel to calculate when it opens the file"
        remarks={not_calculated.map(({ cells, reason }) => ({ subject: listed(cells), message: reason }))}
      />
      {notes.map((note) => (
        <p key={note}>{note}</p>
      ))}
    </>
  );
}

function Remarks({ title, remarks }: { title: string; remarks: DownloadedFile["left_out"] }) {
  if (!remarks.length) return null;
  return (
    <section>
      <h3>{title}</h3>
      <ul>
        {remarks.map(({ subject, message }) => (
          <li key={subject + message}>
            <strong>{subject}</strong> {message}
          </li>
        ))}
      </ul>
    </section>
  );
}

function listed(ranges: string[]): string {
  const further = ranges.length - MOST_RANGES;
  return ranges.slice(0, MOST_RANGES).join(", ") + (further > 0 ? ` and ${further.toLocaleString("en")} more` : "");
}
