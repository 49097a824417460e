import { join } from "node:path";
import type { PluginInstallation } from "../../agents/plugin_installer.ts";
import { tryLstat } from "../../platform/files.ts";
import { runtime } from "../../platform/runtime.ts";
import { type CopyContext, copyTree } from "../copy_directory.ts";

/** Copies or overlays `installation` into `home`, as if the installer had run there. Returns the settings that it wrote. */
export async function copyInstallation(
  installation: PluginInstallation,
  home: string,
  context: CopyContext,
): Promise<Record<string, string>> {
  const relocate = (text: string): string => text.replaceAll(installation.home, () => home);
  for (const root of installation.roots) {
    const scan = await context.scan(join(installation.directory, root));
    const target = join(home, root);
    // An overlay would hide the files that the case's `home` has in `target`.
    const isMounted = context.allowsOverlay && !scan.isSmall && !scan.hasForeignOwner && !tryLstat(target) &&
      "merged" in await context.directory.mountOverlay(scan.root, target);
    if (!isMounted) await copyTree(scan, target, context);
    for (const link of scan.symlinks.map((path) => join(home, root, path))) {
      const text = runtime.readLink(link);
      if (relocate(text) === text) continue;
      runtime.remove(link);
      runtime.symlink(relocate(text), link);
    }
  }
  for (const path of installation.relocatedFiles) {
    runtime.writeText(join(home, path), relocate(runtime.readText(join(home, path))));
  }
  return Object.fromEntries(Object.entries(installation.settings).map(([path, text]) => [path, relocate(text)]));
}
