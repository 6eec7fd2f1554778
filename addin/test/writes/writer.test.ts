import { afterEach, expect, test, vi } from "vitest";
import { Hub } from "../../src/pane/hub";
import type { Proposal } from "../../src/protocol";
import { StatusStore } from "../../src/sync/status";
import type { Workbook } from "../../src/workbook/workbook";
import { Writer, type WriterLink } from "../../src/writes/writer";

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

test.each(["pending", "approved", "writing"])("a proposal left %s is asked after until it ends", async (status) => {
  vi.useFakeTimers();
  const open = { id: "one", session: "chat", status, revision: 1 } as Proposal;
  const send = vi.fn().mockResolvedValue({ proposals: [{ ...open, status: "expired", revision: 2 }] });
  const sync = { status: new StatusStore(), subscribe: () => () => undefined } as unknown as WriterLink;
  const writer = new Writer(sync, { send });
  const stop = writer.start();
  writer.note(open);
  await vi.advanceTimersByTimeAsync(60_000);
  stop();
  expect(send.mock.calls).toEqual([["GET", "/api/sessions/chat/proposals"]]);
  expect(writer.get().get("one")?.status).toBe("expired");
});

test.each([true, false])("the report of rows waits for the hub, and says if it caught up: %s", async (catchesUp) => {
  vi.useFakeTimers();
  const writes = [{ op: "rows", sheet: "S", range: "A1", aspect: "content" }];
  const send = vi.fn().mockResolvedValue({ id: "one", status: "applied", revision: 3 });
  send.mockResolvedValueOnce({ proposal: "one", checks: [], writes, seconds: 60 });
  send.mockResolvedValueOnce({ values: [["007"]], only_if: [[null]] });
  const write = vi.fn();
  let caughtUp = false;
  const sync = {
    status: new StatusStore(),
    subscribe: () => () => undefined,
    exclusive: <T>(task: () => Promise<T>) => task(),
    beforeQuestion: async () => caughtUp,
    workbook: { read: async () => [], write } as unknown as Workbook,
  };
  sync.status.update({ connection: "online" });
  const routes = vi.fn((...call) => (call[1].endsWith("/proposals") ? Promise.reject(new Error()) : send(...call)));
  const writer = new Writer(sync, { send: routes });
  const stop = writer.start();
  writer.note({ id: "one", status: "approved" } as Proposal);
  await vi.advanceTimersByTimeAsync(20_000);
  expect(write.mock.calls[0]?.[0][0].cells).toEqual([{ row: 1, column: 1, value: { text: "007" } }]);
  expect(send.mock.lastCall).toEqual(["GET", "/api/proposals/one/writes/0"]);
  caughtUp = catchesUp;
  await vi.advanceTimersByTimeAsync(12_000);
  stop();
  expect(send.mock.lastCall).toMatchObject(["POST", "/api/proposals/one/report", { behind: !catchesUp }]);
});

test.each([404, 409])("a claim that is refused with status %i is not made again", async (status) => {
  expect(await claimsAgainst(status)).toBe(1);
});

test.each([429, 503])("a claim that meets status %i is made again", async (status) => {
  expect(await claimsAgainst(status)).toBeGreaterThan(1);
});

test("a proposal that had ended before the page heard of it is not one that the page witnessed", () => {
  const writer = new Writer({ status: new StatusStore() } as unknown as WriterLink, { send: vi.fn() });
  writer.note({ id: "before the reload", status: "applied", revision: 3 } as Proposal);
  writer.note({ id: "expired at once", status: "expired", revision: 0 } as Proposal);
  writer.note({ id: "under way", status: "writing", revision: 2 } as Proposal);
  writer.note({ id: "under way", status: "applied", revision: 3 } as Proposal);
  const witnessed = [...writer.get().keys()].filter((id) => writer.hasWitnessed(id));
  expect(witnessed).toEqual(["expired at once", "under way"]);
});
