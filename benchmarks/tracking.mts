/**
 * What tracking costs in a small workbook and in one of a million cells: calls to Excel, and bytes to Excel and to the
 * hub. It runs the tracker on Microsoft's office.js over the tests' fake Excel, against a real hub.
 *
 * npx --prefix addin tsx benchmarks/tracking.mts
 */

import { setTimeout as sleep } from "node:timers/promises";
import { Sync } from "../addin/src/sync/sync";
import { FakeExcel } from "../addin/test/excel/excel";
import { openInOffice } from "../addin/test/excel/node";
import { Device } from "../addin/test/rig/device";
import { TestHub, TOKEN } from "../addin/test/rig/hub";

const COLUMNS = 20;
const NO_SWEEP = { idle: 1e8, betweenTiles: 1e8, betweenSweeps: 1e8 };
const QUIET_MS = 2_000;

/** A ledger of text, dates and amounts, with a formula at the end of each row. */
function workbookOf(cells: number): FakeExcel {
  const excel = new FakeExcel("Ledger");
  const sheet = excel.sheet("Ledger");
  for (let row = 1; row <= cells / COLUMNS; row++) {
    sheet.set(row, 1, { value: `Account ${row % 97}` });
    sheet.set(row, 2, { value: 46_000 + (row % 365), format: "yyyy-mm-dd" });
    for (let column = 3; column < COLUMNS; column++) {
      sheet.set(row, column, { value: ((row * 7_919 + column * 104_729) % 1_000_000) / 100 });
    }
    sheet.set(row, COLUMNS, { value: 0, formula: `=C${row}*2` });
  }
  excel.book.calculate();
  return excel;
}

async function measure(hub: TestHub, cells: number): Promise<Record<string, Record<string, number>>> {
  const [excel, device] = [workbookOf(cells), new Device()];
  let sync = null as Sync | null;

  async function open(): Promise<void> {
    sync = new Sync({ workbook: await openInOffice(excel), hub: hub.url, token: async () => TOKEN, timing: NO_SWEEP });
    sync.start();
    while (!device.sent.at(-1)?.includes("sync_end")) await sleep(20);
  }

  async function cost(act: () => unknown): Promise<Record<string, number>> {
    Object.assign(excel.traffic, { batches: 0, bytes: 0 });
    Object.assign(device, { sent: [], fetchedBytes: 0 });
    await act();
    for (let seen = -1; seen !== excel.traffic.batches || device.requests || sync?.status.get().progress !== null;) {
      seen = excel.traffic.batches;
      await sleep(QUIET_MS);
    }
    return {
      "Excel calls": excel.traffic.batches,
      "Excel bytes": excel.traffic.bytes,
      "bytes sent": Buffer.byteLength(device.sent.join("")),
      "hash bytes fetched": device.fetchedBytes,
    };
  }

  const first = await cost(open);
  await cost(() => sync?.stop());
  const reopen = await cost(open);
  const edit = await cost(() => excel.type("Ledger!C5", 1));
  const insert = await cost(() => excel.insert("Ledger!10:10"));
  sync?.stop();
  return { "first sync": first, "reopening unchanged": reopen, "one-cell edit": edit, "row insert": insert };
}

const hub = new TestHub();
await hub.start();
try {
  for (const cells of [1_000, 1_000_000]) {
    const costs = await measure(hub, cells);
    console.log(`${cells.toLocaleString("en")} cells`);
    console.table(costs);
    const share = costs["reopening unchanged"]!["bytes sent"]! / costs["first sync"]!["bytes sent"]!;
    console.log(`Reopening sends ${(100 * share).toFixed(3)}% of the first sync.\n`);
  }
} finally {
  await hub.dispose();
}
