import { createRoot } from "react-dom/client";

const WAITING = { marginTop: "40vh", textAlign: "center", font: "16px system-ui", color: "#616161" } as const;

// The grid's code takes some seconds to load, and the page should not be blank meanwhile.
const root = createRoot(document.getElementById("root")!);
root.render(<p style={WAITING}>Starting the Gridmate playground…</p>);
import("./playground").then(
  ({ Playground }) => root.render(<Playground />),
  () => root.render(<p style={WAITING}>The playground did not load. Check that the hub is running, and reload.</p>),
);
