import { dirname, join, relative } from "node:path";
import { createAgentEnv, SAMPLE_CONTEXT } from "../../agents/environment.ts";
import type { InstallerContext, PluginInstallation, PluginInstaller } from "../../agents/plugin_installer.ts";
import type { LoadedCase } from "../../case/load_case.ts";
import { isInside, tryRealPath } from "../../platform/paths.ts";
import { runtime } from "../../platform/runtime.ts";
import { Redactor } from "../../reporters/redactor.ts";
import { runProcess } from "../../sandbox/run_process.ts";
import { shellQuote } from "../../util/shell_quote.ts";
import { truncate } from "../../util/text.ts";
import { readAgentFile } from "../../workspace/agent_files.ts";
import type { SnapshotRepository } from "../../workspace/plugins/create_repositories.ts";
import { writeHomeFiles } from "../home_files.ts";
import { type RunEnvironment, type SlotContext, withRunEnvironment } from "../run_environment.ts";
import type { Job, SharedRunOptions } from "../run_job.ts";

/** The least time that an installer's process gets, however short the case's timeout is. */
export const MIN_INSTALL_TIMEOUT_SECONDS = 120;

/** What to install, and where to leave the result. It is JSON data. */
export interface InstallRequest {
  repositories: SnapshotRepository[];
  /** An empty directory, which becomes `PluginInstallation.directory`. */
  outputDirectory: string;
}

/** Runs the installer of the agent of `job` in a sandbox with an empty HOME. Throws with its output if it fails. */
export async function runInstaller(
  job: Job,
  options: SharedRunOptions,
  slot: SlotContext,
  { repositories, outputDirectory }: InstallRequest,
): Promise<PluginInstallation> {
  const installer = await job.agent.setup.importInstaller!();
  const { network } = job.loaded.access;
  const loaded: LoadedCase = {
    ...job.loaded,
    ...{ workspace: undefined, skill: undefined, home: undefined, managedSettings: undefined, setup: [], plugins: [] },
    access: { read: repositories.map(({ directory }) => directory), write: [], network },
  };
  const run = { ...options, ...job, loaded, keep: false, keys: [], secrets: new Redactor({}) };
  return await withRunEnvironment(run, slot, async (environment) => {
    const { home } = environment;
    const runAgentProgram = await prepareInstaller(job, installer, repositories, environment, options.signal);
    const pluginPaths: Record<string, string> = {};
    for (const repository of repositories) {
      const directories = await installer.install(repository, { home, run: runAgentProgram });
      repository.plugins.forEach(({ name }, index) => pluginPaths[name] = relative(home, directories[index]));
    }
    const settings = installer.settingsFiles.map((path) => [path, readAgentFile(home, path)]);
    // A package's install script could leave a symlink to any of the host's directories.
    const roots = installer.directories.filter((path) => tryRealPath(join(home, path)) === join(home, path));
    for (const path of roots) {
      runtime.makeDirectory(dirname(join(outputDirectory, path)));
      const error = await slot.shell.run(
        `mv ${shellQuote(join(home, path))} ${shellQuote(join(outputDirectory, path))}`,
      );
      if (error !== undefined) throw new Error(error);
    }
    for (const [name, path] of Object.entries(pluginPaths)) {
      if (isInside(outputDirectory, tryRealPath(join(outputDirectory, path)) ?? "/")) continue;
      throw new Error(`the installer left no directory for ${name} at ~/${path}`);
    }
    const findFiles = (text: string): Promise<string[]> => findFilesWithText(outputDirectory, text, environment.id);
    return {
      ...{ directory: outputDirectory, home, roots, pluginPaths },
      relocatedFiles: await findFiles(home),
      marketplaceFiles: (await findFiles('"mcpServers"')).filter((path) =>
        /(marketplace|installed_plugins)\.json$/.test(path)
      ),
      marketplaces: Object.fromEntries(
        repositories.flatMap(({ marketplace, url }) =>
          marketplace ? [[marketplace.name, marketplace.declaredSource ?? { source: "git", url }]] : []
        ),
      ),
      settings: Object.fromEntries(settings.filter(([, text]) => text)),
    };
  });
}

/** Writes the settings that turn off telemetry and redirect the URLs. Returns `InstallerContext.run`. */
async function prepareInstaller(
  { agent, loaded, timeoutSeconds }: Job,
  { settingsFiles }: PluginInstaller,
  repositories: readonly SnapshotRepository[],
  environment: RunEnvironment,
  signal: AbortSignal,
): Promise<InstallerContext["run"]> {
  const { home, workspace, id, runProcess } = environment;
  const context = { ...SAMPLE_CONTEXT, home, workspace };
  const launch = agent.createLaunch(context);
  await writeHomeFiles(environment, agent, {
    ...Object.fromEntries(Object.entries(launch.files ?? {}).filter(([path]) => !settingsFiles.includes(path))),
    ".config/git/config": repositories
      .map(({ url, directory }) => `[url ${JSON.stringify(`file://${directory}`)}]\n\tinsteadOf = ${url}\n`).join(""),
  }, {});
  const env = {
    ...createAgentEnv(agent, context, launch),
    // Without a network, npm would retry for over a minute. With one, the case's variables may name a registry.
    ...loaded.access.network ? loaded.env : { npm_config_offline: "true" },
  };
  const spec = { cwd: workspace, env, id, stdin: "", signal };
  return async (...args) => {
    const { exitCode, stopped, stdout, stderr } = await runProcess({
      ...spec,
      command: [agent.program, ...args],
      timeoutSeconds: Math.max(timeoutSeconds, MIN_INSTALL_TIMEOUT_SECONDS),
    });
    if (exitCode === 0) return stdout;
    const lines = `${stdout}\n${stderr}`.split("\n").filter((line) => !/^\s*$|^\((node:\d+\)|Use `node) /.test(line));
    const status = stopped ?? `exited with status ${exitCode}`;
    throw new Error(`"${args.join(" ")}" ${status}: ${truncate(lines.slice(-12).join("\n"), 2000)}`);
  };
}

/** The relative paths of the text files in `directory` that contain `text`. */
async function findFilesWithText(directory: string, text: string, id: string): Promise<string[]> {
  const { exitCode, stdout, stderr } = await runProcess({
    command: ["find", ".", "-type", "f", "-exec", "grep", "-lIF", "--null", "-e", text, "{}", "+"],
    ...{ cwd: directory, env: { PATH: `/usr/bin:/bin:${runtime.env("PATH")}` }, id, stdin: "" },
    timeoutSeconds: MIN_INSTALL_TIMEOUT_SECONDS,
  }, { reapsDescendants: true });
  // The status is also 1 if no file matches.
  if (exitCode === null || stderr) throw new Error(`cannot search ${directory}: ${stderr || "find was stopped"}`);
  return stdout.split("\0").filter(Boolean);
}
