/** Numbers in their cells' formats, with more decimals where the format would hide what a chart is about. */

import { format as formatted, getFormatInfo, isDateFormat, isValidFormat } from "numfmt";

export type Format = string | null;

/** As many as the hub gives in its own text. */
const SIGNIFICANT_DIGITS = 6;
const MOST_EXTRA_DECIMALS = 6;

const LITERAL = String.raw`"[^"]*"|\[[^\]]*\]|[\\_*].`;
const LITERAL_OR_DIGITS = new RegExp(String.raw`${LITERAL}|([#0?](?:,?[#0?])*)(?:\.([#0?]*))?`, "g");

/** `step` is a difference that must be visible, such as that between neighbouring values. */
export function asInCell(value: number | null, format: Format, step = value ?? 0): string {
  if (value === null) return "no number";
  if (format && isDateFormat(format)) return write(value, format);
  if (!showsDigits(format)) return general(value, step);
  const extra = Math.max(decimalsToShow(step, format) ?? 0, decimalsToShow(value, format) ?? 0);
  return write(value, withDecimals(format, "0".repeat(extra)));
}

/** For a value that a reader may type into the cell: 9.25% is not 9.3%. */
export function precisely(value: number, format: Format): string {
  if (!showsDigits(format)) return asInCell(value, format);
  const lastDigit = 10 ** (magnitude(value) + 1 - SIGNIFICANT_DIGITS);
  const extra = decimalsToShow(lastDigit, format) ?? MOST_EXTRA_DECIMALS;
  return write(value, withDecimals(format, "#".repeat(extra))).replace(/(\d)\.(?!\d)/, "$1");
}

/** A move, with its sign. That of a percentage is in points, and that of a date in days. */
export function asMove(move: number, format: Format, step = move): string {
  if (move === 0) return "0";
  const sign = move > 0 ? "+" : "-";
  // Or equal moves that end in a half would round up or down by the noise in their last digits.
  const size = Number(Math.abs(move).toPrecision(10));
  if (format && isDateFormat(format)) return `${sign}${general(size)} ${size === 1 ? "day" : "days"}`;
  return sign + asInCell(size, format, step).replace(/ ?%/, " pts");
}

/** The least difference between any two of the values, leaving out the noise of floating point. */
export function smallestStep(values: (number | null)[]): number {
  const sorted = values.filter((value) => value !== null).sort((a, b) => a - b);
  const steps = sorted.slice(1).map((value, at) => value - sorted[at]!);
  const real = steps.filter((step, at) => step > Math.abs(sorted[at]!) * 1e-9);
  return real.length ? Math.min(...real) : 0;
}

/** Not so General, nor a format such as `;;;` or `"OK";"Check"`. */
function showsDigits(format: Format): format is string {
  if (!format || !isValidFormat(format)) return false;
  const { type } = getFormatInfo(format);
  return ["number", "grouped", "currency", "percent"].includes(type) && /[1-9]/.test(write(123456789, format));
}

/** How many more the format needs before its last digit is no larger than `size`. Null if that is too many. */
function decimalsToShow(size: number, format: string): number | null {
  // Rounding turns half of the last digit into a whole one.
  const half = Math.abs(size) * 0.501;
  for (let extra = 0; extra <= MOST_EXTRA_DECIMALS; extra++) {
    const wider = withDecimals(format, "0".repeat(extra));
    const digits = (value: number) => write(value, wider).replace(/[^1-9]/g, "");
    if (digits(half) !== digits(0)) return extra;
  }
  return null;
}

function withDecimals(format: string, more: string): string {
  if (!more) return format;
  return format.replace(LITERAL_OR_DIGITS, (found, whole?: string, decimals = "") => {
    // Question marks alone only pad the dash that stands for zero.
    if (!whole || /^\?+$/.test(whole)) return found;
    return `${whole}.${decimals}${more}`;
  });
}

function write(value: number, format: string): string {
  return formatted(format, value, { throws: false }).replace(/\s+/g, " ").trim();
}

function magnitude(size: number): number {
  return Math.floor(Math.log10(Math.abs(size) || 1));
}

function general(value: number, step = value): string {
  const decimals = Math.max(SIGNIFICANT_DIGITS - 1 - magnitude(value), -magnitude(step), 0);
  return value.toLocaleString("en-US", { maximumFractionDigits: Math.min(decimals, 20), signDisplay: "negative" });
}
