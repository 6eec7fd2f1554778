/** What the chat keeps in the browser, so that a reload shows it at once and loses no question. */
import type { Chat, Message, Session, SessionOptions } from "../../protocol";
import * as storage from "../../storage";

export const CACHED_WORKBOOKS = 10;
export const CACHED_CHARS = 100_000;

export type Mode = NonNullable<Chat["mode"]>;

export interface Transcript {
  session: string;
  details: Session | null;
  messages: Message[];
  /** The session's, or those that its first question will give it. */
  options: SessionOptions;
}

interface Saved extends Transcript {
  savedAt: number;
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

function hasText(value: unknown): boolean {
  return isRecord(value) && typeof value.id === "string" && typeof value.text === "string";
}

function readSaved(key: string): Saved | null {
  const saved = storage.read(key);
  const sound = isRecord(saved) && typeof saved.session === "string" && Array.isArray(saved.messages);
  return sound && (saved.messages as unknown[]).every(hasText) ? (saved as unknown as Saved) : null;
}

function transcriptsNewestFirst(): string[] {
  const dated = storage.keysUnder("chat.transcript.").map((key) => ({ key, at: readSaved(key)?.savedAt ?? 0 }));
  return dated.sort((a, b) => b.at - a.at).map(({ key }) => key);
}

/** Transcripts can be fetched again, so they give way, oldest first, when storage is full. */
function writeMakingRoom(key: string, value: unknown): boolean {
  if (storage.write(key, value)) return true;
  return transcriptsNewestFirst()
    .reverse()
    .some((oldest) => {
      storage.remove(oldest);
      return storage.write(key, value);
    });
}

function newestThatFit(messages: Message[]): Message[] {
  let room = CACHED_CHARS;
  const tooOld = messages.findLastIndex((message) => (room -= JSON.stringify(message).length) < 0);
  return messages.slice(tooOld + 1);
}

export function forgetAllChats(): void {
  storage.keysUnder("chat.").forEach(storage.remove);
}

export class ChatCache {
  constructor(private readonly workbook: string) {}

  transcript(): Transcript | null {
    return readSaved(`chat.transcript.${this.workbook}`);
  }

  saveTranscript({ session, details, messages, options }: Transcript): void {
    const key = `chat.transcript.${this.workbook}`;
    const saved: Saved = { session, details, options, messages: newestThatFit(messages), savedAt: Date.now() };
    if (!writeMakingRoom(key, saved)) storage.write(key, { ...saved, messages: [] });
    if (storage.keysUnder("chat.transcript.").length <= CACHED_WORKBOOKS) return;
    const others = transcriptsNewestFirst().filter((other) => other !== key);
    others.slice(CACHED_WORKBOOKS - 1).forEach(storage.remove);
  }

  /** Each question has a key of its own, so that two panes on one workbook cannot overwrite each other's. */
  unsent(): Chat[] {
    return storage.keysUnder(`chat.unsent.${this.workbook}.`).map(storage.read).filter(hasText) as Chat[];
  }

  keepUnsent(question: Chat): void {
    writeMakingRoom(`chat.unsent.${this.workbook}.${question.id}`, question);
  }

  dropUnsent(id: string): void {
    storage.remove(`chat.unsent.${this.workbook}.${id}`);
  }

  draft(): string {
    const draft = storage.read(`chat.draft.${this.workbook}`);
    return typeof draft === "string" ? draft : "";
  }

  saveDraft(text: string): void {
    if (text) writeMakingRoom(`chat.draft.${this.workbook}`, text.slice(0, CACHED_CHARS));
    else storage.remove(`chat.draft.${this.workbook}`);
  }

  mode(): Mode {
    const mode = storage.read(`chat.mode.${this.workbook}`);
    return mode === "ask" || mode === "auto" ? mode : "approve";
  }

  saveMode(mode: Mode): void {
    writeMakingRoom(`chat.mode.${this.workbook}`, mode);
  }

  /** Notes who is signed in, and says whether what is kept here is somebody else's. */
  changeUser(user: string): boolean {
    const before = storage.read(`chat.user.${this.workbook}`);
    writeMakingRoom(`chat.user.${this.workbook}`, user);
    return before !== null && before !== user;
  }

  forget(): void {
    for (const { id } of this.unsent()) this.dropUnsent(id);
    storage.remove(`chat.transcript.${this.workbook}`);
    storage.remove(`chat.mode.${this.workbook}`);
    this.saveDraft("");
  }
}
