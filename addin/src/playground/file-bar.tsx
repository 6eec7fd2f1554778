import {
  Button,
  Menu,
  MenuButton,
  MenuDivider,
  MenuItem,
  MenuList,
  MenuPopover,
  MenuTrigger,
} from "@fluentui/react-components";
import { ArrowResetRegular, DeleteRegular, DocumentTableRegular, FolderOpenRegular } from "@fluentui/react-icons";
import { type ReactNode, useRef, useState } from "react";
import { Confirm } from "../pane/parts/confirm";
import type { FileDisplay } from "./display";
import { SAMPLE } from "./files";
import css from "./playground.module.css";

interface FileBarProps {
  /** Of the file that is open, here or in another tab. */
  name: string | null;
  display: FileDisplay;
  children: ReactNode;
}

export function FileBar({ name, display, children }: FileBarProps) {
  const picker = useRef<HTMLInputElement>(null);
  const menuButton = useRef<HTMLButtonElement>(null);
  const [shelved, setShelved] = useState<string[]>([]);
  const [confirming, setConfirming] = useState(false);
  const others = shelved.filter((other) => other !== name);
  const discard = name === SAMPLE ? "Reset the sample" : "Remove from this browser";

  function confirmDiscard() {
    // A dialog gives the focus back to where it was, and the menu will be gone by then.
    menuButton.current?.focus();
    setConfirming(true);
  }

  return (
    <header className={css.bar}>
      <img src="/assets/icon-64.png" alt="" width={24} height={24} />
      <h1>
        Gridmate <span>playground</span>
      </h1>
      {name && (
        <Menu onOpenChange={() => void display.names().then(setShelved)}>
          <MenuTrigger disableButtonEnhancement>
            <MenuButton ref={menuButton} appearance="subtle" icon={<DocumentTableRegular />} className={css.fileName}>
              <span>{name}</span>
            </MenuButton>
          </MenuTrigger>
          <MenuPopover>
            <MenuList>
              {others.map((other) => (
                <MenuItem key={other} icon={<DocumentTableRegular />} onClick={() => display.reopen(other)}>
                  {other}
                </MenuItem>
              ))}
              {others.length > 0 && <MenuDivider />}
              <MenuItem
                icon={name === SAMPLE ? <ArrowResetRegular /> : <DeleteRegular />}
                disabled={!display.get().shown}
                onClick={confirmDiscard}
              >
                {discard}
              </MenuItem>
            </MenuList>
          </MenuPopover>
        </Menu>
      )}
      <span className={css.tools}>{children}</span>
      <Button className={css.open} icon={<FolderOpenRegular />} onClick={() => picker.current?.click()}>
        <span className={css.label}>Open your own file</span>
      </Button>
      <input
        ref={picker}
        type="file"
        accept=".xlsx,.xlsm,.xls,.xlsb,.ods,.csv,.tsv,.txt"
        aria-label="Workbook file"
        hidden
        onChange={({ target }) => {
          if (target.files?.[0]) display.upload(target.files[0]);
          target.value = "";
        }}
      />
      {name && confirming && (
        <Confirm
          title={`${discard}?`}
          action={name === SAMPLE ? "Reset" : "Remove"}
          onConfirm={async () => display.discard(name)}
          onClose={() => setConfirming(false)}
        >
          <p>
            The edits that you made here are lost. The hub keeps its chats and its copy of the cells until you delete
            them in the pane’s settings.
          </p>
        </Confirm>
      )}
    </header>
  );
}
