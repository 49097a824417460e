// Writes the run's files into a HOME that may already have the user's.
import { basename, dirname, extname, join } from "node:path";
import type { AgentAdapter } from "../agents/agent.ts";
import { mergeSettings } from "../agents/merge_settings.ts";
import { MachineError, wrapSystemError } from "../platform/machine_error.ts";
import { isInside } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import { listLogs, readAgentFile, readTextIfFile } from "../workspace/agent_files.ts";
import { replaceDirectoryEntry } from "../workspace/seed_home.ts";
import type { RunEnvironment } from "./run_environment.ts";

/** If one of these exists, a login bash does not read `.profile`. */
const PROFILE_ALTERNATIVES = [".bash_profile", ".bash_login"];

/** Writes `files` by their paths under HOME, each merged with the user's. `serverUrls` replace the user's MCP servers. */
export async function writeHomeFiles(
  environment: RunEnvironment,
  agent: AgentAdapter,
  files: Record<string, string>,
  serverUrls: Record<string, string>,
): Promise<void> {
  // The user's old logs would count as evidence about the run.
  const { home } = environment;
  for (const path of listLogs(home, agent.logFiles)) if (readAgentFile(home, path)) runtime.remove(join(home, path));
  const profiles = PROFILE_ALTERNATIVES.filter((path) => readUserFile(environment, `~/${path}`) !== undefined)
    .map((path) => [path, files[".profile"]]);
  for (const [path, own] of [...profiles, ...Object.entries(files)]) {
    const { userPath = path, hasServers } = agent.machine?.homeFiles?.[path] ?? {};
    let user = readUserFile(environment, `~/${userPath}`) ?? readUserFile(environment, `~/${path}`);
    for (const [name, url] of user && hasServers ? Object.entries(serverUrls) : []) {
      user = agent.setup.workspaceServers!.replace(user!, name, url);
    }
    const text = user === undefined ? own : await mergeFile(agent, path, user, own).catch((error) => {
      throw new MachineError(`use ~/${userPath}`, error, "invalid_home_file");
    });
    wrapSystemError(
      `write ~/${path}`,
      () => replaceDirectoryEntry(join(locateParent(environment, path), basename(path)), text),
    );
  }
}

/** The text that the agent finds at `path`, which is relative to the workspace or starts with `~/`. */
export function readUserFile({ locateFile }: RunEnvironment, path: string): string | undefined {
  const location = locateFile(path);
  return "path" in location ? readTextIfFile(location.path)?.replace(/^\ufeff/, "") : undefined;
}

async function mergeFile({ name, machine }: AgentAdapter, path: string, user: string, own: string): Promise<string> {
  // The agent reads any other file only because the run's arguments name it.
  if (!path.startsWith(".")) {
    throw new Error(
      `a run of ${name} needs that name for itself. home is the directory that contains .claude, .codex and so on`,
    );
  }
  if (![".json", ".toml"].includes(extname(path))) return `${user}\n\n${own}`;
  const profile = machine?.homeFiles?.[path];
  const format = profile?.format ?? (path.endsWith(".toml") ? "toml" : "json");
  const { formatSettings, parseSettings } = await import("../agents/settings_text.ts");
  const [userSettings, ownSettings] = [user, own].map((text) => parseSettings(text, basename(path), format).settings);
  return formatSettings(mergeSettings(userSettings, ownSettings, profile), path);
}

/** The host's path for the directory of `path`. `setup` may have made it a symlink to an original. */
function locateParent({ locateFile, root, workspace }: RunEnvironment, path: string): string {
  const [parent, copy] = [join("~", dirname(path)), workspace].map(locateFile);
  if ("error" in parent) throw new Error(parent.error);
  if (isInside(root, parent.path) || "path" in copy && isInside(copy.path, parent.path)) return parent.path;
  throw new Error(`its directory is a symlink to ${parent.path}, which is outside the run`);
}
