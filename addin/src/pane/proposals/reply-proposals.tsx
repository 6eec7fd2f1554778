import { Button } from "@fluentui/react-components";
import { ArrowClockwiseRegular, ArrowUndoRegular } from "@fluentui/react-icons";
import type { Message, Proposal } from "../../protocol";
import { isOpen } from "../../writes/writer";
import { isBusy } from "../chat/chats";
import { useAction } from "../parts/action";
import { Problem, Row } from "../parts/layout";
import { useChat, usePane } from "../services";
import { Card } from "./card";
import { useProposals, useWriter } from "./provider";
import { canUndo } from "./statuses";

const ASK_AGAIN = "Propose that change again, for the workbook as it is now.";

export function ReplyProposals({ reply }: { reply: Message }) {
  const proposals = useProposals()
    .filter((proposal) => proposal.reply === reply.id)
    .sort((a, b) => a.created_at - b.created_at);
  if (!proposals.length) return null;
  const settled = reply.status !== "streaming" && !proposals.some(isOpen);
  return (
    <>
      {proposals.map((proposal) => (
        <Card key={proposal.id} proposal={proposal} />
      ))}
      {settled && <NextSteps reply={reply} proposals={proposals} />}
    </>
  );
}

function NextSteps({ reply, proposals }: { reply: Message; proposals: Proposal[] }) {
  const writer = useWriter();
  const { chats } = usePane();
  const chat = useChat();
  const { run, busy, error } = useAction();
  const undoable = canUndo(proposals);
  const last = proposals.at(-1)!;
  const fellThrough = !last.undo && (last.status === "expired" || last.status === "failed");
  const canAskAgain = fellThrough && chat.messages.at(-1)?.id === reply.id && !isBusy(chat);
  if (!undoable && !canAskAgain) return null;
  return (
    <>
      <Row>
        {canAskAgain && (
          <Button size="small" icon={<ArrowClockwiseRegular />} onClick={() => chats.ask(ASK_AGAIN)}>
            Ask again
          </Button>
        )}
        {undoable && (
          <Button
            size="small"
            icon={<ArrowUndoRegular />}
            disabledFocusable={busy}
            onClick={() => run(() => writer.undo(reply.id))}
          >
            Undo these edits
          </Button>
        )}
      </Row>
      <Problem>{error}</Problem>
    </>
  );
}
