import { FluentProvider } from "@fluentui/react-components";
import { type Ref, useEffect, useSyncExternalStore } from "react";
import { noteRemoved } from "../sync/removal";
import css from "./app.module.css";
import { ChatCache } from "./chat/cache";
import { useKeptFocus } from "./parts/kept-focus";
import { Page } from "./parts/layout";
import type { Link, Pane } from "./services";
import { Banners } from "./status/banners";
import { blockingScreen } from "./status/screens";
import { colorScheme, useHostTheme } from "./theme";
import { Workspace } from "./workspace";

interface AppProps {
  link: Link;
  ref: Ref<Pane>;
}

export function App(props: AppProps) {
  const theme = useHostTheme();
  const element = useKeptFocus();
  return (
    <FluentProvider theme={theme} className={css.provider} applyStylesToPortals={false}>
      <div ref={element} className={css.pane} style={{ colorScheme: colorScheme(theme) }}>
        <Stage {...props} />
      </div>
    </FluentProvider>
  );
}

function Stage({ link, ref }: AppProps) {
  const status = useSyncExternalStore(link.sync.status.subscribe, link.sync.status.get);
  const id = status.workbook?.id;
  const deleted = status.connection === "deleted";
  useEffect(() => {
    if (!id || !deleted) return;
    noteRemoved(id);
    new ChatCache(id).forget();
  }, [id, deleted]);

  const screen = blockingScreen(status, link.sync);
  if (screen) return <Page>{screen}</Page>;
  return id ? <Workspace key={id} link={link} id={id} ref={ref} /> : <Banners sync={link.sync} />;
}
