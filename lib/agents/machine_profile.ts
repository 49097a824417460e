// What an agent reads outside its workspace. Each agent implements `MachineProfile` in its `machine.ts`.
import type { JsonObject } from "../json/json_object.ts";
import { MachineError } from "../platform/machine_error.ts";
import type { ConfigFormat } from "./inventory/read_config.ts";

/** A parsed settings file. */
export interface SettingsLayer {
  /** Its path, as a message shows it. */
  file: string;
  settings: JsonObject;
}

/** How one of `Launch.files` combines with the user's file of that name. */
export interface HomeFile {
  /** The default is by the file's extension. */
  format?: ConfigFormat;
  /** The dotted keys whose values replace the user's. For any other key, the user's value applies. */
  requiredKeys?: readonly string[];
  /** The dotted keys whose text follows the user's. */
  appendedKeys?: readonly string[];
  /** Where users have the file, if the run's variables move it. */
  userPath?: string;
  /** It declares MCP servers as the `workspaceServers` file does. */
  hasServers?: boolean;
}

/** Where and in which format an agent reads an organisation's policy. */
export interface PolicyProfile {
  /** The policy's directory on Linux. The run's policy is mounted there. */
  directory: string;
  /** The paths of the policy on macOS. */
  darwinPaths: readonly string[];
  /** A variable of each launch makes the agent ignore the host's policy. */
  isRedirected?: boolean;
  /** The agent skips a policy unless root owns it and all its ancestors. */
  requiresRootOwner?: boolean;
  format: ConfigFormat;
  /** Its top-level keys. The list must have each key that it shares with another agent's list. */
  keys: readonly string[];
  /** Further checks of a parsed policy. Returns a key that has no effect, and why. */
  findIgnoredKey?(policy: SettingsLayer): [key: string, reason: string] | undefined;
}

/** The input of `MachineProfile.configure`. */
export interface MachineContext {
  /** The `Launch.files`. */
  files: Record<string, string>;
  hookUrl: string;
  /** The case's `managed_settings`. */
  policy?: SettingsLayer;
  /** Parses the valid files among `paths`, which are relative to the workspace or start with `~/`. */
  readLayers(format: ConfigFormat, ...paths: string[]): Promise<SettingsLayer[]>;
}

/** The changes that a set-up requires in a launch. */
export interface MachineConfiguration {
  /** Replacements for `Launch.files`. */
  files?: Record<string, JsonObject>;
  /** The contents of `PolicyProfile.directory`, by relative path. */
  policyFiles?: Record<string, JsonObject>;
  /** The setting that requires `policyFiles`, if there is no policy. */
  cause?: string;
}

/** An agent's user-level and managed settings. */
export interface MachineProfile {
  /** By path under HOME. */
  homeFiles?: Record<string, HomeFile>;
  /** Absent if the agent has no managed settings. */
  policy?: PolicyProfile;
  /** Installs the policy, and puts our hook in a layer that the set-up does not disable. Throws if there is none. */
  configure?(context: MachineContext): Promise<MachineConfiguration>;
}

/** The value at the dotted `key` of `settings`. */
export function getSetting(settings: unknown, key: string): unknown {
  return key.split(".").reduce((value, name) => (value as JsonObject | null | undefined)?.[name], settings);
}

/** Describes the last of `layers` that sets the dotted `key`, if it sets it to `value`. */
export function findSetting(
  layers: readonly (SettingsLayer | undefined)[],
  key: string,
  value: boolean,
): string | undefined {
  const layer = layers.findLast((layer) => getSetting(layer?.settings, key) !== undefined);
  return getSetting(layer?.settings, key) === value ? `${layer!.file} sets ${key} to ${value}` : undefined;
}

/** Throws if there is a `setting`, a result of `findSetting`, that disables all hooks including ours. */
export function assertHooksEnabled(setting: string | undefined): void {
  if (!setting) return;
  const cause = `${setting}, which turns hooks off, so no guard would run and mocked calls would run for real`;
  throw new MachineError("observe the agent's calls", cause, "hooks_disabled");
}
