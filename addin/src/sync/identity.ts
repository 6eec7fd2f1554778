/** Which of the hub's workbooks a file is. Excel has no id for a file, so the pane stores one in it, with its address. */

import * as storage from "../storage";
import type { WorkbookName } from "../protocol";
import type { Workbook } from "../workbook/workbook";
import { hashText, randomId } from "./hashes";

const UNSAVED = "unsaved";
const TAG = /^([\w-]{1,128})@(\w+)$/;

export type CopyAnswer = "same" | "copy";

export interface Identified extends WorkbookName {
  copiedFrom: string | null;
}

/** What this device settled for an address, in case the file is closed without saving the tag. */
interface Settled {
  id: string;
  /** The tag that the file had at the time. */
  tag: string | null;
}

export class Identifier {
  private readonly workbook: Workbook;
  private readonly askIfCopy: (originalId: string) => Promise<CopyAnswer>;
  /** Stands in for the tag from then on, since a read-only file refuses it. */
  private settledTag: string | null = null;

  constructor(workbook: Workbook, askIfCopy: (originalId: string) => Promise<CopyAnswer>) {
    [this.workbook, this.askIfCopy] = [workbook, askIfCopy];
  }

  /** Writes to the file only when it is new, or at a new address. */
  async identify(): Promise<Identified> {
    const file = await this.workbook.identity();
    const [tag, address, name] = [this.settledTag ?? file.tag, addressOf(file.url), file.name.slice(0, 300)];
    const [, taggedId, taggedAddress] = TAG.exec(tag ?? "") ?? [];
    if (taggedId && taggedAddress === address) return { id: taggedId, name, copiedFrom: null };

    const settled = storage.read(`file.${address}`) as Settled | null;
    let [id, copiedFrom] = [taggedId ?? randomId(), null as string | null];
    if (settled?.tag === tag) {
      id = settled.id;
    } else if (taggedId && taggedAddress !== UNSAVED) {
      if ((await this.askIfCopy(taggedId)) === "copy") [id, copiedFrom] = [randomId(), taggedId];
      else storage.remove(`file.${taggedAddress}`);
    }
    if (address !== UNSAVED) storage.write(`file.${address}`, { id, tag } satisfies Settled);
    this.settledTag = `${id}@${address}`;
    await this.workbook.saveTag(this.settledTag).catch(() => undefined);
    return { id, name, copiedFrom };
  }
}

/** Hashed, because the tag goes wherever the file is sent. Excel on the web varies the query. */
function addressOf(url: string): string {
  const path = url.replace(/^(https?:[^?#]*\.xl\w+)[?#].*$/i, "$1").toLowerCase();
  return path ? hashText(path).toString(36) + hashText(`/${path}`).toString(36) : UNSAVED;
}
