import { join } from "node:path";
import type { AgentAdapter } from "../agents/agent.ts";
import { listComponents } from "../case/list_components.ts";
import type { LoadedCase } from "../case/load_case.ts";
import { tryRealPath } from "../platform/paths.ts";
import { extractSecrets } from "../core/extract_secrets.ts";
import { listHomeSecretFiles } from "../workspace/home_secrets.ts";
import { isStructuredFile, readFileSecrets } from "../workspace/workspace_secrets.ts";
import type { SlotContext } from "./run_environment.ts";

/** Finds the likely secrets in the workspace, plugins, `home` and managed settings of `loaded`, each with a unique name. */
export async function findSetupSecrets(
  loaded: LoadedCase,
  agent: AgentAdapter,
  slot: SlotContext,
): Promise<Record<string, string>> {
  const { workspace, plugins, home, managedSettings } = loaded;
  const directories = [workspace ?? [], plugins.map(({ directory }) => directory)].flat();
  const [components, ...scannedPaths] = await Promise.all([
    // The run reports the same error before the agent starts.
    listComponents(loaded, agent).catch(() => []),
    ...directories.map((directory) => scanSecretFiles(directory, slot)),
  ]);
  const paths = new Set([
    ...scannedPaths.flat(),
    ...home ? listHomeSecretFiles(home) : [],
    ...components.map(({ location }) => location.file).filter(isStructuredFile),
  ]);
  const secrets = new Set([
    ...[...paths].flatMap((path) => readFileSecrets(path)),
    ...managedSettings ? readFileSecrets(managedSettings, true) : [],
    // A hook or rule may be declared in a file of another format, such as a skill's front matter.
    ...components.flatMap((component) =>
      extractSecrets(component.kind === "hook" ? component.command ?? "" : component.name)
    ),
  ]);
  return Object.fromEntries(Array.from(secrets, (secret, index) => [`set-up secret ${index}`, secret]));
}

/** A `directory` that cannot be scanned has none, since its run fails on it before the agent starts. */
async function scanSecretFiles(directory: string, { host }: SlotContext): Promise<string[]> {
  const root = tryRealPath(directory);
  const scan = root ? await host.scan(root).catch(() => undefined) : undefined;
  return scan?.secretFiles.map((path) => join(scan.root, path)) ?? [];
}
