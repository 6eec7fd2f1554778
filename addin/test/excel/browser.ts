/** A page's init script, bundled by bundle.ts. It puts a fake Excel behind office.js, and at `window.excel`. */

import { FakeExcel } from "./excel";
import { hostFor } from "./host";

const excel = new FakeExcel();

Object.assign(window, { excel, external: hostFor(excel, (task) => setTimeout(task)) });
