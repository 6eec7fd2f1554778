import type { CellValue } from "../workbook/workbook";

/** The same as the hub's, in workbook/bands.py. */
export const BAND_ROWS = 64;

const double = new DataView(new ArrayBuffer(8));

export const bandOf = (row: number): number => Math.floor((row - 1) / BAND_ROWS);

/** One non-empty cell's part of what `hashBand` hashes. */
export function bandRecord(
  row: number,
  column: number,
  value: CellValue,
  formula: string | null,
  format: string | null,
): string {
  return `${row}\x1f${column}\x1f${spell(value)}\x1f${formula ?? ""}\x1f${format ?? ""}\x1f`;
}

/** Null on a page that is not a secure context, where browsers offer no SHA-256. */
export async function hashBand(records: string): Promise<string | null> {
  if (!crypto.subtle) return null;
  const digest = new DataView(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(records)));
  return hex(digest.getUint32(0)) + hex(digest.getUint32(4));
}

/** 32 bits that stand for a cell's content. Zero stands for an empty cell, and for nothing else. */
export function fingerprint(value: CellValue, formula: string | null, format: string | null): number {
  if (value === null && formula === null) return 0;
  return hashText(`${typeof value === "number" ? value : spell(value)}\x1f${formula}\x1f${format}`) || 1;
}

/** FNV-1a, with a shift that lets high bits reach low ones. */
export function hashText(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) {
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
    hash ^= hash >>> 15;
  }
  return hash >>> 0;
}

export function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), hex).join("");
}

function spell(value: CellValue): string {
  if (value === null) return "";
  if (typeof value === "string") return `s${value}`;
  if (typeof value === "boolean") return value ? "b1" : "b0";
  if (typeof value === "object") return `e${value.error}`;
  double.setFloat64(0, value + 0);
  return `n${hex(double.getUint32(0))}${hex(double.getUint32(4))}`;
}

function hex(word: number): string {
  return word.toString(16).padStart(8, "0");
}
