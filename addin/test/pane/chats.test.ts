import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { CACHED_CHARS, CACHED_WORKBOOKS, forgetAllChats } from "../../src/pane/chat/cache";
import { Chats, isBusy } from "../../src/pane/chat/chats";
import type { Hub } from "../../src/pane/hub";
import type { Chat, ClientFrame, Message, ServerFrame, Session, Welcome } from "../../src/protocol";
import { StatusStore } from "../../src/sync/status";
import { installStorage } from "./browser-storage";

let stored: Map<string, string>;
beforeEach(() => {
  vi.useFakeTimers();
  vi.stubGlobal("navigator", { language: "en-GB" });
  stored = installStorage();
});
afterEach(() => void vi.useRealTimers());

/** One life of a pane, with the test in the place of the hub. */
function openPane(workbook = "book") {
  const status = new StatusStore();
  const sent: ClientFrame[] = [];
  const hub = { get: vi.fn<Hub["get"]>().mockRejectedValue(new Error()), send: vi.fn<Hub["send"]>() };
  let receive!: (frame: ServerFrame) => void;
  const sync = {
    status,
    send: (frame: ClientFrame) => status.get().connection === "online" && sent.push(frame) > 0,
    subscribe: (listener: typeof receive) => ((receive = listener), () => undefined),
    beforeQuestion: vi.fn(async () => true),
  };
  const chats = new Chats(workbook, sync, hub as Pick<Hub, "get" | "send">);
  const close = chats.listen();

  function connect(user = "ada") {
    status.update({ connection: "online" });
    receive({ type: "welcome", user } as Welcome);
  }

  function say(seq: number, text: string, more: Partial<Message> = {}) {
    const role = seq % 2 ? "user" : "assistant";
    const { session } = chats.get();
    receive({ type: "message", session, id: `m${seq}`, seq, role, text, status: "complete", created_at: 0, ...more });
  }

  async function questions() {
    await vi.advanceTimersByTimeAsync(0);
    return sent.filter((frame): frame is Chat => frame.type === "chat");
  }

  const texts = () => chats.get().messages.map(({ text }) => text);
  return { chats, sync, hub, sent, receive, close, connect, say, questions, texts };
}

test("a question goes with the selection as it is read just before sending", async () => {
  const pane = openPane();
  pane.connect();
  pane.sync.status.update({ selection: "Inputs!A1" });
  pane.sync.beforeQuestion.mockImplementation(async () => (pane.sync.status.update({ selection: "Inputs!B4" }), true));
  pane.chats.setMode("ask");
  pane.chats.ask("Why?");
  expect(await pane.questions()).toMatchObject([{ text: "Why?", selection: "Inputs!B4", mode: "ask" }]);
});

test("a retry names the question that it repeats, and goes with its selection", async () => {
  const pane = openPane();
  pane.connect();
  pane.say(1, "Explain this cell", { selection: "Inputs!B4" });
  pane.say(2, "", { status: "failed" });
  pane.sync.status.update({ selection: "DCF!Z9" });
  pane.chats.askAgain();
  expect(await pane.questions()).toMatchObject([{ text: "Explain this cell", selection: "Inputs!B4", retry_of: "m1" }]);
});

test("a question asked offline survives a reload, and goes with the selection that it was asked with", async () => {
  const before = openPane();
  before.sync.status.update({ selection: "Inputs!B4" });
  before.chats.ask("Why?");

  const after = openPane();
  after.sync.status.update({ selection: "DCF!Z9" });
  after.connect();
  expect(await after.questions()).toMatchObject([{ selection: "Inputs!B4", session: before.chats.get().session }]);
});

test("a question is sent again under the same id until the hub has stored it", async () => {
  const pane = openPane();
  pane.connect();
  pane.chats.ask("Why?");
  const [{ id }] = (await pane.questions()) as [Chat];
  pane.connect();
  expect(await pane.questions()).toMatchObject([{ id }, { id }]);

  pane.say(1, "Why?", { id });
  pane.connect();
  expect(await pane.questions()).toHaveLength(2);
  expect(openPane().chats.get().unsent).toEqual([]);
});

test("a refused question stays, with the reason, and frees the composer", async () => {
  const pane = openPane();
  pane.connect();
  pane.chats.ask("Why?");
  const [{ id }] = (await pane.questions()) as [Chat];
  pane.receive({ type: "error", id, code: "spend", message: "Today's limit is reached." });
  expect(pane.chats.get().unsent).toMatchObject([{ refusal: "Today's limit is reached." }]);
  expect(isBusy(pane.chats.get())).toBe(false);
});

test("stopping a question that is still waiting gives its text back", async () => {
  const pane = openPane();
  pane.chats.ask("Why?");
  pane.chats.stop();
  pane.connect();
  expect(await pane.questions()).toEqual([]);
  expect(pane.chats.get().draft).toBe("Why?");
});

test("a stop pressed offline reaches that reply when the hub is back", () => {
  const pane = openPane();
  pane.say(2, "Beca", { status: "streaming" });
  pane.chats.stop();
  pane.connect();
  pane.connect();
  expect(pane.sent.filter(({ type }) => type === "cancel")).toMatchObject([{ id: "m2" }]);
});

test("deltas build a reply, and none is added once it has ended", () => {
  const pane = openPane();
  const reply = { session: pane.chats.get().session, id: "m2" };
  pane.say(1, "Why?");
  for (const text of ["Be", "cause"]) pane.receive({ type: "delta", ...reply, text });
  pane.receive({ type: "delta", session: "another", id: "m2", text: "!" });
  expect(pane.texts()).toEqual(["Why?", "Because"]);

  pane.say(2, "Because.");
  pane.receive({ type: "delta", ...reply, text: "late" });
  expect(pane.texts()).toEqual(["Why?", "Because."]);
});

test("options that the hub refuses are taken back", async () => {
  const pane = openPane();
  pane.say(1, "Why?");
  pane.hub.send.mockRejectedValue(new Error("No."));
  await expect(pane.chats.setOptions({ length: "brief" })).rejects.toThrow("No.");
  expect(pane.chats.get().options).toEqual({});
  expect(openPane("another").chats.get().options).toEqual({});
});

const anchored = (text: string) => ({ text, sheet: 1, area: "A17:G17", version: 3 });
const followed = (text: string) => ({ pins: [anchored(text)], lost_pins: [] });

test("what is pinned to a new chat survives a reload, and goes with its first question from where it is by then", async () => {
  const before = openPane();
  before.hub.send.mockResolvedValue(followed("Income!A17:G17"));
  await before.chats.pin(["Income!A17:G17"]);
  before.chats.ask("Why?");
  before.chats.startNew();
  before.close();

  const after = openPane();
  after.hub.send.mockResolvedValue(followed("Income!A18:G18"));
  after.connect();
  expect(await after.questions()).toMatchObject([{ options: { pins: ["Income!A18:G18"] } }]);
  expect(after.hub.send.mock.lastCall?.[2]).toMatchObject({ pins: [anchored("Income!A17:G17")] });
});

test("a first question is held back, with the reason, if the hub cannot say where its pins are", async () => {
  const pane = openPane();
  pane.connect();
  pane.hub.send.mockResolvedValueOnce(followed("Income!A17:G17")).mockRejectedValue(new Error("No."));
  await pane.chats.pin(["Income!A17:G17"]);
  pane.chats.ask("Why?");
  expect(await pane.questions()).toEqual([]);
  expect(pane.chats.get().unsent).toMatchObject([{ refusal: "No." }]);
});

test("a new chat has the settings and advisors that were chosen last, even after an older chat, and no pins", async () => {
  const { chats } = openPane();
  await chats.setOptions({ model: "opus", advisors: ["credit"] });
  await chats.setOptions({ context_tokens: 2000 });
  const options = { model: null, context_tokens: null, advisors: [], pins: ["Inputs"] };
  chats.open("older", { options } as unknown as Session);
  chats.startNew();
  expect(chats.get().options).toEqual({ model: "opus", context_tokens: 2000, advisors: ["credit"], pins: [] });
  expect(openPane("another").chats.get().options).toEqual({ model: "opus", context_tokens: 2000 });
});

test("each chat keeps its own draft, also through a reload", () => {
  const { chats } = openPane();
  chats.setDraft("For a new chat");
  chats.open("debt");
  expect(chats.get().draft).toBe("");
  chats.setDraft("About debt");
  chats.startNew();
  expect(chats.get().draft).toBe("For a new chat");

  const reloaded = openPane().chats;
  reloaded.open("debt");
  expect(reloaded.get().draft).toBe("About debt");
});

test("a draft stays with the chat that a starter begins", () => {
  const { chats } = openPane();
  chats.setDraft("And then?");
  chats.ask("What does this workbook do?");
  expect(openPane().chats.get().draft).toBe("And then?");
  chats.startNew();
  expect(chats.get().draft).toBe("");
});

test("the draft that the first release kept is still there", () => {
  stored.set("gridmate.chat.draft.book", '"Half a thought"');
  openPane();
  expect(openPane().chats.get().draft).toBe("Half a thought");
});

test("a device that is new to the workbook opens its latest chat, unless the user has begun another", async () => {
  const [idle, eager] = [openPane("one"), openPane("another")];
  for (const pane of [idle, eager]) {
    pane.hub.get.mockResolvedValue({ sessions: [{ id: "friday", options: {} }] });
    pane.connect();
  }
  eager.chats.ask("Why?");
  await eager.questions();
  expect([idle, eager].map(({ chats }) => chats.get().session === "friday")).toEqual([true, false]);
});

test("another user of the browser neither sees the chat nor sends its question", async () => {
  const first = openPane();
  first.connect("ada");
  first.say(1, "A secret");
  first.chats.ask("Another");

  const second = openPane();
  second.connect("bob");
  expect(await second.questions()).toEqual([]);
  expect(second.texts()).toEqual([]);
  expect([...stored.values()].join()).not.toMatch(/secret|Another/);
});

test("a question that the next user types before the hub's welcome is theirs, and is sent", async () => {
  const first = openPane();
  first.connect("ada");
  first.say(1, "A secret");
  first.close();
  forgetAllChats();

  const second = openPane();
  second.chats.ask("Hello");
  second.connect("bob");
  expect(await second.questions()).toMatchObject([{ text: "Hello" }]);
});

test("the cache keeps the newest messages of the newest workbooks", () => {
  for (let book = 0; book <= CACHED_WORKBOOKS; book++) {
    const pane = openPane(`book${book}`);
    for (let seq = 1; seq <= 6; seq++) pane.say(seq, String(seq).repeat(CACHED_CHARS / 3.5));
    pane.close();
    vi.advanceTimersByTime(1);
  }
  expect(openPane("book0").texts()).toEqual([]);
  expect(
    openPane("book1")
      .texts()
      .map((text) => text[0]),
  ).toEqual(["4", "5", "6"]);
});

test("in full storage, transcripts give way to an unsent question", () => {
  installStorage(3000);
  const pane = openPane();
  pane.say(1, "x".repeat(2000));
  pane.chats.save();
  pane.chats.ask("y".repeat(2000));
  expect(openPane().chats.get().unsent).toHaveLength(1);
});

test("the chat works with no storage at all", async () => {
  vi.stubGlobal("localStorage", undefined);
  const pane = openPane();
  pane.connect();
  pane.chats.ask("Why?");
  expect(await pane.questions()).toHaveLength(1);
});

test.each(["{", "7", '{"session": "s", "messages": [null]}'])("a cache that holds %s is ignored", (junk) => {
  const pane = openPane();
  pane.say(1, "Why?");
  pane.chats.ask("And?");
  for (const key of stored.keys()) stored.set(key, junk);
  expect(openPane().chats.get()).toMatchObject({ messages: [], unsent: [], mode: "approve" });
});
