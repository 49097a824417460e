import type { Diagnostic } from "../core/diagnostic.ts";
import type { JsonObject } from "../json/json_object.ts";
import type { ConversationProfile } from "./conversation_profile.ts";
import type { Capability } from "./features.ts";
import type { HookCodec } from "./hook/codec.ts";
import type { AgentInventory, Component } from "./inventory/component.ts";
import type { MachineProfile } from "./machine_profile.ts";
import type { PluginInstaller } from "./plugin_installer.ts";
import type { AgentOutput, AgentReport } from "./report.ts";
import type { Session } from "./session/user.ts";
import type { ToolProfile } from "./tool_profile.ts";

/** An agent as `understudy hook` knows it. */
export interface Harness {
  name: string;
  hooks: HookCodec;
  tools: ToolProfile;
}

/** Everything that `understudy run` knows about one agent. */
export interface AgentAdapter extends Harness {
  /** Looked up on PATH, unless it contains a slash. */
  program: string;
  /** Present only for the user's own command. */
  command?: UserCommand;
  vendor: Vendor;
  /** The reason for each capability that the agent lacks. */
  limitations: Partial<Record<Capability, string>>;
  setup: SetupProfile;
  /** Absent for the user's own command. */
  machine?: MachineProfile;
  shell: ShellProfile;
  /** Absent if the agent may hold any number of conversations, so that each request stands alone. */
  conversation?: ConversationProfile;
  /** The globs of the files under HOME that become `AgentOutput.log`. */
  logFiles?: readonly string[];
  /** The flags of its launch that a case's `args` may have too, since each occurrence adds a value. */
  repeatableFlags?: readonly string[];
  createLaunch(context: LaunchContext): Launch;
  parseOutput(output: AgentOutput): AgentReport;
}

/** The command line after `--`. */
export interface UserCommand {
  /** The arguments, with paths resolved for a run in `workspace`. The sandbox makes those paths readable. */
  getArguments(workspace?: string): string[];
  /** The variables that locate its packages. */
  env: Record<string, string>;
}

/** The model provider that an agent uses under `--live`. */
export interface Vendor {
  /** The variables that may hold a key. Offline, the first is set to a dummy key. */
  credentials: string[];
  upstream?: string;
  /** The variable with which the user sends those keys to another server than `upstream`, such as a gateway. */
  baseUrlVariable?: string;
}

/** Where an agent finds a project's hooks, rules, plugins and servers. */
export interface SetupProfile {
  /** The files and directories in a project that configure it. */
  paths?: readonly string[];
  /** The directory in a project that holds its skills. */
  skillDirectory?: string;
  /** Its manifests, and the components that need none. The first is its own format. */
  pluginManifests?: readonly string[];
  /** Imports the module that installs plugins. */
  importInstaller?(): Promise<PluginInstaller>;
  /** Whether `directory` has a manifest in its own format, if the file's name alone does not show that. */
  hasOwnManifest?(directory: string): boolean;
  /** The events on which it reports the user's hooks, and those among them for which it omits the output. */
  hookEvents?: { reported: readonly string[]; withoutOutput: readonly string[] };
  /** Imports the module that lists and observes the components. Its parsers are slow to load. */
  importInventory?(): Promise<AgentInventory>;
  /** Finds a setting in the workspace `directory` that would silently disable a hook or the mocks. */
  checkWorkspace?(directory: string): Diagnostic | undefined;
  /** The same for a plugin. */
  checkPlugin?(directory: string): Diagnostic | undefined;
  /** A plugin's declaration of an MCP server at `url`. Present if the agent names a plugin's tools after the plugin. */
  createPluginServer?(url: string): JsonObject;
  /** The workspace file whose MCP servers override ours, and how to point the server `name` in its `text` at `url`. */
  workspaceServers?: { file: string; replace(text: string, name: string, url: string): string };
  /** Files under HOME that mark the workspace's contents as trusted. */
  createTrustFiles?(context: LaunchContext): Promise<Record<string, string>>;
}

/** How an agent starts shells. */
export interface ShellProfile {
  /** A variable that is set in its tools' shells, and not in its hooks or its own processes. */
  toolVariable?: string;
  /** A variable that is set in the processes of its hooks, and not in its own. */
  hookVariable?: string;
  /** A shell condition that holds at the start of a hook's `sh -c`, if the agent sets no variable there. */
  hookCondition?: string;
  /** A set-up can put its tools' shells in the agent's own sandbox. */
  hasSandbox?: boolean;
  /** Whether its session's `messages` say that this sandbox is on. Absent if the session itself tests the sandbox. */
  isSandboxEnabled?(messages: readonly JsonObject[]): boolean;
  /** Its command hooks run in bash or zsh and it does not fully report them, so the prelude starts our recorder. */
  recordsHooks?: boolean;
  /** Our script under HOME that it starts as its shell, and that replaces itself with the real one. */
  wrapperFile?: string;
  /** Command lines that it runs for itself even in those shells. */
  internalCommands?: readonly string[];
  /** Extracts the command from the `script` that it passes to a shell. Present if it has inline shell. */
  extractCommand?(script: string): string;
  /** Whether it executes `command` itself, without starting a shell. */
  runsInternally?(command: string): boolean;
}

/** The input of `createLaunch`. All paths are absolute. */
export interface LaunchContext {
  /** The temporary HOME, outside the workspace. */
  home: string;
  /** The workspace's path as the agent sees it. */
  workspace: string;
  /** The model server's URL. */
  url: string;
  hookUrl: string;
  /** A script that each tool's shell must source. bash and zsh do so through the environment, unless the agent clears it. */
  prelude: string;
  /** The directory of the mocked programs' shims. */
  shimDirectory: string;
  /** The copies of the plugins that have `install: false`. */
  plugins: string[];
  /** The source of each marketplace that plugins were installed from, by its name. */
  marketplaces?: Record<string, JsonObject>;
  /** The ids in `enabledPlugins` that one of the case's plugins replaces. */
  replacedPluginIds?: string[];
  /** The directories of the plugins that the workspace enables from a marketplace in it. */
  workspacePlugins?: string[];
  /** The URL of each MCP server, by name. It replaces a workspace's server of that name. */
  mcp: Record<string, string>;
  /** What the set-up declares for this agent. */
  components: readonly Component[];
  /** The text of the case's skill. */
  instructions?: string;
  model?: string;
  /** A step asserts which permission rule blocked its call. */
  reportsRules?: boolean;
  /** The case has a `question` step. */
  hasQuestion?: boolean;
  /** The model is real. */
  live: boolean;
  /** The agent's own sandbox cannot mount a new `/proc`. */
  isProcLocked?: boolean;
}

/** How to start an agent. */
export interface Launch {
  args: string[];
  /** The arguments that follow the case's own `args`. */
  finalArgs?: string[];
  env: Record<string, string>;
  /** Files to write first, by path under HOME. A file that starts with `#!` is executable. */
  files?: Record<string, string>;
  /** The arguments of each invocation of `program` that must succeed first. */
  setupCommands?: string[][];
  /** Drives all turns over stdio. Without it, the agent starts once for each turn and reads that turn on stdin. */
  session?: Session;
  /** Without `session`: the additional arguments for each turn after the first. */
  resumeArgs?: string[];
  /** Without `session`: the text on stdin before the turn. */
  promptPrefix?: string;
}

/** The value of NO_PROXY. */
export const LOOPBACK_HOSTS = "127.0.0.1,localhost";

/** The `toolVariable` of agents that let us set one. */
export const TOOL_VARIABLE = "UNDERSTUDY_TOOL";

/** The `hookVariable` of agents that have none of their own. */
export const HOOK_VARIABLE = "UNDERSTUDY_IN_HOOK";

/** Maps the name of each MCP server in `context` to its settings. */
export function mapServers({ mcp }: LaunchContext, createSettings: (url: string) => JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(mcp).map(([name, url]) => [name, createSettings(url)]));
}
