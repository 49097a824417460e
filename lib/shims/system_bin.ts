// Keeps a mocked program that is not installed available to a command that replaces PATH.
import { join } from "node:path";
import { tryReadDirectory, tryRealPath } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import type { MountTable } from "../sandbox/mount_table.ts";

/** A command that replaces `/bin` on PATH with `/usr/bin`, which has only what is installed. */
export const REPLACE_BIN_SCRIPT = `case :\${PATH-}: in *:/bin:*)
  PATH=:$PATH:; PATH=\${PATH%%:/bin:*}:/usr/bin:\${PATH#*:/bin:}; PATH=\${PATH#:}; PATH=\${PATH%:} ;; esac`;

/** Whether `/bin` is a symlink to `/usr/bin`, so that the sandbox can have its own. */
export function hasMergedBin(): boolean {
  return tryRealPath("/bin") === "/usr/bin";
}

/** Mounts `directory` at `/bin`, with a symlink to each entry of `/usr/bin`, and one to each of `shims` by its name. */
export function mountSystemBin(directory: string, shims: ReadonlyMap<string, string>, mountTable: MountTable): void {
  const installed = tryReadDirectory("/usr/bin").map(({ name }) => [name, `/usr/bin/${name}`] as const);
  runtime.makeDirectory(directory);
  for (const [name, target] of new Map([...shims, ...installed])) runtime.symlink(target, join(directory, name));
  mountTable.mounts.push({ path: "/bin", source: directory, mode: "read" });
}
