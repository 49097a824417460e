import { resolve } from "node:path";
import * as z from "zod/mini";
import { AGENTS } from "../agents/registry.ts";
import {
  createObjectCheck,
  createTextCheck,
  nonEmptyTextSchema,
  type Schema,
  textSchema,
} from "../config/schema/schema_parts.ts";
import type { Source } from "../config/yaml/source.ts";
import { isJsonObject } from "../json/json_object.ts";
import { resolveBeside } from "../platform/files.ts";
import { isInside, tryRealPath } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import { formatSuggestion } from "../util/suggest.ts";
import { quote } from "../util/text.ts";

/** The keys that describe the agent's machine, in a case or an `understudy.yaml`. Paths are relative to that file. */
export interface MachineSettings {
  /** Variables to set, or the names of the user's own to pass on. */
  env?: Record<string, string> | string[];
  /** What the agent may reach outside the run's directory. */
  sandbox?: { read?: string[]; write?: string[]; network?: boolean };
  /** Further arguments, by the agent's name. */
  args?: Record<string, string[]>;
  /** Shell commands that prepare the workspace. */
  setup?: string[];
  /** A directory to copy into the run's HOME. */
  home?: string;
  /** An organisation's policy file, or one for each agent's name. */
  managed_settings?: string | Record<string, string>;
  /** The ids of the set-up's components that may fail to load or to run. */
  untested?: string[];
}

/** The `MachineSettings` of one file. */
export interface MachineLayer {
  source: Source;
  data: MachineSettings;
}

const VARIABLE_NAME = /^[^=\0]+$/;
const AGENT_NAMES = AGENTS.map(({ name }) => name);

const envSchema = z.union([
  z.record(z.string(), textSchema).check(createObjectCheck((map, report) => {
    for (const [name, value] of Object.entries(map)) {
      if (!VARIABLE_NAME.test(name) || typeof value === "string" && value.includes("\0")) {
        report("cannot be an environment variable", name);
      }
    }
  }, "invalid_env")),
  z.array(
    z.string().check(createTextCheck((name, report) => {
      if (!VARIABLE_NAME.test(name)) report("is not a variable's name: to set a value, make env a map");
    }, "invalid_env")),
  ),
]);

const agentKeysCheck = createObjectCheck((map, report) => {
  for (const name in map) {
    if (!AGENT_NAMES.includes(name)) report(`is no agent: ${formatSuggestion(name, AGENT_NAMES)}`, name);
  }
}, "unknown_agent");

const textListSchema = z.optional(z.array(nonEmptyTextSchema));

/** The schema of each key of `MachineSettings`. */
export const machineShape = {
  env: z.optional(envSchema),
  sandbox: z.optional(
    z.strictObject({ read: textListSchema, write: textListSchema, network: z.optional(z.boolean()) }),
  ),
  args: z.optional(z.record(z.string(), z.array(textSchema)).check(agentKeysCheck)),
  setup: textListSchema,
  home: z.optional(nonEmptyTextSchema),
  managed_settings: z.optional(
    z.union([nonEmptyTextSchema, z.record(z.string(), nonEmptyTextSchema).check(agentKeysCheck)]),
  ),
  untested: textListSchema,
} satisfies Record<keyof MachineSettings, Schema>;

/** A non-empty list of agents' names. */
export const agentsSchema: Schema<string[]> = z.array(
  z.string().check(createTextCheck((name, report) => {
    if (!AGENT_NAMES.includes(name)) report(`${quote(name)} is no agent: ${formatSuggestion(name, AGENT_NAMES)}`);
  }, "unknown_agent")),
).check(z.minLength(1));

/** Makes an unquoted `home: ~`, which YAML parses as null, the path that its author means. */
export function restoreHomeTilde({ root }: Source): void {
  if (isJsonObject(root.value) && root.children?.get("home")?.rawText === "~") root.value.home = "~";
}

/** The absolute form of a `path` in `source`, where a leading `~` is the user's HOME. */
export function resolveUserPath({ file }: Source, path: string): string {
  return resolve(resolveBeside(file, path.replace(/^~(?=\/|$)/, () => runtime.env("HOME") ?? "~")));
}

/** Whether `directory` is the user's HOME or one of its ancestors. */
export function containsUserHome(directory: string): boolean {
  const [path, home] = [directory, runtime.env("HOME")].map((path) => path && tryRealPath(path));
  return Boolean(path && home && isInside(path, home));
}
