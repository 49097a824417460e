import { MachineError } from "../platform/machine_error.ts";
import { runtime } from "../platform/runtime.ts";
import type { ChildProcess } from "../platform/runtime_interface.ts";
import { startProgram } from "../platform/start_program.ts";

/**
 * Reports that the user namespace exists, and waits for its id maps. The offline executable cannot detach a process, so
 * this leaves the terminal's process group by itself.
 */
const AWAIT_ID_MAPS = `echo; read -r _ || exit
read -r pid _ _ _ group _ </proc/$$/stat; [ "$pid" = "$group" ] || set -- setsid "$@"
exec "$@"`;

/** Without TIME_WAIT, the ports of one case are free for the next. */
const DISABLE_TIME_WAIT = "echo 0 >/proc/sys/net/ipv4/tcp_max_tw_buckets";

/** Root owns the device files, so even with no capabilities its agent could chmod the host's. */
const PROTECT_DEVICES = "mount -nio remount,bind,ro /dev";

/**
 * Starts `command` as root of new user and mount namespaces, with the host's files. It has its own loopback unless
 * `network` is set. It dies with this process.
 */
export async function startInNamespaces(
  command: string[],
  cwd: string,
  env: Record<string, string>,
  network = false,
): Promise<ChildProcess> {
  const setup = [...network ? [] : [DISABLE_TIME_WAIT], ...runtime.uid() === 0 ? [PROTECT_DEVICES] : [], 'exec "$@"'];
  const bwrap = [
    ...["bwrap", "--dev-bind", "/", "/", "--cap-add", "ALL", "--die-with-parent", ...network ? [] : ["--unshare-net"]],
    ...["--", "/bin/sh", "-c", setup.join(" && "), "sh"],
  ];
  // bwrap brings the loopback up. With these namespaces around it, `setup` cannot change the host even if bwrap is broken.
  const unshare = [
    ...["/usr/bin/env", "unshare", "--user", "--mount", "--propagation=unchanged", ...network ? [] : ["--net"]],
    ...["/bin/sh", "-c", AWAIT_ID_MAPS, "sh"],
  ];
  const child = await startProgram([...unshare, ...bwrap, ...command], cwd, env);
  const reader = child.stdout.getReader();
  const { done } = await reader.read();
  reader.releaseLock();
  // The caller gets the exit status and stderr of an `unshare` that failed.
  if (done) return child;
  try {
    writeIdMaps(child.pid);
  } catch (error) {
    child.endStdin();
    await Promise.all([child.status, child.stdout.cancel(), child.stderr.cancel()]);
    throw new MachineError("map the ids of a user namespace", error);
  }
  child.write("\n");
  return child;
}

/** Root keeps all its ids, and so its access to other users' files. Any other user can map only its own. */
function writeIdMaps(pid: number): void {
  const isRoot = runtime.uid() === 0;
  if (!isRoot) runtime.writeText(`/proc/${pid}/setgroups`, "deny");
  for (const [file, id] of [["uid_map", runtime.uid()], ["gid_map", runtime.gid()]]) {
    const map = isRoot ? runtime.readText(`/proc/self/${file}`).replace(/^ *(\d+) +\d+/gm, "$1 $1") : `0 ${id} 1`;
    runtime.writeText(`/proc/${pid}/${file}`, map);
  }
}
