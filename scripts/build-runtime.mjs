// Bundles webmcp_sdk/_runtime/ into the files that the SDK serves from. They are committed, so that
// installing the SDK needs no Node.js. With --check, this fails if one is out of date.

import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { minify } from "terser";

const source = new URL("../webmcp_sdk/_runtime/", import.meta.url);

for (const name of ["main"]) {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL(`${name}.js`, source))],
    bundle: true,
    format: "esm",
    minifySyntax: true,
    write: false,
  });
  const { code } = await minify(outputFiles[0].text, {
    module: true,
    ecma: 2022,
    compress: { passes: 3, keep_fargs: false, pure_getters: true, unsafe_arrows: true },
    mangle: { properties: { regex: /^_[a-z]/ } },
    format: { ascii_only: true },
  });

  const target = new URL(`built/${name}.min.js`, source);
  if (!process.argv.includes("--check")) {
    writeFileSync(target, code);
  } else if (readFileSync(target, "utf8") != code) {
    console.error(`built/${name}.min.js is out of date: run npm run build`);
    process.exitCode = 1;
  }
}
