import { Button } from "@fluentui/react-components";
import { useState } from "react";
import type { Blocks } from "../../protocol";
import { count } from "../format";
import { Notice } from "../parts/layout";
import { useResource } from "../parts/resource";
import { usePane, useStatus } from "../services";

/** Offers a Save As copy what was remembered about its original. */
export function CopyOffer() {
  const { hub, workbookPath, warn } = usePane();
  const { copiedFrom: original, connection } = useStatus();
  const [answered, setAnswered] = useState(false);
  const due = original && !answered && connection === "online";
  const { blocks = [] } = useResource<Blocks>(due ? `/api/workbooks/${original}/blocks` : null).data ?? {};
  const offered = blocks.filter(({ scope, status }) => scope === "workbook" && status === "active");
  if (!offered.length) return null;

  const accept = () =>
    void hub.send("POST", `${workbookPath}/blocks/copy`, { original }).then(() => setAnswered(true), warn);
  const actions = (
    <>
      <Button size="small" onClick={accept}>
        Bring them along
      </Button>
      <Button size="small" appearance="subtle" onClick={() => setAnswered(true)}>
        Start afresh
      </Button>
    </>
  );
  return (
    <Notice title="Keep the original's memory?" action={actions}>
      Gridmate remembers {count(offered.length, "fact or rule", "facts and rules")} about the workbook that this is a
      copy of.
    </Notice>
  );
}
