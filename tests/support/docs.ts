// Runs a page of the docs as a reader would: saves the files that it names, and types its console sessions.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { shellQuote } from "../../lib/util/shell_quote.ts";
import { exec, ROOT, SANDBOXED, UNDERSTUDY } from "./cli.ts";
import { folder } from "./folder.ts";

export const PAGES = ["README.md", ...readdirSync(`${ROOT}docs`, { recursive: true }).map((name) => `docs/${name}`)]
  .filter((name) => name.endsWith(".md")).sort()
  .map((name) => ({ name, text: Deno.readTextFileSync(ROOT + name) }));

export const hasSession = ({ text }) => text.includes("```console");
export const needsInstall = ({ text }) => /^\$ (npx|pytest|actionlint) /m.test(text);
export const needsAgent = ({ text }) => /^\$ .*(--agent|understudy init)/m.test(text);

/** `adapt` may change each command first. */
export async function runPage({ text }, { adapt = (command) => command, env } = {}) {
  using dir = folder();
  dir.write(".bin/understudy", `#!/bin/sh\nexec ${UNDERSTUDY.map(shellQuote).join(" ")} "$@"`, 0o755);
  for (const [, file, language, block] of text.matchAll(/(?:`([^`\n]+)`:\n\n)?```(\w+)[^\n]*\n(.*?)```/gs)) {
    // `deno test --doc` runs the TypeScript, and scripts/test_installed.sh the set-up commands.
    if (language === "ts" || language === "sh") continue;
    if (language !== "console") {
      dir.write(file ?? assert.fail(`no file is named for:\n${block}`), block);
      continue;
    }
    const commands = block.match(/(?<=^\$ ).*/gm).map(adapt);
    const { stdout } = await exec(["bash", "-c", `exec 2>&1\n${commands.join("\n")}\nwait`], {
      cwd: dir.cwd,
      env: { ...env, PATH: `${dir.path(".bin")}:${Deno.env.get("PATH")}`, no_proxy: "127.0.0.1" },
    });
    const shown = block.replace(/^\$ .*\n/gm, "").split(/…|\d+\.\d s$/m);
    assert.match(
      SANDBOXED ? stdout : stdout.replaceAll(", sandbox off", ""),
      new RegExp(`^${shown.map((part) => RegExp.escape(part)).join(".*")}$`),
      `got:\n${stdout}`,
    );
  }
}
