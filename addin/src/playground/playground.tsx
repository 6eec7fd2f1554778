import { FluentProvider, Spinner } from "@fluentui/react-components";
import { type DragEvent, useEffect, useEffectEvent, useRef, useState } from "react";
import { mountPane, type MountedPane } from "../pane/mount";
import { useAction } from "../pane/parts/action";
import { Notice, Problem } from "../pane/parts/layout";
import { useHostTheme } from "../pane/theme";
import { FileBar } from "./file-bar";
import { reopen, SAMPLE, upload } from "./files";
import css from "./playground.module.css";
import { shelf } from "./shelf";
import type { Snapshot } from "./snapshot";
import { Spreadsheet } from "./spreadsheet";
import { Notes, Tour } from "./tour";

export interface Shown {
  snapshot: Snapshot;
  spreadsheet: Spreadsheet;
  pane: MountedPane;
}

declare global {
  interface Window {
    /** The open file, for tests and for the browser's console. */
    playground?: Spreadsheet;
  }
}

export function Playground() {
  const theme = useHostTheme();
  const [gridElement, paneElement] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  const [shown, setShown] = useState<Shown>();
  const [saved, setSaved] = useState(true);
  const { run, busy, error } = useAction();

  /** A file that cannot be read leaves the one before it open. */
  function show(load: () => Promise<Snapshot>): void {
    if (busy) return;
    run(async () => {
      const snapshot = await load();
      shown?.pane.unmount();
      shown?.spreadsheet.close();
      setShown(undefined);
      const spreadsheet = new Spreadsheet(gridElement.current!, snapshot, setSaved);
      await spreadsheet.drawn();
      window.playground = spreadsheet;
      setShown({ snapshot, spreadsheet, pane: mountPane(paneElement.current!, spreadsheet.workbook) });
    });
  }

  function discard(name: string): void {
    show(async () => {
      shown?.spreadsheet.stopSaving();
      await shelf.remove(name).catch(() => undefined);
      return reopen(SAMPLE);
    });
  }

  function onDrag(event: DragEvent): void {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    const [file] = event.dataTransfer.files;
    if (event.type === "drop" && file) show(() => upload(file));
  }

  const start = useEffectEvent(() => show(() => reopen()));
  useEffect(() => start(), []);

  const name = shown?.snapshot.data.name;
  return (
    <FluentProvider theme={theme} className={css.page} applyStylesToPortals={false}>
      <main className={css.desk} onDragOver={onDrag} onDrop={onDrag}>
        <FileBar
          name={name}
          onUpload={(file) => show(() => upload(file))}
          onReopen={(other) => show(() => reopen(other))}
          onDiscard={discard}
        />
        <div className={css.notices}>
          <Problem>{error}</Problem>
          {!saved && (
            <Notice tone="warning">This browser cannot store the file, so a reload will lose your edits.</Notice>
          )}
          {shown && <Notes key={shown.snapshot.data.id} notes={shown.snapshot.notes} />}
        </div>
        {shown && name === SAMPLE && <Tour key={shown.snapshot.data.id} {...shown} />}
        <div className={css.stage}>
          <div ref={gridElement} className={css.grid} />
          {busy && <Spinner className={css.busy} label="Opening the workbook" />}
        </div>
      </main>
      <aside
        ref={paneElement}
        className={css.pane}
        aria-label="Gridmate"
        onFocus={() => shown?.spreadsheet.endEditing()}
      />
    </FluentProvider>
  );
}
