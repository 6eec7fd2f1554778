import { type ComponentProps, createContext, use } from "react";
import { cellArea, parseRange } from "../../workbook/addresses";
import { failedWith } from "../../workbook/workbook";
import { usePane } from "../services";
import css from "./parts.module.css";

/** False around the addresses of another file or an earlier version, which may mean other cells in this workbook. */
export const AddressesAreLive = createContext(true);

/** Set around addresses that were written down earlier. It gives where such a range is now, or fails with why not. */
export const FollowAddress = createContext(async (range: string) => range);

/** Selects a range such as `Inputs!B4` when clicked, or goes to a sheet if given its name alone. */
export function CellLink({
  range,
  children = range,
  className,
  ...button
}: ComponentProps<"button"> & { range: string }) {
  const { workbook, warn } = usePane();
  const follow = use(FollowAddress);
  if (!use(AddressesAreLive)) return <span>{children}</span>;

  async function select(place: string) {
    if (place.includes("#REF!")) return warn(new Error("Those cells have been deleted."));
    const parsed = parseRange(place);
    const { sheet, area } = parsed?.sheet ? { ...parsed, sheet: parsed.sheet } : { sheet: place, area: cellArea(1, 1) };
    try {
      await workbook.select(sheet, area);
    } catch (error) {
      warn(failedWith(error, "not_found") ? new Error(`This workbook has no sheet named ${sheet}.`) : error);
    }
  }

  return (
    <button
      type="button"
      {...button}
      className={`${css.cellLink} ${className ?? ""}`}
      onClick={() => void follow(range).then(select, warn)}
    >
      {children}
    </button>
  );
}
