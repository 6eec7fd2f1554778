import { Link } from "@fluentui/react-components";
import { ComposeRegular, HistoryRegular } from "@fluentui/react-icons";
import type { SessionLinks, SessionName } from "../../protocol";
import { IconButton } from "../parts/layout";
import { useResource } from "../parts/resource";
import { useChat, usePane } from "../services";
import css from "./sessions.module.css";

export function SessionBar() {
  const { chats, show } = usePane();
  const { session, details, messages } = useChat();
  const settled = messages.findLast(({ role, status }) => role === "assistant" && status !== "streaming");
  const links = useResource<SessionLinks>(settled ? `/api/sessions/${session}/links` : null, settled?.id).data;
  const title = details?.title ?? messages[0]?.text.slice(0, 200) ?? "New chat";
  return (
    <div className={css.bar}>
      <div>
        <h2 title={title}>{title}</h2>
        <IconButton label="All chats" icon={<HistoryRegular />} onClick={() => show("sessions")} />
        <IconButton label="New chat" icon={<ComposeRegular />} onClick={() => chats.startNew()} />
      </div>
      <Related lead="Refers to" sessions={links?.refers_to} />
      <Related lead="Referred to by" sessions={links?.referred_to_by} />
    </div>
  );
}

function Related({ lead, sessions = [] }: { lead: string; sessions?: SessionName[] }) {
  const { chats } = usePane();
  if (!sessions.length) return null;
  return (
    <p className={css.related}>
      {lead}
      {sessions.map(({ id, number, title }) => (
        <Link key={id} title={title} onClick={() => chats.open(id)}>
          @{number} {sessions.length < 3 && title}
        </Link>
      ))}
    </p>
  );
}
