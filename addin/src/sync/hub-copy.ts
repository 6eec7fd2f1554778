import type { Bands, Cells, SheetBands } from "../protocol";
import { type Area, formatRange } from "../workbook/addresses";

const LONGEST_WAIT = 120_000;

/** Asks the hub what it holds of a workbook. */
export class HubCopy {
  private readonly hub: string;
  private readonly token: () => Promise<string | null>;
  private readonly workbookId: string;

  constructor(hub: string, token: () => Promise<string | null>, workbookId: string) {
    [this.hub, this.token, this.workbookId] = [hub, token, workbookId];
  }

  /** Every sheet, without its hashes. */
  async sheets(): Promise<SheetBands[]> {
    return (await this.get<Bands>("bands", { hashes: "false" }))?.sheets ?? [];
  }

  async hashes(sheet: string): Promise<SheetBands["bands"]> {
    return (await this.get<Bands>("bands", { sheet }))?.sheets.find((held) => held.sheet === sheet)?.bands ?? {};
  }

  cells(sheet: string, area: Area): Promise<Cells | null> {
    return this.get<Cells>("cells", { range: formatRange(sheet, area) });
  }

  /** Null if the hub has no such thing. */
  private async get<T>(part: string, query: Record<string, string>): Promise<T | null> {
    const response = await fetch(`${this.hub}/api/workbooks/${this.workbookId}/${part}?${new URLSearchParams(query)}`, {
      headers: { Authorization: `Bearer ${await this.token()}` },
      signal: AbortSignal.timeout(LONGEST_WAIT),
    }).catch(() => {
      throw new Error("The hub cannot be reached.");
    });
    if (response.status === 404) return null;
    if (!response.ok) throw new Error(`The hub answered with status ${response.status}.`);
    return (await response.json()) as T;
  }
}
