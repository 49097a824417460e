// The types of the inventory. An agent implements `AgentInventory` in its `inventory.ts`, with the readers in
// `read_config.ts`, `config_tables.ts` and `markdown_files.ts`, and the observers in `observe.ts`.
import type { SourceLocation } from "../../core/diagnostic.ts";
import type { ToolDefinition } from "../../core/tool_call.ts";
import type { AgentOutput, AgentReport } from "../report.ts";

/** Where a component is declared. */
export type Scope = "workspace" | "home" | "managed" | "plugin";

/** The keys and indexes from a file's root to one of its values. */
export type KeyPath = readonly (string | number)[];

/** One of the user's own directories. `directory` is absolute. */
export interface SetupRoot {
  directory: string;
  scope: Scope;
  /** The plugin's name. */
  plugin?: string;
  /** The plugin's entry in a marketplace. `path` is that of the marketplace's file, relative to `directory`. */
  entry?: { path: string; index: number };
}

/** The directories that make up a set-up. */
export interface SetupRoots {
  workspace?: SetupRoot;
  /** The directory that seeds HOME. */
  home?: SetupRoot;
  /** `file` is the name of the managed settings in `directory`. */
  managed?: SetupRoot & { file: string };
  plugins: readonly SetupRoot[];
}

/** One part of a set-up, as its file declares it. It is JSON data. */
export type Declaration =
  & {
    name: string;
    /** The position in the user's own file, and not in a copy. `file` is absolute. */
    location: SourceLocation;
    /** The file's path relative to its `SetupRoot`, which is the same in any copy. */
    path: string;
    /** Absent if the component is the whole file. */
    keyPath?: KeyPath;
    scope: Scope;
    plugin?: string;
    /** Why the declaration is invalid. It counts as dropped, unless the agent reports that it loaded it. */
    defect?: string;
    /** An error that some agents tolerate, as in front matter. It only explains a drop that has no other reason. */
    warning?: string;
    /** Why the agent is not expected to load it at its start: it is disabled, shadowed or loaded on demand. */
    inactiveReason?: string;
  }
  & (
    /** `command` is the declared text of a command hook. A module, such as an OpenCode plugin, has no `event`. */
    | { kind: "hook"; event?: string; type?: string; matcher?: string; command?: string }
    /** `name` is the rule's text, such as `Bash(git push *)`. */
    | { kind: "rule"; decision: "allow" | "ask" | "deny" }
    | { kind: "mcp_server"; url?: string }
    /** `name` is an id in `enabledPlugins` that the run cannot supply. */
    | { kind: "plugin" }
    | { kind: "skill" | "command" | "subagent" | "instructions" }
    /** A file or table with a `defect`, whose components cannot be listed. */
    | { kind: "settings" }
  );

/** The fields of a declaration that say where it is. */
export type Origin = Pick<Declaration, "location" | "path" | "keyPath" | "scope" | "plugin">;

/** A declaration in one case. */
export type Component = Declaration & {
  /** `KIND:[PLUGIN/]NAME`. It is unique in a run, and independent of line numbers. */
  id: string;
  /** `untested` lists it. */
  isAccepted?: boolean;
};

/** What the agent's own evidence shows about a component. `dropped` includes a server that did not start. */
export type Observation =
  | { status: "loaded" | "dropped"; reason?: string }
  | { status: "inactive"; reason: string };

/** Returns `undefined` if the agent gives no evidence about `component`. */
export type Observer = (component: Component) => Observation | undefined;

/** What an agent showed during a run. */
export interface InventoryEvidence {
  roots: SetupRoots;
  components: readonly Component[];
  output: AgentOutput;
  report: AgentReport;
  /** The run's HOME. */
  home: string;
  /** All the text that the agent sent to the model. It is "" if the main conversation made no request. */
  sentText: string;
  /** The tools that it offered to the model. */
  tools: readonly ToolDefinition[];
}

/** An error that the agent reported about the set-up. */
export interface SetupError {
  message: string;
  /** If `component` was dropped and its observation has no reason, `message` is the reason. */
  isAbout(component: Component): boolean;
  /** If this is present and the error explains no component, the error becomes a dropped `settings` component. */
  origin?: Origin;
}

/** How one agent finds and reports the parts of a set-up. */
export interface AgentInventory {
  listComponents(roots: SetupRoots): Declaration[];
  createObserver(evidence: InventoryEvidence): Observer;
  listErrors?(evidence: InventoryEvidence): SetupError[];
}

/** A component after a run. */
export type InventoryEntry = Component & {
  /** `not_tested` is a server at a URL, or a component that did not load and that `untested` lists. */
  status: Observation["status"] | "not_observed" | "not_tested";
  reason?: string;
  /** Git ignores its file, so a fresh clone does not have it. */
  isIgnored?: boolean;
};
