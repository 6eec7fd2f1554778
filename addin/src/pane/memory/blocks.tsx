import { Button } from "@fluentui/react-components";
import { AddRegular, LightbulbRegular, PinFilled, PinRegular } from "@fluentui/react-icons";
import { type ReactNode, useState } from "react";
import type { Block, BlockPatch, Blocks } from "../../protocol";
import { caption, day } from "../format";
import { Confirm } from "../parts/confirm";
import { Blank, Fold, Hint, IconButton, Item, List, Row, Section } from "../parts/layout";
import { MoreMenu } from "../parts/more-menu";
import { Loaded, useResource, useSettled } from "../parts/resource";
import { Search } from "../parts/search";
import { usePane } from "../services";
import { BLOCK_TYPES, BlockForm } from "./block-form";
import type { JobQueue } from "./jobs";
import css from "./memory.module.css";

const IN_VIEW = 25;

const SOURCES: Record<Block["source"], string> = {
  manual: "Added by you",
  chat: "From a chat",
  document: "From a document",
  import: "From an imported chat",
};

const hasExpired = ({ expires_at: at }: Block) => at !== null && at * 1000 < Date.now();
const isRetired = (block: Block) => block.status === "superseded" || hasExpired(block);

export function BlockList({ jobs }: { jobs: JobQueue }) {
  const { workbookPath } = usePane();
  const [typed, setTyped] = useState("");
  const [adding, setAdding] = useState(false);
  const query = new URLSearchParams({ search: useSettled(typed.trim()) });
  const listed = useResource<Blocks>(`${workbookPath}/blocks?${query}`, jobs.revision);
  return (
    <>
      <div className={css.toolbar}>
        <Search label="Search memory" value={typed} onChange={setTyped} />
        <Button icon={<AddRegular />} onClick={() => setAdding(true)}>
          Add
        </Button>
      </div>
      <Loaded resource={listed}>
        {({ blocks }) => {
          if (blocks.length) return <Groups blocks={blocks} onChange={listed.reload} />;
          if (typed) return <Hint>Nothing matches.</Hint>;
          return (
            <Blank
              icon={<LightbulbRegular />}
              title="Nothing remembered yet"
              text="Add the rules and facts that Gridmate should keep in mind, such as “USD thousands, June year end”."
            />
          );
        }}
      </Loaded>
      {adding && <BlockForm onSaved={listed.reload} onClose={() => setAdding(false)} />}
    </>
  );
}

function Groups({ blocks, onChange }: { blocks: Block[]; onChange: () => void }) {
  const byId = new Map(blocks.map((block) => [block.id, block]));
  const list = (some: Block[]): ReactNode => (
    <>
      <List>
        {some.slice(0, IN_VIEW).map((block) => (
          <BlockItem key={block.id} block={block} replaced={byId.get(block.replaces ?? "")} onChange={onChange} />
        ))}
      </List>
      {some.length > IN_VIEW && <Fold summary={`${some.length - IN_VIEW} more`}>{list(some.slice(IN_VIEW))}</Fold>}
    </>
  );
  const current = blocks.filter((block) => !isRetired(block));
  const suggested = current.filter(({ status }) => status === "suggested");
  const retired = blocks.filter(isRetired);
  return (
    <>
      {suggested.length > 0 && (
        <Section title="Suggested" hint="Not used until you accept them.">
          {list(suggested)}
        </Section>
      )}
      {Object.entries(BLOCK_TYPES).map(([type, { label, standing }]) => {
        const active = current.filter((block) => block.type === type && block.status === "active");
        return (
          active.length > 0 && (
            <Section key={type} title={`${label}s`} hint={standing && "Sent with every question."}>
              {list(active)}
            </Section>
          )
        );
      })}
      {retired.length > 0 && <Fold summary={`Replaced or expired (${retired.length})`}>{list(retired)}</Fold>}
    </>
  );
}

function BlockItem({ block, replaced, onChange }: { block: Block; replaced?: Block; onChange: () => void }) {
  const { hub, warn } = usePane();
  const [dialog, setDialog] = useState<"edit" | "delete" | null>(null);
  const { content, status, pinned, expires_at: expiry } = block;
  const path = `/api/blocks/${block.id}`;
  const patch = (changes: BlockPatch) => void hub.send("PATCH", path, changes).then(onChange, warn);
  const remove = () => hub.send("DELETE", path).then(onChange);

  const actions = (
    <>
      {status === "active" && !BLOCK_TYPES[block.type]?.standing && (
        <IconButton
          label="Send with every question"
          aria-pressed={pinned}
          icon={pinned ? <PinFilled /> : <PinRegular />}
          onClick={() => patch({ pinned: !pinned })}
        />
      )}
      <MoreMenu
        label={`More for ${content.slice(0, 40)}`}
        actions={{
          ...(status === "superseded" && { "Bring back": () => patch({ status: "active" }) }),
          Edit: () => setDialog("edit"),
          Delete: () => setDialog("delete"),
        }}
      />
    </>
  );
  const facts = caption(
    status !== "active" && BLOCK_TYPES[block.type]?.label,
    SOURCES[block.source],
    day(block.created_at),
    block.scope === "user" && "All workbooks",
    expiry !== null && `${hasExpired(block) ? "Expired" : "Until"}: ${day(expiry)}`,
  );
  return (
    <Item actions={actions}>
      <p className={css.content} dir="auto">
        {content}
      </p>
      {replaced && <Hint>{`${status === "suggested" ? "Would replace" : "Replaced"} “${replaced.content}”`}</Hint>}
      {block.link ? (
        <Fold summary={facts}>
          <Origin block={block} link={block.link} />
        </Fold>
      ) : (
        <Hint>{facts}</Hint>
      )}
      {status === "suggested" && (
        <Row>
          <Button size="small" appearance="primary" onClick={() => patch({ status: "active" })}>
            Accept
          </Button>
          <Button size="small" onClick={() => void remove().catch(warn)}>
            Dismiss
          </Button>
        </Row>
      )}
      {dialog === "edit" && <BlockForm block={block} onSaved={onChange} onClose={() => setDialog(null)} />}
      {dialog === "delete" && (
        <Confirm title="Forget this?" action="Forget" onConfirm={remove} onClose={() => setDialog(null)}>
          “{content}”
        </Confirm>
      )}
    </Item>
  );
}

function Origin({ block, link }: { block: Block; link: NonNullable<Block["link"]> }) {
  const { chats, show } = usePane();

  function openChat() {
    chats.open(link.id);
    show("chat");
  }

  return (
    <blockquote className={css.origin}>
      {link.quote && <p>“{link.quote}”</p>}
      <Hint>{caption(link.title, link.page != null && `page ${link.page}`)}</Hint>
      {/* A block for all workbooks may come from another workbook's chat, which this pane cannot open. */}
      {block.source === "chat" && block.scope === "workbook" && (
        <Button size="small" onClick={openChat}>
          Open the chat
        </Button>
      )}
    </blockquote>
  );
}
