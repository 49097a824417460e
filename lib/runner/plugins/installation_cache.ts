import { join } from "node:path";
import { readVariables } from "../../agents/environment.ts";
import type { LoadedPlugin } from "../../case/plugins/load_plugins.ts";
import { MachineError } from "../../platform/machine_error.ts";
import { runtime } from "../../platform/runtime.ts";
import { runProcess } from "../../sandbox/run_process.ts";
import { createReplacer } from "../../util/create_replacer.ts";
import { getErrorMessage } from "../../util/text.ts";
import { createRepositories, type SnapshotRepository } from "../../workspace/plugins/create_repositories.ts";
import type { GitRunner } from "../../workspace/plugins/git_files.ts";
import type { PluginInstallation } from "../../agents/plugin_installer.ts";
import { chooseParentDirectory } from "../../workspace/prepare_run_directory.ts";
import { CleanupShell, RunDirectory } from "../../workspace/run_directory.ts";
import type { Job } from "../run_job.ts";
import { findOmissions, type Omission } from "./omissions.ts";
import { type InstallRequest, MIN_INSTALL_TIMEOUT_SECONDS } from "./run_installer.ts";

/** The variables that locate the user's ignore rules. `GIT_DIR` and `GIT_INDEX_FILE`, as in a git hook, must not apply. */
const GIT_READ_VARIABLES = ["HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"];

/** The date is fixed, since a plugin without a version is installed under its commit's id. */
const GIT_WRITE_ENV = {
  GIT_CONFIG_NOSYSTEM: "1",
  ...Object.fromEntries(["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "Understudy"],
    [`GIT_${role}_EMAIL`, "understudy@example.invalid"],
    [`GIT_${role}_DATE`, "2020-01-01T00:00:00Z"],
  ])),
};

/** The outcome of one installation, and what its snapshots left out. */
export type InstallResult = { omissions: Omission[] } & ({ installation: PluginInstallation } | { error: Error });

/** Installs each set of plugins once for each agent, for one list of jobs. */
export class InstallationCache {
  readonly #results = new Map<string, Promise<InstallResult>>();
  readonly #directories: RunDirectory[] = [];
  #shell?: Promise<CleanupShell>;

  constructor(readonly signal: AbortSignal) {}

  /** The installation for `job`. Only the first job that needs it calls `runInstaller`, and the others wait. */
  install(job: Job, runInstaller: (request: InstallRequest) => Promise<PluginInstallation>): Promise<InstallResult> {
    const { agent, loaded: { access: { network }, env } } = job;
    const plugins = job.loaded.plugins.filter(({ mode }) => mode === "install");
    const key = JSON.stringify([agent.name, plugins, network && env]);
    if (!this.#results.has(key)) this.#results.set(key, this.#install(job, plugins, runInstaller));
    return this.#results.get(key)!;
  }

  /** Removes the snapshots and the installations. Returns a message for each removal that failed. */
  async close(): Promise<string[]> {
    for (const directory of this.#directories) directory.close();
    return await (await this.#shell)?.close() ?? [];
  }

  async #install(
    { agent, loaded }: Job,
    plugins: LoadedPlugin[],
    runInstaller: (request: InstallRequest) => Promise<PluginInstallation>,
  ): Promise<InstallResult> {
    const directory = new RunDirectory(await (this.#shell ??= CleanupShell.start()), chooseParentDirectory(loaded));
    this.#directories.push(directory);
    const outputDirectory = join(directory.path, "installation");
    runtime.makeDirectory(outputDirectory);
    const git = {
      read: this.#createGitRunner(directory, readVariables(GIT_READ_VARIABLES)),
      write: this.#createGitRunner(directory, GIT_WRITE_ENV),
    };
    let repositories: SnapshotRepository[] = [];
    let omissions: Omission[] = [];
    try {
      repositories = await createRepositories(plugins, directory.path, git);
      omissions = await findOmissions(repositories, git.write);
      return { omissions, installation: await runInstaller({ repositories, outputDirectory }) };
    } catch (error) {
      const restorePaths = createReplacer(repositories.flatMap(({ url, directory, plugins: [{ name }] }) => {
        const plugin = plugins.find((plugin) => plugin.name === name)!;
        return [url, directory].map((path) =>
          [path, plugin.marketplace?.original?.directory ?? plugin.directory] as const
        );
      }));
      const message = restorePaths(getErrorMessage(error));
      const remedy = message.includes("ENOTCACHED")
        ? "\nThe installer has no network: add sandbox: { network: true }, or load the plugin with install: false"
        : "";
      const action = `install ${plugins.map(({ directory }) => directory).join(" and ")} on ${agent.name}`;
      const failure = new MachineError(action, "", "plugin_install_failed");
      // `MachineError` shortens a cause that looks like a system call's error.
      failure.message += message + remedy;
      return { omissions, error: failure };
    }
  }

  #createGitRunner({ id }: RunDirectory, variables: Record<string, string>): GitRunner {
    const env = { ...variables, PATH: `${runtime.env("PATH")}:/usr/bin:/bin`, LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0" };
    const spec = { env, id, stdin: "", timeoutSeconds: MIN_INSTALL_TIMEOUT_SECONDS, signal: this.signal };
    const options = ["core.fsmonitor=false", "core.compression=0", "gc.auto=0", "maintenance.auto=false"];
    return async (cwd, ...args) => {
      const command = ["git", ...options.flatMap((option) => ["-c", option]), ...args];
      const { exitCode, stopped, stdout, stderr } = await runProcess({ ...spec, cwd, command }, {
        reapsDescendants: true,
      });
      // `git grep` exits with 1 if nothing matches.
      if (exitCode === 0 || exitCode === 1 && args[0] === "grep") return stdout;
      throw new Error(`git ${stopped ?? "failed"} in ${cwd}: ${stderr.trim()}`);
    };
  }
}
