// Bundles webmcp_sdk/_runtime/ into the files that the SDK serves from. They are committed, so that
// installing the SDK needs no Node.js. With --check, this fails if one is out of date, or if
// modules import each other in a circle.

import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { minify } from "terser";

const source = new URL("../webmcp_sdk/_runtime/", import.meta.url);

/** Bundles one entry, and returns its code, the names of the files in it, and what each imports. */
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
  return { code, files: Object.keys(metafile.inputs), inputs: metafile.inputs };
}

function fail(message) {
  console.error(message);
  process.exitCode = 1;
}

/** Returns the import circles among a bundle's files, each as a list of names. */
function findCircles(inputs) {
  const circles = [];
  const finished = new Set();
  const visit = (file, importers) => {
    if (importers.includes(file)) circles.push([...importers.slice(importers.indexOf(file)), file]);
    else if (inputs[file] && !finished.has(file)) {
      for (const { path } of inputs[file].imports) visit(path, [...importers, file]);
      finished.add(file);
    }
  };
  for (const file of Object.keys(inputs)) visit(file, []);
  return circles;
}

const sharedList = readFileSync(new URL("shared-modules.js", source), "utf8");
const shared = [...sharedList.matchAll(/^ +"(\.\/[\w-]+\.js)":/gm)].map((match) => match[1]);
const main = await bundle("main.js", { format: "esm" });
const early = await bundle("early.js", { format: "esm" });
const call = await bundle("call.js", { format: "cjs", external: shared });

// A second copy of a module would have a second copy of its state.
for (const file of call.files.filter((file) => main.files.includes(file))) {
  fail(`${file} is in both scripts: add it to SHARED_MODULES in shared-modules.js`);
}

if (process.argv.includes("--check")) {
  for (const circle of findCircles({ ...early.inputs, ...main.inputs, ...call.inputs })) {
    fail(`These modules import each other in a circle: ${circle.join(" -> ")}`);
  }
}

for (const [name, { code }] of Object.entries({ early, main, call })) {
  const target = new URL(`built/${name}.min.js`, source);
  if (!process.argv.includes("--check")) {
    writeFileSync(target, code);
  } else if (readFileSync(target, "utf8") != code) {
    fail(`built/${name}.min.js is out of date: run npm run build`);
  }
}
