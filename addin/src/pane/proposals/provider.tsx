import { createContext, type ReactNode, use, useEffect, useState, useSyncExternalStore } from "react";
import type { Proposal } from "../../protocol";
import { Writer } from "../../writes/writer";
import { usePane } from "../services";

const WriterContext = createContext<Writer | null>(null);

/** Approved proposals are written for as long as this is mounted, whichever view shows. */
export function ProposalsProvider({ children }: { children: ReactNode }) {
  const { sync, hub } = usePane();
  const [writer] = useState(() => new Writer(sync, hub));
  useEffect(() => writer.start(), [writer]);
  return <WriterContext value={writer}>{children}</WriterContext>;
}

export function useWriter(): Writer {
  return use(WriterContext)!;
}

export function useProposals(): Proposal[] {
  const writer = useWriter();
  return [...useSyncExternalStore(writer.subscribe, writer.get).values()];
}
