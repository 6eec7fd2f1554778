import { createRef } from "react";
import { createRoot } from "react-dom/client";
import { Sync } from "../sync/sync";
import type { Workbook } from "../workbook/workbook";
import { App } from "./app";
import { Hub } from "./hub";
import type { Pane } from "./services";
import { accessToken } from "./signin/access";

export interface MountedPane {
  /** Shows the chat and sends the question, as if it had been typed. */
  ask(text: string): void;
  unmount(): void;
}

/** Shows the pane, which fills the element, and starts tracking the workbook. */
export function mountPane(element: HTMLElement, workbook: Workbook): MountedPane {
  const sync = new Sync({ workbook, hub: location.origin, token: accessToken });
  const pane = createRef<Pane>();
  const root = createRoot(element);
  root.render(<App link={{ workbook, sync, hub: new Hub(accessToken) }} ref={pane} />);
  sync.start();
  return {
    ask(text) {
      pane.current?.show("chat");
      pane.current?.chats.ask(text);
    },
    unmount() {
      root.unmount();
      sync.stop();
    },
  };
}
