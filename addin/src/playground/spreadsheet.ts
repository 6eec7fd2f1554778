/** One file in a Univer grid, saved to the shelf as it changes. */

import { UniverSheetsConditionalFormattingPreset } from "@univerjs/preset-sheets-conditional-formatting";
import "@univerjs/preset-sheets-conditional-formatting/lib/index.css";
import formatWords from "@univerjs/preset-sheets-conditional-formatting/locales/en-US";
import {
  CalculationMode,
  DeviceInputEventType,
  ILayoutService,
  SetCellEditVisibleOperation,
  UniverSheetsCorePreset,
} from "@univerjs/preset-sheets-core";
import "@univerjs/preset-sheets-core/lib/index.css";
import coreWords from "@univerjs/preset-sheets-core/locales/en-US";
import { UniverSheetsDataValidationPreset } from "@univerjs/preset-sheets-data-validation";
import "@univerjs/preset-sheets-data-validation/lib/index.css";
import validationWords from "@univerjs/preset-sheets-data-validation/locales/en-US";
import { UniverSheetsFilterPreset } from "@univerjs/preset-sheets-filter";
import "@univerjs/preset-sheets-filter/lib/index.css";
import filterWords from "@univerjs/preset-sheets-filter/locales/en-US";
import { UniverSheetsNotePreset } from "@univerjs/preset-sheets-note";
import "@univerjs/preset-sheets-note/lib/index.css";
import noteWords from "@univerjs/preset-sheets-note/locales/en-US";
import {
  CommandType,
  createUniver,
  greenTheme,
  ICommandService,
  LifecycleService,
  LifecycleStages,
  LocaleType,
  mergeLocales,
  type Univer,
} from "@univerjs/presets";
import type { Grid } from "../workbook/univer/grid";
import { Saved } from "../workbook/univer/saved";
import { saveWithSpills } from "../workbook/univer/spills";
import { UniverWorkbook } from "../workbook/univer/workbook";
import { fitGeneralNumbers } from "./general-numbers";
import { noteShift, originOf } from "./origin";
import type { Snapshot } from "./snapshot";
import { withLateToolbar } from "./toolbar";

const LEAST_SAVE_DELAY_MS = 200;
/** Saving blocks typing, so a large file is saved less often: for at most this share of the time. */
const SAVING_SHARE = 0.05;
/** Univer gives its darkest grey to whatever is typed in a cell with no colour, and that would count as an edit. */
const THEME = { ...greenTheme, gray: { ...greenTheme.gray, 900: "#000000" } };
const PROTECTION_MENUS = [
  "sheet.command.add-range-protection-from-toolbar",
  "sheet.contextMenu.permission",
  "sheet.command.add-range-protection-from-sheet-bar",
  "sheet.command.delete-worksheet-protection-from-sheet-bar",
  "sheet.command.change-sheet-protection-from-sheet-bar",
  "sheet.command.view-sheet-permission-from-sheet-bar",
];

export class Spreadsheet {
  readonly grid: Grid;
  readonly workbook: UniverWorkbook;
  private readonly univer: Univer;
  private readonly leaving = new AbortController();
  private timer: ReturnType<typeof setTimeout> | undefined;
  private delay = LEAST_SAVE_DELAY_MS;

  constructor(
    container: HTMLElement,
    readonly snapshot: Snapshot,
    private readonly save: (snapshot: Snapshot) => void,
  ) {
    const initialFormulaComputing = snapshot.lacksValues ? CalculationMode.WHEN_EMPTY : CalculationMode.NO_CALCULATION;
    const { univer, univerAPI: api } = createUniver({
      locale: LocaleType.EN_US,
      locales: { [LocaleType.EN_US]: mergeLocales(coreWords, formatWords, validationWords, filterWords, noteWords) },
      theme: THEME,
      presets: [
        withLateToolbar(
          UniverSheetsCorePreset({
            container,
            ribbonType: "simple",
            menu: Object.fromEntries(PROTECTION_MENUS.map((id) => [id, { hidden: true }])),
            formula: { initialFormulaComputing, function: [[Saved, "SAVED"]] },
          }),
        ),
        UniverSheetsConditionalFormattingPreset(),
        UniverSheetsDataValidationPreset(),
        UniverSheetsFilterPreset(),
        UniverSheetsNotePreset(),
      ],
    });
    this.univer = univer;
    this.grid = { api, injector: univer.__getInjector(), book: api.createWorkbook(snapshot.data) };
    fitGeneralNumbers(this.grid);
    const front = this.grid.book.getSheetBySheetId(snapshot.front ?? "");
    if (front && !front.isSheetHidden()) front.activate();
    this.workbook = new UniverWorkbook(this.grid, () => this.saveSoon());
    void this.workbook.listen((hint) => snapshot.origin && noteShift(snapshot.origin, hint));
    this.grid.injector.get(ICommandService).onCommandExecuted(({ id, type }) => {
      const inTheFile = type === CommandType.MUTATION && !id.startsWith("doc.");
      if (inTheFile || id === "sheet.operation.set-worksheet-active") this.saveSoon();
    });
    for (const event of ["beforeunload", "visibilitychange"]) addEventListener(event, () => this.flush(), this.leaving);
  }

  /** Univer neither calculates nor scrolls until it has drawn the grid. */
  async drawn(): Promise<void> {
    await this.grid.injector.get(LifecycleService).onStage(LifecycleStages.Rendered);
    if (this.snapshot.original) this.snapshot.origin ??= originOf(this.grid);
  }

  close(): void {
    this.flush();
    this.stopSaving();
    this.univer.dispose();
  }

  stopSaving(): void {
    this.leaving.abort();
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  focus(): void {
    this.grid.injector.get(ILayoutService).focus();
  }

  /** Enters what was being typed in a cell, so that a question takes it into account. */
  endEditing(): void {
    const { api, book } = this.grid;
    if (!book.isCellEditing()) return;
    // As a click elsewhere does. `endEditingAsync` presses Enter, which moves the selection down a row.
    const params = { visible: false, eventType: DeviceInputEventType.PointerDown, unitId: book.getId() };
    api.syncExecuteCommand(SetCellEditVisibleOperation.id, params);
  }

  /** Saves now, if anything is waiting to be saved. */
  private flush(): void {
    if (this.timer === undefined) return;
    clearTimeout(this.timer);
    this.timer = undefined;
    const [{ book }, started] = [this.grid, performance.now()];
    this.save({
      ...this.snapshot,
      data: saveWithSpills(this.grid),
      front: book.getActiveSheet().getSheetId(),
    });
    this.delay = Math.max((performance.now() - started) / SAVING_SHARE, LEAST_SAVE_DELAY_MS);
  }

  private saveSoon(): void {
    if (!this.leaving.signal.aborted) this.timer ??= setTimeout(() => this.flush(), this.delay);
  }
}
