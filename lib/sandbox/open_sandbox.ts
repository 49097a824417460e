import { join } from "node:path";
import { createOkResponse } from "../http/responses.ts";
import { getErrorMessage, quote, truncate } from "../util/text.ts";
import { throwUsageError } from "../core/usage_error.ts";
import { findProgram } from "../platform/find_program.ts";
import { listen, type Listener } from "../platform/listen.ts";
import { MachineError } from "../platform/machine_error.ts";
import { runtime } from "../platform/runtime.ts";
import { CleanupShell, RunDirectory } from "../workspace/run_directory.ts";
import { bubblewrap } from "./bubblewrap.ts";
import { MountTable } from "./mount_table.ts";
import { startInNamespaces } from "./namespaces.ts";
import type { Sandbox } from "./sandbox.ts";
import { seatbelt } from "./seatbelt.ts";

const SANDBOXES: Record<string, Sandbox> = { linux: bubblewrap, darwin: seatbelt };
const OPT_OUT_HINT = "On a machine that is disposable anyway, pass --no-sandbox or set UNDERSTUDY_SANDBOX=off.";

/** The probe passes at most once in a process. */
let verifiedSandbox: Sandbox | undefined;

/** Whether runs are to be sandboxed, unless a flag says otherwise. */
export function isSandboxEnabled(): boolean {
  const setting = runtime.env("UNDERSTUDY_SANDBOX") || "on";
  if (setting !== "on" && setting !== "off") {
    throwUsageError(`UNDERSTUDY_SANDBOX is ${quote(setting)}: expected on or off`);
  }
  return setting === "on";
}

/** This machine's sandbox, once a probe has shown that it confines. Otherwise throws a `MachineError` with the remedy. */
export async function openSandbox(): Promise<Sandbox> {
  if (verifiedSandbox) return verifiedSandbox;
  const throwUnavailable = (cause: string, remedy: string): never => {
    throw new MachineError("sandbox the agent, so none was started", `${cause}\nTo fix it: ${remedy}\n${OPT_OUT_HINT}`);
  };
  const sandbox = SANDBOXES[runtime.os()] ?? throwUnavailable(`${runtime.os()} has no sandbox`, "use Linux or macOS");
  if (!findProgram(sandbox.name)) throwUnavailable(`${sandbox.name} is not on PATH`, sandbox.getRemedy(false));
  const failure = await probeSandbox(sandbox);
  return failure === undefined ? verifiedSandbox = sandbox : throwUnavailable(failure, sandbox.getRemedy(true));
}

/** Tries to reach scratch files and a scratch port from inside `sandbox`. Returns the failure, if any. */
async function probeSandbox(sandbox: Sandbox): Promise<string | undefined> {
  const shell = await CleanupShell.start();
  let listener: Listener | undefined;
  try {
    listener = await listen({ fetch: () => createOkResponse("{}"), close() {} });
    return await runProbe(sandbox, new RunDirectory(shell, "/tmp"), Number(new URL(listener.url).port));
  } finally {
    await Promise.all([listener?.close(), shell.close()]);
  }
}

async function runProbe(sandbox: Sandbox, directory: RunDirectory, port: number): Promise<string | undefined> {
  const [root, readOnly, hidden] = ["root", "read-only", "hidden"].map((name) => join(directory.path, name));
  runtime.makeDirectory(root);
  for (const file of [readOnly, hidden]) runtime.writeText(file, "\n");
  const script = `exec 2>/dev/null
    (: >> "$1") && echo "change a read-only file"
    (: < "$2") && echo "read a hidden file"
    { ${sandbox.createHostAccessTest(port)}; } && echo "reach the host's processes or network"
    echo done`;
  const { stdout, stderr, stopped } = await sandbox.run({
    command: ["/bin/sh", "-c", script, "sh", readOnly, hidden],
    cwd: root,
    env: { PATH: `${runtime.env("PATH")}:/usr/bin:/bin` },
    id: directory.id,
    stdin: "",
    timeoutSeconds: 30,
  }, {
    root,
    mountTable: new MountTable({ implicit: sandbox.system, read: [readOnly], write: [root] }),
    network: false,
    port: 1,
    host: { uid: runtime.uid(), gid: runtime.gid(), socketDirectories: [] },
  }, startInNamespaces).catch((error) => ({ stdout: "", stderr: getErrorMessage(error), stopped: undefined }));
  directory.close();
  const violations = stdout.trim().split("\n");
  if (violations.pop() !== "done") {
    return `${sandbox.name} did not start: ${truncate(stderr.trim(), 500) || stopped || "it printed nothing"}`;
  }
  return violations.length > 0 ? `${sandbox.name} let a process ${violations.join(", ")}` : undefined;
}
