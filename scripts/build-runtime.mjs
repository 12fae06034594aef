// Joins and minifies webmcp_sdk/_runtime/ into the files that the SDK serves. They are committed, so that
// installing the SDK needs no Node.js. With --check, it fails if they are out of date.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { minify } from "terser";

const source = new URL("../webmcp_sdk/_runtime/", import.meta.url);
const builds = { "runtime.min.js": false, "with-client-tools.min.js": true };

for (const [name, withClientTools] of Object.entries(builds)) {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL("main.js", source))],
    bundle: true,
    format: "esm",
    define: { WITH_CLIENT_TOOLS: String(withClientTools) },
    write: false,
  });
  const { code } = await minify(outputFiles[0].text, {
    module: true,
    ecma: 2022,
    compress: { passes: 3 },
    mangle: { properties: { regex: /^_[a-z]/ } },
    format: { ascii_only: true },
  });
  const file = new URL(`built/${name}`, source);
  if (!process.argv.includes("--check")) {
    mkdirSync(new URL("built/", source), { recursive: true });
    writeFileSync(file, code + "\n");
  } else if (readFileSync(file, "utf8") != code + "\n") {
    console.error(`${name} is out of date: run npm run build`);
    process.exitCode = 1;
  }
}
