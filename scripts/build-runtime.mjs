// Bundles webmcp_sdk/_runtime/ into the files that the SDK serves from. They are committed, so that
// installing the SDK needs no Node.js. With --check, this fails if one is out of date.

import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { minify } from "terser";

const source = new URL("../webmcp_sdk/_runtime/", import.meta.url);

/** Bundles one entry, and returns its code and the names of the files in it. */
async function bundle(entry, options) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: fileURLToPath(source),
    entryPoints: [entry],
    bundle: true,
    metafile: true,
    write: false,
    ...options,
  });
  const { code } = await minify(outputFiles[0].text, {
    module: true,
    ecma: 2022,
    compress: { passes: 2 },
    format: { ascii_only: true },
  });
  return { code, files: Object.keys(metafile.inputs) };
}

function fail(message) {
  console.error(message);
  process.exitCode = 1;
}

const loader = readFileSync(new URL("loader.js", source), "utf8");
const shared = [...loader.matchAll(/^ +"(\.\/[\w-]+\.js)":/gm)].map((match) => match[1]);
const main = await bundle("main.js", { format: "esm" });
const early = await bundle("early.js", { format: "esm" });
const call = await bundle("call.js", { format: "cjs", external: shared });

// A second copy of a module would have a second copy of its state.
for (const file of call.files.filter((file) => main.files.includes(file))) {
  fail(`${file} is in both scripts: add it to SHARED_MODULES in loader.js`);
}

for (const [name, { code }] of Object.entries({ early, main, call })) {
  const target = new URL(`built/${name}.min.js`, source);
  if (!process.argv.includes("--check")) {
    writeFileSync(target, code);
  } else if (readFileSync(target, "utf8") != code) {
    fail(`built/${name}.min.js is out of date: run npm run build`);
  }
}
