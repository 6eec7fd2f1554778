import { Field, Input } from "@fluentui/react-components";
import { ChatMultipleRegular } from "@fluentui/react-icons";
import { useState } from "react";
import type { Session, Sessions } from "../../protocol";
import { count, when } from "../format";
import { Confirm } from "../parts/confirm";
import { BackBar, Blank, Hint, Item, List, Page, Row } from "../parts/layout";
import { MoreMenu } from "../parts/more-menu";
import { Loaded, useResource } from "../parts/resource";
import { Pager, Search, usePagedSearch } from "../parts/search";
import { Tag } from "../parts/tag";
import { useChat, usePane } from "../services";
import css from "./sessions.module.css";

export function SessionsView() {
  const { workbookPath, show } = usePane();
  const search = usePagedSearch();
  const listed = useResource<Sessions>(`${workbookPath}/sessions?${search.query}`);
  return (
    <>
      <BackBar title="All chats" onBack={() => show("chat")} />
      <Page>
        <Search label="Search chats" value={search.typed} onChange={search.setTyped} />
        <Loaded resource={listed}>
          {({ sessions, more }) =>
            sessions.length || search.narrowed ? (
              <>
                <List label="Chats">
                  {sessions.map((session) => (
                    <SessionItem key={session.id} session={session} onChange={listed.reload} />
                  ))}
                </List>
                {!sessions.length && <Hint>No chat matches.</Hint>}
                <Pager search={search} more={more} />
              </>
            ) : (
              <Blank
                icon={<ChatMultipleRegular />}
                title="No chats yet"
                text="Each chat about this workbook is kept here."
              />
            )
          }
        </Loaded>
      </Page>
    </>
  );
}

function SessionItem({ session, onChange }: { session: Session; onChange: () => void }) {
  const { chats, hub, show } = usePane();
  const isOpen = useChat().session === session.id;
  const [dialog, setDialog] = useState<"rename" | "delete" | null>(null);
  const [title, setTitle] = useState("");
  const path = `/api/sessions/${session.id}`;

  function open() {
    chats.open(session.id, session);
    show("chat");
  }

  function beginRenaming() {
    setTitle(session.title);
    setDialog("rename");
  }

  async function rename() {
    chats.describe(session.id, await hub.send<Session>("PATCH", path, { title: title.trim() }));
    onChange();
  }

  async function remove() {
    await hub.send("DELETE", path);
    chats.describe(session.id, null);
    onChange();
  }

  const actions = { Rename: beginRenaming, Delete: () => setDialog("delete") };
  return (
    <Item actions={<MoreMenu label={`More for ${session.title}`} actions={actions} />}>
      <button type="button" className={css.open} aria-current={isOpen} onClick={open}>
        <span>{session.title}</span>
        <small>
          @{session.number} · {when(session.updated_at)} · {count(session.messages, "message")}
        </small>
      </button>
      {session.tags.length > 0 && (
        <Row>
          {session.tags.map((tag) => (
            <Tag key={tag}>{tag}</Tag>
          ))}
        </Row>
      )}
      {dialog === "rename" && (
        <Confirm
          title="Rename chat"
          action="Rename"
          disabled={!title.trim()}
          onConfirm={rename}
          onClose={() => setDialog(null)}
        >
          <Field label="Title">
            <Input value={title} maxLength={200} onChange={(_, { value }) => setTitle(value)} />
          </Field>
        </Confirm>
      )}
      {dialog === "delete" && (
        <Confirm title="Delete this chat?" action="Delete" onConfirm={remove} onClose={() => setDialog(null)}>
          “{session.title}” goes for good, and so does what Gridmate remembered from it.
        </Confirm>
      )}
    </Item>
  );
}
