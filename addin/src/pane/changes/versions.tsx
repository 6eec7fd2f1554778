/** The dialogs that name a version, and that choose what to compare with. */

import { Button, Field, Input, Select } from "@fluentui/react-components";
import { ArrowUploadRegular } from "@fluentui/react-icons";
import { useRef, useState } from "react";
import type { KeptVersion, KeptVersions, VersionName } from "../../protocol";
import { caption, day, timeOfDay } from "../format";
import { Confirm } from "../parts/confirm";
import { Hint, Problem, Row } from "../parts/layout";
import { Loaded, useResource } from "../parts/resource";
import { usePane, useStatus } from "../services";
import type { Sides } from "./comparing";

const MIB = 1024 * 1024;
const LONGEST_NAME = 100;

export const AUTHORS: Record<NonNullable<KeptVersion["author"]>, string> = {
  user: "You",
  coauthor: "A co-author",
  assistant: "Gridmate",
  away: "While you were away",
  unknown: "Author unknown",
  load: "First upload",
  reload: "A newer file",
};

export interface Naming {
  /** Without it, the workbook as it is when the user confirms. */
  version?: number;
  name?: string | null;
}

export function NameVersion({
  naming,
  onNamed,
  onClose,
}: {
  naming: Naming;
  onNamed: () => void;
  onClose: () => void;
}) {
  const { hub, sync, workbookPath } = usePane();
  const [name, setName] = useState(naming.name ?? "");

  async function latest() {
    await sync.beforeQuestion();
    return (await hub.get<KeptVersions>(`${workbookPath}/versions`)).version;
  }

  async function save() {
    const version = naming.version ?? (await latest());
    await hub.send("PUT", `${workbookPath}/versions/${version}/name`, { name } satisfies VersionName);
    onNamed();
  }

  return (
    <Confirm title="Name this version" action="Save" disabled={!name.trim()} onConfirm={save} onClose={onClose}>
      <Field label="Name" hint="Such as “Sent to the bank”. You can then compare with it, or go back to it.">
        <Input maxLength={LONGEST_NAME} value={name} onChange={(_, { value }) => setName(value)} />
      </Field>
    </Confirm>
  );
}

export function ChooseComparison({ onChoose, onClose }: { onChoose: (sides: Sides) => void; onClose: () => void }) {
  const { workbookPath } = usePane();
  const kept = useResource<KeptVersions>(`${workbookPath}/versions`);
  const [picked, setPicked] = useState<number>();
  const earlier = kept.data?.versions.filter(({ version }) => version < kept.data!.version) ?? [];
  const named = earlier.filter(({ name }) => name);
  const unnamed = earlier.filter(({ name }) => !name);
  const from = picked ?? (named[0] ?? unnamed[0])?.version;

  const group = (label: string, versions: KeptVersion[]) =>
    versions.length > 0 && (
      <optgroup label={label}>
        {versions.map((each) => (
          <option key={each.version} value={each.version}>
            {describe(each)}
          </option>
        ))}
      </optgroup>
    );
  const versions = (
    <Field label="An earlier version">
      <Select value={from} onChange={(_, { value }) => setPicked(Number(value))}>
        {group("Named", named)}
        {group("Recent", unnamed)}
      </Select>
    </Field>
  );
  return (
    <Confirm
      title="Compare with"
      action="Compare"
      disabled={from === undefined}
      onConfirm={async () => onChoose({ from: from! })}
      onClose={onClose}
    >
      <Loaded resource={kept}>{() => (earlier.length ? versions : <p>There is no earlier version yet.</p>)}</Loaded>
      <ChooseFile onChoose={(file) => onChoose({ file, fileIs: "old" })} />
    </Confirm>
  );
}

function describe({ version, at, author, name, asked }: KeptVersion): string {
  const title = name ?? `Version ${version}`;
  // The version that a question rests on is often a check that found nothing, and so has no author.
  const by = !name && author && author !== "unknown" && AUTHORS[author];
  return caption(title, `${day(at)} ${timeOfDay(at)}`, by, asked && "asked about");
}

function ChooseFile({ onChoose }: { onChoose: (file: File) => void }) {
  const limit = useStatus().welcome?.limits.upload_bytes ?? Infinity;
  const picker = useRef<HTMLInputElement>(null);
  const [problem, setProblem] = useState<string | null>(null);

  function take(input: HTMLInputElement) {
    const file = input.files?.[0];
    // Otherwise the same file could not be chosen a second time.
    input.value = "";
    if (!file) return;
    if (file.size <= limit) onChoose(file);
    else setProblem(`The hub takes up to ${Math.floor(limit / MIB)} MB. Use the command gridmate compare instead.`);
  }

  return (
    <>
      <Row>
        <Button icon={<ArrowUploadRegular />} onClick={() => picker.current?.click()}>
          Another file…
        </Button>
        <input
          ref={picker}
          type="file"
          accept=".xlsx,.xlsm,.xls,.xlsb,.ods,.csv,.tsv"
          aria-label="File to compare with"
          hidden
          onChange={({ target }) => take(target)}
        />
      </Row>
      <Hint>The hub reads the file for this comparison, and does not keep it.</Hint>
      <Problem>{problem}</Problem>
    </>
  );
}
