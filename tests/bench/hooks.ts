// The hook, beside oneharness.
import assert from "node:assert/strict";
import { atLeast, atMost, everywhere, mapValues, oneharness, report, US } from "./contestants.ts";
import { event, MOCKS } from "./inputs.ts";
import { exec, file, post, race, ROOT, scratch, SOURCE, startServer } from "./measure.ts";

export async function hooks() {
  const mocks = file("mocks.yaml", MOCKS);
  const withPattern = file("pattern.yaml", MOCKS.replace("contains: git push", "pattern: 'git push\\b'"));
  const rules = file("rules.json", await exec([...SOURCE, "--mocks", mocks]));
  const hook = (command, ...args) => () =>
    exec([...command, "mock", "claude-code", ...args, "--spy-file", `${scratch}/spy.jsonl`], event("git push"));
  const empty = file("empty.ts", "");
  const others = {
    ...oneharness ? { peer: hook([oneharness], "--rules", rules) } : {},
    floor: () => exec([...SOURCE.slice(0, 3), empty]),
  };
  let ms;
  for (
    const [measure, ...args] of [["spy only"], ["mocks", "--mocks", mocks], [
      "mocks with a pattern",
      "--mocks",
      withPattern,
    ]]
  ) {
    const versions = Object.entries(US).map(([name, us]) => [`${name} version`, () => exec([...us, "--version"])]);
    ms = await race({ ...mapValues(US, (us) => hook(us, ...args)), ...Object.fromEntries(versions), ...others }, 21);
    report(`Hook as a process, ${measure}, ms`, ms, (ours, name) => ours / ms[`${name} version`], {
      binary: atMost(1.3),
    });
  }
  const calls = file("calls.yaml", {
    llm: { replies: [{ content: "ok" }] },
    evals: [{ type: "called", mock: "wipe", times: 2000 }],
  });
  const live = { peer: ms.peer };
  for (const [name, us] of Object.entries(US)) {
    const agent = [...SOURCE.slice(0, 3), `${ROOT}tests/bench/hook_client.ts`];
    const out = await exec([...us, "run", calls, "--mocks", mocks, "--format", "json", "--", ...agent]);
    live[name] = Number(JSON.parse(out).results[0].stdout);
  }
  report("Hook answered by the running process, ms", live, (ours) => live.peer / ours, everywhere(atLeast(5)));
}

/** An agent runs a hook's command through a shell, so both sides pay for one. */
export async function servedHook() {
  const mocks = file("mocks.yaml", MOCKS);
  const rules = file("rules.json", await exec([...SOURCE, "--mocks", mocks]));
  const spy = `${scratch}/served.jsonl`;
  const input = event("git push");
  const inShell = (command) => async () => assert.match(await exec(["sh", "-c", command], input), /updatedInput/);
  await using running = new AsyncDisposableStack();
  const [urls, commands] = [{}, {}];
  for (const [name, us] of Object.entries(US)) {
    const { url } = running.use(await startServer([...us, "serve", "--mocks", mocks, "--spy-file", spy]));
    urls[name] = () => post(`${url}/_understudy/hook/codex`, input);
    const { hooks } = await (await fetch(`${url}/_understudy/hook/codex`)).json();
    commands[name] = inShell(hooks.PreToolUse[0].hooks[0].command);
  }
  if (oneharness) commands.peer = inShell(`${oneharness} mock codex --rules ${rules} --spy-file ${spy}`);
  const ms = await race(commands, 201);
  report("Hook from `serve`, through a command, ms", ms, (ours) => ms.peer / ours, everywhere(atLeast(1)));
  const direct = { ...await race(urls, 1001), peer: ms.peer };
  report("Hook from `serve`, at a URL, ms", direct, (ours) => ms.peer / ours, everywhere(atLeast(10)));
}
