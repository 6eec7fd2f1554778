import { Button, FluentProvider, Radio, RadioGroup, Spinner } from "@fluentui/react-components";
import { TabDesktopMultipleRegular } from "@fluentui/react-icons";
import { type DragEvent, useEffect, useEffectEvent, useRef, useState, useSyncExternalStore } from "react";
import { Confirm } from "../pane/parts/confirm";
import { Blank, Hint, Notice, Problem } from "../pane/parts/layout";
import { useHostTheme } from "../pane/theme";
import { FileDisplay } from "./display";
import { Download } from "./download";
import { FileBar } from "./file-bar";
import { SAMPLE } from "./files";
import { Groups } from "./groups";
import { Objects, ObjectsButton } from "./objects";
import css from "./playground.module.css";
import { Notes, Tour } from "./tour";

export function Playground() {
  const theme = useHostTheme();
  const gridElement = useRef<HTMLDivElement>(null);
  const mainElement = useRef<HTMLElement>(null);
  const paneElement = useRef<HTMLDivElement>(null);
  const [display] = useState(() => new FileDisplay());
  const { shelf, shown, taken, namesake, busy, saved, error } = useSyncExternalStore(display.subscribe, display.get);
  const [showsObjects, setShowsObjects] = useState(false);
  useEffect(() => display.start(gridElement.current!, paneElement.current!), [display]);

  // The grid keeps Tab for its cells. As in Excel, F6 goes round: the grid, the pane, the file's controls.
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const focused = document.activeElement;
    if (event.key !== "F6" || focused?.closest("[aria-modal=true]")) return;
    event.preventDefault();
    event.stopPropagation();
    const isOnControls = mainElement.current!.contains(focused) && !gridElement.current!.contains(focused);
    if (paneElement.current!.contains(focused)) mainElement.current!.querySelector("button")?.focus();
    else if (isOnControls && shown) shown.spreadsheet.focus();
    else paneElement.current!.focus();
  });
  useEffect(() => {
    addEventListener("keydown", onKey, true);
    return () => removeEventListener("keydown", onKey, true);
  }, []);

  function onDrag(event: DragEvent): void {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    const [file] = event.dataTransfer.files;
    if (event.type === "drop" && file) display.upload(file);
  }

  const name = shown?.snapshot.data.name;
  return (
    <FluentProvider theme={theme} className={css.page} applyStylesToPortals={false}>
      <main ref={mainElement} className={css.main} onDragOver={onDrag} onDrop={onDrag}>
        <FileBar name={name ?? taken} display={display}>
          {shown && (
            <ObjectsButton
              key={shown.snapshot.data.id}
              spreadsheet={shown.spreadsheet}
              open={showsObjects}
              setOpen={setShowsObjects}
            />
          )}
          {shown && <Download key={`download ${shown.snapshot.data.id}`} {...shown} />}
        </FileBar>
        <div className={css.notices}>
          <Problem>{error}</Problem>
          {shown && !shelf && <Notice>Edits are kept only once you have connected to the hub.</Notice>}
          {!saved && (
            <Notice tone="warning">This browser cannot store the file, so a reload will lose your edits.</Notice>
          )}
          {shown && <Notes key={shown.snapshot.data.id} notes={shown.snapshot.notes} />}
        </div>
        {shown && name === SAMPLE && <Tour key={shown.snapshot.data.id} {...shown} />}
        <div className={css.sheet}>
          <div className={css.stage}>
            <div ref={gridElement} className={css.grid} />
            {taken && <Taken name={taken} onTakeBack={() => display.reopen(taken)} />}
            {busy && <Spinner className={css.busy} label="Opening the workbook" />}
          </div>
          {shown && showsObjects && <Objects key={shown.snapshot.data.id} spreadsheet={shown.spreadsheet} />}
        </div>
        {shown && <Groups key={`groups ${shown.snapshot.data.id}`} spreadsheet={shown.spreadsheet} />}
        {namesake && <NamesakeQuestion name={namesake.data.name} display={display} />}
      </main>
      <aside
        ref={paneElement}
        className={css.pane}
        aria-label="Gridmate"
        tabIndex={-1}
        onFocus={() => shown?.spreadsheet.endEditing()}
      />
    </FluentProvider>
  );
}

function Taken({ name, onTakeBack }: { name: string; onTakeBack: () => void }) {
  return (
    <div className={css.taken}>
      <Blank
        icon={<TabDesktopMultipleRegular />}
        title="Open in another tab"
        text={`${name} is now open there, with your edits. A file can be edited in one tab at a time.`}
      >
        <Button appearance="primary" onClick={onTakeBack}>
          Use it here
        </Button>
      </Blank>
    </div>
  );
}

function NamesakeQuestion({ name, display }: { name: string; display: FileDisplay }) {
  const [choice, setChoice] = useState<"newer" | "another">();
  return (
    <Confirm
      title={`You already have ${name}`}
      action="Open"
      disabled={!choice}
      onConfirm={async () => display.settleNamesake(choice!)}
      onClose={() => display.settleNamesake("cancel")}
    >
      <RadioGroup aria-label="What this file is" onChange={(_, { value }) => setChoice(value as typeof choice)}>
        <Radio value="newer" label="This is a newer version" />
        <Hint>
          It replaces the cells, and any edits that you made here. Chats stay, and Changes lists what differs.
        </Hint>
        <Radio value="another" label="This is another workbook" />
        <Hint>Both are kept. It gets a number after its name, and chats of its own.</Hint>
      </RadioGroup>
    </Confirm>
  );
}
