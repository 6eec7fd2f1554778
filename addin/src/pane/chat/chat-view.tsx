import { Button } from "@fluentui/react-components";
import { ArrowDownRegular } from "@fluentui/react-icons";
import { useCallback, useEffect, useState } from "react";
import { Composer } from "../composer/composer";
import { Help } from "../composer/help";
import { IconButton } from "../parts/layout";
import { Loading } from "../parts/resource";
import { useChat, usePane } from "../services";
import { SessionBar } from "../sessions/session-bar";
import { Announcer } from "./announcer";
import css from "./chat.module.css";
import { isBusy, unsentOf } from "./chats";
import { useFollowEnd } from "./follow";
import { Question, UnsentQuestion } from "./question";
import { Reply, Working } from "./reply";
import { hasReceipt } from "./transcript";
import { Welcome } from "./welcome";

export function ChatView() {
  const { chats, warn } = usePane();
  const chat = useChat();
  const { scroller, atEnd, follow, hold } = useFollowEnd();
  const [receipt, setReceipt] = useState<string | null>(null);
  const [helping, setHelping] = useState(false);
  const unsent = unsentOf(chat);
  const last = chat.messages.at(-1);

  const newestUnsent = unsent.at(-1)?.question.id;
  useEffect(() => void (newestUnsent && follow()), [newestUnsent, follow]);
  useEffect(() => void (chat.session && follow()), [chat.session, follow]);

  // A look-up arrives whole, so nobody has read its beginning on the way.
  const lookUp = last?.lookup && last.status === "complete" && last.id;
  useEffect(() => {
    if (!lookUp) return;
    hold();
    [...scroller.current!.querySelectorAll("article")].at(-2)?.scrollIntoView({ block: "start" });
  }, [lookUp, hold, scroller]);

  const retry = useCallback(() => chats.askAgain(), [chats]);
  const showReceipt = useCallback(
    (id: string | null) => {
      hold();
      setReceipt(id);
    },
    [hold],
  );

  function showLatestReceipt() {
    const reply = chat.messages.findLast(hasReceipt);
    if (reply) showReceipt(reply.id);
    else warn(new Error("No model has answered in this chat yet."));
  }

  return (
    <>
      <SessionBar />
      <div className={css.scroller} ref={scroller} role="log" aria-label="Conversation" aria-live="off" tabIndex={0}>
        <div className={css.messages}>
          {chat.more && (
            <Button className={css.earlier} size="small" onClick={() => void chats.loadEarlier().catch(warn)}>
              Show earlier messages
            </Button>
          )}
          {!last && !unsent.length && (chat.loading ? <Loading /> : <Welcome />)}
          {chat.messages.map((message) =>
            message.role === "user" ? (
              <Question key={message.id} question={message} />
            ) : (
              <Reply
                key={message.id}
                reply={message}
                onRetry={message === last && !isBusy(chat) ? retry : undefined}
                showsReceipt={message.id === receipt}
                onReceipt={showReceipt}
              />
            ),
          )}
          {last?.role === "user" && <Working />}
          {unsent.map((one) => (
            <UnsentQuestion key={one.question.id} {...one} />
          ))}
        </div>
      </div>
      {!atEnd && last && (
        <div className={css.toEnd}>
          <IconButton label="Go to the latest" appearance="secondary" icon={<ArrowDownRegular />} onClick={follow} />
        </div>
      )}
      <Announcer />
      {helping && <Help onClose={() => setHelping(false)} />}
      <Composer onHelp={() => setHelping(true)} onContext={showLatestReceipt} />
    </>
  );
}
