// Gives a run the case's managed settings and never the host's, with our hook in a layer that is enabled.
import { join } from "node:path";
import type { AgentAdapter } from "../agents/agent.ts";
import type { MachineConfiguration, MachineContext } from "../agents/machine_profile.ts";
import { listPolicyResources } from "../agents/policy_resources.ts";
import { AGENTS } from "../agents/registry.ts";
import { InputError } from "../core/input_error.ts";
import { readText, tryStat } from "../platform/files.ts";
import { MachineError, wrapSystemError } from "../platform/machine_error.ts";
import { tryReadDirectory } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import type { MountTable } from "../sandbox/mount_table.ts";
import { hidePaths, mountDirectory } from "../sandbox/policy_mounts.ts";
import { replaceDirectoryEntry } from "../workspace/seed_home.ts";
import { readUserFile } from "./home_files.ts";
import type { Run } from "./run_agent.ts";
import type { RunEnvironment } from "./run_environment.ts";

/** Hides every agent's managed settings in `mounts`. Without a sandbox, throws if the host has some for `agent`. */
export function excludeHostPolicy(agent: AgentAdapter, mounts?: MountTable): void {
  if (mounts) return hidePaths(mounts, AGENTS.flatMap(listHostPolicyPaths));
  const path = !agent.machine?.policy?.isRedirected &&
    listHostPolicyPaths(agent).find((path) => tryStat(path)?.isFile || tryReadDirectory(path).length > 0);
  if (!path) return;
  const cause = `it would read this machine's managed settings in ${path}, which only the sandbox can hide`;
  throw new MachineError(`run ${agent.name} without the sandbox`, cause, "host_policy");
}

/** Installs the policy of `run`. Returns the launch's `files`, adapted to the set-up's settings. */
export async function configureMachine(
  run: Run,
  environment: RunEnvironment,
  files: Record<string, string> = {},
  hookUrl: string,
): Promise<Record<string, string>> {
  const { agent: { machine }, loaded: { managedSettings: file } } = run;
  if (!machine?.configure) return files;
  const policy = file
    ? {
      file,
      settings: (await importSettingsText()).parseSettings(readText(file), file, machine.policy!.format).settings,
    }
    : undefined;
  const readLayers = createLayerReader(environment);
  const configuration = await machine.configure({ files, hookUrl, policy, readLayers });
  await mountPolicy(run, environment, configuration);
  const replacements = Object.entries(configuration.files ?? {}).map(([path, data]) => [path, JSON.stringify(data)]);
  return { ...files, ...Object.fromEntries(replacements) };
}

function listHostPolicyPaths({ machine }: AgentAdapter): readonly string[] {
  if (!machine?.policy) return [];
  return runtime.os() === "darwin" ? machine.policy.darwinPaths : [machine.policy.directory];
}

function importSettingsText(): Promise<typeof import("../agents/settings_text.ts")> {
  return import("../agents/settings_text.ts");
}

function createLayerReader(environment: RunEnvironment): MachineContext["readLayers"] {
  return async (format, ...paths) => {
    const layers = [];
    for (const file of paths) {
      const text = readUserFile(environment, file);
      try {
        if (text) {
          layers.push({ file, settings: (await importSettingsText()).parseSettings(text, file, format).settings });
        }
      } catch (error) {
        // The agent drops an invalid file, and the inventory reports that.
        if (!(error instanceof InputError)) throw error;
      }
    }
    return layers;
  };
}

async function mountPolicy(
  { agent, loaded: { managedSettings: file }, sandbox }: Run,
  { root, mounts, execute }: RunEnvironment,
  { policyFiles, cause }: MachineConfiguration,
): Promise<void> {
  const resources = file ? listPolicyResources(file) : [];
  if (!policyFiles && resources.length === 0) return;
  const { directory, requiresRootOwner } = agent.machine!.policy!;
  const action = file ? `apply ${file}` : `observe the agent's calls, since ${cause}`;
  if (!sandbox?.namespaces) {
    throw new MachineError(action, `that needs a mount at ${directory}, and so the sandbox on Linux`, "needs_mounts");
  }
  if (requiresRootOwner && mounts!.isVisible("/")) {
    throw new MachineError(action, `root must own the ancestors of ${directory}: remove / from sandbox`);
  }
  const source = join(root, "kit", "policy");
  const { formatSettings } = await importSettingsText();
  runtime.makeDirectory(source);
  if (resources.length > 0) {
    await execute("copy the files of the managed settings", ["cp", "-RL", ...resources, source]);
  }
  wrapSystemError("write the managed settings", () => {
    runtime.chmod(source, 0o755);
    for (const [path, settings] of Object.entries(policyFiles ?? {})) {
      replaceDirectoryEntry(join(source, path), formatSettings(settings, path));
      runtime.chmod(join(source, path), 0o644);
    }
  });
  mountDirectory(mounts!, source, directory, requiresRootOwner);
}
