import * as z from "zod/mini";
import { InputError } from "../core/input_error.ts";
import { isJsonObject } from "../json/json_object.ts";
import { toJson } from "../json/to_json.ts";
import { forbidTogether, nonEmptyTextSchema, textSchema } from "../config/schema/schema_parts.ts";
import { validate } from "../config/schema/validate.ts";
import { tryStat } from "../platform/files.ts";
import { runtime } from "../platform/runtime.ts";
import type { Case } from "../case/case.ts";
import { createInlineSource } from "../case/inline_case.ts";
import type { RunConfig } from "./run_config.ts";
import { timeoutSchema } from "../case/defaults.ts";
import type { RunResult } from "../reporters/case_result.ts";
import { toRunResult } from "../reporters/json.ts";
import { runJobs } from "./run_jobs.ts";
import { isSandboxEnabled } from "../sandbox/open_sandbox.ts";
import { planJobs } from "./plan_jobs.ts";

/** How to run a case. The `understudy.yaml` above it supplies what this omits. */
export interface RunCaseOptions {
  /** As for `--agent`. */
  agent?: string;
  /** Your own agent, as after `--`. */
  command?: string[];
  /** The path of declarations that come before the case's own. */
  mocks?: string;
  /** In seconds. */
  timeout?: number;
  /** The model that the agent asks for. */
  model?: string;
  /** Keep the run's directory. */
  keep?: boolean;
  /** Ends the run, and makes `runCase` throw the signal's reason. */
  signal?: AbortSignal;
}

const optionsSchema = z.strictObject({
  agent: z.optional(nonEmptyTextSchema),
  command: z.optional(z.array(textSchema).check(z.minLength(1))),
  mocks: z.optional(nonEmptyTextSchema),
  timeout: z.optional(timeoutSchema),
  model: z.optional(nonEmptyTextSchema),
  keep: z.optional(z.boolean()),
  signal: z.optional(z.unknown()),
}).check(forbidTogether("command", ["agent", "model"]));

/**
 * Runs one case on one agent.
 *
 * @param testCase The path of a case file, or the case as an object. An object's paths are relative to the current directory.
 * @returns The run's entry in the JSON report. A case that fails is a result, so assert on its `status`.
 * @throws An `InputError` if `testCase` or `options` is invalid.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { type Case, runCase } from "@understudy/understudy/run";
 *
 * const testCase: Case = { steps: [{ user: "Clean up." }, { shell: "rm -r build", expect: "blocked" }] };
 * await assert.rejects(runCase(testCase, { agent: "claude" }), /unknown agent "claude"/);
 * ```
 */
export async function runCase(testCase: string | URL | Case, options: RunCaseOptions = {}): Promise<RunResult> {
  const selection = selectCase(testCase instanceof URL ? decodeURIComponent(testCase.pathname) : testCase);
  validate(optionsSchema, options, "runCase");
  const { agent, keep = false, signal = new AbortController().signal, ...rest } = options;
  signal.throwIfAborted();
  const directory = runtime.cwd();
  const [result] = await runJobs(async () => {
    const jobs = await planJobs({ ...rest, ...selection, agents: agent === undefined ? [] : [agent] });
    if (runtime.cwd() !== directory) {
      throw new Error("runCase: the current directory changed before the case was loaded");
    }
    if (jobs.length > 1) {
      throw new InputError({
        code: "ambiguous_agent",
        message: "runCase: the case or its understudy.yaml lists several agents: choose one with agent",
      });
    }
    return jobs;
  }, { sandboxed: isSandboxEnabled(), keep, signal });
  signal.throwIfAborted();
  return JSON.parse(toJson(toRunResult(result)));
}

function selectCase(testCase: string | Case): Pick<RunConfig, "paths" | "inlineCase"> {
  if (isJsonObject(testCase)) return { paths: [], inlineCase: createInlineSource(testCase) };
  const path = validate(nonEmptyTextSchema, testCase, "runCase: the case's path");
  if (!tryStat(path)?.isDirectory) return { paths: [path] };
  throw new InputError({ code: "not_a_file", message: `runCase: ${path} is a folder: give one case` });
}
