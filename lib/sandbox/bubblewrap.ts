import { tryStat } from "../platform/files.ts";
import { MachineError } from "../platform/machine_error.ts";
import { tryReadLink, tryRealPath } from "../platform/paths.ts";
import { findChildPid } from "../platform/proc.ts";
import { runtime } from "../platform/runtime.ts";
import { truncate } from "../util/text.ts";
import { findHostSockets } from "./host_state.ts";
import type { Mount } from "./mount_table.ts";
import { createRootArguments } from "./root_arguments.ts";
import { runProcess } from "./run_process.ts";
import type { Sandbox, SandboxPolicy } from "./sandbox.ts";

const INSTALL_COMMANDS = {
  "/usr/bin/apt-get": "apt-get install",
  "/usr/bin/dnf": "dnf install",
  "/usr/bin/pacman": "pacman -S",
  "/usr/bin/zypper": "zypper install",
  "/sbin/apk": "apk add coreutils",
};

/** Kernel settings that forbid user namespaces, with the value that does and one that does not. */
const USER_NAMESPACE_SETTINGS = [
  ["kernel.apparmor_restrict_unprivileged_userns", "1", "0"],
  ["kernel.unprivileged_userns_clone", "0", "1"],
  ["user.max_user_namespaces", "0", "15000"],
];

/**
 * The sandbox's pid 1. It prints `$0` and the command's exit status or signal on stderr. Both a signal and `exit 137`
 * give a status above 128, but the shell's job report is empty or quotes the status only after an exit. bash reports
 * no jobs in POSIX mode.
 */
const INIT_SCRIPT = `[ -z "$BASH_VERSION" ] || set +o posix
exec 3<&0 4>&2; command exec 2>/dev/.job
"$@" <&3 2>&4 3<&- 4>&- &
wait $!; status=$?; jobs >&2
if [ $status -gt 128 ] && read -r job </dev/.job; then
  case $job in *"($status)"*|*"Exit $status"*) ;; *) status=SIG$(kill -l $status) ;; esac
fi
echo "$0 $status" >&4`;

/** `env` prefixes its errors with this spelling of its path, which tells them from those of the command. */
const ENV_PROGRAM = "/usr/bin/./env";

/** Linux's sandbox. It shares the network namespace of the worker that starts it. */
export const bubblewrap: Sandbox = {
  name: "bwrap",
  system: [
    ...["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/etc/resolv.conf", "/opt", "/sys"],
    ...["/nix/store", "/gnu/store", "/snap", "/var/lib/ca-certificates", "/var/lib/dpkg", "/var/cache/fontconfig"],
  ],
  namespaces: true,

  async run(spec, policy, start) {
    const { id, cwd, command: [program] } = spec;
    // Each variable is the value of a numbered one until `env -S` expands it, so it is in no argv and affects no shell.
    const variables = Object.entries(spec.env).map(([name, value], i) => [`UNDERSTUDY_ENV_${i}`, `${name}=${value}`]);
    const assignments = variables.map(([name]) => `\${${name}}`).join(" ");
    const command = [
      ...["bwrap", ...createArguments(policy), "--chdir", cwd, "--", "/bin/sh", "-c", INIT_SCRIPT, id],
      // A shell's background command ignores these signals. `env` would take a program with "=" for a variable.
      ...[ENV_PROGRAM, "--default-signal=INT,QUIT", "-S", `-i -- ${assignments}`],
      ...program.includes("=") ? ["/usr/bin/nice", "-n0"] : [],
      ...spec.command,
    ];
    const env = { ...Object.fromEntries(variables), PATH: `${runtime.env("PATH")}:/usr/bin:/bin` };
    const exit = await runProcess({ ...spec, command, cwd: "/", env }, { start, reapsDescendants: true });
    const [line, status] = new RegExp(`${id} (.*)\n`).exec(exit.stderr) ?? [];
    const stderr = line ? exit.stderr.replace(line, "") : exit.stderr;
    if (exit.stopped) return { ...exit, stderr };
    if (/^12[567]$/.test(status!) && stderr.startsWith(`${ENV_PROGRAM}: `)) {
      throw new MachineError(`start ${program} in the sandbox`, stderr.split("\n")[0].split(": ").at(-1));
    }
    if (/^\d+$/.test(status!)) return { ...exit, stderr, exitCode: Number(status) };
    const lastError = truncate(stderr.trim().split("\n").at(-1)!, 300) || "its init process was killed";
    const stopped = status ? `was killed by ${status}` : `lost its sandbox: ${lastError}`;
    return { ...exit, stderr, exitCode: null, stopped };
  },

  createHostAccessTest: () =>
    ["pid", "net"].map((kind) => `[ "$(readlink /proc/self/ns/${kind})" = '${tryReadLink(`/proc/self/ns/${kind}`)}' ]`)
      .join(" || "),

  getRemedy(isInstalled) {
    if (!isInstalled) {
      const command = Object.entries(INSTALL_COMMANDS).find(([path]) => tryStat(path))?.[1];
      return command ? `install it with: sudo ${command} bubblewrap` : "install your system's bubblewrap package";
    }
    if (tryStat("/.dockerenv") || tryStat("/run/.containerenv")) {
      const options = ["seccomp", "apparmor", "systempaths"].map((name) => `--security-opt ${name}=unconfined`);
      return `this is a container: start it with ${options.join(" ")}`;
    }
    const setting = USER_NAMESPACE_SETTINGS.find(([name, forbidding]) => readKernelSetting(name) === forbidding);
    return setting
      ? `allow user namespaces with: sudo sysctl -w ${setting[0]}=${setting[2]}`
      : "bubblewrap must be the real one, and must be allowed to make user namespaces";
  },
};

/** The `/proc` of the sandbox whose bwrap has the id `pid`, and the id that the init process's only fork has there. */
export function locateSandboxedCommand(pid: number): { procDirectory: string; pid: number } {
  return { procDirectory: `/proc/${findChildPid(pid)}/root/proc`, pid: 2 };
}

function createArguments({ mountTable, host, allowsNesting = false }: SandboxPolicy): string[] {
  const uid = mountTable.mounts.some(({ isRootOwned }) => isRootOwned) ? 0 : host.uid;
  const readOnlyPaths = [
    ...mountTable.mounts.filter(({ mode }) => mode === "hidden").map(({ path }) => path),
    ...mountTable.isVisible("/") ? [] : ["/"],
  ];
  return [
    ...["--unshare-all", "--unshare-user", "--share-net", "--uid", `${uid}`, "--gid", `${host.gid}`],
    ...["--cap-drop", "ALL", "--die-with-parent", "--new-session", "--as-pid-1"],
    ...mountTable.mounts.flatMap(createMountArguments),
    ...mountTable.listSymlinks().flatMap(([path, text]) => ["--symlink", text, path]),
    ...findHostSockets(mountTable, host).flatMap((path) => ["--ro-bind", "/dev/null", path]),
    ...["--dev", "/dev", "--proc", "/proc"],
    ...host.uid === 0 ? createRootArguments(allowsNesting) : [],
    ...readOnlyPaths.flatMap((path) => ["--remount-ro", path]),
  ];
}

function createMountArguments({ path, mode, source }: Mount): string[] {
  // An earlier process of the run could replace a directory of the run with a symlink to any of the host's.
  if (source && tryRealPath(source) !== source) throw new Error(`the agent removed or replaced ${source}`);
  return mode === "hidden" ? ["--tmpfs", path] : [mode === "read" ? "--ro-bind" : "--bind", source ?? path, path];
}

function readKernelSetting(name: string): string | undefined {
  const path = `/proc/sys/${name.replace(".", "/")}`;
  return tryStat(path) && runtime.readText(path).trim();
}
