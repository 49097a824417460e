// The runs of hooks. `--include-hook-events` has their output, and the debug log has their commands.
import { filterObjects, isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { tryParseJson } from "../../json/parse_json.ts";
import { quote } from "../../util/text.ts";
import { type HookDialect, interpretResult } from "../hook/hook_runs.ts";
import type { AgentOutput, HookRun } from "../report.ts";

const DIALECT: HookDialect = { blockForms: ["nestedPermission", "decisionBlock"] };

/** The events on which our hook runs. */
const OWN_EVENT = /^(Pre|Post)ToolUse/;

/** The hooks that one event started, by `hook_id`, without ours. */
interface Batch {
  hookIds: unknown[];
  callId?: string;
}

interface LogLine {
  time: string;
  text: string;
}

/** The log's entry for the end of one hook, or for its move to the background. */
interface LogEntry {
  time: string;
  /** `EVENT` or `EVENT:SUBJECT`. */
  name: string;
  command: string;
  isAsync: boolean;
  exitCode?: number;
  durationMs: number;
  /** The next line about a hook, which quotes its output if it had any. */
  nextLine: string;
}

/** Finds the runs of the user's hooks. */
export function parseHookRuns(messages: readonly JsonObject[], output: AgentOutput): HookRun[] {
  const logLines = Array.from(
    output.log.matchAll(
      /^(\S+) \[(?:DEBUG|ERROR)\] ("?(?:Hooks: .*ms\)|Hook \S+ \(\w+\) |.*\] completed with status ).*)/gm,
    ),
    ([, time, text]) => ({ time, text: text.startsWith('"') ? String(tryParseJson(text)) : text }),
  );
  return [...listStreamedRuns(messages, logLines.flatMap(parseLogEntry)), ...listLoggedRuns(logLines, output)];
}

function parseLogEntry({ time, text }: LogLine, index: number, lines: readonly LogLine[]): LogEntry | [] {
  const [, name, command, ending, duration] = /^Hooks: (.*?) \[(.*)\] ([^\]]*) \((\d+)ms\)$/s.exec(text) ?? [];
  if (!name) return [];
  const exitCode = /with status (\d+)/.exec(ending)?.[1];
  const isAsync = ending === "moved to the background";
  return {
    time,
    name,
    command,
    isAsync,
    exitCode: exitCode ? +exitCode : undefined,
    durationMs: +duration,
    nextLine: lines[index + 1]?.text ?? "",
  };
}

function listStreamedRuns(messages: readonly JsonObject[], logEntries: readonly LogEntry[]): HookRun[] {
  const batches = findBatches(messages);
  const lastResultIndex = messages.findLastIndex(({ type }) => type === "result");
  const responseIndexes = new Map(
    messages.flatMap(({ subtype, hook_id }, index) => subtype === "hook_response" ? [[hook_id, index]] : []),
  );
  const entries = matchLogEntries(messages, logEntries);
  const runs = messages.flatMap((start, startIndex): HookRun | [] => {
    if (start.subtype !== "hook_started") return [];
    const messageIndex = responseIndexes.get(start.hook_id) ?? startIndex;
    const response = messages[messageIndex];
    if (isOwnHook(response)) return [];
    const entry = entries.get(start.hook_id);
    const elapsedMs = Date.parse(String(response.written_at)) - Date.parse(String(start.written_at));
    const run = {
      event: String(start.hook_event),
      subject: /:(.*)/.exec(String(start.hook_name))?.[1],
      command: entry?.command,
      callId: batches.get(start.hook_id)?.callId,
      messageIndex,
    };
    // A background hook is cancelled after the last result.
    if (
      response === start ||
      response.outcome === "cancelled" && messageIndex > lastResultIndex && entry?.isAsync !== false
    ) {
      return { ...run, status: "unfinished" };
    }
    const failure = response.outcome === "cancelled" ? "timed out" : describeIgnoredBlock(messages, messageIndex);
    return {
      ...run,
      output: String(response.output ?? ""),
      exitCode: typeof response.exit_code === "number" ? response.exit_code : undefined,
      durationMs: entry && !entry.isAsync ? entry.durationMs : elapsedMs || undefined,
      ...failure ? { status: "failed", failure } : interpretResponse(response),
    };
  });
  return runs.sort((a, b) => a.messageIndex! - b.messageIndex!);
}

/** Maps a `hook_id` to its entry, which is logged just before its response. An async hook's is logged at its start. */
function matchLogEntries(messages: readonly JsonObject[], logEntries: readonly LogEntry[]): Map<unknown, LogEntry> {
  const unmatched = new Set(logEntries);
  const entries = new Map<unknown, LogEntry>();
  const claimEntry = ({ hook_id, hook_name }: JsonObject, isMatch: (entry: LogEntry) => boolean): void => {
    const entry = unmatched.values().find((entry) => entry.name === hook_name && isMatch(entry));
    if (entry && unmatched.delete(entry)) entries.set(hook_id, entry);
  };
  const responses = messages.filter(({ subtype }) => subtype === "hook_response");
  // An async hook may respond at the same time as another, so an entry that quotes the output is claimed first.
  for (const requiresQuote of logEntries.some(({ isAsync }) => isAsync) ? [true, false] : [false]) {
    for (const response of responses.filter((response) => !isOwnHook(response) && !entries.has(response.hook_id))) {
      const text = String(response.stdout || response.stderr || "").trim();
      claimEntry(
        response,
        ({ isAsync, time, exitCode, nextLine }) =>
          !isAsync && time <= String(response.written_at) &&
          (!requiresQuote || text !== "" && nextLine.includes(`\n${text}`)) &&
          (exitCode === undefined ? response.outcome !== "success" : exitCode === response.exit_code),
      );
    }
  }
  const ownIds = new Set(responses.filter(isOwnHook).map(({ hook_id }) => hook_id));
  for (const message of messages) {
    const isPending = message.subtype === "hook_started" && !entries.has(message.hook_id);
    if (isPending && !ownIds.has(message.hook_id)) claimEntry(message, ({ isAsync }) => isAsync);
  }
  return entries;
}

/** The runs that are not in the stream: those on a few events, and prompt hooks, whose verdict the playbook supplies. */
function listLoggedRuns(logLines: readonly LogLine[], { asides }: AgentOutput): HookRun[] {
  // The output of PreCompact hooks is appended to the request for the summary.
  const preCompactOutputs = asides.flatMap(({ prompt }) =>
    /\nAdditional Instructions:\n([^]*)\n\nREMINDER/.exec(prompt)?.[1] ?? []
  );
  return [
    ...logLines.flatMap(({ text }): HookRun | [] => {
      const [, event, command, status] = /^([A-Z]\w+)(?::\S*)? \[(.*)\] completed with status (\d+)$/s.exec(text) ?? [];
      if (!event) return [];
      const output = event === "PreCompact" ? [...new Set(preCompactOutputs)].join("\n") : undefined;
      const { status: runStatus, failure } = interpretResult(
        { event, exitCode: +status, stdout: "", stderr: "" },
        DIALECT,
      );
      return { event, command, output, exitCode: +status, status: runStatus, failure };
    }),
    ...asides.flatMap(({ kind, prompt, reply }): HookRun | [] => {
      const event = kind === "hook" && /"hook_event_name":"(\w+)"/.exec(prompt)?.[1];
      return event
        ? { event, status: /"ok":\s*false/.test(reply) ? "blocked" : "ok", output: reply, isScripted: true }
        : [];
    }),
  ];
}

/** Maps each `hook_id` to its batch. Our hook starts last on its events. A reply ends the batch of any other event. */
function findBatches(messages: readonly JsonObject[]): Map<unknown, Batch> {
  const ownIds = new Set(messages.filter(isOwnHook).map(({ hook_id }) => hook_id));
  const batches = new Map<unknown, Batch>();
  /** The calls that have no result yet, with the hook names that they have had. */
  const openCalls = new Map<string, { tool: unknown; hookNames: Set<unknown> }>();
  /** By hook name. One hook may respond before the next has started. */
  const openBatches = new Map<unknown, Batch>();
  for (const { type: messageType, subtype, message, hook_id, hook_name, hook_event } of messages) {
    if (messageType === "assistant" || messageType === "result") {
      for (const name of openBatches.keys()) if (!OWN_EVENT.test(String(name))) openBatches.delete(name);
    }
    for (const { type, id, name, tool_use_id } of filterObjects(isJsonObject(message) && message.content)) {
      if (type === "tool_use") openCalls.set(String(id), { tool: name, hookNames: new Set() });
      else openCalls.delete(String(tool_use_id));
    }
    if (subtype !== "hook_started") continue;
    if (!openBatches.has(hook_name)) {
      const [callId, call] = openCalls.entries().find(([, { tool, hookNames }]) =>
        hook_name === `${hook_event}:${tool}` && !hookNames.has(hook_name)
      ) ?? [];
      call?.hookNames.add(hook_name);
      openBatches.set(hook_name, { hookIds: [], callId });
    }
    const batch = openBatches.get(hook_name)!;
    if (ownIds.has(hook_id)) openBatches.delete(hook_name);
    else batch.hookIds.push(hook_id);
    batches.set(hook_id, batch);
  }
  return batches;
}

/** Only a URL hook has an HTTP status, and ours is the only one that the sandbox can reach. */
function isOwnHook({ hook_event, exit_code }: JsonObject): boolean {
  return exit_code === 200 && OWN_EVENT.test(String(hook_event));
}

/** The `exit_code` of a URL hook is its HTTP status, and a hook whose JSON is invalid has an error with the status 0. */
function interpretResponse(response: JsonObject): ReturnType<typeof interpretResult> {
  const { hook_event, outcome, exit_code } = response;
  const [stdout, stderr] = [String(response.stdout ?? ""), String(response.stderr ?? "")];
  if (outcome === "error" && !exit_code) {
    return { status: "failed", failure: `crashed or is missing${stderr && `: ${quote(stderr.trim(), 300)}`}` };
  }
  const exitCode = outcome === "error" || exit_code === 2 ? Number(exit_code) : 0;
  return interpretResult({ event: String(hook_event), exitCode, stdout, stderr }, DIALECT);
}

/** The agent ends the turn despite a Stop hook's exit status 2, if the message resembles that of a missing script. */
function describeIgnoredBlock(messages: readonly JsonObject[], index: number): string | undefined {
  const { hook_event, exit_code, stderr } = messages[index];
  if (exit_code !== 2 || hook_event !== "Stop") return undefined;
  const next = messages.slice(index).find(({ type }) => type === "assistant" || type === "result");
  if (next?.type === "result") return `exited 2 and was ignored: ${quote(String(stderr).trim(), 300)}`;
}

/** `HookCodec.findCompetingBlock`: searches the batch of the hook run that printed `marker`. */
export function findCompetingBlock(
  marker: string,
  _result: string,
  messages: readonly JsonObject[],
): string | undefined {
  const responses = messages.filter(({ subtype }) => subtype === "hook_response");
  const batch = findBatches(messages).get(responses.find(({ output }) => String(output).includes(marker))?.hook_id);
  return responses.filter(({ hook_id }) => batch?.hookIds.includes(hook_id)).map((response) =>
    interpretResponse(response).blockReason
  )
    .find((reason) => reason !== undefined);
}
