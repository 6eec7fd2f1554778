import type {
  AnchoredPin,
  Cancel,
  Chat,
  FollowedPins,
  Message,
  Messages,
  ServerFrame,
  Session,
  SessionOptions,
  Sessions,
} from "../../protocol";
import { randomId } from "../../sync/hashes";
import type { Sync } from "../../sync/sync";
import { Lock } from "../../sync/timing";
import { explain, type Hub, inPlainWords } from "../hub";
import { ChatCache, type KeptQuestion, type Mode, type Transcript } from "./cache";
import { isAnswering, withFrame } from "./transcript";

const SAVE_AFTER_MS = 400;
const MIRROR_BEHIND = "may be behind Excel: some recent changes were not yet read";

export type ChatLink = Pick<Sync, "status" | "send" | "subscribe" | "beforeQuestion">;

/** A question that the hub has not yet stored. */
export interface Unsent {
  question: KeptQuestion;
  /** Why the hub refused it. */
  refusal?: string;
}

export interface ChatState extends Transcript {
  /** Neither the cache nor the hub has said yet what the session holds. */
  loading: boolean;
  /** The hub has older messages. */
  more: boolean;
  /** Of all the workbook's sessions. */
  unsent: Unsent[];
  /** Pins that named nothing, or whose cells were deleted. */
  lostPins: string[];
  /** Each chat has its own. */
  draft: string;
  mode: Mode;
}

function describeClient(): Record<string, string> {
  const office = typeof Office === "undefined" ? undefined : Office.context;
  return {
    host: office ? `Excel ${office.platform ?? ""}`.trim() : "playground",
    locale: office?.displayLanguage ?? navigator.language,
    time_zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
  };
}

function emptySession(session = randomId()) {
  return {
    session,
    details: null,
    messages: [],
    loading: false,
    more: false,
    options: {},
    earlyPins: [],
    lostPins: [],
  };
}

/** The hub has the session, or may have. */
function isStored({ details, messages, loading }: ChatState): boolean {
  return details !== null || messages.length > 0 || loading;
}

/** No list leads back to a chat that has not begun, so its draft waits for the next new one. */
function draftKey(state: ChatState): string {
  return isStored(state) || unsentOf(state).length ? state.session : "new";
}

function textsOf(pins: AnchoredPin[]): string[] {
  return [...new Set(pins.map(({ text }) => text))];
}

export function unsentOf({ unsent, session }: ChatState): Unsent[] {
  return unsent.filter(({ question }) => question.session === session);
}

/** A question of the open session is on its way or being answered. */
export function isBusy(state: ChatState): boolean {
  return isAnswering(state.messages) || unsentOf(state).some(({ refusal }) => !refusal);
}

/**
 * One workbook's chat: the open session, and questions on their way.
 * A question is kept until the hub sends it back. The hub ignores a repeated id, so sending it again is always safe.
 */
export class Chats {
  private state: ChatState;
  private readonly cache: ChatCache;
  private readonly listeners = new Set<() => void>();
  /** The session that the pane shows for want of any other. */
  private readonly placeholder = randomId();
  /** The user has set something in the open chat. */
  private touched = false;
  /** It may show what an earlier user left. Otherwise, what is typed before the first welcome is that user's own. */
  private mayBeAnothers: boolean;
  private readonly pinning = new Lock();
  private unsentCancel: Cancel | null = null;
  private saving: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly workbook: string,
    private readonly sync: ChatLink,
    private readonly hub: Pick<Hub, "get" | "send">,
  ) {
    this.cache = new ChatCache(workbook);
    const cached = this.cache.transcript();
    const unsent = this.cache.unsent().map((question) => ({ question }));
    const empty = { ...emptySession(unsent[0]?.question.session ?? this.placeholder), options: this.cache.preferred() };
    this.state = { ...empty, ...cached, unsent, draft: "", mode: this.cache.mode() };
    this.cache.adoptDraft(draftKey(this.state));
    this.state.draft = this.cache.draft(draftKey(this.state));
    this.mayBeAnothers = cached !== null || unsent.length > 0 || this.state.draft !== "";
  }

  /** Follows the hub's frames. Gives the function that stops. */
  listen(): () => void {
    const stop = this.sync.subscribe((frame) => this.receive(frame));
    const { connection, welcome } = this.sync.status.get();
    if (connection === "online" && welcome) this.receive(welcome);
    return () => {
      stop();
      if (this.saving) this.save();
    };
  }

  readonly get = (): ChatState => this.state;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  readonly save = (): void => {
    clearTimeout(this.saving);
    this.saving = undefined;
    if (!this.isUndecided()) this.cache.saveTranscript(this.state);
  };

  setMode(mode: Mode): void {
    this.cache.saveMode(mode);
    this.update({ mode });
  }

  setDraft(draft: string): void {
    this.cache.saveDraft(draftKey(this.state), draft);
    this.update({ draft });
  }

  /** Settings and advisors are those chosen last, or else the open chat's. Pins belong to the topic. */
  startNew(): void {
    this.show({ ...emptySession(), options: { ...this.state.options, ...this.cache.preferred(), pins: [] } });
  }

  open(session: string, details: Session | null = null): void {
    if (session === this.state.session) return;
    this.show({ ...emptySession(session), details, options: details?.options ?? {}, loading: true });
  }

  /** Takes what the hub says of a session, or its deletion as null. */
  describe(session: string, details: Session | null): void {
    if (!details) unsentOf({ ...this.state, session }).forEach(({ question }) => this.discard(question.id));
    if (session !== this.state.session) return;
    if (details) this.update({ details, options: details.options, lostPins: details.lost_pins ?? [], earlyPins: [] });
    else this.startNew();
  }

  async setOptions(changes: Omit<SessionOptions, "pins">): Promise<void> {
    await this.saveOptions(changes);
    this.cache.prefer(changes);
  }

  /** The ranges are in the workbook's addresses of this moment, so the hub first gets every edit. */
  async pin(ranges: string[]): Promise<void> {
    const { session } = this.state;
    this.touched = true;
    const release = await this.pinning.acquire();
    try {
      await this.sync.beforeQuestion();
      if (session !== this.state.session) return;
      if (isStored(this.state)) {
        const details = await this.hub.send<Session>("PATCH", `/api/sessions/${session}`, { add_pins: ranges });
        this.describe(session, details);
      } else if (isBusy(this.state)) {
        throw new Error("Pin this once the first question has reached the hub.");
      } else {
        await this.updateEarlyPins(ranges);
      }
    } finally {
      release();
    }
  }

  /** It also forgets the pins that are lost. */
  async unpin(...ranges: string[]): Promise<void> {
    const { options, earlyPins } = this.state;
    const pins = (options.pins ?? []).filter((pin) => !ranges.includes(pin));
    const kept = earlyPins.filter(({ text }) => pins.includes(text));
    this.update({ earlyPins: kept, lostPins: [] });
    await this.saveOptions({ pins });
  }

  async loadEarlier(): Promise<void> {
    const first = this.state.messages[0];
    if (!first) return;
    const page = await this.hub.get<Messages>(`/api/sessions/${first.session}/messages?before=${first.seq}`);
    if (this.state.messages[0]?.id !== first.id) return;
    this.update({ messages: [...page.messages, ...this.state.messages], more: page.more });
  }

  /** A question that is asked again keeps the selection of the `earlier` one, since "this cell" means that. */
  ask(text: string, earlier?: Pick<Chat, "selection" | "retry_of">): void {
    const { session, options, earlyPins, mode, draft } = this.state;
    const status = this.sync.status.get();
    const { selection } = earlier ?? status;
    const metadata = describeClient();
    const question: KeptQuestion = { type: "chat", id: randomId(), session, text, mode, selection, metadata };
    if (earlier?.retry_of) question.retry_of = earlier.retry_of;
    if (!isStored(this.state)) Object.assign(question, { options, earlyPins });
    this.cache.keepUnsent(question);
    // A first question begins the chat, which takes its draft along.
    this.cache.saveDraft(draftKey(this.state), "");
    this.update({ unsent: [...this.state.unsent, { question }] });
    this.setDraft(draft);
    this.save();
    if (status.connection === "online") void this.deliver([question], { justAsked: !earlier });
  }

  /** The hub follows the earlier question's selection, and tells the same changes again. */
  askAgain(): void {
    const latest = this.state.messages.findLast(({ role }) => role === "user");
    if (latest) this.ask(latest.text, { selection: latest.selection, retry_of: latest.id });
  }

  /** Stops the reply. A question that is still on its way goes back to the composer. */
  stop(): void {
    const { session, messages } = this.state;
    const waiting = unsentOf(this.state).find(({ refusal }) => !refusal)?.question;
    const cancel: Cancel = { type: "cancel", session, id: (waiting ?? messages.at(-1))?.id };
    if (!this.sync.send(cancel)) this.unsentCancel = cancel;
    if (waiting) this.takeBack(waiting);
  }

  takeBack(question: Chat): void {
    this.discard(question.id);
    this.setDraft([question.text, this.state.draft].filter(Boolean).join("\n"));
  }

  discard(id: string): void {
    if (!this.state.unsent.some(({ question }) => question.id === id)) return;
    this.cache.dropUnsent(id);
    this.update({ unsent: this.state.unsent.filter(({ question }) => question.id !== id) });
  }

  private async saveOptions(changes: SessionOptions): Promise<void> {
    const { session, options: before, messages, details } = this.state;
    const options = { ...before, ...changes };
    this.touched = true;
    this.update({ options });
    if (!details && !messages.length) return;
    try {
      await this.hub.send("PATCH", `/api/sessions/${session}`, { options });
    } catch (error) {
      if (this.state.options === options) this.update({ options: before });
      throw error;
    }
  }

  private followPins(pins: AnchoredPin[], added: string[] = []): Promise<FollowedPins> {
    return this.hub.send("POST", `/api/workbooks/${this.workbook}/pins`, { pins, add_pins: added });
  }

  private async updateEarlyPins(added: string[] = []): Promise<void> {
    const { session, earlyPins, options } = this.state;
    // The first release kept only their text.
    const unanchored = earlyPins.length ? [] : (options.pins ?? []);
    const { pins, lost_pins: lost } = await this.followPins(earlyPins, [...unanchored, ...added]);
    if (session !== this.state.session || isStored(this.state)) return;
    // One was unpinned meanwhile.
    if (earlyPins !== this.state.earlyPins) return this.updateEarlyPins(added);
    const moved = { ...this.state.options, pins: textsOf(pins) };
    this.update({ earlyPins: [...pins, ...lost], options: moved, lostPins: textsOf(lost) });
  }

  /** A failure leaves the chips as they are. The question that takes the pins along asks again. */
  private async followEarlyPins(): Promise<void> {
    const release = await this.pinning.acquire();
    if (this.state.earlyPins.length) await this.updateEarlyPins().catch(() => undefined);
    release();
  }

  private show(session: Partial<ChatState>): void {
    this.update({ ...session, draft: this.cache.draft(draftKey({ ...this.state, ...session })) });
    this.save();
    this.sync.send({ type: "open", session: this.state.session });
  }

  private resume(user: string): void {
    if (this.cache.changeUser(user) && this.mayBeAnothers) {
      this.update({ ...emptySession(this.placeholder), unsent: [], draft: "", mode: "approve" });
      this.touched = false;
      this.cache.forget();
    }
    this.mayBeAnothers = true;
    if (this.isUndecided()) void this.openLatest();
    this.sync.send({ type: "open", session: this.state.session });
    void this.followEarlyPins();
    if (this.unsentCancel && this.sync.send(this.unsentCancel)) this.unsentCancel = null;
    void this.deliver(this.state.unsent.filter(({ refusal }) => !refusal).map(({ question }) => question));
  }

  private isUndecided(): boolean {
    const { session, messages, unsent, draft } = this.state;
    return session === this.placeholder && !messages.length && !unsent.length && !draft && !this.touched;
  }

  /** On a device that is new to the workbook, the user goes on where they left off on another. */
  private async openLatest(): Promise<void> {
    const listed = await this.hub.get<Sessions>(`/api/workbooks/${this.workbook}/sessions?limit=1`).catch(() => null);
    const latest = listed?.sessions[0];
    if (latest && this.isUndecided()) this.open(latest.id, latest);
  }

  private async deliver(questions: KeptQuestion[], { justAsked = false } = {}): Promise<void> {
    if (!questions.length) return;
    const upToDate = await this.sync.beforeQuestion();
    // Excel may not have announced the selection. A question that has waited keeps the one that it was asked with.
    const fresh = justAsked ? { selection: this.sync.status.get().selection } : {};
    for (const kept of questions) {
      const question = await this.withPinsFollowed(kept);
      const isWaiting = this.state.unsent.some((one) => one.question === kept && !one.refusal);
      const metadata = upToDate ? kept.metadata : { ...kept.metadata, mirror: MIRROR_BEHIND };
      if (question && isWaiting) this.sync.send({ ...question, ...fresh, metadata });
    }
  }

  /** Null if the hub cannot say where the pins are. The question is then refused, and not sent with the wrong cells. */
  private async withPinsFollowed({ earlyPins, ...question }: KeptQuestion): Promise<Chat | null> {
    if (!earlyPins?.length) return question;
    try {
      const { pins } = await this.followPins(earlyPins);
      return { ...question, options: { ...question.options, pins: textsOf(pins) } };
    } catch (error) {
      this.refuse(question.id, explain(error));
      return null;
    }
  }

  private receive(frame: ServerFrame): void {
    switch (frame.type) {
      case "welcome":
        return this.resume(frame.user);
      case "error":
        return this.refuse(frame.id, inPlainWords(frame.message));
      case "changed":
        return void this.followEarlyPins();
      case "session":
        return this.describe(frame.session, frame.details ?? null);
      case "history":
        return this.replaceMessages(frame.session, frame.messages, frame.more);
      case "message":
      case "delta":
      case "thinking":
      case "step":
        if (frame.session === this.state.session) this.update({ messages: withFrame(this.state.messages, frame) });
        if (frame.type === "message") this.discard(frame.id);
    }
  }

  private refuse(id: string | null | undefined, refusal: string): void {
    this.update({ unsent: this.state.unsent.map((one) => (one.question.id === id ? { ...one, refusal } : one)) });
  }

  private replaceMessages(session: string, messages: Message[], more: boolean): void {
    if (session !== this.state.session) return;
    this.update({ messages, more, loading: false });
    for (const { id } of messages) this.discard(id);
    if (!messages.length) this.update({ details: null });
  }

  private update(changes: Partial<ChatState>): void {
    this.state = { ...this.state, ...changes };
    this.saving ??= setTimeout(this.save, SAVE_AFTER_MS);
    for (const listener of this.listeners) listener();
  }
}
