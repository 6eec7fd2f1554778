import { Checkbox } from "@fluentui/react-components";
import { useState } from "react";
import { Confirm } from "../parts/confirm";
import { Checks, Section } from "../parts/layout";
import { usePane, useStatus } from "../services";

export function SheetSettings() {
  const { sync } = usePane();
  const { sheets } = useStatus();
  const [excluding, setExcluding] = useState<string | null>(null);
  return (
    <Section title="Sheets that Gridmate may read" hint="The cells of a sheet without a tick never leave Excel.">
      <Checks>
        {sheets.map(({ name, excludedBy }) => (
          <Checkbox
            key={name}
            label={excludedBy === "admin" ? `${name} (excluded by your admin)` : name}
            disabled={excludedBy === "admin"}
            checked={!excludedBy}
            onChange={(_, { checked }) => (checked ? sync.setExcluded(name, false) : setExcluding(name))}
          />
        ))}
      </Checks>
      {excluding !== null && (
        <Confirm
          title={`Exclude ${excluding}?`}
          action="Exclude"
          onConfirm={async () => sync.setExcluded(excluding, true)}
          onClose={() => setExcluding(null)}
        >
          The hub erases this sheet's cells and their history. Figures that other sheets derive from it stay, and so do
          earlier replies.
        </Confirm>
      )}
    </Section>
  );
}
