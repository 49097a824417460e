// A hook behaves the same with the recorder as without it. Node starts it, as in Gemini CLI and Qwen Code.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { nameMocks } from "../../lib/mocks/engine/declarations.ts";
import { readHookProcesses } from "../../lib/shims/hook_recorder.ts";
import { ShimDirectory } from "../../lib/shims/shim_directory.ts";
import { folder } from "../support/folder.ts";

/** Prints what the agent observes. It sends `signal` to the hook's process alone, on its first output. */
const AGENT_SOURCE = `const { command, input, signal, env } = JSON.parse(require("fs").readFileSync(0, "utf8"));
const child = require("child_process").spawn("bash", ["-c", command], { env });
const seen = { stdout: "", stderr: "" };
child.stdin.on("error", () => {}).end(input);
for (const name of ["stdout", "stderr"]) child[name].on("data", (chunk) => seen[name] += chunk.toString("latin1"));
if (signal) child.stdout.once("data", () => child.kill(signal));
child.on("exit", () => require("fs").writeFileSync("exited", ""));
child.on("close", (status, signal) => console.log(JSON.stringify({ ...seen, status, signal })));`;
const EVENT = '{"hook_event_name":"Stop"}';

function runHook({ command, input = EVENT, signal }, recordsHooks) {
  using root = folder();
  const shims = new ShimDirectory(Deno.realPathSync(root.cwd), nameMocks([]));
  const agent = { shell: { toolVariable: "TOOL", hookVariable: "HOOK", recordsHooks } };
  shims.write(agent);
  const env = { PATH: "/usr/bin:/bin", HOOK: "1", LANG: "xx_XX.UTF-8", ...shims.createVariables(agent) };
  const options = { cwd: root.cwd, input: JSON.stringify({ command, input, signal, env }), maxBuffer: 1 << 24 };
  const { stdout } = spawnSync("node", ["-e", AGENT_SOURCE], { ...options, encoding: "utf8", timeout: 20_000 });
  return { seen: JSON.parse(stdout.replaceAll(root.cwd, "ROOT")), processes: readHookProcesses(shims.paths) };
}

const HOOKS = {
  "stdin, arguments, directory and variables": {
    command: `cat; echo "$0 $# $- $PWD"; env | grep -v ^UNDERSTUDY_HOOK_SHELL= | sort`,
    expected: { stdout: /^\{"hook_event_name":"Stop"\}bash 0 /, status: 0 },
  },
  "the type of each stream": {
    command: "for n in 0 1 2; do test -S /dev/fd/$n && echo socket; done; cat /dev/stdin; echo x > /dev/stderr",
    expected: { stdout: /^(socket\n){3}/ },
  },
  "a block with bytes that are not text": { command: "printf 'No\\0\\377\\n\\n' >&2; exit 2", expected: { status: 2 } },
  "a syntax error": { command: "fi", expected: { stderr: /syntax error/, status: 2 } },
  "a missing command": { command: "no-such-program", expected: { status: 127 } },
  "a long input that it copies": {
    command: "cat",
    input: JSON.stringify({ text: "é".repeat(500_000) }),
    expected: { status: 0 },
  },
  "a long input that it ignores": { command: "true", input: JSON.stringify({ text: "x".repeat(1e6) }), expected: {} },
  "a background child that writes after its exit": {
    command: "{ until [ -e exited ]; do sleep 0.01; done; echo late; } & echo early",
    expected: { stdout: /^early\nlate\n$/, status: 0 },
  },
  "a shell that it starts": { command: "echo '{}' | bash -c cat", expected: { stdout: /^\{\}\n$/ } },
  "its own signal": { command: "kill -SEGV $$", expected: { signal: "SIGSEGV" } },
  "SIGTERM": { command: "echo; exec sleep 30", signal: "SIGTERM", expected: { signal: "SIGTERM" } },
  "SIGTERM with a trap": {
    command: "trap 'echo trapped; exit 3' TERM; echo; while :; do sleep 0.01; done",
    signal: "SIGTERM",
    expected: { stdout: /trapped/, status: 3 },
  },
  "SIGKILL": { command: "echo; exec sleep 30", signal: "SIGKILL", expected: { signal: "SIGKILL" } },
};

for (const [name, { expected, ...hook }] of Object.entries(HOOKS)) {
  Deno.test(`the recorder changes nothing for a hook: ${name}`, () => {
    const { seen, processes } = runHook(hook, true);
    assert.deepEqual(seen, runHook(hook, false).seen);
    for (const [key, value] of Object.entries(expected)) {
      (value instanceof RegExp ? assert.match : assert.equal)(seen[key], value);
    }
    assert.deepEqual(processes.map(({ command }) => command), [hook.command]);
    assert.equal(processes[0].wasKilled, hook.signal === "SIGTERM");
    if (seen.status !== null) assert.equal(processes[0].exitCode, seen.status);
  });
}
