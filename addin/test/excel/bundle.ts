/** Prints browser.ts as one script. */

import path from "node:path";
import { build, type Rolldown } from "vite";

const [{ output }] = (await build({
  configFile: false,
  logLevel: "error",
  publicDir: false,
  build: {
    write: false,
    minify: false,
    lib: { entry: path.join(import.meta.dirname, "browser.ts"), formats: ["iife"], name: "fakeExcel" },
  },
})) as [Rolldown.RolldownOutput];

console.log(output[0].code);
