import { Field, Select } from "@fluentui/react-components";
import type { Session, SessionOptions } from "../../protocol";
import { dollars } from "../format";
import { Columns, Hint, Section } from "../parts/layout";
import { useResource } from "../parts/resource";
import { useChat, usePane, useStatus } from "../services";

type Option = Exclude<keyof SessionOptions, "pins" | "advisors">;
type Choices<K extends Option> = [value: SessionOptions[K], label: string][];

const BUDGETS = [2_000, 4_000, 8_000, 12_000, 16_000, 24_000, 48_000, 100_000];

function budgets(standard: number | undefined, chosen: number | null | undefined): [number | null, string][] {
  const sizes = [...new Set([...BUDGETS, ...(chosen == null ? [] : [chosen])])].sort((a, b) => a - b);
  const labelled = sizes.map((size): [number, string] => [size, size.toLocaleString()]);
  return [[null, standard === undefined ? "Default" : `${standard.toLocaleString()} (default)`], ...labelled];
}

export function ChatSettings() {
  const { welcome } = useStatus();
  const { session, options, messages } = useChat();
  const last = messages.at(-1);
  const details = useResource<Session>(last ? `/api/sessions/${session}` : null, `${last?.id} ${last?.status}`).data;
  const [standard = "None is set up", ...others] = welcome?.models ?? ["Default"];
  return (
    <Section title="This chat" action={details && <Hint>Cost so far: {dollars(details.dollars)}</Hint>}>
      <OptionField
        option="model"
        label="Model"
        choices={[[null, standard], ...others.map((model): [string, string] => [model, model])]}
      />
      <Columns>
        <OptionField
          option="effort"
          label="Effort"
          choices={[
            [null, "Default"],
            ["low", "Low"],
            ["medium", "Medium"],
            ["high", "High"],
            ["xhigh", "Very high"],
            ["max", "Highest"],
          ]}
        />
        <OptionField
          option="length"
          label="Reply length"
          choices={[
            ["normal", "Normal"],
            ["brief", "Brief"],
            ["detailed", "Detailed"],
          ]}
        />
      </Columns>
      <Columns>
        <OptionField
          option="context_tokens"
          label="Workbook tokens"
          choices={budgets(welcome?.context_tokens, options.context_tokens)}
        />
        <OptionField
          option="history_tokens"
          label="History tokens"
          choices={budgets(welcome?.history_tokens, options.history_tokens)}
        />
      </Columns>
      <OptionField
        option="history"
        label="Earlier talk"
        choices={[
          ["recall", "Recent turns, summary and recall"],
          ["recent", "Recent turns only"],
        ]}
      />
    </Section>
  );
}

/** The first choice is what holds while the option is not set. */
function OptionField<K extends Option>({ option, label, choices }: { option: K; label: string; choices: Choices<K> }) {
  const { chats, warn } = usePane();
  const value = useChat().options[option];
  const chosen = Math.max(
    0,
    choices.findIndex(([choice]) => choice === value),
  );
  return (
    <Field label={label}>
      <Select
        value={chosen}
        onChange={(_, data) => void chats.setOptions({ [option]: choices[Number(data.value)]![0] }).catch(warn)}
      >
        {choices.map(([, name], at) => (
          <option key={at} value={at}>
            {name}
          </option>
        ))}
      </Select>
    </Field>
  );
}
