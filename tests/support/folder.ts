import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

/** A temporary folder that holds `files`. Values that are not text or bytes are written as JSON. Its name has a space. */
export function folder(files = {}) {
  const cwd = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "understudy test " }));
  const path = (name) => join(cwd, name);
  const write = (name, content, mode) => {
    Deno.mkdirSync(dirname(path(name)), { recursive: true });
    if (content instanceof Uint8Array) Deno.writeFileSync(path(name), content);
    else Deno.writeTextFileSync(path(name), typeof content === "string" ? content : JSON.stringify(content), { mode });
    return path(name);
  };
  for (const [name, content] of Object.entries(files)) write(name, content);
  return {
    cwd,
    path,
    write,
    read: (name) => Deno.readTextFileSync(path(name)),
    has: (name) => existsSync(path(name)),
    list: (name = "") => Array.from(Deno.readDirSync(path(name)), (entry) => entry.name).sort(),
    [Symbol.dispose]: () => Deno.removeSync(cwd, { recursive: true }),
  };
}

export const jsonLines = (text) => text.split("\n").filter(Boolean).map((line) => JSON.parse(line));
