import type { MessageContext } from "../../protocol";
import { CopyButton } from "../parts/copy-button";
import { Fold, Hint, Row } from "../parts/layout";
import css from "./receipt.module.css";

type Json = Record<string, unknown>;

/** Text stands as it was sent. Any other block of the Messages API is shown as JSON. */
function textOf(content: unknown): string {
  if (typeof content === "string") return content;
  if (Array.isArray(content)) return content.map(textOf).join("\n");
  const block = (content ?? {}) as Json;
  if (block.type === "text") return textOf(block.text);
  return block.type === "tool_result" ? textOf(block.content) : JSON.stringify(block, null, 1);
}

function transcriptOf(messages: unknown): string {
  return ((messages ?? []) as Json[])
    .map(({ role, content }) => `── ${String(role)} ──\n${textOf(content)}`)
    .join("\n\n");
}

export function Prompt({ request, steps }: Required<Pick<MessageContext, "request" | "steps">>) {
  const parts = {
    "System prompt": textOf(request.system ?? ""),
    Messages: transcriptOf(request.messages),
    Tools: textOf(request.tools ?? ""),
    "Tool calls and results": transcriptOf(steps),
  };
  return (
    <div className={css.prompt}>
      {Object.entries(parts).map(
        ([label, text]) =>
          text && (
            <Fold key={label} summary={label} open={label === "System prompt"}>
              <pre role="group" aria-label={label} tabIndex={0}>
                {text}
              </pre>
            </Fold>
          ),
      )}
      <Row>
        <CopyButton label="Copy the request" text={() => JSON.stringify(request, null, 2)} />
        <Hint>The whole request, as JSON</Hint>
      </Row>
    </div>
  );
}
