import { RUN_ID } from "../core/run_id.ts";
import { tryStat } from "../platform/files.ts";
import { wrapSystemError } from "../platform/machine_error.ts";
import { tryRealPath } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import type { ChildProcess } from "../platform/runtime_interface.ts";
import { readTextStream, startProgram } from "../platform/start_program.ts";
import { shellQuote } from "../util/shell_quote.ts";

/** `remove` retries, since an agent may leave read-only directories, and killed processes may still be writing. */
const SHELL_FUNCTIONS = `exec 3>&2 2>/dev/null
trap '' HUP INT PIPE QUIT TERM
kill_run() {
  ps axeww -o pid= -o ppid= -o pgid= -o command= | awk -v id="$1" '
    { parent[$1] = $2; group[$1] = $3 }
    index($0, "${RUN_ID}=" id) { ours[$1] }
    END {
      do { more = 0; for (p in parent) if (!(p in ours) && (parent[p] in ours || group[p] in ours)) { ours[p]; more = 1 } } while (more)
      for (p in ours) print p
    }' | xargs kill -KILL
}
remove() { for _ in 1 2 3; do rm -rf -- "$@" && return; chmod -R u+rwx -- "$@"; sleep 0.05; done; printf 'cannot remove %s\\n' "$1" >&3; }
`;

/** The real path of the user's temporary directory. */
export function getTempDirectory(): string {
  const path = runtime.env("TMPDIR") || "/tmp";
  return tryRealPath(path) ?? path;
}

/**
 * A shell that runs file commands for one job slot, more cheaply than a spawn from this process. When this process dies
 * in any way, the shell reads EOF, and cleans up the runs that are still open.
 */
export class CleanupShell {
  readonly #child: ChildProcess;
  readonly #output: ReadableStreamDefaultReader<Uint8Array>;
  /** By run id. */
  readonly #exitCommands = new Map<string, string>();
  #lastCommand: Promise<string | undefined> = Promise.resolve(undefined);

  private constructor(child: ChildProcess) {
    this.#child = child;
    this.#output = child.stdout.getReader();
    child.write(SHELL_FUNCTIONS);
  }

  static async start(): Promise<CleanupShell> {
    // The offline executable cannot detach a process, and a kill of our process group must not reach this one. Without
    // the shell around it, setsid would return at once, and Node closes the stdin of a process that has exited.
    const detach = tryStat("/usr/bin/setsid") ? ["/bin/sh", "-c", '/usr/bin/setsid "$@"; :', "sh"] : [];
    const env = { PATH: `/usr/bin:/bin:/sbin:${runtime.env("PATH")}` };
    return new CleanupShell(await startProgram([...detach, "/bin/sh", "-s", "understudy-cleanup"], "/", env));
  }

  /** Runs `command` after all earlier ones. Returns its output if it fails. */
  run(command: string): Promise<string | undefined> {
    return this.#lastCommand = this.#lastCommand.then(async () => {
      this.#child.write(`{ ${command}; } </dev/null 2>&1; printf '\\000%s\\n' $?\n`);
      let text = "";
      while (!/\0\d+\n$/.test(text)) {
        const { value } = await this.#output.read();
        if (!value) return "the cleanup shell has exited";
        text += new TextDecoder().decode(value);
      }
      const [output, status] = text.split("\0");
      return status === "0\n" ? undefined : output.trim();
    });
  }

  /** Waits for the commands that are queued, but not for what they left in the background. */
  async waitUntilIdle(): Promise<void> {
    await this.#lastCommand;
  }

  /** Sets what the shell runs at EOF for the run `id`. An undefined `command` clears it. */
  setExitCommand(id: string, command?: string): void {
    if (command === undefined) this.#exitCommands.delete(id);
    else this.#exitCommands.set(id, command);
    this.#child.write(`trap ${shellQuote([...this.#exitCommands.values()].join("\n"))} EXIT\n`);
  }

  /** Ends the shell, and waits for its background commands. Returns a message for each removal that failed. */
  async close(): Promise<string[]> {
    await this.waitUntilIdle();
    this.#child.endStdin();
    const [errors] = await Promise.all([readTextStream(this.#child.stderr), this.#child.status, this.#output.read()]);
    return errors.split("\n").filter(Boolean);
  }
}

/** A run's temporary directory. Unless it is kept, it is removed at `close`, or when this process dies in any way. */
export class RunDirectory {
  /** The value of `RUN_ID`. */
  readonly id: string = crypto.randomUUID();
  /** A real path, as agents report it. */
  readonly path: string;
  readonly #unmountCommands: string[] = [];
  readonly #removeCommands: string[] = [];

  constructor(readonly shell: CleanupShell, readonly parent: string, readonly keep = false) {
    this.path = this.#createTempDirectory(keep);
  }

  /** Mounts an overlay of the directory `lower`, at `target` if given. `upper` is outside `path`, where no agent reaches it. */
  async mountOverlay(lower: string, target?: string): Promise<{ merged: string; upper: string } | { error: string }> {
    const base = this.#createTempDirectory(false);
    const [merged, upper] = [target ?? `${base}/merged`, `${base}/upper`];
    for (const path of [merged, upper, `${base}/work`]) runtime.makeDirectory(path);
    runtime.chmod(upper, runtime.stat(lower).mode! & 0o7777);
    // Relative paths need no escaping in mount options. `volatile` skips the sync of the file system at unmount.
    runtime.symlink(lower, `${base}/lower`);
    const options = "lowerdir=lower,upperdir=upper,workdir=work,userxattr,volatile";
    const unmountCommand = `umount -nicl ${shellQuote(merged)}`;
    this.#addCleanup(this.#unmountCommands, unmountCommand);
    const error = await this.shell.run(
      `(cd ${shellQuote(base)} && exec mount -nit overlay -o ${options} overlay ${shellQuote(merged)})`,
    );
    if (error !== undefined) return { error };
    // Without extended attributes in `upper`, as on tmpfs before Linux 6.6, the mount succeeds and this rename fails.
    const probe = `${merged}/.${this.id}`;
    try {
      runtime.makeDirectory(probe);
      runtime.rename(probe, `${probe}.renamed`);
      runtime.remove(`${probe}.renamed`);
    } catch {
      await this.shell.run(unmountCommand);
      return { error: `the file system of ${this.parent} has no extended attributes` };
    }
    return { merged, upper };
  }

  /** Unmounts, and starts a removal that overlaps the next run. `shell.close` waits for it. */
  close(): void {
    const removal = `{ ${this.#removeCommands.join("; ")}; } >/dev/null 2>&1 & :`;
    this.shell.run([...this.#unmountCommands, removal].join("; ")).then(() => this.shell.setExitCommand(this.id));
  }

  #createTempDirectory(keep: boolean): string {
    const path = wrapSystemError(
      `create a temporary directory in ${this.parent}`,
      () => runtime.realPath(runtime.makeTempDirectory(this.parent, "understudy-")),
    );
    this.#addCleanup(this.#removeCommands, keep ? ":" : `remove ${shellQuote(path)}`);
    return path;
  }

  #addCleanup(commands: string[], command: string): void {
    commands.push(command);
    const all = [`kill_run ${this.id}`, ...this.#unmountCommands, ...this.#removeCommands];
    this.shell.setExitCommand(this.id, all.join("; "));
  }
}
