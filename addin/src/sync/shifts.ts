import { type Area, sameArea, type Shift, shiftArea } from "../workbook/addresses";

/**
 * Which of the reported inserts and deletes to pass on, judged by how the sheet's used area has moved. This weeds out
 * an event that came twice, or so late that a read has already sent its effect. A wrong guess is repaired by the read
 * that follows, and only makes the history less tidy.
 */
export function credibleShifts<T extends Shift>(reported: T[], before: Area | null, now: Area | null): T[] {
  const withoutRepeats = reported.filter((shift, index) => {
    const previous = reported[index - 1];
    return shift.op !== previous?.op || !sameArea(shift.area, previous.area);
  });
  const beginnings = reported.map((_, index) => reported.slice(0, reported.length - index - 1));
  const explains = (shifts: T[]): boolean =>
    sameArea(
      shifts.reduce((area, shift) => area && shiftArea(area, shift), before),
      now,
    );
  return [reported, withoutRepeats, ...beginnings].find(explains) ?? reported;
}
