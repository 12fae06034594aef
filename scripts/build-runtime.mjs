// Joins and minifies webmcp_sdk/_runtime/ into the file that the SDK serves from. That file is committed, so
// that installing the SDK needs no Node.js. With --check, this fails if it is out of date.

import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { minify } from "terser";

const source = new URL("../webmcp_sdk/_runtime/", import.meta.url);
const target = new URL("built.min.js", source);

const { outputFiles } = await build({
  absWorkingDir: fileURLToPath(source),
  entryPoints: ["main.js"],
  bundle: true,
  format: "esm",
  write: false,
});

// The server leaves out modules that a site does not use, so no code may move from one module to another.
// esbuild heads each with a comment, which becomes a statement that the minifier has to keep in its place.
const marked = outputFiles[0].text.replace(/^\/\/ ([\w-]+\.js)$/gm, 'MODULE("$1");');
const { code } = await minify(marked, {
  module: true,
  ecma: 2022,
  compress: { passes: 3, sequences: false, top_retain: exportedNames() },
  mangle: { properties: { regex: /^_[a-z]/ } },
  format: { ascii_only: true },
});
const built = code.replace(/MODULE\("([\w.-]+)"\);/g, "\n// $1\n").slice(1) + "\n";

function exportedNames() {
  const modules = [...marked.matchAll(/^MODULE\("(.+)"\)/gm)].map(([, name]) =>
    readFileSync(new URL(name, source), "utf8"),
  );
  return [...modules.join("").matchAll(/^export (?:async )?(?:function|const) (\w+)/gm)].map(
    ([, name]) => name,
  );
}

if (!process.argv.includes("--check")) {
  writeFileSync(target, built);
} else if (readFileSync(target, "utf8") != built) {
  console.error("built.min.js is out of date: run npm run build");
  process.exitCode = 1;
}
