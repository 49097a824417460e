// Runs a case's `setup` commands.
import { join } from "node:path";
import { createBaseEnv } from "../agents/environment.ts";
import { resolveEnvPlaceholders } from "../case/resolve_case.ts";
import { resolvePlaceholders } from "../config/placeholders.ts";
import { MachineError } from "../platform/machine_error.ts";
import { runtime } from "../platform/runtime.ts";
import { getSandboxHints } from "../sandbox/hints.ts";
import { addFiles } from "../workspace/prepare_run_directory.ts";
import { isConfined } from "./is_confined.ts";
import type { Run } from "./run_agent.ts";
import type { RunEnvironment } from "./run_environment.ts";

/** The end of a failed command's output is shown, up to this length. */
const MAX_OUTPUT_LENGTH = 4000;

/** How programs report the EXDEV with which an overlay rejects the rename of a directory. */
export const CROSS_DEVICE_ERROR = /cross-device link|\bEXDEV\b/i;

/** A copy of what `setup` left, for the later runs of a job. */
export interface SetupSnapshot {
  /** It has a subdirectory for each of `paths`, named by its index. */
  directory: string;
  /** Where the commands found the workspace, HOME and the scratch directory. */
  paths: string[];
}

/**
 * Prepares `environment`, whose workspace this process finds in `directory`. If `run` is not confined, the commands run
 * only once: the first call sets `run.setupSnapshot`, and a call for a copy of `run` restores that.
 */
export async function runSetup(
  run: Run,
  environment: RunEnvironment,
  directory: string,
): Promise<void> {
  const { root, home, workspace, mounts, execute } = environment;
  const sources = [directory, home, join(root, "tmp")];
  const paths = [workspace, ...sources.slice(1)];
  const runTool = (...command: string[]): Promise<void> => execute("copy the result of setup", command);
  const snapshot = run.setupSnapshot;
  if (snapshot) {
    for (const [index, source] of sources.entries()) {
      await runTool("chmod", "-R", "u+rwX", source);
      await runTool("find", source, "-mindepth", "1", "-delete");
      await runTool("cp", "-RPp", `${snapshot.directory}/${index}/.`, source);
      // A virtualenv, for example, has the absolute paths of the first run.
      const path = snapshot.paths[index];
      if (run.sandbox?.namespaces && path !== paths[index]) mounts!.mounts.push({ path, source, mode: "write" });
    }
    return addFiles(directory, run.loaded.files ?? {});
  }
  await runCommands(run, environment);
  if (isConfined(run)) return;
  const copies = join(root, "kit", "setup");
  runtime.makeDirectory(copies);
  for (const [index, source] of sources.entries()) await runTool("cp", "-RPp", source, `${copies}/${index}`);
  run.setupSnapshot = { directory: copies, paths };
}

async function runCommands({ loaded, keys, timeoutSeconds, signal }: Run, environment: RunEnvironment): Promise<void> {
  const { id, home, workspace: cwd, mounts, runProcess } = environment;
  const caseEnv = resolveEnvPlaceholders(loaded, cwd);
  // As for the agent, a live run's real keys stay outside the sandbox.
  const dummyKeys = Object.fromEntries(keys.map(({ name, dummy }) => [name, dummy]));
  const env = { ...createBaseEnv(home, cwd), ...caseEnv, ...dummyKeys };
  const spec = { cwd, env, id: `${id}-setup`, stdin: "", since: performance.now(), timeoutSeconds, signal };
  for (const { command, position } of loaded.setup) {
    const script = `exec 2>&1; ${resolvePlaceholders(command, cwd, caseEnv)}`;
    const { exitCode, stopped, stdout, stderr } = await runProcess({ ...spec, command: ["bash", "-ec", script] });
    if (exitCode === 0) continue;
    const output = (stdout + stderr).trim();
    const tail = output.length > MAX_OUTPUT_LENGTH ? `…${output.slice(-MAX_OUTPUT_LENGTH)}` : output;
    const hints = mounts ? getSandboxHints([output], mounts, loaded.access.network) : [];
    const summary = `${position}: setup: \`${command.trim()}\` ${stopped ?? `exited with ${exitCode}`}`;
    throw new SetupError(
      [summary, tail, ...hints].filter(Boolean).join("\n"),
      environment.isOverlay && CROSS_DEVICE_ERROR.test(output),
    );
  }
}

/** A `setup` command that failed. */
export class SetupError extends MachineError {
  override name = "SetupError";

  /** `needsCopy` is whether the command may succeed in a workspace that is not an overlay. */
  constructor(message: string, readonly needsCopy: boolean) {
    super("", "", "setup_failed");
    this.message = message;
  }
}
