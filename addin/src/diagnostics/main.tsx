import { FluentProvider } from "@fluentui/react-components";
import { createRoot } from "react-dom/client";
import { Page, Problem } from "../pane/parts/layout";
import { useHostTheme } from "../pane/theme";
import { findObstacle } from "../workbook/office/ready";
import css from "./diagnostics.module.css";
import { Diagnostics } from "./page";

function Frame({ obstacle }: { obstacle: string | null }) {
  return (
    <FluentProvider theme={useHostTheme()} className={css.frame}>
      <main>
        {obstacle ? (
          <Page>
            <Problem>{obstacle}</Problem>
          </Page>
        ) : (
          <Diagnostics />
        )}
      </main>
    </FluentProvider>
  );
}

void findObstacle().then((obstacle) =>
  createRoot(document.getElementById("root")!).render(<Frame obstacle={obstacle} />),
);
