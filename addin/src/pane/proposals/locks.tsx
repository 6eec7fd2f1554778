import { Button } from "@fluentui/react-components";
import { DismissRegular, LockClosedRegular } from "@fluentui/react-icons";
import type { Locks as Locked } from "../../protocol";
import { formatRange } from "../../workbook/addresses";
import { useAction } from "../parts/action";
import { CellLink } from "../parts/cell-link";
import { IconButton, Item, List, Problem, Row, Section } from "../parts/layout";
import { Loaded, useMirrorVersion, useResource } from "../parts/resource";
import { usePane } from "../services";

export function Locks() {
  const { hub, sync, workbook, workbookPath } = usePane();
  const path = `${workbookPath}/locks`;
  const resource = useResource<Locked>(path, useMirrorVersion());
  const { run, busy, error } = useAction();

  function change(next: (locks: string[]) => Promise<string[]> | string[]) {
    run(async () => {
      // Locks follow their cells, so the list is fetched again once the hub knows where those are now.
      await sync.beforeQuestion();
      await hub.send("PUT", path, { locks: await next((await hub.get<Locked>(path)).locks) });
      resource.reload();
    });
  }

  function lock(wholeSheet: boolean) {
    change(async (locks) => {
      const { sheetName, areas } = await workbook.selection();
      if (!wholeSheet && !areas.length) throw new Error("Select the cells to lock first.");
      return [...locks, ...(wholeSheet ? [sheetName] : areas.map((area) => formatRange(sheetName, area)))];
    });
  }

  return (
    <Section title="Locks" hint="The assistant can read these, but cannot change them in any mode.">
      <Loaded resource={resource}>
        {({ locks }) =>
          locks.length > 0 && (
            <List label="Locked ranges and sheets">
              {locks.map((locked) => (
                <Item
                  key={locked}
                  icon={<LockClosedRegular />}
                  actions={
                    <IconButton
                      label={`Unlock ${locked}`}
                      icon={<DismissRegular />}
                      onClick={() => change((all) => all.filter((each) => each !== locked))}
                    />
                  }
                >
                  <CellLink range={locked} />
                </Item>
              ))}
            </List>
          )
        }
      </Loaded>
      <Row>
        <Button size="small" disabledFocusable={busy} onClick={() => lock(false)}>
          Lock the selection
        </Button>
        <Button size="small" disabledFocusable={busy} onClick={() => lock(true)}>
          Lock this sheet
        </Button>
      </Row>
      <Problem>{error}</Problem>
    </Section>
  );
}
