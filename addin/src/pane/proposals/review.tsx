import { Button, Checkbox, Field, Input } from "@fluentui/react-components";
import { useState } from "react";
import type { Proposal } from "../../protocol";
import { count } from "../format";
import { useAction } from "../parts/action";
import { Form, Hint, Notice, Problem, Row } from "../parts/layout";
import { usePane } from "../services";
import { AddressesAfter } from "./addresses";
import { Changes } from "./changes";
import { EditDetails } from "./edit";
import css from "./proposals.module.css";
import { useWriter } from "./provider";

/** The preview of a pending proposal, and the user's decision on it. */
export function Review({ proposal }: { proposal: Proposal }) {
  const { id, session, client, edits, expected = [], unforeseen } = proposal;
  const writer = useWriter();
  const { sync } = usePane();
  const { run, busy, error } = useAction();
  const [unticked, setUnticked] = useState<ReadonlySet<number>>(new Set());
  const [reason, setReason] = useState<string | null>(null);

  // Later addresses count on an insert or a new sheet, so those edits fall with it.
  const fallen = edits.findIndex((edit, index) => edit.structural && unticked.has(index));
  const hasFallen = (index: number) => fallen >= 0 && index > fallen;
  const accept = [...edits.keys()].filter((index) => !unticked.has(index) && !hasFallen(index));
  const whole = accept.length === edits.length;
  const warned = accept.filter((index) => edits[index]?.warnings?.length || unmetNeeds(index).length).length;

  function unmetNeeds(index: number): string[] {
    if (!accept.includes(index)) return [];
    const unmet = edits[index]?.needs?.filter((need) => !accept.includes(need.edit)) ?? [];
    return unmet.map((need) => need.message);
  }

  function toggle(index: number) {
    const next = new Set(unticked);
    if (!next.delete(index)) next.add(index);
    setUnticked(next);
  }

  async function apply() {
    // The hub should first hear of anything that the user has just changed.
    await sync.beforeQuestion();
    await writer.decide(id, { accept });
  }

  const hearsReason = Boolean(session || client);

  function reject() {
    if (hearsReason) setReason("");
    else run(() => writer.decide(id, { accept: [] }));
  }

  return (
    <>
      <ul className={css.edits}>
        {edits.map((edit, index) => (
          <li key={index}>
            {edits.length > 1 ? (
              <Checkbox
                className={css.tick}
                label={edit.description}
                checked={accept.includes(index)}
                disabled={hasFallen(index)}
                onChange={() => toggle(index)}
              />
            ) : !edit.cells?.length || edit.structural ? (
              <p>{edit.description}</p>
            ) : null}
            {index === fallen && index < edits.length - 1 && (
              <Notice tone="warning">The edits below count on this one, so they are left out with it.</Notice>
            )}
            {unmetNeeds(index).length > 0 && <Notice tone="warning">{unmetNeeds(index).join(" ")}</Notice>}
            <AddressesAfter proposal={proposal} edits={index}>
              <EditDetails edit={edit} />
            </AddressesAfter>
          </li>
        ))}
      </ul>
      {whole && expected.length > 0 && (
        <AddressesAfter proposal={proposal} edits={edits.length}>
          <Changes title="Expected to move" cells={expected} first={3} />
        </AddressesAfter>
      )}
      {accept.length > 0 && (unforeseen || (!whole && expected.length > 0)) && (
        <Hint>Outputs may move. How far has not been worked out.</Hint>
      )}
      {edits.length > 1 && warned > 0 && (
        // In a long list, the warning itself may be out of sight.
        <Notice tone="warning">{count(warned, "edit above carries", "edits above carry")} a warning.</Notice>
      )}
      {reason === null ? (
        <Row>
          <Button
            appearance="primary"
            size="small"
            disabled={!accept.length}
            disabledFocusable={busy}
            onClick={() => run(apply)}
          >
            {whole ? "Apply" : `Apply ${accept.length} of ${edits.length}`}
          </Button>
          <Button size="small" disabledFocusable={busy} onClick={reject}>
            {hearsReason ? "Reject…" : "Reject"}
          </Button>
        </Row>
      ) : (
        <Form onSubmit={() => run(() => writer.decide(id, { accept: [], reason }))}>
          <Field size="small" label="Tell the assistant why (optional)">
            <Input
              autoFocus
              maxLength={2000}
              value={reason}
              onChange={(_, { value }) => setReason(value)}
              onKeyDown={({ key }) => key === "Escape" && setReason(null)}
            />
          </Field>
          <Row>
            <Button type="submit" appearance="primary" size="small" disabledFocusable={busy}>
              Reject
            </Button>
            <Button size="small" onClick={() => setReason(null)}>
              Back
            </Button>
          </Row>
        </Form>
      )}
      <Problem>{error}</Problem>
    </>
  );
}
