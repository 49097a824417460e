import { basename, resolve } from "node:path";
import { getCommand } from "../core/shell_tools.ts";
import { createInterceptor } from "../mocks/engine/interceptor.ts";
import { createProgramTarget } from "../mocks/engine/matcher.ts";
import { tryReadLink } from "../platform/paths.ts";
import { listPendingPrerequisites } from "../trace/prerequisites.ts";
import { readTextIfFile } from "../workspace/agent_files.ts";
import {
  findOrigin,
  findRootProcess,
  locateProcess,
  type OriginContext,
  parseRegistrations,
  readAncestry,
} from "../shims/ancestry.ts";
import { MULTI_CALL_NAMES } from "../shims/coverage.ts";
import type { ShimInstallation } from "../shims/install_shims.ts";
import { listScripts, SHELL } from "../shims/interpreters.ts";
import { findRunnerTarget, getModuleName } from "../shims/program_names.ts";
import { parseShimRequest, type UseRequest } from "../shims/shim_script.ts";
import { chooseStdinMode } from "../shims/stub_stdin.ts";
import type { Endpoint, EndpointContext } from "./endpoints.ts";
import type { RunEnvironment } from "./run_environment.ts";

/** A start of a mocked program. */
interface ProgramUse {
  program: string;
  args: string[];
  /** The process is `env` or a package runner, so a descendant may report the same use. */
  isIndirect?: boolean;
}

/** The endpoint to which a shim posts. `createShimScript` describes its responses. */
export function createProgramEndpoint(
  { agent: { shell, tools }, trace, shims }: EndpointContext,
  { getAgentProcess }: Pick<RunEnvironment, "getAgentProcess">,
): Endpoint {
  const intercept = createInterceptor(shims.interceptions);
  const stubProcesses = new Set<string>();
  /** One use may pass through several shims in one process: on PATH, at its own path, and on its interpreter. */
  const allowedUses = new Set<string>();
  /** The allowed uses that have `isIndirect`. */
  const indirectUses = new Set<string>();

  /** Whether the agent makes `use` for itself inside a tool's shell. Codex starts a second shell there for the command. */
  function isInternal({ program, args }: ProgramUse): boolean {
    const commandLine = `/${[program, ...args].join(" ")}`;
    const isShell = SHELL.executable.test(program);
    // An internal command may be a script, which its shell gets by its path.
    const isCommand = (command: string): boolean =>
      isShell ? commandLine.endsWith(`/${command}`) : commandLine === `/${command}`;
    return shell.internalCommands?.some(isCommand) ||
      listPendingPrerequisites(trace, tools).some(({ input }) => getCommand(input)?.startsWith(`${program} `)) ||
      isShell && args.length === 2 &&
        trace.list("pre_tool").some(({ replacement, decision }) =>
          getCommand(replacement ?? decision.input) === args[1]
        );
  }

  function decideUse(request: UseRequest): string {
    // The installation itself runs git, through the shims that it has written.
    if (!shims.installation) return "real";
    const { marks, stdinType } = request;
    const agentProcess = getAgentProcess();
    const pid = agentProcess && shell.hasSandbox ? locateProcess(request.stat, agentProcess) : request.pid;
    const stdinPath = stdinType === "file" && agentProcess
      ? tryReadLink(`${agentProcess.procDirectory}/${pid}/fd/0`)
      : undefined;
    const uses = listUses(request, stdinPath, shims.programs, shims.installation);
    if (uses.length === 0) return "real";
    // Without /proc, only the shim's own variables are evidence.
    const ancestry = agentProcess ? readAncestry(pid, request.pid, agentProcess) : {
      processes: [{ directory: "", key: `${pid}`, parentPid: 0, args: [] }],
      isOrphan: false,
    };
    const processKey = ancestry.processes[0]?.key ?? `${request.pid}`;
    const context: OriginContext = {
      ...{ shell, stubProcesses, isOwnScript: (path) => shims.isOwnScript(path) },
      registrations: parseRegistrations(readTextIfFile(shims.paths.registry) ?? ""),
    };
    // Without a variable that marks tools' shells, a use before the model's first call is the agent's own.
    if (!shell.toolVariable && !trace.list("model_exchange").some(({ reply }) => reply?.calls.length)) return "real";
    for (const { program, args, isIndirect } of uses) {
      const createUseKey = (key: string): string => JSON.stringify([key, program, args]);
      const useKey = createUseKey(processKey);
      if (indirectUses.size > 0 && ancestry.processes.some(({ key }) => indirectUses.has(createUseKey(key)))) continue;
      const origin = findOrigin(ancestry, { args, marks, isShell: SHELL.executable.test(program) }, context);
      if (origin === "agent" || isInternal({ program, args }) || allowedUses.has(useKey)) continue;
      const target = createProgramTarget(program, args, origin === "hook" ? origin : undefined);
      const { record: decision, action } = intercept(target);
      const toolCommandLine = action && findRootProcess(ancestry.processes, context)?.process.args.join(" ");
      const call = trace.append("program_call", { decision, args, toolCommandLine });
      if (stdinType === "none") trace.append("program_stdin", { call, text: "" });
      if (action) {
        stubProcesses.add(processKey);
        const mode = agentProcess && stdinType === "pipe" ? chooseStdinMode(ancestry, agentProcess, origin) : "brief";
        return `${shims.getScriptName(action)} ${call} ${mode}`;
      }
      allowedUses.add(useKey);
      if (isIndirect) indirectUses.add(useKey);
    }
    return "real";
  }

  return (body) => {
    const request = parseShimRequest(body);
    if (request.type === "use") return `${decideUse(request)}\n`;
    trace.append("program_stdin", { call: request.use, text: request.text });
    return "\n";
  };
}

/** The mocked programs that one command line starts. `python3 x.py` may start two. `stdinPath` is the file on its stdin. */
function listUses(
  { shimIndex, invokedPath, cwd, args }: UseRequest,
  stdinPath: string | undefined,
  mockedPrograms: readonly string[],
  { shims, identifyScript }: ShimInstallation,
): ProgramUse[] {
  const { programs, applets, interpreter } = shims[shimIndex];
  const name = basename(invokedPath);
  const uses: ProgramUse[] = mockedPrograms.includes(name) ? [{ program: name, args }] : [];
  for (const program of programs.filter((program) => program !== name)) {
    // git runs `git-push` as `git push`.
    uses.push({ program, args: program === "git" && name.startsWith("git-") ? [name.slice(4), ...args] : args });
  }
  const isMultiCall = MULTI_CALL_NAMES.includes(name);
  if (isMultiCall && applets.includes(args[0])) uses.push({ program: args[0], args: args.slice(1) });
  const target = findRunnerTarget(name, args);
  if (target && mockedPrograms.includes(target.program)) uses.push({ ...target, isIndirect: true });
  for (const script of interpreter?.executable.test(name) ? listScripts(interpreter, args, stdinPath) : []) {
    const { module, paths, envArgument } = script;
    const modulePrograms = mockedPrograms.filter((program) =>
      module && getModuleName(program) === getModuleName(module)
    );
    const scriptPrograms = modulePrograms.length > 0
      ? modulePrograms
      : paths.flatMap((path) => identifyScript(resolve(cwd, path), envArgument) ?? []).slice(0, 1);
    uses.push(
      ...scriptPrograms.map((program) => ({ program, args: script.args, isIndirect: envArgument !== undefined })),
    );
  }
  return uses;
}
