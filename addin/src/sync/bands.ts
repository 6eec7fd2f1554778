import type { Bands, SheetBands } from "../protocol";

const LONGEST_WAIT = 120_000;

/** Asks the hub what it holds of a workbook. */
export class HubBands {
  private readonly hub: string;
  private readonly token: () => Promise<string | null>;
  private readonly workbookId: string;

  constructor(hub: string, token: () => Promise<string | null>, workbookId: string) {
    [this.hub, this.token, this.workbookId] = [hub, token, workbookId];
  }

  /** Every sheet, without its hashes. */
  sheets(): Promise<SheetBands[]> {
    return this.get({ hashes: "false" });
  }

  async hashes(sheet: string): Promise<SheetBands["bands"]> {
    return (await this.get({ sheet })).find((held) => held.sheet === sheet)?.bands ?? {};
  }

  private async get(query: Record<string, string>): Promise<SheetBands[]> {
    const response = await fetch(`${this.hub}/api/workbooks/${this.workbookId}/bands?${new URLSearchParams(query)}`, {
      headers: { Authorization: `Bearer ${await this.token()}` },
      signal: AbortSignal.timeout(LONGEST_WAIT),
    }).catch(() => {
      throw new Error("The hub cannot be reached.");
    });
    if (response.status === 404) return [];
    if (!response.ok) throw new Error(`The hub answered with status ${response.status}.`);
    return ((await response.json()) as Bands).sheets;
  }
}
