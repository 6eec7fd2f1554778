import { ScrollToCellCommand, SheetsSelectionsService } from "@univerjs/preset-sheets-core";
import {
  CommandType,
  DateSystem,
  generateRandomId,
  ICommandService,
  IUndoRedoService,
  RANGE_TYPE,
} from "@univerjs/presets";
import type { HeldChart, NameEntry, TableEntry } from "../../protocol";
import { type Area, cellArea, isWholeColumns, isWholeRows, WHOLE_SHEET } from "../addresses";
import type { LayerName, SheetLayers } from "../layers";
import type { Look, LookAspect } from "../looks";
import {
  type Abilities,
  type Block,
  type Editor,
  type Hint,
  type Identity,
  type Write,
  type Properties,
  type Selection,
  type SheetInfo,
  type Style,
  type Workbook,
  WorkbookError,
} from "../workbook";
import { Calculation } from "./calculation";
import { SheetCells, type Use } from "./cells";
import { areaOf, type Grid, makeRoom, rangeOf, sheetOf } from "./grid";
import { hintsOf } from "./hints";
import { keepLayers, readLayers } from "./layers";
import { formattedArea, readLooks } from "./looks";
import { readNames, readTables, applyNames } from "./names";
import { pivotArea, readChart } from "./object-writes";
import { hasOutdatedValues, watchSavedValues } from "./outdated";
import { keepFormats } from "./saved";
import { keepSpelling } from "./spelling";
import { adoptSpills } from "./spills";
import { ABILITIES, apply } from "./write";

const VISIBILITIES = ["visible", "hidden", "very_hidden"] as const;

/** The workbook that is open in the playground's grid. */
export class UniverWorkbook implements Workbook {
  private readonly listeners = new Set<(hint: Hint) => void>();
  private readonly calculation = new Calculation();
  private readonly rowUses = new Map<string, Use[]>();
  private editor: Editor = "user";

  constructor(
    private readonly grid: Grid,
    /** Called when something that belongs to the file has changed without a mutation. */
    private readonly onTagged: () => void,
  ) {
    adoptSpills(grid);
    applyNames(grid);
    keepFormats(grid);
    keepSpelling(grid);
    keepLayers(grid);
    const outdatesSavedValues = watchSavedValues(grid);
    grid.injector.get(ICommandService).onCommandExecuted((command, options) => {
      this.calculation.note(command);
      if (command.type === CommandType.MUTATION) this.rowUses.clear();
      const { unitId } = (command.params ?? {}) as { unitId?: string };
      if (unitId !== grid.book.getId()) return;
      const hints = hintsOf(command, options, this.editor);
      if (outdatesSavedValues(command, options)) hints.push({ kind: "layout", by: this.editor });
      for (const hint of hints) {
        if (hint.kind === "layout") applyNames(grid);
        for (const listener of this.listeners) listener(hint);
      }
    });
  }

  async listen(listener: (hint: Hint) => void): Promise<() => void> {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  async sheets(): Promise<SheetInfo[]> {
    return this.grid.book.getSheets().map((sheet) => ({
      id: sheet.getSheetId(),
      name: sheet.getSheetName(),
      visibility: VISIBILITIES[sheet.getHiddenState()],
      protected: false,
    }));
  }

  async usedArea(sheet: string, within: Area = WHOLE_SHEET): Promise<Area | null> {
    return (await this.cells(sheet)).used(within).area;
  }

  async countCells(sheet: string, area: Area): Promise<number> {
    return (await this.cells(sheet)).used(area).count;
  }

  async read(sheet: string, areas: Area[]): Promise<Block[]> {
    const cells = await this.cells(sheet);
    return areas.map((area) => cells.block(area));
  }

  async readStyles(sheet: string, area: Area): Promise<Style[][]> {
    return (await this.cells(sheet)).styles(area);
  }

  async merges(sheet: string): Promise<Area[]> {
    return sheetOf(this.grid, sheet).getSheet().getMergeData().map(areaOf);
  }

  async readLayers(sheet: string, names: readonly LayerName[], within = [WHOLE_SHEET]): Promise<SheetLayers> {
    const target = sheetOf(this.grid, sheet);
    return { sheetName: target.getSheetName(), layers: readLayers(this.grid, target, names, within) };
  }

  async names(): Promise<NameEntry[]> {
    return readNames(this.grid);
  }

  async tables(): Promise<TableEntry[]> {
    return readTables(this.grid);
  }

  async properties(): Promise<Properties> {
    const { book } = this.grid;
    return {
      calculation: "automatic",
      iterative: book.getCalculationSettings().iterativeCalculation,
      date1904: book.getWorkbook().getSnapshot().dateSystem === DateSystem.Date1904,
      savedValuesOutdated: hasOutdatedValues(this.grid),
      valuesOnly: book.getCustomMetadata()?.valuesOnly === true,
      calculating: this.calculation.busy,
      awaitsCalculation: false,
    };
  }

  async selection(): Promise<Selection> {
    const sheet = this.grid.book.getActiveSheet();
    // A delete can leave the selection past the grid's edge, and Univer's facade then throws.
    // After 300 such errors, it throws for everything.
    const selected = this.grid.injector.get(SheetsSelectionsService).getCurrentSelections();
    const areas = selected.map(({ range }) => areaOf(range));
    return {
      sheetId: sheet.getSheetId(),
      sheetName: sheet.getSheetName(),
      areas: areas.length ? areas : [cellArea(1, 1)],
    };
  }

  async select(sheet: string, area: Area): Promise<void> {
    const target = sheetOf(this.grid, sheet);
    if (target.isSheetHidden()) throw new WorkbookError("invalid", `The sheet "${target.getSheetName()}" is hidden.`);
    makeRoom(target, area);
    const shown = {
      ...area,
      bottom: Math.min(area.bottom, target.getMaxRows()),
      right: Math.min(area.right, target.getMaxColumns()),
    };
    const rangeType = isWholeRows(area) ? RANGE_TYPE.ROW : isWholeColumns(area) ? RANGE_TYPE.COLUMN : RANGE_TYPE.NORMAL;
    this.grid.book.setActiveRange(target.getRange({ ...rangeOf(shown), rangeType, sheetId: target.getSheetId() }));
    await this.grid.api.executeCommand(ScrollToCellCommand.id, { range: rangeOf(cellArea(area.top, area.left)) });
  }

  async formattedArea(sheet: string): Promise<Area | null> {
    return formattedArea(sheetOf(this.grid, sheet));
  }

  async readLooks(sheet: string, areas: Area[], aspects: LookAspect[]): Promise<Look[]> {
    return readLooks(sheetOf(this.grid, sheet), areas, aspects);
  }

  async readChart(sheet: string, name: string): Promise<HeldChart | null> {
    return readChart(this.grid, sheet, name);
  }

  async chartImage(): Promise<null> {
    return null;
  }

  async pivotArea(sheet: string, name: string): Promise<Area | null> {
    return pivotArea(this.grid, sheet, name);
  }

  unseen(): string[] {
    return [];
  }

  abilities(): Abilities {
    return ABILITIES;
  }

  async write(writes: Write[]): Promise<void> {
    const { book, injector } = this.grid;
    if (book.isCellEditing()) throw new WorkbookError("cell_edit_mode", "A cell is being edited.");
    const oneUndoStep = injector.get(IUndoRedoService).beginUndoRedoGroup(book.getId(), generateRandomId(), "append");
    this.editor = "assistant";
    try {
      for (const write of writes) apply(this.grid, write);
    } finally {
      this.editor = "user";
      oneUndoStep.dispose();
    }
    await this.calculation.settled();
  }

  async identity(): Promise<Identity> {
    const { book } = this.grid;
    const tag: unknown = book.getCustomMetadata()?.tag;
    return { tag: typeof tag === "string" ? tag : null, url: `playground:${book.getName()}`, name: book.getName() };
  }

  async saveTag(tag: string): Promise<void> {
    this.grid.book.setCustomMetadata({ ...this.grid.book.getCustomMetadata(), tag });
    this.onTagged();
  }

  /** Like Excel, it answers once it has calculated, so a new formula is never read without its value. */
  private async cells(sheet: string): Promise<SheetCells> {
    await this.calculation.settled();
    const found = sheetOf(this.grid, sheet);
    const rowUses = this.rowUses.get(found.getSheetId()) ?? [];
    this.rowUses.set(found.getSheetId(), rowUses);
    return new SheetCells(this.grid, found, rowUses);
  }
}
