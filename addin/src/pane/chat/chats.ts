import type { Cancel, Chat, Message, Messages, ServerFrame, Session, SessionOptions, Sessions } from "../../protocol";
import { randomId } from "../../sync/hashes";
import type { Sync } from "../../sync/sync";
import type { Hub } from "../hub";
import { ChatCache, type Mode, type Transcript } from "./cache";
import { isAnswering, withFrame } from "./transcript";

const SAVE_AFTER_MS = 400;
const MIRROR_BEHIND = "may be behind Excel: some recent changes were not yet read";

export type ChatLink = Pick<Sync, "status" | "send" | "subscribe" | "beforeQuestion">;

/** A question that the hub has not yet stored. */
export interface Unsent {
  question: Chat;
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
  return { session, details: null, messages: [], loading: false, more: false, options: {} };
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
    const composer = { draft: this.cache.draft(), mode: this.cache.mode() };
    this.state = { ...emptySession(unsent[0]?.question.session ?? this.placeholder), ...cached, ...composer, unsent };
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
    this.cache.saveDraft(this.state.draft);
  };

  setMode(mode: Mode): void {
    this.cache.saveMode(mode);
    this.update({ mode });
  }

  setDraft(draft: string): void {
    this.update({ draft });
  }

  /** Settings carry over. Pins and advisors belong to the topic, and do not. */
  startNew(): void {
    this.show({ ...emptySession(), options: { ...this.state.options, pins: [], advisors: [] } });
  }

  open(session: string, details: Session | null = null): void {
    if (session === this.state.session) return;
    this.show({ ...emptySession(session), details, options: details?.options ?? {}, loading: true });
  }

  /** Takes what the hub says of a session, or its deletion as null. */
  describe(session: string, details: Session | null): void {
    if (!details) unsentOf({ ...this.state, session }).forEach(({ question }) => this.discard(question.id));
    if (session !== this.state.session) return;
    if (details) this.update({ details, options: details.options });
    else this.startNew();
  }

  async setOptions(changes: SessionOptions): Promise<void> {
    const { session, options: before, messages, details } = this.state;
    const options = { ...before, ...changes };
    this.update({ options });
    if (!details && !messages.length) return;
    try {
      await this.hub.send("PATCH", `/api/sessions/${session}`, { options });
    } catch (error) {
      if (this.state.options === options) this.update({ options: before });
      throw error;
    }
  }

  async loadEarlier(): Promise<void> {
    const first = this.state.messages[0];
    if (!first) return;
    const page = await this.hub.get<Messages>(`/api/sessions/${first.session}/messages?before=${first.seq}`);
    if (this.state.messages[0]?.id !== first.id) return;
    this.update({ messages: [...page.messages, ...this.state.messages], more: page.more });
  }

  /** A question that is asked again keeps the selection of the `earlier` one, since "this cell" means that. */
  ask(text: string, earlier?: Pick<Chat, "selection">): void {
    const { session, messages, details, options, mode, loading } = this.state;
    const status = this.sync.status.get();
    const { selection } = earlier ?? status;
    const question: Chat = { type: "chat", id: randomId(), session, text, mode, selection, metadata: describeClient() };
    if (!details && !messages.length && !loading) question.options = options;
    this.cache.keepUnsent(question);
    this.update({ unsent: [...this.state.unsent, { question }] });
    this.save();
    if (status.connection === "online") void this.deliver([question], { justAsked: !earlier });
  }

  askAgain(): void {
    const latest = this.state.messages.findLast(({ role }) => role === "user");
    if (latest) this.ask(latest.text, latest);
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

  private show(session: Partial<ChatState>): void {
    this.update(session);
    this.save();
    this.sync.send({ type: "open", session: this.state.session });
  }

  private resume(user: string): void {
    if (this.cache.changeUser(user)) {
      this.update({ ...emptySession(this.placeholder), unsent: [], draft: "", mode: "approve" });
      this.cache.forget();
    }
    if (this.isUndecided()) void this.openLatest();
    this.sync.send({ type: "open", session: this.state.session });
    if (this.unsentCancel && this.sync.send(this.unsentCancel)) this.unsentCancel = null;
    void this.deliver(this.state.unsent.filter(({ refusal }) => !refusal).map(({ question }) => question));
  }

  private isUndecided(): boolean {
    const { session, messages, unsent, options } = this.state;
    return session === this.placeholder && !messages.length && !unsent.length && !Object.keys(options).length;
  }

  /** On a device that is new to the workbook, the user goes on where they left off on another. */
  private async openLatest(): Promise<void> {
    const listed = await this.hub.get<Sessions>(`/api/workbooks/${this.workbook}/sessions?limit=1`).catch(() => null);
    const latest = listed?.sessions[0];
    if (latest && this.isUndecided()) this.open(latest.id, latest);
  }

  private async deliver(questions: Chat[], { justAsked = false } = {}): Promise<void> {
    if (!questions.length) return;
    const upToDate = await this.sync.beforeQuestion();
    // Excel may not have announced the selection. A question that has waited keeps the one that it was asked with.
    const fresh = justAsked ? { selection: this.sync.status.get().selection } : {};
    for (const { question, refusal } of this.state.unsent) {
      const metadata = upToDate ? question.metadata : { ...question.metadata, mirror: MIRROR_BEHIND };
      if (questions.includes(question) && !refusal) this.sync.send({ ...question, ...fresh, metadata });
    }
  }

  private receive(frame: ServerFrame): void {
    switch (frame.type) {
      case "welcome":
        return this.resume(frame.user);
      case "error":
        return this.refuse(frame.id, frame.message);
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
