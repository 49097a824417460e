import { isInside, tryRealPath } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import { isSharedDirectory } from "../sandbox/dependencies.ts";
import { runProcess } from "../sandbox/run_process.ts";
import type { CopyContext } from "../workspace/copy_directory.ts";
import { createMountedWorkspace, createRelocatedWorkspace, type Workspace } from "../workspace/create_workspace.ts";
import { addFiles, prepareRunDirectory, type RunPaths } from "../workspace/prepare_run_directory.ts";
import type { RunDirectory } from "../workspace/run_directory.ts";
import type { HostServices } from "./host_services.ts";
import type { Run } from "./run_agent.ts";
import { isConfined } from "./is_confined.ts";

/** Fills `directory`. `dependencies` are the host's paths that its contents refer to. */
export async function prepareFiles(
  { loaded, sandbox, signal, keep, copyWorkspace = keep }: Run,
  directory: RunDirectory,
  { scan, notify }: HostServices,
): Promise<
  Omit<RunPaths, "workspace"> & Pick<CopyContext, "execute"> & { workspace: Workspace; dependencies: string[] }
> {
  const spec = { cwd: "/", id: directory.id, stdin: "", timeoutSeconds: 2 ** 21, signal };
  const env = { PATH: `/usr/bin:/bin:${runtime.env("PATH")}` };
  const execute: CopyContext["execute"] = async (command) => {
    const { exitCode, stopped, stderr } = await runProcess({ ...spec, env, command }, { reapsDescendants: true });
    if (stopped) throw new Error(`${command[0]} ${stopped}`);
    return exitCode === 0 ? undefined : stderr.trim();
  };
  const original = loaded.workspace && runtime.realPath(loaded.workspace);
  // Where `write` opens the original or a path in it, only absolute paths may reach the real files.
  const isOpened = original && loaded.access.write.some((path) => isInside(original, tryRealPath(path) ?? path));
  // A setup that can act outside the sandbox is not repeated on a copy.
  const mustCopy = copyWorkspace || loaded.setup.length > 0 && !isConfined({ sandbox, loaded });
  const context = { directory, scan, notify, execute, allowsOverlay: Boolean(sandbox?.namespaces) && !mustCopy };
  const workspace = original && sandbox?.namespaces && !isOpened
    ? await createMountedWorkspace(original, context, isSharedDirectory, mustCopy)
    : await createRelocatedWorkspace(original, context);
  addFiles(workspace.directory, loaded.files ?? {});
  const { dependencies, ...paths } = await prepareRunDirectory(loaded, workspace.path, context);
  return { ...paths, execute, workspace, dependencies: [...workspace.dependencies, ...dependencies] };
}
