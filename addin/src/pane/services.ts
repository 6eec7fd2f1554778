import { createContext, use, useSyncExternalStore } from "react";
import type { SyncStatus } from "../sync/status";
import type { Sync } from "../sync/sync";
import type { Workbook } from "../workbook/workbook";
import type { Chats, ChatState } from "./chat/chats";
import type { Hub } from "./hub";

export type View = "chat" | "sessions" | "changes" | "audit" | "memory" | "settings";

/** What exists before it is known which workbook this is. */
export interface Link {
  workbook: Workbook;
  sync: Sync;
  hub: Hub;
}

export interface Pane extends Link {
  /** `/api/workbooks/{id}` */
  workbookPath: string;
  chats: Chats;
  show: (view: View) => void;
  /** Tells the user of a failure that has no place of its own on the screen. */
  warn: (error: unknown) => void;
}

export const PaneContext = createContext<Pane | null>(null);

export function usePane(): Pane {
  return use(PaneContext)!;
}

export function useStatus(): SyncStatus {
  const { status } = usePane().sync;
  return useSyncExternalStore(status.subscribe, status.get);
}

export function useChat(): ChatState {
  const { chats } = usePane();
  return useSyncExternalStore(chats.subscribe, chats.get);
}

export function useHasModel(): boolean {
  return Boolean(useStatus().welcome?.models.length);
}
