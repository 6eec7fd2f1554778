/** Finds citations and cell references in a reply, and turns them into elements that the pane can make clickable. */
import type { Emphasis, Nodes, PhrasingContent, Root } from "mdast";
import { findAndReplace } from "mdast-util-find-and-replace";
import { parseRange } from "../../workbook/addresses";

const SHEET = String.raw`(?:'(?:[^'\n]|''){1,62}'|[\p{L}\p{N}_.]{1,31})`;
const CELL = String.raw`\$?[A-Za-z]{1,3}\$?\d{1,7}`;
const AREA = String.raw`(?:${CELL}(?::${CELL})?|\$?[A-Z]{1,3}:\$?[A-Z]{1,3}|\$?\d{1,7}:\$?\d{1,7})`;
const REFERENCE = new RegExp(String.raw`(?<![\p{L}\p{N}_.&\]-])${SHEET}!${AREA}(?![\p{L}\p{N}_])`, "gu");
const MARK = /\[\[([^[\]\n]*)\]\]/g;
const UNFINISHED_MARK = /\[\[[^\]\n]{0,200}\]?$/;

// Markdown would read the `*`, `_` and `|` inside a mark, so each stands aside as a number between private characters.
const STAND_IN = /\uE000(\d+)\uE001/g;
const PRIVATE = /[\uE000\uE001]/g;

/** One `[[Inputs!B4=9.5%]]`. The hub judges each of them, in the same order. */
export interface Mark {
  cell: string;
  quoted: string;
}

export function setMarksAside(text: string, streaming: boolean): { source: string; marks: Mark[] } {
  const marks: Mark[] = [];

  function standIn(whole: string, inside: string): string {
    const [, cell, quoted] = /^((?:\s*'.*?'!)?[^=]*)=(.*)$/s.exec(inside) ?? [];
    if (cell === undefined || quoted === undefined) return parseRange(inside)?.sheet ? inside : whole;
    marks.push({ cell: cell.trim(), quoted: quoted.trim() });
    return `\uE000${marks.length - 1}\uE001`;
  }

  const finished = streaming ? text.replace(UNFINISHED_MARK, "") : text;
  return { source: finished.replace(PRIVATE, "\uFFFD").replace(MARK, standIn), marks };
}

function spellOut(source: string, marks: Mark[]): string {
  return source.replace(STAND_IN, (_, at: string) => {
    const mark = marks[Number(at)];
    return mark ? `${mark.quoted} (${mark.cell})` : "";
  });
}

/** The reply as it should be pasted or read aloud. */
export function withoutMarks(text: string): string {
  const { source, marks } = setMarksAside(text, false);
  return spellOut(source, marks);
}

/** Becomes `<data value>` for a reference, or `<cite id>` for a mark. Markdown itself makes neither. */
function element(name: "data" | "cite", properties: Record<string, string>): Emphasis {
  return { type: "emphasis", children: [], data: { hName: name, hProperties: properties } };
}

function reference(text: string): PhrasingContent | false {
  return parseRange(text) !== null && element("data", { value: text });
}

/** Models like to put a reference in backticks. Other code keeps its text, with marks spelled out. */
function tidyCode(node: Nodes, marks: Mark[]): void {
  if ("children" in node) return node.children.forEach((child) => tidyCode(child, marks));
  if (node.type !== "inlineCode" && node.type !== "code" && node.type !== "html") return;
  const whole = [STAND_IN, REFERENCE].some((pattern) => node.value.match(pattern)?.[0] === node.value);
  if (whole && node.type === "inlineCode") Object.assign(node, { type: "text" });
  else node.value = spellOut(node.value, marks);
}

export function remarkReferences(marks: Mark[]): (tree: Root) => void {
  return (tree) => {
    tidyCode(tree, marks);
    findAndReplace(tree, [
      [REFERENCE, reference],
      [STAND_IN, (_, at: string) => element("cite", { id: at })],
    ]);
  };
}
