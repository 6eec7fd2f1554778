import type { Delta, Message, StepUpdate } from "../../protocol";

function replaceOrAdd<T extends { id: string }>(items: T[], item: T): T[] {
  return items.some(({ id }) => id === item.id)
    ? items.map((old) => (old.id === item.id ? item : old))
    : [...items, item];
}

function extend(reply: Message, frame: Delta | StepUpdate): Message {
  if (frame.type === "step") return { ...reply, steps: replaceOrAdd(reply.steps ?? [], frame.step) };
  if (frame.type === "thinking") return { ...reply, thinking: (reply.thinking ?? "") + frame.text };
  return { ...reply, text: reply.text + frame.text };
}

/** A reply may announce itself by its first delta or step. */
function beginReply(messages: Message[], { session, id }: Delta | StepUpdate): Message {
  const question = messages.at(-1);
  const place = { seq: (question?.seq ?? 0) + 1, reply_to: question?.id, created_at: Date.now() / 1000 };
  return { type: "message", session, id, role: "assistant", text: "", status: "streaming", ...place };
}

/** The messages after one frame of their session. Those that it does not touch stay the same objects. */
export function withFrame(messages: Message[], frame: Message | Delta | StepUpdate): Message[] {
  if (frame.type === "message") {
    // News of a message above the loaded page would otherwise leave a hole below it.
    if (frame.seq < (messages[0]?.seq ?? 0)) return messages;
    return replaceOrAdd(messages, frame).sort((a, b) => a.seq - b.seq);
  }
  const reply = messages.findLast(({ id }) => id === frame.id) ?? beginReply(messages, frame);
  return reply.status === "streaming" ? replaceOrAdd(messages, extend(reply, frame)) : messages;
}

export function isAnswering(messages: Message[]): boolean {
  const last = messages.at(-1);
  return last !== undefined && (last.role === "user" || last.status === "streaming");
}

/** A look-up, or the answer to `/remember`, ends well without any use of a model. */
export function hasReceipt({ role, status, usage }: Message): boolean {
  return role === "assistant" && status !== "streaming" && (status !== "complete" || Boolean(usage));
}
