import { SANDBOXED } from "./cli.ts";

/** Whether runs have workers, overlays and the workspace's own path here. */
export const HAS_NAMESPACES = SANDBOXED && Deno.build.os === "linux";

/** Makes the workspace at `path` large enough for an overlay. Git ignores the added files. */
export function enlargeWorkspace(path, fileCount = 400) {
  Deno.mkdirSync(`${path}/.filler`, { recursive: true });
  Deno.writeTextFileSync(`${path}/.filler/.gitignore`, "*\n");
  for (let index = 0; index < fileCount; index++) Deno.writeTextFileSync(`${path}/.filler/${index}`, "");
}

/** Registers `test` for a copy and for an overlay. It must call its first argument with the workspace's path. */
export function testBothWorkspaceKinds(name, test, { needsNamespaces = false } = {}) {
  Deno.test(`${name} (copy)`, { ignore: needsNamespaces && !HAS_NAMESPACES }, () => test(() => {}, false));
  Deno.test(`${name} (overlay)`, { ignore: !HAS_NAMESPACES }, () => test(enlargeWorkspace, true));
}
