import { basename } from "node:path";
import type { AgentAdapter } from "../agents/agent.ts";
import { getReservedVariables } from "../agents/environment.ts";
import { AGENTS } from "../agents/registry.ts";
import { VENDOR_KEYS } from "../agents/vendor_keys.ts";
import { findUnknownPlaceholder, WORKSPACE_PLACEHOLDER } from "../config/placeholders.ts";
import { assertValidSource, type ValidationIssue } from "../config/schema/validate.ts";
import type { Path } from "../config/yaml/source.ts";
import { DUMMY_KEY } from "../core/client_env.ts";
import { collectStrings } from "../json/map_strings.ts";
import { tryStat } from "../platform/files.ts";
import { runtime } from "../platform/runtime.ts";
import { containsUserHome, type MachineLayer, type MachineSettings, resolveUserPath } from "./machine_settings.ts";
import { validateArguments } from "./validate_capabilities.ts";
import { findPolicyFault } from "./validate_policy.ts";

/** One item of `setup`. */
export interface SetupCommand {
  command: string;
  /** Its `file:line:column`. */
  position: string;
}

/** The `MachineSettings` of a case and its `understudy.yaml`, merged. All paths are absolute. */
export interface Machine {
  env: Record<string, string>;
  /** The entries of `env` that come from the user's environment. */
  secrets: Record<string, string>;
  /** The merged `sandbox`. */
  access: Required<NonNullable<MachineSettings["sandbox"]>>;
  args: NonNullable<MachineSettings["args"]>;
  setup: SetupCommand[];
  /** The directory that seeds the run's HOME. */
  home?: string;
  /** The policy file of the agent that the case is loaded for. */
  managedSettings?: string;
  untested: string[];
}

/** A `MachineLayer`, and the list that receives its issues. */
interface CheckedLayer extends MachineLayer {
  issues: ValidationIssue[];
}

/**
 * Merges a file's settings over the `inherited` ones: maps by key, and lists in order. An empty list discards the
 * inherited items. Adds the file's own issues to `issues`, and throws an `InputError` for those of `inherited`.
 */
export async function loadMachine(
  { source, data, inherited }: MachineLayer & { inherited?: MachineLayer },
  isScripted: boolean,
  agent: AgentAdapter | undefined,
  issues: ValidationIssue[],
): Promise<Machine> {
  const layers = [...inherited ? [{ ...inherited, issues: [] }] : [], { source, data, issues }];
  const [read, write] = (["read", "write"] as const).map((key) =>
    mergeLists(
      layers.map((layer) => layer.data.sandbox?.[key]?.map((path, i) => findPath(layer, path, ["sandbox", key, i]))),
    )
  );
  const agentNames = new Set(layers.flatMap(({ data }) => Object.keys(data.args ?? {})));
  const machine = {
    ...resolveEnv(layers, isScripted),
    access: { read, write, network: data.sandbox?.network ?? inherited?.data.sandbox?.network ?? false },
    args: Object.fromEntries(
      Array.from(agentNames, (name) => [name, mergeLists(layers.map(({ data }) => data.args?.[name]))]),
    ),
    setup: mergeLists(
      layers.map(({ source, data }) =>
        data.setup?.map((command, i) => ({ command, position: source.formatPosition(["setup", i]) }))
      ),
    ),
    home: layers.map(resolveHome).findLast(Boolean),
    managedSettings: await resolveManagedSettings(layers, agent),
    untested: mergeLists(layers.map(({ data }) => data.untested)),
  };
  for (const { data, issues } of layers) {
    issues.push(
      ...agent ? validateArguments(agent, data) : [],
      ...validatePlaceholders(data, ["env"], []),
      ...validatePlaceholders(data, ["args", "setup"], Object.keys(machine.env)),
    );
  }
  if (inherited) assertValidSource(inherited.source, layers[0].issues);
  return machine;
}

/** Finds the unknown placeholders under `keys` of `data`. `variables` are the names in the case's `env`. */
export function validatePlaceholders<T>(
  data: T,
  keys: readonly (keyof T & string)[],
  variables: readonly string[],
): ValidationIssue[] {
  return keys.flatMap((key) => {
    const placeholder = findUnknownPlaceholder(collectStrings(data[key]).join("\n"), variables);
    if (!placeholder) return [];
    const name = /\.env\.(.*)\}\}/.exec(placeholder)?.[1];
    const reason = name ? `the case's env has no ${name}` : `the placeholder is ${WORKSPACE_PLACEHOLDER}`;
    return { code: "unknown_placeholder", path: [key], message: `holds ${placeholder}, but ${reason}` };
  });
}

function mergeLists<T>(lists: (T[] | undefined)[]): T[] {
  return lists.reduce<T[]>((merged, list) => list?.length === 0 ? [] : [...merged, ...list ?? []], []);
}

function findPath({ source, issues }: CheckedLayer, value: string, path: Path, kind?: "directory" | "file"): string {
  const resolved = resolveUserPath(source, value);
  const info = tryStat(resolved);
  if (!info || kind && info.isDirectory !== (kind === "directory")) {
    const hint = /[$*]/.test(value) ? ": variables and wildcards are not expanded" : "";
    const message = `there is ${kind ? `no ${kind}` : "nothing"} at ${resolved}${hint}`;
    issues.push({ code: "path_not_found", path, message });
  }
  return resolved;
}

function resolveEnv(layers: CheckedLayer[], isScripted: boolean): Pick<Machine, "env" | "secrets"> {
  const variables = new Map(layers.flatMap(({ data: { env = {} }, issues }) => {
    const entries = Array.isArray(env) ? env.map((name) => [name, undefined] as const) : Object.entries(env);
    return entries.map(([name, value]) => [name, { value, issues }] as const);
  }));
  const [env, secrets]: Record<string, string>[] = [{}, {}];
  for (const [name, { value, issues }] of variables) {
    // A scripted model accepts any key, so a case that was recorded with one replays without it.
    env[name] = value ?? (isScripted && VENDOR_KEYS.includes(name) ? DUMMY_KEY : secrets[name] = runtime.env(name)!);
    if (getReservedVariables().has(name)) {
      issues.push({
        code: "reserved_variable",
        path: ["env"],
        message: `${name} cannot be set: Understudy sets it for each run. Remove it from env`,
      });
    } else if (env[name] === undefined) {
      issues.push({ code: "unset_variable", path: ["env"], message: `${name} is to be passed on, but is not set` });
    }
  }
  return { env, secrets };
}

function resolveHome(layer: CheckedLayer): string | undefined {
  if (layer.data.home === undefined) return undefined;
  const home = findPath(layer, layer.data.home, ["home"], "directory");
  if (containsUserHome(home)) {
    layer.issues.push({
      code: "real_home",
      path: ["home"],
      message: `${home} is or contains your real HOME, with your credentials: ` +
        "copy the settings to test into a new directory, such as home/.claude/settings.json, and write home: home",
    });
  } else if (AGENTS.some(({ program }) => basename(home) === `.${program}`)) {
    const message = `${home} would become HOME itself, where no agent reads it: name the directory that contains it`;
    layer.issues.push({ code: "misplaced_home", path: ["home"], message });
  }
  return home;
}

/** Returns the file that applies to `agent`, and validates its format. */
async function resolveManagedSettings(layers: CheckedLayer[], agent?: AgentAdapter): Promise<string | undefined> {
  const files = layers.flatMap((layer) => {
    const value = layer.data.managed_settings ?? {};
    const entries = typeof value === "string" ? [[undefined, value] as const] : Object.entries(value);
    return entries.map(([name, file]) => {
      const path = ["managed_settings", ...name ? [name] : []];
      return { name, path, issues: layer.issues, file: findPath(layer, file, path, "file") };
    });
  });
  const selected = files.findLast(({ name }) => name === undefined || name === agent?.name);
  const message = agent && selected && tryStat(selected.file)?.isFile && await findPolicyFault(selected.file, agent);
  if (message) selected.issues.push({ code: "invalid_policy", path: selected.path, message });
  return selected?.file;
}
