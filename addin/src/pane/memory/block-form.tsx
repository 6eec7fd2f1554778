import { Checkbox, Field, Input, Select, Textarea } from "@fluentui/react-components";
import { useState } from "react";
import type { Block, NewBlock } from "../../protocol";
import { Confirm } from "../parts/confirm";
import { Checks, Columns } from "../parts/layout";
import { usePane, useStatus } from "../services";

/** In the order in which they are listed. */
export const BLOCK_TYPES: Record<Block["type"], { label: string; standing?: true }> = {
  requirement: { label: "Requirement", standing: true },
  guideline: { label: "Guideline", standing: true },
  fact: { label: "Fact" },
  insight: { label: "Insight" },
  note: { label: "Note" },
  question: { label: "Question" },
};

const IMPORTANCE = ["Lowest", "Low", "Normal", "High", "Highest"];
const BLANK: Required<NewBlock> = {
  type: "fact",
  content: "",
  importance: 3,
  pinned: false,
  scope: "workbook",
  expires_at: null,
};

/** The Swedish locale writes a local date as a date input wants it. */
const toDateInput = (seconds: number | null) => (seconds ? new Date(seconds * 1000).toLocaleDateString("sv") : "");
const endOfDay = (date: string) => new Date(`${date}T23:59:59`).getTime() / 1000 || null;

interface BlockFormProps {
  /** Absent for a new one. */
  block?: Block;
  onSaved: () => void;
  onClose: () => void;
}

export function BlockForm({ block, onSaved, onClose }: BlockFormProps) {
  const { hub, workbookPath } = usePane();
  const workbook = useStatus().workbook?.id;
  const [changes, setChanges] = useState<Partial<NewBlock>>({});
  const change = (more: Partial<NewBlock>) => setChanges({ ...changes, ...more });
  const fields = { ...(block ?? BLANK), ...changes };

  async function save() {
    if (block)
      await hub.send(
        "PATCH",
        `/api/blocks/${block.id}`,
        changes.scope === "workbook" ? { ...changes, workbook } : changes,
      );
    else await hub.send("POST", `${workbookPath}/blocks`, fields);
    onSaved();
  }

  return (
    <Confirm
      title={block ? "Edit memory" : "Add to memory"}
      action="Save"
      disabled={!fields.content.trim()}
      onConfirm={save}
      onClose={onClose}
    >
      <Field label="What to remember">
        <Textarea
          rows={3}
          maxLength={2000}
          value={fields.content}
          onChange={(_, { value }) => change({ content: value })}
        />
      </Field>
      <Columns>
        <Field label="Type">
          <Select value={fields.type} onChange={(_, { value }) => change({ type: value as Block["type"] })}>
            {Object.entries(BLOCK_TYPES).map(([type, { label }]) => (
              <option key={type} value={type}>
                {label}
              </option>
            ))}
          </Select>
        </Field>
        <Field label="Importance">
          <Select value={fields.importance} onChange={(_, { value }) => change({ importance: Number(value) })}>
            {IMPORTANCE.map((label, at) => (
              <option key={label} value={at + 1}>
                {label}
              </option>
            ))}
          </Select>
        </Field>
      </Columns>
      <Field label="Use until (optional)">
        <Input
          type="date"
          max="2200-12-31"
          defaultValue={toDateInput(block?.expires_at ?? null)}
          onChange={(_, { value }) => change({ expires_at: endOfDay(value) })}
        />
      </Field>
      <Checks>
        <Checkbox
          label="Send with every question"
          disabled={BLOCK_TYPES[fields.type].standing}
          checked={BLOCK_TYPES[fields.type].standing ?? fields.pinned}
          onChange={(_, { checked }) => change({ pinned: checked === true })}
        />
        <Checkbox
          label="Use in all my workbooks"
          checked={fields.scope === "user"}
          onChange={(_, { checked }) => change({ scope: checked ? "user" : "workbook" })}
        />
      </Checks>
    </Confirm>
  );
}
