/**
 * Works out which rows and columns were inserted and deleted between two versions of a sheet.
 *
 * A constant that occurs once in each version is a landmark. Where the landmarks of neighbouring lines have moved by
 * different amounts, lines came or went between them.
 */

import { type Shift, WHOLE_SHEET } from "../workbook/addresses";

/** With a smaller share of its lines found again and in order, the sheet was replaced or sorted. */
const LEAST_IN_ORDER = 0.75;
const MOST_SHIFTS = 40;

export interface FilledCell {
  row: number;
  column: number;
  /** Its value as text, or null if it has a formula. */
  constant: string | null;
}

type Axis = "row" | "column";
type Landmarks = Map<string, FilledCell>;

interface Move {
  from: number;
  to: number;
}

/** To be applied in order. The cells of each version must be in reading order within each row and each column. */
export function shiftsBetween(before: FilledCell[], after: FilledCell[]): Shift[] {
  const [old, now] = [landmarks(before), landmarks(after)];
  return (["row", "column"] as const).flatMap((axis) => {
    const moves = withoutStrays(longestInOrder(lineMoves(axis, old, now)));
    const lines = Math.min(...[old, now].map((each) => new Set(Array.from(each.values(), (cell) => cell[axis])).size));
    if (moves.length < LEAST_IN_ORDER * lines) return [];
    const shifts = explain(axis, moves, likenesses(axis, before), likenesses(axis, after));
    return shifts.length <= MOST_SHIFTS ? shifts : [];
  });
}

function landmarks(cells: FilledCell[]): Landmarks {
  const [found, repeated] = [new Map<string, FilledCell>(), new Set<string>()];
  for (const cell of cells) {
    if (cell.constant === null) continue;
    if (found.has(cell.constant)) repeated.add(cell.constant);
    found.set(cell.constant, cell);
  }
  for (const constant of repeated) found.delete(constant);
  return found;
}

/** For each old line, the new line that most of its landmarks are in. */
function lineMoves(axis: Axis, old: Landmarks, now: Landmarks): Move[] {
  const votes = new Map<number, Map<number, number>>();
  for (const [constant, cell] of old) {
    const to = now.get(constant)?.[axis];
    if (to === undefined) continue;
    const counts = votes.get(cell[axis]) ?? new Map<number, number>();
    votes.set(cell[axis], counts.set(to, (counts.get(to) ?? 0) + 1));
  }
  return Array.from(votes, ([from, counts]) => {
    const [to] = [...counts].reduce((best, each) => (each[1] > best[1] ? each : best));
    return { from, to };
  }).sort((one, other) => one.from - other.from);
}

/** The longest run of moves, not always adjacent, that keep their order. This is patience sorting. */
function longestInOrder(moves: Move[]): Move[] {
  const [ends, previous] = [new Array<Move>(), new Map<Move, Move | undefined>()];
  for (const move of moves) {
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((ends[middle]?.to ?? 0) < move.to) low = middle + 1;
      else high = middle;
    }
    previous.set(move, ends[low - 1]);
    ends[low] = move;
  }
  const found: Move[] = [];
  for (let move = ends.at(-1); move; move = previous.get(move)) found.push(move);
  return found.reverse();
}

/** One line that has moved between two that stayed together was cut and pasted. */
function withoutStrays(moves: Move[]): Move[] {
  return moves.filter((move, index) => {
    const [before, after] = [moves[index - 1], moves[index + 1]];
    return !after || offset(before) !== offset(after) || offset(move) === offset(after);
  });
}

function offset(move: Move | undefined): number {
  return move ? move.to - move.from : 0;
}

/** What each line holds, apart from where its cells are and what its formulas say. */
function likenesses(axis: Axis, cells: FilledCell[]): Map<number, string> {
  const lines = new Map<number, string>();
  for (const cell of cells) lines.set(cell[axis], `${lines.get(cell[axis]) ?? ""}${cell.constant ?? "="}\x1f`);
  return lines;
}

/** A shift goes at the first line, between two landmarks, that is no longer like the one that stood there. */
function explain(axis: Axis, moves: Move[], before: Map<number, string>, after: Map<number, string>): Shift[] {
  return moves.flatMap((move, index): Shift[] => {
    const last = moves[index - 1] ?? { from: 0, to: 0 };
    const count = offset(move) - offset(last);
    if (!count) return [];
    const latest = Math.min(move.to, move.to - count);
    let first = last.to + 1;
    while (first < latest && before.get(first - offset(last)) === after.get(first)) first++;
    const end = first + Math.abs(count) - 1;
    const edges = axis === "row" ? { top: first, bottom: end } : { left: first, right: end };
    return [{ op: count > 0 ? "insert" : "delete", area: { ...WHOLE_SHEET, ...edges } }];
  });
}
