import { Button } from "@fluentui/react-components";
import { useState } from "react";
import type { Timeline } from "../../protocol";
import { Notice } from "../parts/layout";
import { useResource } from "../parts/resource";
import { useChat, usePane, useStatus } from "../services";
import { isEmpty, summarise } from "./report";

/** Greets a reopened workbook with what the sync found, until the user has looked or asked. */
export function AwayNotice({ looking }: { looking: boolean }) {
  const { workbookPath, show } = usePane();
  const { connection, progress } = useStatus();
  const { session, unsent } = useChat();
  const [seen, setSeen] = useState(false);
  if ((looking || unsent.length) && !seen) setSeen(true);

  const due = !seen && connection === "online" && progress === null;
  const away = useResource<Timeline>(due ? `${workbookPath}/changes?session=${session}` : null).data?.away;
  if (!away || isEmpty(away)) return null;

  const actions = (
    <>
      <Button size="small" onClick={() => show("changes")}>
        See what changed
      </Button>
      <Button size="small" appearance="subtle" onClick={() => setSeen(true)}>
        Dismiss
      </Button>
    </>
  );
  return (
    <Notice title="While you were away:" action={actions}>
      {summarise(away)}.
    </Notice>
  );
}
