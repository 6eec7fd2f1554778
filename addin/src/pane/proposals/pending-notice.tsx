import { Button } from "@fluentui/react-components";
import { Notice } from "../parts/layout";
import { useChat, usePane } from "../services";
import { useProposals } from "./provider";

/** For the views that hide the chat, whose reply stands still until the user decides. */
export function PendingNotice() {
  const { show } = usePane();
  const open = useChat().session;
  const pending = useProposals().find(({ session, status }) => session === open && status === "pending");
  if (!pending) return null;
  const review = (
    <Button size="small" onClick={() => show("chat")}>
      Review
    </Button>
  );
  return (
    <div role="status">
      <Notice title="An edit waits for your approval:" action={review}>
        {pending.summary}
      </Notice>
    </div>
  );
}
