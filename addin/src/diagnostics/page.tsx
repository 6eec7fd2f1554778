import { Button, Link, ProgressBar } from "@fluentui/react-components";
import { useState } from "react";
import { useAction } from "../pane/parts/action";
import { Hint, Page, Problem, Row, Section } from "../pane/parts/layout";
import { failedWith } from "../workbook/workbook";
import { Check } from "./check";
import css from "./diagnostics.module.css";
import { STEPS } from "./steps";

export function Diagnostics() {
  const [check] = useState(() => new Check());
  /** An index into the steps, or one past them for the report. */
  const [place, setPlace] = useState<number | null>(null);
  const { busy, error, run } = useAction();
  const step = place === null ? undefined : STEPS[place];
  const report = JSON.stringify(check.report, null, 2);

  const attempt = (task: () => Promise<void>) => () =>
    run(() =>
      task().catch((failure: unknown) => {
        throw failedWith(failure, "cell_edit_mode") ? new Error("Press Enter in Excel, then try again.") : failure;
      }),
    );

  async function goTo(index: number): Promise<void> {
    const next = STEPS[index];
    await (next ? check.prepare(next) : check.finish());
    setPlace(index);
  }

  return (
    <Page>
      <h1 className={css.title}>Check this Excel</h1>
      {place === null && (
        <>
          <p>
            Versions of Excel differ in which changes they announce. This check asks you to make {STEPS.length} small
            edits, and records what Excel reports. It takes about five minutes.
          </p>
          <Hint>
            It adds two sheets and removes them at the end, which clears the undo history, so use an empty workbook. The
            report holds no cell contents, and is sent nowhere.
          </Hint>
          <Row>
            <Button
              appearance="primary"
              disabledFocusable={busy}
              onClick={attempt(() => check.start().then(() => goTo(0)))}
            >
              Start
            </Button>
          </Row>
        </>
      )}
      {place !== null && step && (
        <Section title={step.title} hint={`Step ${place + 1} of ${STEPS.length}`}>
          <ProgressBar value={place} max={STEPS.length} aria-label="Steps done" />
          <p aria-live="polite">{step.instruction}</p>
          <Row>
            <Button
              appearance="primary"
              disabledFocusable={busy}
              onClick={attempt(() => check.observe(step).then(() => goTo(place + 1)))}
            >
              Done
            </Button>
            <Button disabledFocusable={busy} onClick={attempt(() => goTo(place + 1))}>
              Skip
            </Button>
            <Button appearance="subtle" disabledFocusable={busy} onClick={attempt(() => goTo(STEPS.length))}>
              Finish now
            </Button>
          </Row>
        </Section>
      )}
      {place === STEPS.length && (
        <Section title="Report" hint="Attach it to a bug report about changes that Gridmate missed.">
          <textarea className={css.report} aria-label="Report" readOnly value={report} />
          <Row>
            <Button appearance="primary" onClick={attempt(() => navigator.clipboard.writeText(report))}>
              Copy
            </Button>
          </Row>
        </Section>
      )}
      <Problem>{error}</Problem>
      {!step && <Link href={`/taskpane${location.search}`}>Back to Gridmate</Link>}
    </Page>
  );
}
