import { dirname, join } from "node:path";
import type { AgentAdapter, ShellProfile } from "../agents/agent.ts";
import { LIMITS } from "../util/limits.ts";
import { shellQuote } from "../util/shell_quote.ts";
import { type AppliedAction, createInterceptions, type NamedMocks } from "../mocks/engine/declarations.ts";
import { type CallCounter, createCallCounter, type Interception } from "../mocks/engine/interceptor.ts";
import { readAll, tryStat } from "../platform/files.ts";
import { wrapSystemError } from "../platform/machine_error.ts";
import { tryRealPath } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import { type CommandLog, parseCommandLog } from "./command_log.ts";
import { getRecorderPath, HOOK_RECORDER_SCRIPT } from "./hook_recorder.ts";
import { type InstallContext, installShims, type ShimInstallation } from "./install_shims.ts";
import { createPreludeScript } from "./prelude.ts";
import { createCallStubScript, createLogCommand, createProgramStubScript, type ShimPaths } from "./scripts.ts";
import { READ_STDIN_SCRIPT } from "./stub_stdin.ts";

/** What the scripts of a `ShimDirectory` logged during a run. */
export interface ShimLog extends CommandLog {
  /** Of the stubs and rewrites that ran. */
  receipts: Set<string>;
  /** The programs whose shims could not reach us. */
  unanswered: string[];
  /** The agent's paths of the executables of mocked programs that had no shim when the run ended. */
  uncovered: string[];
  /** Only PATH and the workspace's `bin` directories had shims, since the run had no mount namespace. */
  hasPartialCoverage: boolean;
}

/** The files by which mocks act inside a run: stubs, shims for programs, and the prelude that puts those on PATH. */
export class ShimDirectory {
  /** The agent may only read this, and only append to `paths.log`. */
  readonly path: string;
  readonly paths: ShimPaths;
  readonly prelude: string;
  readonly programs: string[];
  readonly interceptions: Interception[];
  /** The index of each sequence, wherever its mock acts. */
  readonly counter: CallCounter = createCallCounter();
  /** Present after `install`, if a program is mocked. */
  installation?: ShimInstallation;
  #shell: ShellProfile = {};
  readonly #ownScripts = new Set<string>();
  readonly #stubs = new Map<AppliedAction, string>();

  constructor(root: string, mocks: NamedMocks) {
    const path = this.path = join(root, "kit");
    this.paths = {
      bin: join(path, "bin"),
      hookBin: join(path, "hook-bin"),
      stubs: join(path, "stubs"),
      stdinReader: join(path, "read-stdin.sh"),
      log: join(root, "shims.log"),
      registry: join(root, "processes.log"),
      fifos: { log: join(path, "log.fifo"), requests: join(path, "requests.fifo"), idle: join(path, "idle.fifo") },
      fifoClient: join(path, "fifo-client.sh"),
      responses: join(path, "responses"),
    };
    this.prelude = join(path, "prelude.sh");
    this.programs = [...new Set(mocks.decls.flatMap(({ match }) => match.program ?? []))];
    this.interceptions = createInterceptions(mocks.decls);
  }

  /** Writes all but the shims, which need the server's URL. Only `paths.responses` is written later. */
  write({ shell }: AgentAdapter): void {
    this.#shell = shell;
    const { paths } = this;
    wrapSystemError("write the mocks' scripts", () => {
      for (const path of [paths.bin, paths.hookBin, paths.stubs]) runtime.makeDirectory(path);
      runtime.writeText(paths.log, "");
      runtime.writeText(paths.stdinReader, READ_STDIN_SCRIPT);
      if (shell.recordsHooks) runtime.writeText(getRecorderPath(paths), HOOK_RECORDER_SCRIPT);
      runtime.writeText(this.prelude, createPreludeScript(paths, this.programs, shell));
      for (const { matcher, actions } of this.interceptions) {
        for (const action of actions) {
          const script = matcher.program
            ? createProgramStubScript(action)
            : action.kind === "stub" && createCallStubScript(paths, action);
          if (!script) continue;
          this.#stubs.set(action, String(this.#stubs.size));
          runtime.writeText(join(paths.stubs, this.#stubs.get(action)!), script);
        }
      }
    });
  }

  /** Writes the shims, and adds their mounts to `context.mountTable`. */
  async install(context: InstallContext): Promise<void> {
    if (this.programs.length === 0) return;
    const { path: directory, paths, programs } = this;
    const hookPrograms = this.interceptions.flatMap(({ matcher }) => matcher.from === "hook" ? matcher.program! : []);
    this.installation = await installShims({ directory, paths, programs, hookPrograms, shell: this.#shell }, context);
    if (!this.installation.hasSystemBin) return;
    wrapSystemError(
      "write the mocks' scripts",
      () => runtime.writeText(this.prelude, createPreludeScript(paths, programs, this.#shell, true)),
    );
  }

  /** Declares the files at `paths` as ours, so that the programs that they start are not the set-up's. */
  addOwnScripts(paths: readonly string[]): void {
    for (const path of paths) this.#ownScripts.add(path);
  }

  /** Whether the script at `path` is one of ours. */
  isOwnScript(path: string): boolean {
    return this.#ownScripts.has(path) || dirname(path) === this.paths.stubs;
  }

  /** The name of the script for an action of one of `interceptions`. */
  getScriptName(action: AppliedAction): string {
    return this.#stubs.get(action)!;
  }

  /** The command that replaces a stubbed one. */
  createStubCommand(action: AppliedAction, receipt: string): string {
    return `/bin/sh ${shellQuote(join(this.paths.stubs, this.getScriptName(action)))} ${receipt}`;
  }

  /** A command that leaves a receipt and then runs `command`. */
  addReceipt(command: string, receipt: string): string {
    return `${createLogCommand(this.paths, "receipt", receipt)}\n${command}`;
  }

  /** The files in a home by which shells that ignore `BASH_ENV` find the prelude. */
  createStartupFiles(): Record<string, string> {
    return Object.fromEntries(
      [".profile", ".zshenv", ".zprofile"].map((name) => [name, `. ${shellQuote(this.prelude)}\n`]),
    );
  }

  /** The variables by which other shells find it. An agent that marks no shell as a tool's has the shims on its own PATH. */
  createVariables({ shell: { toolVariable } }: AgentAdapter, PATH = ""): Record<string, string> {
    const directory = toolVariable ? this.paths.hookBin : this.paths.bin;
    if (this.installation?.hasSystemBin) PATH = PATH.replace(/(?<=^|:)\/bin(?=:|$)/g, "/usr/bin");
    // Without SHLVL, which a terminal sets, a bash whose stdin is a socket reads .bashrc and not BASH_ENV.
    return { BASH_ENV: this.prelude, SHLVL: "1", ...this.programs.length > 0 && { PATH: `${directory}:${PATH}` } };
  }

  /** Reads the log, once the agent has exited. Throws if the agent removed the shims. */
  async readLog(): Promise<ShimLog> {
    const { log, bin } = this.paths;
    const isIntact = tryRealPath(log) === log && tryStat(log)?.isFile;
    if (this.programs.some((name) => !tryStat(join(bin, name)))) {
      throw new Error("the agent removed the programs' shims, so the real ones may have run");
    }
    const uncovered = await this.installation?.listUncovered() ?? [];
    const file = isIntact ? runtime.open(log) : undefined;
    try {
      const records = file
        ? new TextDecoder().decode(readAll(file, LIMITS.bodyBytes, "the log of shells")).split("\0")
        : [];
      const listValues = (kind: string): string[] =>
        records.filter((record) => record.startsWith(`${kind} `)).map((record) => record.slice(kind.length + 1));
      return {
        receipts: new Set(listValues("receipt")),
        ...parseCommandLog(listValues),
        unanswered: listValues("unanswered"),
        uncovered,
        hasPartialCoverage: this.installation?.isPartial ?? false,
      };
    } finally {
      file?.close();
    }
  }
}
