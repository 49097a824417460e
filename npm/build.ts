// Builds dist/npm: the libraries as ES modules and CommonJS, with types, and the command. Dependencies are bundled.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import config from "../deno.json" with { type: "json" };

const ROOT = new URL("../", import.meta.url);
const OUT = "dist/npm";
const LIBRARIES = ["mod", "mock_llm", "mock_mcp", "run"];
/** Large dependencies that few commands need. A CommonJS bundle would have Node parse them at every start. */
const APART = ["lib/config/schema/ajv", "lib/mcp/sdk_client", "lib/mcp/sdk_server"];

/** The bundler names each module of a dependency by its path: Deno's cache, then the package and its version. */
const ORIGIN = /(?<=^\/\/ |^ {2}")([^"\n]*\/npm\/[^/\n]+\/)((?:@[^/]+\/)?[^/]+\/\d[^/]*)/gm;

function deno(...args: string[]): void {
  execFileSync(Deno.execPath(), args, { stdio: ["ignore", 2, 2] });
}

function filesIn(folder: string, ending: string): string[] {
  return fs.readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(ending));
}

function bundle(scratch: string): void {
  const swap = { [new URL("lib/platform/runtime.ts", ROOT).href]: new URL("lib/platform/node/runtime.ts", ROOT).href };
  const subpaths = Object.entries(config.imports).map(([name, url]) => [`${name}/`, `${url.replace(":", ":/")}/`]);
  const imports = { ...config.imports, ...Object.fromEntries(subpaths), ...swap };
  const map = join(scratch, "map.json");
  fs.writeFileSync(map, JSON.stringify({ imports }));
  const common = ["bundle", "--quiet", "--import-map", map];
  deno(...common, "--code-splitting", "--outdir", `${OUT}/esm`, ...LIBRARIES.map((name) => `${name}.ts`));
  const cjs = (entry: string, ...options: string[]): void => {
    const out = `${OUT}/cjs/${basename(entry)}.js`;
    deno(...common, "--format", "cjs", ...options, "-o", out, `${entry}.ts`);
    const code = fs.readFileSync(out, "utf8").replace(/require\("[./]+(\w+)\.ts"\)/g, 'require("./$1.js")');
    fs.writeFileSync(out, code.replace(/\bimport_meta\d*\.dirname\b/g, "__dirname"));
  };
  const apart = APART.map((path) => `--external=*/${basename(path)}.ts`);
  for (const entry of ["npm/libraries", "lib/cli/main"]) cjs(entry, ...apart);
  for (const entry of APART) cjs(entry);
  for (const name of LIBRARIES) {
    fs.writeFileSync(`${OUT}/cjs/${name}.js`, `module.exports = require("./libraries.js").${name};\n`);
  }
  fs.writeFileSync(`${OUT}/cjs/package.json`, '{ "type": "commonjs" }\n');
}

/** `deno pack` declares the public API alone. `deno bundle --declaration` leaves imports that lead nowhere. */
function declareTypes(scratch: string): void {
  deno("pack", "--quiet", "--allow-dirty", "--output", join(scratch, "types.tgz"));
  execFileSync("tar", ["-xzf", "types.tgz"], { cwd: scratch });
  for (const path of filesIn(join(scratch, "package"), ".d.ts")) {
    const types = fs.readFileSync(join(scratch, "package", path), "utf8");
    // TypeScript's default libraries lack this type.
    const reference = types.includes("AsyncDisposable") ? '/// <reference lib="esnext.disposable" />\n' : "";
    for (const target of ["esm", "cjs"].map((format) => join(OUT, format, path))) {
      fs.mkdirSync(dirname(target), { recursive: true });
      fs.writeFileSync(target, reference + types);
    }
  }
}

/** Gives the licence of each bundled package, and takes out where it lay on this machine. */
function creditPackages(): void {
  const folders = new Map<string, string>();
  for (const path of filesIn(OUT, ".js").map((each) => join(OUT, each))) {
    const code = fs.readFileSync(path, "utf8");
    for (const [folder, , name] of code.matchAll(ORIGIN)) folders.set(name, folder);
    fs.writeFileSync(path, code.replace(ORIGIN, "$2"));
  }
  const licences = [...folders].map(([name, folder]) => `${name}\n\n${readLicence(folder)}`);
  fs.writeFileSync(`${OUT}/LICENSES.txt`, licences.join("\n\n"));
}

/** The package's licence file or, if it ships none, the author and the licence in its manifest. */
function readLicence(directory: string): string {
  const file = fs.readdirSync(directory).find((name) => /^licen[cs]e/i.test(name));
  if (file) return fs.readFileSync(join(directory, file), "utf8");
  const { author, license } = JSON.parse(fs.readFileSync(join(directory, "package.json"), "utf8"));
  return `Copyright ${author}. Licensed under ${license}: https://spdx.org/licenses/${license}.html\n`;
}

Deno.chdir(fileURLToPath(ROOT));
fs.rmSync(OUT, { recursive: true, force: true });
const scratch = Deno.makeTempDirSync();
try {
  bundle(scratch);
  declareTypes(scratch);
  creditPackages();
} finally {
  fs.rmSync(scratch, { recursive: true });
}
