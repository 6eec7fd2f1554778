import { afterEach, expect, test, vi } from "vitest";
import { Hub } from "../../src/pane/hub";
import type { Proposal } from "../../src/protocol";
import { StatusStore } from "../../src/sync/status";
import type { Workbook } from "../../src/workbook/workbook";
import { Writer } from "../../src/writes/writer";

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

/** How often a pane tries to claim an approved proposal in five seconds, if the hub always answers with this status. */
async function claimsAgainst(status: number): Promise<number> {
  vi.useFakeTimers();
  const fetch = vi.fn(async () => ({ ok: false, status, text: async () => '{"message": "No."}' }));
  vi.stubGlobal("fetch", fetch);
  const sync = {
    status: new StatusStore(),
    subscribe: () => () => undefined,
    exclusive: <T>(task: () => Promise<T>) => task(),
    beforeQuestion: async () => true,
    workbook: {} as Workbook,
  };
  sync.status.update({ connection: "online" });
  const writer = new Writer(sync, new Hub(async () => "token"));
  const stop = writer.start();
  writer.note({ id: "one", status: "approved" } as Proposal);
  await vi.advanceTimersByTimeAsync(5_000);
  stop();
  return fetch.mock.calls.length;
}

test.each([404, 409])("a claim that is refused with status %i is not made again", async (status) => {
  expect(await claimsAgainst(status)).toBe(1);
});

test.each([429, 503])("a claim that meets status %i is made again", async (status) => {
  expect(await claimsAgainst(status)).toBeGreaterThan(1);
});
