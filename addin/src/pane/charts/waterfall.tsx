import type { ReactNode } from "react";
import type { Bridge, BridgeStep } from "../../protocol";
import { CellLink } from "../parts/cell-link";
import { Fold, Hint, Notice } from "../parts/layout";
import { Tag } from "../parts/tag";
import { type BarRow, Bars } from "./bars";
import css from "./charts.module.css";
import { Figure, nameOf, Table } from "./figure";
import { asInCell, asMove } from "./numbers";

const CELLS_LINKED = 2;
/** More would push the end of the waterfall out of the pane. The table below it has them all. */
const MOST_BARS = 7;
/** A move smaller than this share of the totals would be a sliver on an axis from zero. */
const LEAST_SHARE_OF_AXIS = 0.4;

export function Waterfall({ bridge }: { bridge: Bridge }) {
  const { old: before, new: after, format, reason, cell, notes } = bridge;
  const title = `Why ${nameOf(bridge)} moved`;
  const why = reason && <Notice tone="warning">{reason}</Notice>;
  if (before === null || after === null) {
    return (
      <Figure title={nameOf(bridge)} cell={cell} notes={notes}>
        <p>
          From {asInCell(before, format)} to {asInCell(after, format)}.
        </p>
        {why}
      </Figure>
    );
  }
  if (before === after && !bridge.steps.length) {
    return (
      <Figure title={`${nameOf(bridge)} did not move`} cell={cell} notes={notes}>
        <p>It is {asInCell(after, format)} in both versions.</p>
        {why}
      </Figure>
    );
  }
  return (
    <Figure title={before === after ? `${nameOf(bridge)} ends where it began` : title} cell={cell} notes={notes}>
      <Steps bridge={bridge} before={before} after={after} />
      {why}
      {bridge.steps.length > 1 && <Alone bridge={bridge} />}
    </Figure>
  );
}

function Steps({ bridge, before, after }: { bridge: Bridge; before: number; after: number }) {
  const { steps, unexplained, format } = bridge;
  const step = resolution(bridge);
  const levels = [before];
  const moves: BarRow[] = [];
  function addBar(text: ReactNode, share: number) {
    const from = levels.at(-1)!;
    const to = from + share;
    moves.push({ text, spans: [{ from, to, tone: to > from ? "rise" : "fall" }] });
    levels.push(to);
  }

  const smaller = smallerSteps(steps);
  for (const cause of steps.filter((each) => !smaller.includes(each))) {
    addBar(<Cause step={cause} share={asMove(cause.share, format, step)} />, cause.share);
  }
  if (smaller.length) {
    const share = smaller.reduce((sum, each) => sum + each.share, 0);
    addBar(<Amount label={`${smaller.length} smaller causes`} amount={asMove(share, format, step)} />, share);
  }
  if (unexplained !== 0) {
    const text = <Amount label="Unexplained" amount={asMove(unexplained, format, step)} />;
    moves.push({ text, spans: [{ from: levels.at(-1)!, to: after, tone: "unexplained" }] });
  }

  const domain = domainOf([...levels, after]);
  const [least, most] = domain;
  const origin = Math.min(Math.max(0, least), most);
  const total = (label: string, value: number): BarRow => ({
    text: <Amount label={<strong>{label}</strong>} amount={asInCell(value, format, step)} />,
    spans: [{ from: origin, to: value, tone: "total" }],
  });
  const rows = [total("Before", before), ...moves, total("After", after)];
  return (
    <>
      <Bars rows={rows} domain={domain} baseline={before} format={format} />
      <Hint>
        In all, {asMove(after - before, format, step)}.{origin !== 0 && " The axis does not start at zero."}
      </Hint>
    </>
  );
}

/** Those that share one bar. A lost formula keeps its own, however little it moves. */
function smallerSteps(steps: BridgeStep[]): BridgeStep[] {
  const largestFirst = [...steps].sort((a, b) => Math.abs(b.share) - Math.abs(a.share));
  const smaller = largestFirst.slice(MOST_BARS - 1).filter(({ kind }) => kind !== "overwritten");
  return smaller.length > 1 ? smaller : [];
}

/** Every figure shows the largest part of the move to two digits at least. */
function resolution({ steps, unexplained }: Bridge): number {
  return Math.max(Math.abs(unexplained), ...steps.map(({ share }) => Math.abs(share))) / 10;
}

function domainOf(levels: number[]): [number, number] {
  const least = Math.min(...levels);
  const most = Math.max(...levels);
  const span = most - least;
  const fromZero: [number, number] = [Math.min(least, 0), Math.max(most, 0)];
  if (span === 0 || span >= LEAST_SHARE_OF_AXIS * (fromZero[1] - fromZero[0])) return fromZero;
  return least > 0 ? [least - span / 2, most] : [least, most + span / 2];
}

function Amount({ label, amount }: { label: ReactNode; amount: string }) {
  return (
    <p className={css.line}>
      <span>{label}</span> <strong>{amount}</strong>
    </p>
  );
}

function Cause({ step: { kind, label, description, cells }, share }: { step: BridgeStep; share: string }) {
  return (
    <>
      <Amount label={label} amount={share} />
      <p className={css.details}>
        <span>{description}</span>
        {cells.slice(0, CELLS_LINKED).map((range) => (
          <CellLink key={range} range={range} />
        ))}
        {cells.length > CELLS_LINKED && <span>and {(cells.length - CELLS_LINKED).toLocaleString()} more</span>}
        {kind === "overwritten" && <Tag tone="warning">Formula overwritten</Tag>}
      </p>
    </>
  );
}

function Alone({ bridge }: { bridge: Bridge }) {
  const { steps, format, method } = bridge;
  const step = resolution(bridge);
  return (
    <Fold summary="Each edit on its own">
      <Table label="Each edit on its own">
        <thead>
          <tr>
            <th scope="col">Edit</th>
            <th scope="col">Alone</th>
            <th scope="col">Share</th>
          </tr>
        </thead>
        <tbody>
          {steps.map(({ label, alone, share }, at) => (
            <tr key={at}>
              <th scope="row">{label}</th>
              <td>{asMove(alone, format, step)}</td>
              <td>{asMove(share, format, step)}</td>
            </tr>
          ))}
        </tbody>
      </Table>
      <Hint>
        Edits act on each other, so their effects alone need not sum to the move. A share is an edit’s mean effect over{" "}
        {method === "sampled" ? "a sample of the orders" : "every order"} in which they could be made.
      </Hint>
    </Fold>
  );
}
