import type { NameEntry, TableEntry } from "../../protocol";
import { type Area, formatArea, overlap, parseAreas, WHOLE_SHEET } from "../addresses";
import {
  failedWith,
  type Identity,
  type Properties,
  type Selection,
  type SheetInfo,
  type Workbook,
  WorkbookError,
} from "../workbook";
import { readBlocks, readStyles } from "./cells";
import { listen } from "./events";
import { areaOf, rangeAt, run } from "./run";
import { write } from "./write";

const TAG_SETTING = "gridmate.workbook";
const FIRST_OF_2000_FROM_1904 = 35_064;
const VISIBILITIES = { Visible: "visible", Hidden: "hidden", VeryHidden: "very_hidden" } as const;
const CALCULATIONS = {
  Automatic: "automatic",
  AutomaticExceptTables: "automatic_except_tables",
  Manual: "manual",
} as const;

/** The workbook that is open in Excel. Make one after `Office.onReady`. */
export class OfficeWorkbook implements Workbook {
  readonly listen = listen;
  readonly read = readBlocks;
  readonly readStyles = readStyles;
  readonly write = write;

  sheets(): Promise<SheetInfo[]> {
    return run(async (context) => {
      const sheets = context.workbook.worksheets.load(["id", "name", "visibility", "position", "protection/protected"]);
      await context.sync();
      return sheets.items
        .toSorted((one, other) => one.position - other.position)
        .map(({ id, name, visibility, protection }) => ({
          id,
          name,
          visibility: VISIBILITIES[visibility],
          protected: protection.protected,
        }));
    });
  }

  usedArea(sheet: string, within: Area = WHOLE_SHEET): Promise<Area | null> {
    return run(async (context) => {
      const used = rangeAt(context, sheet, within).getUsedRangeOrNullObject(true).load("address");
      await context.sync();
      return used.isNullObject ? null : overlap(areaOf(used), within);
    });
  }

  countCells(sheet: string, area: Area): Promise<number> {
    return run(async (context) => {
      const count = context.workbook.functions.countA(rangeAt(context, sheet, area)).load("value");
      await context.sync();
      return count.value;
    });
  }

  merges(sheet: string): Promise<Area[]> {
    return run(async (context) => {
      const merged = context.workbook.worksheets.getItem(sheet).getUsedRange().getMergedAreasOrNullObject();
      merged.load("address");
      await context.sync();
      return merged.isNullObject ? [] : (parseAreas(merged.address) ?? []);
    });
  }

  names(): Promise<NameEntry[]> {
    return run(async (context) => {
      const global = context.workbook.names.load(["name", "formula"]);
      const sheets = context.workbook.worksheets.load("name");
      await context.sync();
      const local = sheets.items.map((sheet) => ({ sheet: sheet.name, names: sheet.names.load(["name", "formula"]) }));
      await context.sync();
      return [
        ...entriesOf(global),
        ...local.flatMap(({ sheet, names }) => entriesOf(names).map((entry) => ({ ...entry, sheet }))),
      ];
    });
  }

  tables(): Promise<TableEntry[]> {
    return run(async (context) => {
      const tables = context.workbook.tables.load(["name", "showHeaders", "showTotals", "worksheet/name"]);
      await context.sync();
      const found = tables.items.map((table) => ({ table, range: table.getRange().load("address") }));
      if (found.length) await context.sync();
      return found.map(({ table, range }) => ({
        name: table.name,
        sheet: table.worksheet.name,
        range: formatArea(areaOf(range)),
        header: table.showHeaders,
        totals: table.showTotals,
      }));
    });
  }

  properties(): Promise<Properties> {
    return run(async (context) => {
      const { application, functions } = context.workbook;
      application.load(["calculationMode", "calculationState", "iterativeCalculation/enabled"]);
      // No released API tells the date system, but a date's serial number gives it away.
      const date = functions.date(2000, 1, 1).load("value");
      await context.sync();
      return {
        calculation: CALCULATIONS[application.calculationMode],
        iterative: application.iterativeCalculation.enabled,
        date1904: date.value === FIRST_OF_2000_FROM_1904,
        calculating: application.calculationState === "Calculating",
      };
    });
  }

  selection(): Promise<Selection> {
    const read = (withCells: boolean): Promise<Selection> =>
      run(async (context) => {
        const sheet = context.workbook.worksheets.getActiveWorksheet().load(["id", "name"]);
        const cells = withCells ? context.workbook.getSelectedRanges().load("address") : null;
        await context.sync();
        return { sheetId: sheet.id, sheetName: sheet.name, areas: parseAreas(cells?.address ?? "") ?? [] };
      });
    // Asking for the selected cells fails while a chart or a shape is selected.
    return read(true).catch((error: unknown) =>
      failedWith(error, "cell_edit_mode") ? Promise.reject(error) : read(false),
    );
  }

  select(sheet: string, area: Area): Promise<void> {
    return run(async (context) => {
      context.workbook.worksheets.getItem(sheet).activate();
      rangeAt(context, sheet, area).select();
      await context.sync();
    });
  }

  async identity(): Promise<Identity> {
    const name = await run(async (context) => (await context.sync(context.workbook.load("name"))).name);
    // document.url stays as it was after Save As.
    const file = await settled<Office.FileProperties>((done) => Office.context.document.getFilePropertiesAsync(done));
    const tag: unknown = Office.context.document.settings.get(TAG_SETTING);
    return { tag: typeof tag === "string" ? tag : null, url: file.url ?? "", name };
  }

  saveTag(tag: string): Promise<void> {
    const { settings } = Office.context.document;
    settings.set(TAG_SETTING, tag);
    return settled((done) => settings.saveAsync(done));
  }
}

/** Excel keeps names of its own, such as `_xlfn.XLOOKUP`, among the user's. */
function entriesOf(names: Excel.NamedItemCollection): NameEntry[] {
  return names.items
    .map((item) => ({ name: item.name, refers_to: String(item.formula) }))
    .filter(({ name, refers_to }) => refers_to.startsWith("=") && !/^_xl(fn|pm|ws)\./.test(name));
}

function settled<T>(start: (done: (result: Office.AsyncResult<T>) => void) => void): Promise<T> {
  return new Promise((resolve, reject) =>
    start((result) =>
      result.error ? reject(new WorkbookError("failed", result.error.message)) : resolve(result.value),
    ),
  );
}
