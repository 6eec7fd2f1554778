import { Button, Checkbox, Link } from "@fluentui/react-components";
import { useEffect, useState } from "react";
import { forgetAllChats } from "../chat/cache";
import { useAction } from "../parts/action";
import { Confirm } from "../parts/confirm";
import { Problem, Row, Section } from "../parts/layout";
import { usePane, useStatus } from "../services";
import { forgetToken, pairedToken } from "../signin/token";

export function DataSettings() {
  const { hub, workbookPath } = usePane();
  const { workbook } = useStatus();
  const exporting = useAction();
  const [deleting, setDeleting] = useState(false);

  const exportButton = (label: string, format: string, name: string) => (
    <Button
      size="small"
      disabledFocusable={exporting.busy}
      onClick={() => exporting.run(() => hub.download(`/api/export?format=${format}&workbook=${workbook?.id}`, name))}
    >
      {label}
    </Button>
  );
  return (
    <Section title="This workbook's chats and memory">
      <Row>
        {exportButton("Export as Markdown", "markdown", "gridmate.md")}
        {exportButton("Export as JSON", "json", "gridmate.json")}
        <Button size="small" onClick={() => setDeleting(true)}>
          Remove from the hub
        </Button>
      </Row>
      <Problem>{exporting.error}</Problem>
      {deleting && (
        <Confirm
          title="Remove this workbook?"
          action="Remove"
          onConfirm={() => hub.send("DELETE", workbookPath)}
          onClose={() => setDeleting(false)}
        >
          The hub erases its copy of {workbook?.name}, with its changes, chats, documents and memory, for good. Your
          Excel file stays as it is.
        </Confirm>
      )}
    </Section>
  );
}

export function HubSettings() {
  const { welcome } = useStatus();

  function signOut() {
    forgetToken();
    // The chat saves itself as the page goes, so this must come after it.
    window.addEventListener("pagehide", forgetAllChats);
    location.reload();
  }

  const signOutButton = pairedToken() && (
    <Button size="small" onClick={signOut}>
      Sign out
    </Button>
  );
  return (
    <Section title="Hub" hint={welcome ? `${location.host}, as ${welcome.user}` : location.host} action={signOutButton}>
      {typeof Office !== "undefined" && (
        <>
          {Office.context.requirements.isSetSupported("SharedRuntime", "1.1") && <StartWithWorkbook />}
          <Link href={`/diagnostics${location.search}`}>Check how this Excel reports changes</Link>
        </>
      )}
    </Section>
  );
}

/** Excel keeps this choice in the file, so it is the user's to make. */
function StartWithWorkbook() {
  const { warn } = usePane();
  const [on, setOn] = useState(false);
  const { load, none } = Office.StartupBehavior;
  useEffect(() => void Office.addin.getStartupBehavior().then((now) => setOn(now === load), warn), [load, warn]);
  return (
    <Checkbox
      label="Start tracking when this workbook opens"
      checked={on}
      onChange={() => void Office.addin.setStartupBehavior(on ? none : load).then(() => setOn(!on), warn)}
    />
  );
}
