// Builds the pages into the Python package. `npm run build -- taskpane` builds one.
import fs from "node:fs";
import path from "node:path";
import { build } from "vite";

const PAGES = ["taskpane", "playground", "diagnostics"];
const root = import.meta.dirname;
const target = path.join(root, "../src/gridmate/server/static");

/** Each page is bundled alone, so that no chunk of the pane's can carry any of the playground's grid. */
async function bundle(page) {
  const { output } = await build({
    root,
    logLevel: "warn",
    build: {
      write: false,
      rolldownOptions: {
        input: path.join(root, `${page}.html`),
        output: {
          entryFileNames: `assets/${page}-[hash].js`,
          chunkFileNames: `assets/${page}-[name]-[hash].js`,
          assetFileNames: `assets/${page}-[hash][extname]`,
        },
      },
    },
  });
  return new Map(output.map((file) => [file.fileName, file.code ?? file.source]));
}

/** By renaming, so that a running hub never serves half a file. */
function publish(name, content) {
  const draft = path.join(target, `${name}.${process.pid}`);
  fs.mkdirSync(path.dirname(draft), { recursive: true });
  fs.writeFileSync(draft, content);
  fs.renameSync(draft, path.join(target, name));
}

function removeEarlierAssets(page, before) {
  for (const name of fs.readdirSync(path.join(target, "assets"))) {
    const file = path.join(target, "assets", name);
    const written = fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs;
    if (name.startsWith(`${page}-`) && written < before) fs.rmSync(file, { force: true });
  }
}

const wanted = process.argv.length > 2 ? process.argv.slice(2) : PAGES;
const unknown = wanted.find((page) => !PAGES.includes(page));
if (unknown) throw new Error(`There is no page "${unknown}". Choose from ${PAGES.join(", ")}.`);

for (const name of fs.readdirSync(path.join(root, "public/assets"))) {
  publish(`assets/${name}`, fs.readFileSync(path.join(root, "public/assets", name)));
}
for (const page of wanted) {
  const started = Date.now();
  const files = await bundle(page);
  const html = `${page}.html`;
  for (const [name, content] of files) if (name !== html) publish(name, content);
  publish(html, files.get(html));
  removeEarlierAssets(page, started);
  console.log(`Built ${page} in ${((Date.now() - started) / 1000).toFixed(1)} s`);
}
