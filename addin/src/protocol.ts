// Written by scripts/generate from src/gridmate/protocol. Do not edit.

export const PROTOCOL = 1;

export type ClientFrame = Hello | Edit | Chat | Open | Cancel;
export type ServerFrame = Welcome | Ack | Error | Message | Delta | StepUpdate | History | SessionUpdate | Changed | StorageUpdate | Proposal;
export type Change = Edit["changes"][number];

/** Why the hub closed a socket. */
export const Close = {
  FAULT: 4400,
  BAD_TOKEN: 4401,
  TOO_SLOW: 4408,
  RESYNC: 4409,
  DELETED: 4410,
  OVER_LIMIT: 4429,
} as const;

/** `GET /api/account`: whose the token is. */
export interface Account {
  id: string;
  name: string;
}

export interface Ack {
  type: "ack";
  n: number;
  version: number;
}

/** `comment` starts the cell's thread, or replies to it. Excel signs and dates the message itself. `delete_comment` takes the thread's last message away, and does nothing if that has another text. */
export interface AddOrDeleteComment {
  op: "comment" | "delete_comment";
  sheet: string;
  range: string;
  message: ReplyEntry;
}

/** `delete_conditional_format` takes away the first rule that is like this one, if there is any. */
export interface AddOrDeleteConditionalFormat {
  op: "conditional_format" | "delete_conditional_format";
  sheet: string;
  rule: ConditionalFormatEntry;
  /** A new rule's place among the sheet's, from 0 for the one that counts first. */
  position?: number;
}

export interface AddOrDeleteSheet {
  op: "add_sheet" | "delete_sheet";
  sheet: string;
  /** Its place among the sheets, from 0. Without one, a new sheet comes last. */
  position?: number | null;
  /** An undo deletes only an empty sheet, unless the hub has found it to be an untouched copy. */
  is_copy?: boolean;
}

/** In tabular layout, with grand totals and no subtotals. */
export interface AddPivot {
  op: "add_pivot";
  sheet: string;
  pivot: PivotEntry;
  /** For each of its values. */
  formats: (string | null)[];
  /** What it should show, contents first. A host that has no pivot tables writes these. */
  figures: PutCells[];
}

export interface Advisor {
  name: string;
  viewpoint: string;
  /** Words that call for this advisor, in the talk or in the names of sheets. */
  cues?: string[];
  /** What a session's `options.advisors` lists. */
  id: string;
  /** It cannot be changed or removed. */
  built_in?: boolean;
}

/** `GET /api/workbooks/{id}/advisor?session=`: one that is off and is called for. The session need not exist. */
export interface AdvisorSuggestion {
  advisor?: Advisor | null;
  reason?: string;
}

/** `GET /api/advisors` */
export interface Advisors {
  advisors: Advisor[];
}

/** A pin's text, and the sheet's id and the area, such as `A17:G17`, that it stood for at a version. */
export interface AnchoredPin {
  text: string;
  sheet: number;
  area: string;
  version: number;
}

export interface Appearance {
  /** The first is for cells that name none. */
  styles: CellStyle[];
  sheets: SheetAppearance[];
  active_sheet: string | null;
}

/** What `gridmate apply --json` prints. */
export interface AppliedEdits {
  /** Cells that now hold what was asked for. */
  written: number;
  /** Cells that Excel holds otherwise than they were written. */
  differing?: Remark[];
  /** Cells that were recalculated, outputs first. */
  moved?: CellPreview[];
  moved_count?: number;
  /** Cells that show an error and did not before. */
  errors?: Remark[];
  error_count?: number;
  /** What an undo left alone. */
  spared?: Remark[];
  spared_count?: number;
  /** What an undo could not bring back. */
  lacking?: Remark[];
  /** What else the host said, such as which cells it could not calculate. */
  notes?: string[];
  saved: string;
  /** With their warnings. Empty if the file already held all that was asked. */
  edits?: ProposedEdit[];
  /** Those that did not fail before come first. */
  failing_checks?: FailingCheck[];
  not_calculated?: Uncalculated[];
}

export interface ArrayEntry {
  range: string;
  kind: "spill" | "array" | "data_table";
}

export interface AuditFinding {
  kind: "failing_check" | "constant" | "short_sum" | "text_number" | "error" | "odd_formula" | "loop" | "repeated_period" | "miscolored" | "unused_input";
  severity: "high" | "medium" | "low";
  range: string;
  /** What the cells are called, with their period. Empty if they have no label. */
  label: string;
  message: string;
  /** Other ranges to look at, such as the cells that a sum leaves out. */
  related: string[];
}

/** `GET /api/workbooks/{id}/audit` */
export interface AuditReport {
  /** The worst come first. */
  findings: AuditFinding[];
  /** How many more findings there are. */
  left_out: number;
  /** What the audit could not see, such as an excluded sheet. */
  notes: string[];
}

/** `GET /api/workbooks/{id}/bands?sheet=&hashes=`: of one sheet or all; `hashes=false` leaves `bands` empty. */
export interface Bands {
  version: number;
  band_rows: number;
  sheets: SheetBands[];
}

/** `GET /api/proposals/{id}/writes/{place}`: the cells of the `rows` write at that place in the claim, from 0. */
export interface Batch {
  /** Here a bare string among contents is a text, since most cells are. */
  values: (FormulaContent | TextContent | CellError | boolean | number | string | null)[][];
  /** For each of the cells, what it must hold now. One that holds anything else is passed over. */
  only_if?: (FormulaContent | TextContent | CellError | boolean | number | string | null)[][] | null;
}

export interface Block {
  id: string;
  type: "fact" | "guideline" | "requirement" | "insight" | "note" | "question";
  content: string;
  importance: number;
  pinned: boolean;
  scope: "workbook" | "user";
  /** Only an active block that has not expired reaches the model. A suggested one waits for the user. */
  status: "active" | "suggested" | "superseded";
  source: "manual" | "chat" | "document" | "import";
  link: BlockLink | null;
  /** The block that it superseded or, if it is only suggested, would supersede. */
  replaces: string | null;
  /** When it was said or written. */
  created_at: number;
  expires_at: number | null;
}

/** `POST /api/workbooks/{id}/blocks/copy`, which gives `Blocks`: takes over another workbook's active blocks. */
export interface BlockCopy {
  original: string;
}

/** Where a block was found. */
export interface BlockLink {
  /** The id of the session, document or imported chat. */
  id: string;
  title: string;
  quote: string;
  message?: string | null;
  page?: number | null;
}

/** `PATCH /api/blocks/{id}`, which gives the `Block`. Absent fields stay. `DELETE` forgets the block. */
export interface BlockPatch {
  type?: "fact" | "guideline" | "requirement" | "insight" | "note" | "question" | null;
  content?: string | null;
  importance?: number | null;
  pinned?: boolean | null;
  scope?: "workbook" | "user" | null;
  /** The workbook to keep it in, when its scope narrows from `user` to `workbook`. */
  workbook?: string | null;
  /** Null takes the expiry away. */
  expires_at?: number | null;
  /** `active` accepts a suggestion, or brings back a superseded block in place of its successor. */
  status?: "active" | "superseded" | null;
}

/** `GET /api/workbooks/{id}/blocks?search=`: the workbook's and the user's, of every status, the newest first. */
export interface Blocks {
  blocks: Block[];
}

export interface Border {
  /** As the file names it, such as `thin` or `double`. */
  line: string;
  color: string | null;
}

/** An output's move between two versions. The shares and `unexplained` sum to `new` less `old`. */
export interface Bridge {
  cell: string;
  /** Its row's label and its column's header, such as `Revenue, 2026`. It may be empty. */
  label: string;
  /** Excel's number format. Null is General. */
  format: string | null;
  kind: "bridge";
  /** Null if the cell held no number then. There are then no steps, and `reason` says so. */
  old: number | null;
  new: number | null;
  /** The largest share comes first. */
  steps: BridgeStep[];
  unexplained: number;
  /** Why some or all of the move is not explained. It may stand beside zero, if a cell could not be calculated. */
  reason?: string | null;
  /** `exact` takes every order of the steps, `sampled` some of them, and `none` means that nothing was split. */
  method: "exact" | "sampled" | "none";
  /** What a reader must know of the method, such as how many orders were sampled. */
  notes?: string[];
}

/** One cause of an output's move. */
export interface BridgeStep {
  /** `overwritten` is a formula replaced by a constant, and `group` is several unlike causes taken as one. */
  kind: "input" | "formula" | "overwritten" | "inserted" | "deleted" | "name" | "group";
  /** The cells or ranges that were edited. Empty for a name, and for what the newer version no longer has. */
  cells: string[];
  /** Short enough to stand beside a bar, such as `WACC`. Never empty. */
  label: string;
  /** Such as `9% → 10.5%`, or `=B4*B5 typed over with 120`. */
  description: string;
  /** The output's move under this step only. */
  alone: number;
  /** The mean of its effect over the orders in which the steps could be taken: its Shapley value. */
  share: number;
}

export interface Cancel {
  type: "cancel";
  session: string;
  /** The reply or its question. Without it, whatever is running. */
  id?: string | null;
}

/** A reason why an edit waits for a click in every mode. */
export interface Caution {
  kind: "outside" | "overwrites" | "deletes" | "circular" | "left_out" | "large" | "moves" | "protected";
  message: string;
}

/** An error value such as `#N/A`, as distinct from the text "#N/A". */
export interface CellError {
  error: string;
}

export interface CellFault {
  row: number;
  column: number;
  wanted: FormulaContent | TextContent | CellError | boolean | number | string | null;
  found: FormulaContent | TextContent | CellError | boolean | number | string | null;
  /** It did not hold its `only_if`. */
  passed_over: boolean;
}

/** One cell before and after, as text to show. An empty string is an empty cell. */
export interface CellPreview {
  cell: string;
  label: string;
  before: string;
  after: string;
}

export interface CellReading {
  before: FormulaContent | TextContent | CellError | boolean | number | string | null;
  after: FormulaContent | TextContent | CellError | boolean | number | string | null;
  /** Only if the host changed the cell's number format by itself, as Excel does for `=TODAY()`. */
  format?: FormatChange | null;
}

/** Colours are `#RRGGBB`. */
export interface CellStyle {
  number_format: string | null;
  font: string | null;
  points: number | null;
  bold: boolean;
  italic: boolean;
  underline: boolean;
  strike?: boolean;
  color: string | null;
  fill: string | null;
  horizontal: string | null;
  vertical: string | null;
  wrap: boolean;
  indent: number;
  /** By side: `top`, `right`, `bottom` or `left`. */
  borders: Record<string, Border>;
}

/** `GET /api/workbooks/{id}/cells?range=&version=` */
export interface Cells {
  version: number;
  values: (number | string | boolean | CellError | null)[][];
  formulas: (string | null)[][];
  formats: (string | null)[][];
}

export interface ChangeReport {
  structure: ChangedStructure[];
  /** What was changed by hand, the most alarming first. */
  edits: ChangedCell[];
  /** What that moved: new errors, then outputs, then the steps between. */
  effects: ChangedCell[];
  rest: ChangedRegion[];
  /** How many cells were changed by hand, listed or not. */
  edited: number;
  moved: number;
  /** False if older edits have been pruned from the journal. */
  complete: boolean;
}

/** The mirror has moved on. Sent at most twice a second, to sockets that have opened a session. */
export interface Changed {
  type: "changed";
  version: number;
}

export interface ChangedCell {
  /** A range, if one formula or value was filled across it. The other fields are then its first cell's. */
  cell: string;
  count?: number;
  /** Its row's label and its column's header, such as `Revenue, 2026`. It may be empty. */
  label: string;
  /** `overwritten` is a formula replaced by a constant, `error` a new error, `label` a text that no formula reads, and `moved` a recalculated value. */
  change: "error" | "overwritten" | "became_text" | "formula" | "input" | "label" | "entered" | "cleared" | "format" | "moved";
  old: string;
  new: string;
  /** Such as `-266.71 (-14.4%)`. */
  difference?: string | null;
  old_formula?: string | null;
  new_formula?: string | null;
  author: "user" | "coauthor" | "assistant" | "unknown" | "load" | "away" | "reload";
}

/** Cells that are counted but not listed. */
export interface ChangedRegion {
  range: string;
  counts: Record<string, number>;
}

export interface ChangedStructure {
  /** Such as `Inserted rows 3:5 on Inputs`. */
  text: string;
  author: "user" | "coauthor" | "assistant" | "unknown" | "load" | "away" | "reload";
}

export interface ChartEntry {
  name: string;
  /** The cells that it covers, if the host can tell. */
  range?: string | null;
  /** The chart sheet that it has to itself. Such a chart is sent with the sheet that it reads first. */
  tab?: string | null;
  /** Such as `line`, `column`, `bar`, `pie`, `scatter`, `area` or `waterfall`. */
  type: string;
  stacking?: "none" | "stacked" | "percent";
  title?: string;
  /** The cell that gives the title, in place of `title`. */
  title_from?: string | null;
  category_title?: string;
  value_title?: string;
  series?: SeriesEntry[];
}

export interface ChartName {
  sheet: string;
  name: string;
}

export interface ChartReading {
  sheet: string;
  name: string;
  /** The delete's place among the claim's writes, from 0. */
  write: number;
  before: HeldChart;
  /** Null if it went with the cells. */
  after?: HeldChart | null;
}

/** A chart that a delete may damage. A host that reads it just before and just after lets an undo mend it. */
export interface ChartToRead {
  sheet: string;
  name: string;
  /** The delete's place among the claim's writes, from 0. */
  write: number;
}

/** Finds the chart by its name. */
export interface ChartWrite {
  op: "add_chart" | "change_chart" | "delete_chart";
  sheet: string;
  chart: HeldChart;
  /** What a change takes from `chart`. With `ranges`, the series stay and only their cells change. */
  aspect?: "type" | "title" | "series" | "ranges" | null;
  /** Whole rows or columns, such as `Model!O:O`, that `ranges` should reach. Only the host may know where they end. */
  through?: string | null;
  /** A chart that differs from this in the aspect, or without one in any, is left alone. */
  only_if?: HeldChart | null;
}

export interface Chat {
  type: "chat";
  id: string;
  session: string;
  text: string;
  selection?: string | null;
  mode?: "ask" | "approve" | "auto";
  metadata?: Record<string, string>;
  /** Replaces the session's options. */
  options?: SessionOptions | null;
  /** An earlier question of the session. This one is told the same changes, and takes over its selection. */
  retry_of?: string | null;
}

/** The verdict on one `[[Inputs!B4=9.5%]]`. A reply's citations are in the order of its text. */
export interface Citation {
  /** Where the cell is today. */
  cell: string;
  quoted: string;
  status: "ok" | "wrong" | "stale";
  /** What the cell holds today, if that is not what was quoted. */
  now?: string | null;
  /** What the cell's row was called when the reply ended. */
  label?: string;
  /** The header over it then. */
  period?: string;
  /** Why it cannot be checked now, such as `sheet excluded`. `status` is then not `ok`, and says no more than that. */
  unchecked?: string | null;
  /** The figure with its source and this verdict, for plain text. */
  plain?: string;
}

/** The right to write, from `POST /api/proposals/{id}/claim` or `POST /api/messages/{id}/undo`. */
export interface Claim {
  proposal: string;
  /** What cells must hold for anything to be written. */
  checks: PutCells[];
  writes: (PutCells | PutRows | InsertOrDelete | AddOrDeleteSheet | CopySheet | AddOrDeleteComment | SetValidation | AddOrDeleteConditionalFormat | SetFilter | SetTable | Reorder | RenameSheet | DefineName | SetLook | CopyFormats | ChartWrite | AddPivot | DeletePivot | GroupOrUngroup)[];
  /** No write may begin later than this after the claim was asked for. */
  seconds: number;
  charts?: ChartToRead[];
}

export interface Clear {
  op: "clear";
  sheet: string;
  range: string;
}

export interface ColorEntry {
  ranges: string[];
  fill?: string | null;
  font?: string | null;
  strike?: boolean;
}

export interface CommentEntry {
  text: string;
  author?: string;
  /** Such as `2026-03-31`. */
  date?: string;
  range: string;
  resolved?: boolean;
  replies?: ReplyEntry[];
}

export interface ComparedEdit {
  /** A range, if one formula or value was filled across it. The other fields are then its first cell's. */
  cell: string;
  count?: number;
  /** Its row's label and its column's header, such as `Revenue, 2026`. It may be empty. */
  label: string;
  /** `overwritten` is a formula replaced by a constant, `error` a new error, `label` a text that no formula reads, and `moved` a recalculated value. */
  change: "error" | "overwritten" | "became_text" | "formula" | "input" | "label" | "entered" | "cleared" | "format" | "moved";
  old: string;
  new: string;
  /** Such as `-266.71 (-14.4%)`. */
  difference?: string | null;
  old_formula?: string | null;
  new_formula?: string | null;
  author: "user" | "coauthor" | "assistant" | "unknown" | "load" | "away" | "reload";
  /** What was edited, where `change` says how. `overwritten` is a formula typed over with a constant. `value` is any difference where a version's formulas are unread, so that the cell may only have been recalculated. */
  kind: "overwritten" | "formula" | "input" | "label" | "format" | "value";
  /** Both are null unless the number format changed. */
  old_format?: string | null;
  new_format?: string | null;
}

export interface ComparedStructure {
  /** Such as `Inserted rows 3:5 on Inputs`. */
  text: string;
  author: "user" | "coauthor" | "assistant" | "unknown" | "load" | "away" | "reload";
  /** That of the change which would make it, such as `insert`, `drop_sheet`, `names` or `merges`. */
  op: string;
  sheet?: string | null;
  /** The rows or columns of an `insert` or `delete`, once the changes before it in the list are made. */
  range?: string | null;
  /** For deleted rows, columns or sheets: the `range` of the `restore` edit that brings them back. */
  restore?: string | null;
}

export interface ComparedVersion {
  /** Such as `Version 12`, `Sent to the bank (version 12)` or a file's name. */
  title: string;
  /** Null for a file. */
  version?: number | null;
}

export interface ComparisonOptions {
  /** The one cell to bridge, in the newer version's addresses. */
  output?: string | null;
  /** Without `output`, how many of `outputs` to bridge, as far as that is quick. 0 answers at once. */
  bridges?: number;
  /** `html` is one page that needs nothing else, to save or send. */
  format?: "json" | "html";
}

export interface ConditionalFormatEntry {
  ranges: string[];
  /** `formula`, `cell_value`, `contains`, `not_contains`, `begins_with`, `ends_with`, `top_items`, `top_percent`, `bottom_items`, `bottom_percent`, `color_scale`, `data_bar`, `icon_set`; or one of Office.js's preset criteria, such as `duplicate_values`, `above_average`, `blanks` or `last_week`. */
  kind: string;
  operator?: "between" | "not_between" | "=" | "<>" | ">" | ">=" | "<" | "<=" | null;
  /** Its test or its bounds, as the first cell of the first range sees them. */
  formulas?: string[];
  /** The text to look for, the count or percentage, or the name of the icon set. */
  argument?: string;
  thresholds?: ThresholdEntry[];
  /** For a data bar, the bar's colour. */
  fill?: string | null;
  font?: string | null;
  bold?: boolean;
  italic?: boolean;
  strike?: boolean;
  number_format?: string | null;
  /** Where it holds, no later rule applies. */
  stop?: boolean;
}

/** The range is as large as the source, or a multiple of it. Merges come along, and the sizes of whole lines. */
export interface CopyFormats {
  op: "copy_formats";
  sheet: string;
  range: string;
  source_sheet: string;
  source: string;
}

/** The copy is visible and stands after its source. Its references to the source, names included, become its own. */
export interface CopySheet {
  op: "copy_sheet";
  sheet: string;
  source: string;
}

export interface CriterionEntry {
  /** Such as `=$C:$C`. */
  column: string;
  /** `values`, `custom`, `top_items`, `top_percent`, `bottom_items`, `bottom_percent`, `dynamic`, `cell_color`, `font_color` or `icon`. */
  kind: string;
  /** The values that are shown, with "" for blanks; or one or two tests such as `>5`; or a count, period or colour. */
  values?: string[];
  /** Whether both of two tests must hold. */
  match_all?: boolean;
}

/** `POST /api/proposals/{id}/decision`, which gives the `Proposal`. */
export interface Decision {
  /** The places, from 0, of the edits to write. An empty list rejects the proposal. */
  accept: number[];
  reason?: string;
}

export interface DefineName {
  op: "name";
  name: string;
  /** Null deletes the name. */
  refers_to: string | null;
  /** The sheet that the name is local to. */
  sheet?: string | null;
}

/** With its figures. */
export interface DeletePivot {
  op: "delete_pivot";
  sheet: string;
  pivot: PivotEntry;
  /** The `figures` of an `ObjectReading`. A pivot table that shows any others is left alone. */
  only_if: string;
}

/** Adds to a reply's text, or to its thinking. */
export interface Delta {
  type: "delta" | "thinking";
  session: string;
  id: string;
  text: string;
}

/** From `POST /api/workbooks/{id}/documents`, multipart `file`. `DELETE /api/documents/{id}` removes it. */
export interface Document {
  id: string;
  name: string;
  pages: number | null;
  tokens: number;
  /** What could not be read, such as scanned pages. */
  warnings: string[];
  created_at: number;
  /** Its place, by upload, among the workbook's documents of this name. */
  revision?: number;
  /** How many of them there are. */
  revisions?: number;
}

/** `GET /api/workbooks/{id}/documents`, the newest first. */
export interface Documents {
  documents: Document[];
}

/** `POST /api/files/download`, with two multipart files, of which nothing is stored. `grid` is a `GridState`. `file` is the original, without which a new workbook is made. `GET /sample.xlsx` is the sample's. */
export interface DownloadedFile {
  /** In base64. */
  content: string;
  /** The grid's changes that the file lacks, each with its cause. */
  left_out: Remark[];
  not_calculated: Uncalculated[];
  notes: string[];
}

/** A chart with its figures, ready to be drawn. */
export interface Drawing {
  type: string;
  stacking?: "none" | "stacked" | "percent";
  title: string;
  categories: string[];
  series: DrawnSeries[];
  format?: string | null;
  x_format?: string | null;
}

export interface DrawnSeries {
  name: string;
  values: (number | null)[];
  /** Only in a scatter chart. */
  x?: (number | null)[];
  /** Where it is not the chart's. */
  type?: string | null;
}

export interface DropSheet {
  op: "drop_sheet";
  sheet: string;
}

export interface Edit {
  type: "edit";
  n: number;
  source: "user" | "coauthor" | "assistant" | "unknown" | "load";
  changes: (SetSheet | RenameSheet | DropSheet | SetCells | Clear | InsertOrDelete | SetNames | SetTables | SetArrays | SetMerges | SetComments | SetNotes | SetHidden | SetGroups | SetFilters | SetValidations | SetConditionalFormats | SetColors | SetCharts | SetPivots | SetProtection | SetObjects | SetProperties | SyncBegin | SyncEnd)[];
}

/** What an edit asks for. A field that a kind needs beside these goes here, so that a proposal keeps it. */
export interface EditInput {
  range: string;
  kind: string;
  content: string;
  /** Of a chart. */
  type?: string;
  /** Where a chart or a pivot table goes. */
  at?: string;
  /** The formula of a conditional format or of validation. */
  when?: string;
}

export interface Error {
  type: "error";
  code: string;
  message: string;
  /** The edit that it answers. */
  n?: number | null;
  /** The question or proposal that it answers. */
  id?: string | null;
}

/** `POST /api/workbooks/{id}/extractions`, which gives `Jobs`: has the small model read these imported chats. */
export interface Extraction {
  imports: string[];
}

/** One of the workbook's own checks. */
export interface FailingCheck {
  range: string;
  label: string;
  message: string;
  failed_before: boolean;
}

export interface Failure {
  code: string;
  message: string;
}

/** The query of `POST /api/workbooks/{id}/compare`, with a multipart `file`, which gives a `WorkbookComparison`. */
export interface FileQuery {
  /** The one cell to bridge, in the newer version's addresses. */
  output?: string | null;
  /** Without `output`, how many of `outputs` to bridge, as far as that is quick. 0 answers at once. */
  bridges?: number;
  /** `html` is one page that needs nothing else, to save or send. */
  format?: "json" | "html";
  /** Which side the file stands on. The workbook, as it is now, stands on the other. The file is not kept. */
  file_is?: "old" | "new";
}

export interface FilterEntry {
  /** With its header row. */
  range: string;
  table?: string | null;
  criteria?: CriterionEntry[];
}

/** `POST /api/workbooks/{id}/pins`, for the pins of a session that has not begun. It stores nothing. */
export interface FollowPins {
  /** From an earlier answer. */
  pins?: AnchoredPin[];
  add_pins?: string[];
}

export interface FollowedPins {
  /** Each one's text is where its cells are now. */
  pins: AnchoredPin[];
  lost_pins: AnchoredPin[];
}

export interface FormatChange {
  before: string | null;
  after: string | null;
}

export interface FormatRun {
  before: string | null;
  after: string | null;
  cells: number;
}

export interface FormulaContent {
  formula: string;
}

export interface GoalPoint {
  input: number;
  output: number;
}

/** The values of an input that bring an output to a goal. */
export interface GoalSeekResult {
  cell: string;
  /** Its row's label and its column's header, such as `Revenue, 2026`. It may be empty. */
  label: string;
  /** Excel's number format. Null is General. */
  format: string | null;
  kind: "goal_seek";
  input: LabelledCell;
  goal: number;
  /** With `jump`, the output passes the goal without taking its value. */
  status: "solved" | "several" | "jump" | "none";
  /** Null if either cell holds no number. */
  now: GoalPoint | null;
  /** Each as it was recalculated. The nearest to the input's present value comes first. */
  solutions: GoalPoint[];
  /** Points around the present value and the nearest solution, in the order of their inputs. */
  curve: GoalPoint[];
}

/** Its `cells` have every cell that has a style of its own, as that shows. */
export interface GridSheet {
  sheet: string;
  gridlines: boolean;
  tab_color: string | null;
  frozen_rows: number;
  frozen_columns: number;
  row_pixels: number;
  column_pixels: number;
  rows: Lines[];
  columns: Lines[];
  /** Row, first column, last column and style. */
  cells: [number, number, number, number][];
  /** Its name in the original. Null for a sheet that was added. */
  opened_as: string | null;
  /** Since it was opened, in order. */
  shifts: InsertOrDelete[];
  row_count: number;
  /** The file's looks beyond these stay as they are. */
  column_count: number;
  /** Of the cells and lines that have none. */
  style: number;
}

/** The playground's workbook as it is now. */
export interface GridState {
  /** What builds it from an empty one. */
  changes: (SetSheet | RenameSheet | DropSheet | SetCells | Clear | InsertOrDelete | SetNames | SetTables | SetArrays | SetMerges | SetComments | SetNotes | SetHidden | SetGroups | SetFilters | SetValidations | SetConditionalFormats | SetColors | SetCharts | SetPivots | SetProtection | SetObjects | SetProperties | SyncBegin | SyncEnd)[];
  /** The same for its sheets and layers, as the grid held them when the original was opened. */
  opened: (SetSheet | RenameSheet | DropSheet | SetCells | Clear | InsertOrDelete | SetNames | SetTables | SetArrays | SetMerges | SetComments | SetNotes | SetHidden | SetGroups | SetFilters | SetValidations | SetConditionalFormats | SetColors | SetCharts | SetPivots | SetProtection | SetObjects | SetProperties | SyncBegin | SyncEnd)[];
  styles: GridStyle[];
  sheets: GridSheet[];
}

export interface GridStyle {
  number_format: string | null;
  font: string | null;
  points: number | null;
  bold: boolean;
  italic: boolean;
  underline: boolean;
  strike?: boolean;
  color: string | null;
  fill: string | null;
  horizontal: string | null;
  vertical: string | null;
  wrap: boolean;
  indent: number;
  /** By side: `top`, `right`, `bottom` or `left`. */
  borders: Record<string, Border>;
  /** What else it has, in words, such as `rotated text`. A download names these as left out. */
  extras?: string[];
}

export interface GroupEntry {
  range: string;
  /** How many groups these lines are in. No line is in two entries. */
  level?: number;
}

/** By one level. */
export interface GroupOrUngroup {
  op: "group" | "ungroup";
  sheet: string;
  range: string;
}

export interface HeldChart {
  name: string;
  /** The cells that it covers, if the host can tell. */
  range?: string | null;
  /** The chart sheet that it has to itself. Such a chart is sent with the sheet that it reads first. */
  tab?: string | null;
  /** Such as `line`, `column`, `bar`, `pie`, `scatter`, `area` or `waterfall`. */
  type: string;
  stacking?: "none" | "stacked" | "percent";
  title?: string;
  /** The cell that gives the title, in place of `title`. */
  title_from?: string | null;
  category_title?: string;
  value_title?: string;
  series?: SeriesEntry[];
  /** What else its host needs to bring it back, such as its exact type and size. Only that host can read it. */
  native?: string;
}

export interface Hello {
  type: "hello";
  protocol: 1;
  token: string;
  client: string;
  workbook: WorkbookName;
  /** It sends every value that its edits move. By default a page is taken to, and a script is not. */
  calculates?: boolean | null;
}

export interface HiddenEntry {
  range: string;
}

export interface History {
  type: "history";
  session: string;
  messages: Message[];
  /** There are older messages. */
  more: boolean;
}

/** From `POST /api/workbooks/{id}/imports`, with one multipart `file` or several. Counts of conversations. */
export interface ImportCounts {
  /** New, or with new messages. */
  imported?: number;
  known?: number;
  empty?: number;
  failed?: number;
  /** Left out, since the user has deleted them. `DELETE /api/workbooks/{id}/imports/deleted` lets them in again. */
  deleted?: number;
  /** New saved memories, custom instructions and project files, which are listed with the imported chats. */
  notes?: number;
  warnings?: string[];
}

/** `DELETE /api/imports/{id}` removes it. */
export interface ImportedChat {
  id: string;
  title: string;
  origin: "claude" | "chatgpt";
  tokens: number;
  created_at: number;
  /** It was marked as not to be remembered, so it is never recalled, and "choose all" should leave it out. */
  private: boolean;
  extracted: boolean;
  /** About what extracting blocks from the rest of it would cost. Null when the price is not known. */
  dollars: number | null;
}

/** `GET /api/workbooks/{id}/imports?search=&offset=&limit=`, the newest first. */
export interface ImportedChats {
  chats: ImportedChat[];
  more: boolean;
}

/** Whole rows (`3:5`) or columns (`C:D`). Cells move, and references follow. */
export interface InsertOrDelete {
  op: "insert" | "delete";
  sheet: string;
  range: string;
}

/** `DELETE /api/jobs/{id}` cancels it. `POST /api/jobs/{id}/retry` runs it again now, and gives 204. */
export interface Job {
  id: string;
  kind: "title" | "summary" | "extraction";
  /** The title of its session, document or imported chat. */
  subject: string;
  status: "waiting" | "running" | "failed";
  /** From 0 to 1. */
  progress: number;
  attempts: number;
  /** Why the last attempt failed. */
  error: string | null;
}

/** `GET /api/workbooks/{id}/jobs`: the first 200 that have not finished. */
export interface Jobs {
  jobs: Job[];
}

export interface KeptVersion {
  version: number;
  at: number;
  /** Whose edits led to it, while that is on record. */
  author?: "user" | "coauthor" | "assistant" | "unknown" | "load" | "away" | "reload" | null;
  name?: string | null;
  /** An answer rests on it. */
  asked?: boolean;
}

/** `GET /api/workbooks/{id}/versions`: every named one, and the latest 200 at which an interval of editing ended. Any version in between can be read too. */
export interface KeptVersions {
  version: number;
  /** The newest first. */
  versions: KeptVersion[];
}

export interface LabelledCell {
  cell: string;
  /** Its row's label and its column's header, such as `Revenue, 2026`. It may be empty. */
  label: string;
  /** Excel's number format. Null is General. */
  format: string | null;
}

export interface LeftOut {
  sheet: string;
  /** How many of the sheet's cells were not shown. */
  cells: number;
  of: number;
}

export interface Limits {
  frame_bytes: number;
  workbook_cells: number;
  workbook_bytes: number;
  question_chars: number;
  read_cells: number;
  upload_bytes: number;
  frames_per_second: number;
}

/** Neighbouring rows or columns that look alike. */
export interface Lines {
  first: number;
  last: number;
  pixels: number | null;
  hidden: boolean;
  style: number | null;
}

/** `GET` and `PUT /api/workbooks/{id}/locks`: ranges, and names of sheets, that the assistant may not change. */
export interface Locks {
  locks: string[];
}

/** One aspect of how some ranges look. Each cell has a `wrap` and four borders, which it shares with its neighbours. A border is `none`, or a line as a file names it and a colour: `thin #000000`. Whole rows or columns have `hidden` and a `size`, which is in points, `fit` or `standard`. A range as a whole is `merged` or `frozen`. `style` is all else of a cell's format, and `sheet` the like for a sheet; their values mean something only to the host that gave them. */
export interface LookPart {
  aspect: "wrap" | "border_top" | "border_bottom" | "border_left" | "border_right" | "size" | "hidden" | "merged" | "frozen" | "style" | "sheet";
  ranges: string[];
  value: boolean | number | string;
  /** A cell or a line that has anything else is passed over. */
  only_if?: boolean | number | string | null;
}

/** Ranges whose look a write changed, deleted or failed to change. */
export interface LookReading {
  aspect: "wrap" | "border_top" | "border_bottom" | "border_left" | "border_right" | "size" | "hidden" | "merged" | "frozen" | "style" | "sheet";
  ranges: string[];
  before: boolean | number | string;
  /** Null for what was deleted. */
  after?: boolean | number | string | null;
  /** It did not become what was asked, was passed over for its `only_if`, or was too large to read. */
  fault?: "missed" | "spared" | "unread" | null;
}

/** The map of the workbook's labels, which has a budget of its own. */
export interface MapReceipt {
  tokens: number;
  /** Rows and headers that it names. */
  labels: number;
  labels_left_out: number;
}

/** Replaces any earlier message of this id. */
export interface Message {
  type: "message";
  session: string;
  id: string;
  /** Its place in the session, from 1. */
  seq: number;
  role: "user" | "assistant";
  text: string;
  status: "streaming" | "complete" | "cancelled" | "interrupted" | "failed";
  /** Seconds since 1970. */
  created_at: number;
  reply_to?: string | null;
  /** Where the cells that were selected are today, or `#REF!` if all of them were deleted. */
  selection?: string | null;
  citations?: Citation[];
  figures?: ReplyFigure[];
  /** For each address in the text whose cells have moved, where they are today. Null if they were deleted. */
  links?: Record<string, string | null>;
  thinking?: string;
  steps?: Step[];
  /** The reply was made by code, not by a model. */
  lookup?: boolean;
  /** Why the reply failed or stopped short, in plain words. */
  notice?: string | null;
  usage?: Usage | null;
}

/** `GET /api/messages/{id}/context`, for a reply. */
export interface MessageContext {
  /** The body of the turn's first model call. */
  request: Record<string, unknown>;
  receipt: Receipt;
  usage?: Usage | null;
  /** The messages that the turn's later calls added to the request: tool calls and their results. */
  steps?: Record<string, unknown>[];
}

/** `GET /api/sessions/{id}/messages?before=&limit=`: those just before that `seq`, oldest first. */
export interface Messages {
  messages: Message[];
  more: boolean;
}

/** The base of all that travels as JSON. Unknown fields are ignored. */
export interface Model {
}

export interface NameEntry {
  name: string;
  refers_to: string;
  /** The sheet that the name is local to. */
  sheet?: string | null;
}

/** Another edit of the proposal, without which this one would go wrong. */
export interface Need {
  /** Its place, from 0. */
  edit: number;
  /** What to tell a user who accepts this edit and not that one. */
  message: string;
}

/** `POST /api/advisors` and `PUT /api/advisors/{id}`, which give the `Advisor`. `DELETE` removes it. */
export interface NewAdvisor {
  name: string;
  viewpoint: string;
  /** Words that call for this advisor, in the talk or in the names of sheets. */
  cues?: string[];
}

/** `POST /api/workbooks/{id}/blocks`, which gives the `Block`. One that is already known is given back. */
export interface NewBlock {
  type: "fact" | "guideline" | "requirement" | "insight" | "note" | "question";
  content: string;
  importance?: number;
  pinned?: boolean;
  /** `user` is for all of the user's workbooks. */
  scope?: "workbook" | "user";
  expires_at?: number | null;
}

export interface NoteEntry {
  range: string;
  text: string;
  author?: string;
}

export interface ObjectEntry {
  /** Such as `picture`, `shape`, `text_box`, `control`, `slicer` or `sparkline`. `macros`, `data_connection` and `data_model` belong to the workbook, and are sent with every sheet. */
  kind: string;
  name?: string;
  range?: string | null;
  text?: string;
}

/** What a host found around the write of a chart or a pivot table. */
export interface ObjectReading {
  /** Its place among the claim's writes, from 0. */
  write: number;
  before?: HeldChart | null;
  after?: HeldChart | null;
  /** The cells of a new pivot table, in a form that only its host can read. */
  figures?: string | null;
  /** How it is not as was asked, in words that follow its name. */
  missed?: string | null;
  /** It was left alone for its `only_if`. */
  spared?: boolean;
}

/** Asks for a session's newest messages, and then its frames live. The session need not exist yet. */
export interface Open {
  type: "open";
  session: string;
}

/** `POST /api/files`, with a multipart `file`, of which nothing is stored. `GET /sample.json` is the sample. */
export interface OpenedFile {
  name: string;
  /** What builds the workbook from an empty one. */
  changes: (SetSheet | RenameSheet | DropSheet | SetCells | Clear | InsertOrDelete | SetNames | SetTables | SetArrays | SetMerges | SetComments | SetNotes | SetHidden | SetGroups | SetFilters | SetValidations | SetConditionalFormats | SetColors | SetCharts | SetPivots | SetProtection | SetObjects | SetProperties | SyncBegin | SyncEnd)[];
  /** Null for any file but an .xlsx or .xlsm. */
  appearance: Appearance | null;
  warnings: string[];
}

/** `GET /api/workbooks/{id}/outdated-tables`: the sensitivity tables whose values the workbook no longer gives. */
export interface OutdatedTables {
  ranges: string[];
}

/** How an edit's chart will look, or the first rows of its table. */
export interface Picture {
  chart?: Drawing | null;
  /** In place of `chart`, where only the host knows its cells: the host can show the chart before the edit. */
  as_it_is?: ChartName | null;
  rows?: string[][];
  /** What the picture leaves out. */
  notes?: string[];
}

/** Cells of one row that the model was shown. In a workbook that was sent whole, one sheet. */
export interface Piece {
  range: string;
  label: string;
  /** `earlier` matched a previous question; `key` is one of the workbook's main inputs or outputs. */
  reason: "whole" | "selected" | "pinned" | "mentioned" | "matched" | "precedent" | "dependent" | "changed" | "earlier" | "nearby" | "key";
  /** The reason in a few words, such as `feeds DCF!G35`. */
  why: string;
  tokens: number;
}

export interface PivotEntry {
  name: string;
  range: string;
  /** Such as `=Data!$A$1:$F$900` or `=Sales`. Null if it is outside the workbook, or the host cannot tell. */
  source?: string | null;
  rows?: string[];
  columns?: string[];
  filters?: string[];
  values?: PivotValueEntry[];
  /** The fields that are known to leave some of their items out. */
  filtered?: string[];
}

export interface PivotValueEntry {
  field: string;
  /** Such as `sum`, `count` or `average`. */
  summary?: string;
}

/** `GET /api/proposals/{id}/place?range=`: where a range that the proposal shows is now. */
export interface Place {
  range: string;
}

/** `GET` and `PUT /api/profile` */
export interface Profile {
  name?: string;
  role?: string;
  currency?: string;
  units?: string;
  preferences?: string;
}

/** Replaces any earlier proposal of this id and a lower `revision`. `pending` waits for the user, `approved` for a pane to claim it, and `writing` for that pane's report. The other statuses are final, except that a late report replaces `unconfirmed`. */
export interface Proposal {
  type: "proposal";
  id: string;
  /** Empty if no chat made it. Then every socket of the workbook is sent it. */
  session?: string;
  /** The id of the reply that it belongs to, if any. */
  reply?: string;
  /** If an MCP client made it, the name that it gives itself, which nothing proves. */
  client?: string;
  revision?: number;
  status: "pending" | "approved" | "writing" | "applied" | "partial" | "failed" | "unconfirmed" | "rejected" | "expired" | "cancelled";
  summary: string;
  edits: ProposedEdit[];
  /** It reverts the reply's writes, or else those of one proposal, and has no edits of its own. */
  undo?: boolean;
  /** The id of the first proposal that it reverts. */
  undoes?: string | null;
  /** Outputs that should move if all the edits are made, as far as a what-if can tell. */
  expected?: CellPreview[];
  /** No what-if could tell, so outputs may move although `expected` is empty. */
  unforeseen?: boolean;
  /** Why it was not written in full: the user's words if `rejected`, and otherwise the hub's. */
  reason?: string | null;
  result?: WriteResult | null;
  created_at: number;
  /** The user who approved or rejected it. Null for one that `auto` mode approved. */
  decided_by?: string | null;
  decided_at?: number | null;
  written_by?: string | null;
  ended_at?: number | null;
}

/** `POST /api/workbooks/{id}/proposals`, which gives the pending `Proposal`. No model is called. To go back, an edit has the `kind` `restore`, and a version's number or name as its `content`. Its `range` is cells, a sheet's name, `*` for the whole workbook, or the `restore` that a comparison gives for what was deleted. */
export interface ProposalRequest {
  summary: string;
  edits: EditInput[];
  /** The version whose addresses the edits are written in, if not the latest. Should they have moved, it expires. */
  version?: number | null;
}

/** `GET /api/sessions/{id}/proposals`, oldest first. `/api/workbooks/{id}/proposals` has those of no chat. */
export interface Proposals {
  proposals: Proposal[];
}

/** Edits apply in order, so `range` is an address once the edits before it are made. */
export interface ProposedEdit {
  range: string;
  kind: string;
  content: string;
  /** Of a chart. */
  type?: string;
  /** Where a chart or a pivot table goes. */
  at?: string;
  /** The formula of a conditional format or of validation. */
  when?: string;
  description: string;
  /** How many cells it changes. `cells` may show only the first of them. */
  size: number;
  cells?: CellPreview[];
  picture?: Picture | null;
  warnings?: Caution[];
  /** What else to know of it. Unlike a warning, a note does not make it wait for a click. */
  notes?: string[];
  needs?: Need[];
  /** The edits after it cannot be accepted without it. */
  structural?: boolean;
  accepted?: boolean;
}

export interface ProtectionEntry {
  /** Null for the protection of the sheet itself. Otherwise, cells that it leaves unlocked. */
  range?: string | null;
  /** What users may still do, such as `format_cells`, `insert_rows`, `sort` or `auto_filter`. */
  allows?: string[];
}

export interface Put {
  row: number;
  column: number;
  value: FormulaContent | TextContent | CellError | boolean | number | string | null;
}

/** Sets one aspect of some cells. */
export interface PutCells {
  op: "put";
  sheet: string;
  aspect: "content" | "number_format" | "bold" | "italic" | "color" | "fill" | "align";
  cells: Put[];
  /** For each of the cells, what it must hold now. One that holds anything else is passed over. */
  only_if?: (FormulaContent | TextContent | CellError | boolean | number | string | null)[] | null;
}

/** Sets one aspect of every cell of a range, which is small enough for one call to Excel. */
export interface PutRows {
  op: "rows";
  sheet: string;
  range: string;
  aspect: "content" | "number_format";
  /** Its `Batch`, as the hub stores it. A claim leaves it out, so as to stay small. */
  batch?: string | null;
}

export interface Receipt {
  budget: number;
  /** The o200k tokens of the workbook's context, which the budget bounds. */
  tokens: number;
  /** Every cell was shown. */
  whole: boolean;
  /** The most relevant first. */
  pieces: Piece[];
  left_out: LeftOut[];
  /** Changed cells that were counted but not listed. */
  changes_left_out?: number;
  warnings?: string[];
  map?: MapReceipt | null;
  recollections?: Recollection[];
  /** Also those that the model loaded later in the turn. */
  skills?: SkillUse[];
  /** The o200k tokens of each part of the request. */
  parts?: Record<string, number>;
  /** The version of the mirror that the context was built from. */
  version?: number | null;
  /** The whole request in the model's own tokens, estimated from the usage of earlier replies. */
  model_tokens?: number | null;
}

/** Something from memory or from earlier talk that went with the request. */
export interface Recollection {
  kind: "block" | "summary" | "recalled" | "history";
  label: string;
  tokens: number;
  id?: string | null;
}

/** Something to say about one cell, range, sheet or name. */
export interface Remark {
  subject: string;
  message: string;
}

export interface RenameSheet {
  op: "rename_sheet";
  sheet: string;
  to: string;
}

/** Moves the rows of a range as Excel's sort does, with their formats and comments. None of them may be hidden. A formula shifts as in a copy, but for its references that name a sheet, which stay as they are written. */
export interface Reorder {
  op: "reorder";
  sheet: string;
  range: string;
  /** For each row of the range, the one that comes to stand there, from 0. */
  order: number[];
}

export interface ReplyEntry {
  text: string;
  author?: string;
  /** Such as `2026-03-31`. */
  date?: string;
}

/** The verdict on a figure that is not cited from a cell. */
export interface ReplyFigure {
  /** Where `written` begins in the reply's text, in Unicode code points. */
  start: number;
  written: string;
  quoted: string;
  /** `[[73.26 from what_if]]`, `[[8% from DCF!D9/DCF!C9-1]]`, or a figure in plain text that nothing backs. */
  kind: "result" | "arithmetic" | "plain";
  status: "ok" | "wrong" | "stale" | "unchecked";
  /** A tool's name, `changes` or `document`; or the arithmetic, with its cells where they are today. */
  source?: string;
  /** The call's title and the lines of its result that the figure stands in; or the name of each cell. */
  lines?: string[];
  /** Why it is not `ok`, in a few words. */
  note?: string | null;
  /** The figure with its source and this verdict, for plain text. */
  plain?: string;
}

/** `POST /api/proposals/{id}/report`, which gives the `Proposal`. */
export interface Report {
  /** For each write that was made, in order, what its cells (if any) held just before and just after. */
  readings: CellReading[][];
  /** For each of the same writes, what it did to how the sheet looks. */
  looks?: LookReading[][];
  /** For each `rows` write among them, by its place. */
  rows?: Record<string, RowsReading>;
  objects?: ObjectReading[];
  charts?: ChartReading[];
  /** The hub has not yet been sent all the rows that were written. */
  behind?: boolean;
  /** The first few cells that failed the checks. */
  changed?: string[];
  /** For each write of a comment, a rule, a filter, a table or an order, by its place. */
  rules?: Record<string, RuleReading>;
  /** Sentences for the user and the model. */
  notes?: string[];
  /** Why the pane stopped. */
  failure?: string | null;
  /** The write after the last of the readings may have landed, in whole or in part. */
  unsure?: boolean;
}

/** What became of a `rows` write. */
export interface RowsReading {
  written: number;
  changed: boolean;
  /** The first few cells that do not hold what was asked. */
  faults?: CellFault[];
  fault_count?: number;
  /** Of a write of number formats: what it did to each cell, in reading order. */
  formats?: FormatRun[];
}

/** What a host found around one of these writes. */
export interface RuleReading {
  /** The layer that it changes. Items that lie apart from the write may be left out, but no filter. */
  before?: SetComments | SetValidations | SetConditionalFormats | SetFilters | SetTables | null;
  after?: SetComments | SetValidations | SetConditionalFormats | SetFilters | SetTables | null;
  /** After a `reorder`, the first few cells that do not hold what it should have brought there. */
  astray?: string[];
  /** The rows are all still where they were. */
  unmoved?: boolean;
}

export interface SeriesEntry {
  name?: string;
  /** The cell that gives the name, in place of `name`. */
  name_from?: string | null;
  /** Such as `=Model!$C$5:$H$5`, always with the sheet and dollar signs. Null if the host cannot tell. */
  values?: string | null;
  /** For a scatter chart, the x values. */
  categories?: string | null;
  /** Where it is not the chart's. */
  type?: string | null;
}

export interface Session {
  id: string;
  /** Its place among the workbook's sessions, from 1. */
  number: number;
  title: string;
  tags: string[];
  messages: number;
  dollars: number;
  created_at: number;
  updated_at: number;
  /** Its pins are where their cells are now. */
  options: SessionOptions;
  /** Pins that named nothing, or whose cells were deleted, as they were given. Setting the options forgets them. */
  lost_pins?: string[];
}

/** `GET /api/sessions/{id}/links`: the sessions joined to it by `@3` or `@"Title"`. */
export interface SessionLinks {
  refers_to: SessionName[];
  referred_to_by: SessionName[];
}

export interface SessionName {
  id: string;
  number: number;
  title: string;
}

/** A user's choices for one session. What is null follows the hub's settings. */
export interface SessionOptions {
  /** Ranges, or names of sheets, to put in every context. */
  pins?: string[];
  context_tokens?: number | null;
  history_tokens?: number | null;
  /** `recall` sends recent turns, a summary and recalled messages; `recent` sends recent turns alone. */
  history?: "recall" | "recent";
  model?: string | null;
  effort?: "low" | "medium" | "high" | "xhigh" | "max" | null;
  length?: "brief" | "normal" | "detailed";
  /** Ids of the advisors that are switched on. */
  advisors?: string[];
}

/** `PATCH /api/sessions/{id}`, which gives the `Session`, as `GET` does. */
export interface SessionPatch {
  title?: string | null;
  options?: SessionOptions | null;
  /** Ranges, in today's addresses, to pin besides those that it has. One that names nothing is refused. */
  add_pins?: string[];
}

/** An open session got a new title, tags or options, or was deleted (`details` is absent). */
export interface SessionUpdate {
  type: "session";
  session: string;
  details?: Session | null;
}

/** `GET /api/workbooks/{id}/sessions?search=&offset=&limit=`, the latest to be used first. */
export interface Sessions {
  sessions: Session[];
  more: boolean;
}

/** Replaces the sheet's spills, array formulas and data tables. Only the first cell of each has the formula. */
export interface SetArrays {
  op: "arrays";
  sheet: string;
  arrays: ArrayEntry[];
}

/** Replaces a rectangle. */
export interface SetCells {
  op: "cells";
  sheet: string;
  /** The top left cell. */
  at: string;
  values: (number | string | boolean | CellError | null)[][];
  /** Without it, all the cells are constants. */
  formulas?: (string | null)[][] | null;
  /** Without it, the cells keep their number formats. Null is General. */
  formats?: (string | null)[][] | null;
}

export interface SetCharts {
  op: "charts";
  sheet: string;
  items: ChartEntry[] | null;
}

/** Cells' own fills, font colours and strike-through, with themes resolved. No cell is in two ranges. A white fill and a black font count as none, since Office.js does not tell them apart. */
export interface SetColors {
  op: "colors";
  sheet: string;
  items: ColorEntry[] | null;
  /** Replaces only what lies in this range. A layer that is unread stays so, since the rest is still unknown. */
  within?: string | null;
}

/** Threaded comments. */
export interface SetComments {
  op: "comments";
  sheet: string;
  items: CommentEntry[] | null;
  /** Replaces only what lies in this range. A layer that is unread stays so, since the rest is still unknown. */
  within?: string | null;
}

/** In order of priority. */
export interface SetConditionalFormats {
  op: "conditional_formats";
  sheet: string;
  items: ConditionalFormatEntry[] | null;
}

/** Replaces the sheet's own filter, or the criteria of a table. */
export interface SetFilter {
  op: "filter";
  sheet: string;
  /** With its header row. */
  range: string;
  table?: string | null;
  /** Null removes the filter. A table keeps its buttons. */
  criteria: CriterionEntry[] | null;
}

/** The sheet's own filter, and those of its tables that have criteria. */
export interface SetFilters {
  op: "filters";
  sheet: string;
  items: FilterEntry[] | null;
}

/** Grouped rows and columns. `within` is rows or columns. */
export interface SetGroups {
  op: "groups";
  sheet: string;
  items: GroupEntry[] | null;
  within?: string | null;
}

/** Rows and columns that are hidden: by hand, by a filter or in a closed group. `within` is rows or columns. */
export interface SetHidden {
  op: "hidden";
  sheet: string;
  items: HiddenEntry[] | null;
  within?: string | null;
}

/** A layer's `items` on a sheet. Null, from a host that cannot read them, makes them unread. */
export interface SetItems {
  op: string;
  sheet: string;
  items: Model[] | null;
}

/** The base of the layers that can also be sent in parts. */
export interface SetItemsWithin {
  op: string;
  sheet: string;
  items: Model[] | null;
  /** Replaces only what lies in this range. A layer that is unread stays so, since the rest is still unknown. */
  within?: string | null;
}

/** The base of every change that replaces one sheet's items in a layer. `op` is the layer's name. */
export interface SetLayer {
  op: string;
  sheet: string;
}

/** Where parts overlap, the last one counts. */
export interface SetLook {
  op: "look";
  sheet: string;
  parts: LookPart[];
}

/** Replaces the sheet's merged ranges. */
export interface SetMerges {
  op: "merges";
  sheet: string;
  /** Null from a host that cannot read them, which makes them unread. */
  ranges: string[] | null;
}

/** Replaces all defined names. */
export interface SetNames {
  op: "names";
  names: NameEntry[];
}

/** Notes, which Excel once called comments. */
export interface SetNotes {
  op: "notes";
  sheet: string;
  items: NoteEntry[] | null;
  /** Replaces only what lies in this range. A layer that is unread stays so, since the rest is still unknown. */
  within?: string | null;
}

/** All else that a sheet holds. The hub knows that it is there, and any text on it, and no more. */
export interface SetObjects {
  op: "objects";
  sheet: string;
  items: ObjectEntry[] | null;
}

export interface SetPivots {
  op: "pivots";
  sheet: string;
  items: PivotEntry[] | null;
}

/** Updates what is given. */
export interface SetProperties {
  op: "properties";
  calculation?: "automatic" | "automatic_except_tables" | "manual" | null;
  iterative?: boolean | null;
  date1904?: boolean | null;
  /** `live`, or why the host cannot read the workbook just now. A sync begins as `live`. */
  tracking?: "live" | "no_answer" | "cell_edit_mode" | "failing" | null;
  /** Cells were edited, and the host cannot recalculate data tables, links to other files or some functions. */
  saved_values_outdated?: boolean | null;
  /** The cells come from a file whose formulas, names, formats and errors cannot be read, so any may be calculated. */
  values_only?: boolean | null;
  /** True says that the workbook has been calculated since its last edit, and that every new value has been sent. */
  calculated?: boolean | null;
}

/** Empty for a sheet that is not protected. */
export interface SetProtection {
  op: "protection";
  sheet: string;
  items: ProtectionEntry[] | null;
}

/** Adds the sheet, or updates what is given. */
export interface SetSheet {
  op: "sheet";
  sheet: string;
  /** Its place among the sheets, from 0. */
  position?: number | null;
  visibility?: "visible" | "hidden" | "very_hidden" | null;
  /** An excluded sheet keeps its name, but the hub drops and refuses its cells. */
  excluded?: boolean | null;
  /** How many rows at its end the client does not send, because the workbook is over the cell limit. */
  rows_left_out?: number | null;
}

/** Makes a table whose first row is its header, or resizes the one of that name. */
export interface SetTable {
  op: "table";
  sheet: string;
  name: string;
  /** Null turns the table back into plain cells. */
  range: string | null;
}

/** Replaces all tables. */
export interface SetTables {
  op: "tables";
  tables: TableEntry[];
}

/** Replaces all validation in the range. The rules lie within it. */
export interface SetValidation {
  op: "validation";
  sheet: string;
  range: string;
  rules: ValidationEntry[];
}

export interface SetValidations {
  op: "validations";
  sheet: string;
  items: ValidationEntry[] | null;
  /** Replaces only what lies in this range. A layer that is unread stays so, since the rest is still unknown. */
  within?: string | null;
}

export interface SheetAppearance {
  sheet: string;
  gridlines: boolean;
  tab_color: string | null;
  frozen_rows: number;
  frozen_columns: number;
  row_pixels: number;
  column_pixels: number;
  rows: Lines[];
  columns: Lines[];
  /** Row, first column, last column and style. */
  cells: [number, number, number, number][];
}

export interface SheetBands {
  sheet: string;
  /** The smallest range that holds all its cells. */
  range: string | null;
  excluded: boolean;
  rows_left_out: number;
  /** The hash of each band that has a cell. Band 0 begins at row 1. */
  bands: Record<string, string>;
}

export interface SheetExtent {
  sheet: string;
  /** Null for a sheet with no cells. */
  range?: string | null;
}

/** `GET /signin.json`, open to all: how the pane gets an access token from Office. Nulls mean by token only. */
export interface SignIn {
  issuer: string | null;
  client_id: string | null;
  scope: string | null;
}

/** Why a folder gives no skill. */
export interface SkillFault {
  /** The folder's. */
  name: string;
  /** Names the file and the cause. */
  message: string;
}

export interface SkillSummary {
  name: string;
  description: string;
  origin: "shipped" | "firm" | "home" | "own";
  /** Where a skill of the same name is, that this one hides. */
  replaces?: "shipped" | "firm" | "home" | "own" | null;
  /** A sentence for each of its files that the model cannot read. */
  left_out?: string[];
}

/** `GET /api/skills/{name}` */
export interface SkillText {
  instructions: string;
  files: string[];
}

/** A file of a skill that the model was given. */
export interface SkillUse {
  name: string;
  origin: "shipped" | "firm" | "home" | "own";
  file: string;
  chosen_by: "user" | "model";
  tokens: number;
}

/** `GET /api/skills`. `POST` takes a zip, or a SKILL.md with its files, and gives the `SkillSummary`. */
export interface Skills {
  skills: SkillSummary[];
  faults: SkillFault[];
}

/** One tool call of a turn. */
export interface Step {
  id: string;
  tool: string;
  summary: string;
  status: "running" | "done" | "failed";
  /** What the call found, for the pane to draw. It holds cells' values. */
  chart?: Bridge | SweepGrid | TornadoChart | GoalSeekResult | null;
}

/** A reply's tool call began or ended. Replaces any earlier step of that id. */
export interface StepUpdate {
  type: "step";
  session: string;
  id: string;
  step: Step;
}

/** Why the hub can store nothing, or without `problem`, that it can again. Sent to pages, even before `welcome`. */
export interface StorageUpdate {
  type: "storage";
  problem?: string | null;
}

/** An input, and the values that it was given. */
export interface SweepAxis {
  cell: string;
  /** Its row's label and its column's header, such as `Revenue, 2026`. It may be empty. */
  label: string;
  /** Excel's number format. Null is General. */
  format: string | null;
  /** Null if it holds no number. */
  now: number | null;
  values: number[];
}

/** An output for each value of one input, or each pair of values of two. */
export interface SweepGrid {
  cell: string;
  /** Its row's label and its column's header, such as `Revenue, 2026`. It may be empty. */
  label: string;
  /** Excel's number format. Null is General. */
  format: string | null;
  kind: "sweep";
  now: number | null;
  rows: SweepAxis;
  columns: SweepAxis | null;
  /** A list for each of the rows' values, of one item if there are no columns. Null is no number, or unknown. */
  values: (number | null)[][];
}

/** The client will now send the whole workbook, less bands that it knows are equal. These become the workbook's sheets, in this order. Other sheets, and cells outside these ranges, go. Layers that have `items` are unread until they are sent again. */
export interface SyncBegin {
  op: "sync_begin";
  sheets: SheetExtent[];
  /** The `op` of each write that the client knows, with null if it can make it, and otherwise with the reason why not. A client that does not say is sent only `put`, `insert`, `delete`, `add_sheet`, `delete_sheet`, `rename_sheet` and `name`. One that offers no undo gives the reason under `undo`. */
  writes?: Record<string, unknown> | null;
  /** What the client cannot see, and so leaves out of the layers that it does send. The hub knows `chart_tabs`, `sparklines`, `macros`, `data_connections` and `pivot_filters`. */
  unseen?: string[] | null;
}

export interface SyncEnd {
  op: "sync_end";
}

export interface TableEntry {
  name: string;
  sheet: string;
  /** The whole table, with its header and totals rows. */
  range: string;
  header?: boolean;
  totals?: boolean;
}

export interface TextContent {
  text: string;
}

export interface ThresholdEntry {
  /** `min`, `max`, `number`, `percent`, `percentile`, `formula` or `automatic`. */
  kind: string;
  formula?: string | null;
  color?: string | null;
}

/** `GET /api/workbooks/{id}/changes?session=&before=` */
export interface Timeline {
  version: number;
  /** The version of the session's last answered question, or else the end of the first upload. */
  since_version?: number;
  /** What the session's next question will be told. */
  since_question: ChangeReport;
  /** The part of that which was found on reopening the workbook. */
  away: ChangeReport | null;
  /** The newest first. */
  entries: TimelineEntry[];
  /** If there are older entries, the `before` that gives them. */
  before?: number | null;
}

/** The net change of edits that one author made close together with no question in between, in today's addresses. */
export interface TimelineEntry {
  /** The version that the last of them led to. */
  version: number;
  /** The version before the first of them. */
  since?: number;
  at: number;
  author: "user" | "coauthor" | "assistant" | "unknown" | "load" | "away" | "reload";
  /** What the user has named `version`. */
  name?: string | null;
  changes: ChangeReport;
  /** How many more cells they changed, which have since been deleted or excluded. */
  deleted_since?: number;
}

/** One input, or a line of like inputs, moved down and up with all else as it is. */
export interface TornadoBar {
  cell: string;
  /** Its row's label and its column's header, such as `Revenue, 2026`. It may be empty. */
  label: string;
  /** Excel's number format. Null is General. */
  format: string | null;
  /** What the input was moved down to, such as `8.1%`, or `-10%` for a line of inputs. */
  down: string;
  up: string;
  /** The output then. Null is no number, or unknown. */
  at_down: number | null;
  at_up: number | null;
}

/** How far each of its inputs moves an output. */
export interface TornadoChart {
  cell: string;
  /** Its row's label and its column's header, such as `Revenue, 2026`. It may be empty. */
  label: string;
  /** Excel's number format. Null is General. */
  format: string | null;
  kind: "tornado";
  now: number;
  /** The share of its own value by which each input was moved, such as 0.1. */
  by: number;
  /** The widest comes first. */
  bars: TornadoBar[];
  /** Which inputs were left out, and why. */
  notes?: string[];
}

/** Cells that were saved with no value, for Excel to calculate. */
export interface Uncalculated {
  cells: string[];
  reason: string;
}

/** Tokens as the model's server counted them, over all the calls of a turn. */
export interface Usage {
  input?: number;
  output?: number;
  cache_read?: number;
  cache_write?: number;
  /** Null when the model's price is not known. */
  dollars?: number | null;
}

export interface ValidationEntry {
  ranges: string[];
  kind: "list" | "whole" | "decimal" | "date" | "time" | "text_length" | "custom" | "any";
  operator?: "between" | "not_between" | "=" | "<>" | ">" | ">=" | "<" | "<=" | null;
  /** Its bounds, such as `=0`, its test, or a list's source; as the first cell of the first range sees them. */
  formulas?: string[];
  /** A list that was typed in. */
  choices?: string[];
  dropdown?: boolean;
  allow_blank?: boolean;
  prompt_title?: string;
  prompt?: string;
  alert?: "stop" | "warning" | "information" | "none";
  alert_title?: string;
  alert_text?: string;
}

/** `PUT /api/workbooks/{id}/versions/{version}/name`, which gives `KeptVersions`. `DELETE` removes the name. */
export interface VersionName {
  name: string;
}

/** The query of `GET /api/workbooks/{id}/compare`, which gives a `WorkbookComparison`. 410 if a version is gone. */
export interface VersionsQuery {
  /** The one cell to bridge, in the newer version's addresses. */
  output?: string | null;
  /** Without `output`, how many of `outputs` to bridge, as far as that is quick. 0 answers at once. */
  bridges?: number;
  /** `html` is one page that needs nothing else, to save or send. */
  format?: "json" | "html";
  from: number;
  /** The latest, if it is not given. */
  to?: number | null;
}

export interface Welcome {
  type: "welcome";
  protocol?: number;
  version: number;
  last_n: number;
  synced: boolean;
  /** The types of frame and the ops of change that the hub takes. */
  features: string[];
  limits: Limits;
  user: string;
  /** The default first. Empty when no model is set up, and questions get look-ups. */
  models: string[];
  context_tokens: number;
  history_tokens: number;
  /** The admin's patterns of sheet names, with `*` and `?` and in any case, whose cells must not be sent. */
  excluded_patterns: string[];
  /** Sheets that the user has excluded. */
  excluded_sheets: string[];
  /** Why the hub can store nothing just now, if it knows. */
  storage_problem?: string | null;
}

/** All of it is in the newer version's addresses. */
export interface WorkbookComparison {
  old: ComparedVersion;
  new: ComparedVersion;
  structure: ComparedStructure[];
  /** By `kind`, typed-over formulas first, then in the workbook's order. None only moved or was recalculated. */
  edits: ComparedEdit[];
  /** How many cells were edited, listed or not. */
  edited: number;
  /** Edited cells beyond the most that are listed. */
  unlisted: ChangedRegion[];
  /** How many cells were recalculated. */
  moved: number;
  /** The first recalculated cells that show an error and did not before. */
  errors: ChangedCell[];
  error_count: number;
  /** Numbers that moved, the likeliest outputs first. Any of them can be asked for as `output`. */
  outputs: ChangedCell[];
  bridges: Bridge[];
  /** What was not compared, listed or bridged, and why. */
  notes: string[];
  /** A version's formulas are unread, so `edits` and `edited` are all values that differ, typed or calculated. */
  values_only?: boolean;
}

export interface WorkbookName {
  id: string;
  name: string;
}

export interface WorkbookSummary {
  id: string;
  name: string;
  version: number;
  cells: number;
}

/** `GET /api/workbooks` */
export interface Workbooks {
  workbooks: WorkbookSummary[];
}

/** What was read back from Excel. Long lists are cut short, and the counts are whole. */
export interface WriteResult {
  /** Cells that now hold what was asked for. */
  written: number;
  /** Cells that Excel holds otherwise than they were written. */
  differing?: Remark[];
  /** Cells that were recalculated, outputs first. */
  moved?: CellPreview[];
  moved_count?: number;
  /** Cells that show an error and did not before. */
  errors?: Remark[];
  error_count?: number;
  /** What an undo left alone. */
  spared?: Remark[];
  spared_count?: number;
  /** What an undo could not bring back. */
  lacking?: Remark[];
  /** What else the host said, such as which cells it could not calculate. */
  notes?: string[];
}
