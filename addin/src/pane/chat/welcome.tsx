import { Button } from "@fluentui/react-components";
import { TableSparkleRegular } from "@fluentui/react-icons";
import { Blank, Notice } from "../parts/layout";
import { usePane, useStatus } from "../services";
import css from "./chat.module.css";

const STARTERS = ["What does this workbook do?", "Explain the selected cell", "What changed, and what did it move?"];

export function Welcome() {
  const { chats, show } = usePane();
  const { welcome } = useStatus();
  return (
    <Blank
      icon={<TableSparkleRegular />}
      title="Ask about this workbook"
      text="Gridmate follows your edits, and checks each figure that it cites against its cell."
    >
      <div className={css.starters}>
        {STARTERS.map((question) => (
          <Button key={question} onClick={() => chats.ask(question)}>
            {question}
          </Button>
        ))}
        <Button onClick={() => show("changes")}>See why an output moved</Button>
        <Button onClick={() => show("audit")}>Audit the workbook</Button>
        {welcome?.models.length === 0 && (
          <Notice title="No model is set up.">
            Questions get a look-up of the matching cells. For full answers, set <code>GRIDMATE_API_KEY</code> on the
            hub and restart it.
          </Notice>
        )}
      </div>
    </Blank>
  );
}
