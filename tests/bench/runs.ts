// What `run` itself costs.
import { atMost, everywhere, mapValues, playbook, report, US } from "./contestants.ts";
import { smallRequests } from "./inputs.ts";
import { exec, file, race, ROOT, scratch, SOURCE } from "./measure.ts";

const FURTHER_CASE_COUNT = 20;
const BARE_SANDBOX = [
  "bwrap",
  "--unshare-all",
  "--ro-bind",
  "/",
  "/",
  "--dev",
  "/dev",
  "--proc",
  "/proc",
  "sh",
  "-c",
  "true",
];

/** A workspace of `fileCount` small files, 100 in each directory. */
function createWorkspace(fileCount) {
  const root = `${scratch}/workspace-${fileCount}`;
  Deno.mkdirSync(root);
  for (let index = 0; index < fileCount; index++) {
    const directory = `${root}/node_modules/package-${Math.floor(index / 100)}`;
    if (index % 100 === 0) Deno.mkdirSync(directory, { recursive: true });
    Deno.writeTextFileSync(`${directory}/${index}.js`, `module.exports = ${index};\n`);
  }
  return root;
}

export async function runCost() {
  // The agent is a shell that makes one request, so nearly all of the time is the runner's.
  const body = JSON.stringify(smallRequests(false)["chat completions"][1]);
  const agent = file(
    "agent.sh",
    `port=\${ANTHROPIC_BASE_URL##*:}; exec 3<>/dev/tcp/127.0.0.1/$port
    printf 'POST /chat/completions HTTP/1.0\\r\\nHost: 127.0.0.1\\r\\nContent-Length: ${body.length}\\r\\n\\r\\n%s' '${body}' >&3; cat <&3`,
  );
  const repository = Deno.env.get("BENCH_WORKSPACE");
  const workspaces = {
    empty: createWorkspace(0),
    "50,000 files": createWorkspace(50_000),
    ...repository && { BENCH_WORKSPACE: repository },
  };
  // All the measures take turns in one race, so that their ratios hold on a machine whose speed varies.
  const jobs = {
    floor: async () => {
      const start = performance.now();
      for (let count = 0; count < FURTHER_CASE_COUNT; count++) await exec(BARE_SANDBOX);
      return { ms: (performance.now() - start) / FURTHER_CASE_COUNT };
    },
  };
  for (const [name, workspace] of Object.entries(workspaces)) {
    const path = file(`${name}.yaml`, { workspace, llm: playbook, evals: [{ type: "output", contains: "refund" }] });
    for (const [build, command] of Object.entries(US)) {
      for (const caseCount of [1, 1 + FURTHER_CASE_COUNT]) {
        jobs[[build, name, caseCount]] = () =>
          exec([...command, "run", ...Array(caseCount).fill(path), "--jobs", "1", "--", "bash", agent]);
      }
    }
  }
  const ms = await race(jobs, 7);
  const mapBuilds = (getTime) => Object.fromEntries(Object.keys(US).map((build) => [build, getTime(build)]));
  const getFirstCase = (name) => mapBuilds((build) => ms[[build, name, 1]]);
  const getFurtherCase = (name) =>
    mapBuilds((build) => (ms[[build, name, 1 + FURTHER_CASE_COUNT]] - ms[[build, name, 1]]) / FURTHER_CASE_COUNT);
  const { floor } = ms;
  report("`run`, each further case, ms", { ...getFurtherCase("empty"), floor }, (ours) => ours / floor, {
    node: atMost(5),
  });
  report("`run`, one case with start-up, ms", getFirstCase("empty"), (ours) => ours);
  for (const name of Object.keys(workspaces).slice(1)) {
    for (const [measure, getTimes] of [["each further case", getFurtherCase], ["one case", getFirstCase]]) {
      const getRatio = (ours, build) => ours / getTimes("empty")[build];
      const targets = name === "BENCH_WORKSPACE" ? {} : { node: atMost(1.5) };
      report(`\`run\` on ${name}, ${measure}, ms`, getTimes(name), getRatio, targets);
    }
  }
}

export async function programCost() {
  const USES = 200;
  const ms = {};
  for (const [measure, mock] of [["stubbed", { stub: "ok" }], ["passed on", {}], ["bare"]]) {
    const shell = `bash -c 'TIMEFORMAT=%R; time for i in {1..${USES}}; do uname $i; done >/dev/null 2>&1' 2>&1`;
    const testCase = file("uses.json", {
      llm: { replies: [{ tool_calls: [{ shell }] }, { echo_tool_result: true }] },
      mocks: mock ? [{ name: "m", match: { program: "uname" }, ...mock }] : [],
      evals: [mock ? { type: "called", mock: "m", times: USES } : { type: "output", contains: "." }],
    });
    const each = (us) => async () => {
      const out = await exec([
        ...us,
        "run",
        testCase,
        "--format",
        "json",
        "--",
        ...SOURCE.slice(0, 3),
        `${ROOT}examples/demo/agent.ts`,
      ]);
      return { ms: parseFloat(JSON.parse(out).results[0].stdout) * 1000 / USES };
    };
    ms[measure] = await race(mapValues(US, each), 3);
  }
  for (const measure of ["stubbed", "passed on"]) {
    report(
      `A program's use, ${measure}, ms`,
      { ...ms[measure], floor: ms.bare.source },
      (ours) => ours,
      everywhere(atMost(measure === "stubbed" ? 5 : 10)),
    );
  }
}
