/** Which file the playground shows, and where it comes from. */

import { Hub } from "../pane/hub";
import { accessToken } from "../pane/signin/access";
import * as storage from "../storage";
import type { OpenedFile } from "../protocol";
import { shelf } from "./shelf";
import { type Snapshot, snapshotOf } from "./snapshot";

export const SAMPLE = "Larkspur Coffee (sample)";

const LAST = "playground.file";
const hub = new Hub(accessToken);

/** A file from the shelf, or else the sample. */
export async function reopen(name = String(storage.read(LAST))): Promise<Snapshot> {
  const shelved = await shelf.get(name).catch(() => undefined);
  if (!shelved && name !== SAMPLE) return reopen(SAMPLE);
  return noted(shelved ?? snapshotOf({ ...(await hub.get<OpenedFile>("/sample.json")), name: SAMPLE }));
}

/** The hub reads the file and keeps nothing of it. */
export async function upload(file: File): Promise<Snapshot> {
  return noted(snapshotOf(await hub.upload<OpenedFile>("/api/files", [file], () => undefined)));
}

function noted(snapshot: Snapshot): Snapshot {
  storage.write(LAST, snapshot.data.name);
  return snapshot;
}
