import assert from "node:assert/strict";
import { assertExit, assertRefused, exec, ROOT, UNDERSTUDY, understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

Deno.test("--version and every --help work, and the hidden command stays hidden", async () => {
  const { version } = JSON.parse(Deno.readTextFileSync(`${ROOT}deno.json`));
  assert.equal((await understudy(["--version"])).stdout, `understudy ${version}\n`);
  const { stdout: help } = await understudy(["--help"]);
  assert.doesNotMatch(help, /internal/);
  for (const name of ["run", "serve", "hook", "check", "validate", "schema", "--mocks"]) {
    const result = await understudy([name, "--help"]);
    assertExit(result);
    assert.ok(help.includes(`understudy ${name} `) && result.stdout.startsWith(`Usage: understudy ${name} `), name);
  }
});

Deno.test("a bad command line exits 2 and says what would be right", async () => {
  const lines = {
    "": /Usage:/,
    serv: /unknown command "serv": did you mean "serve"/,
    "serve --prot 1": /did you mean "--port"/,
    "serve --port x": /expected a whole number from 0 to 65535/,
    "serve --port": /--port needs a value/,
    "serve a b": /unexpected argument "b"/,
    "serve finl": /did you mean "final"/,
    "serve --record out.yaml": /--record needs --upstream/,
    hook: /HARNESS is missing/,
    "hook codex --mocks a --mocks b": /given twice/,
    "hook codex --mocks a --rules b": /not both/,
    "--mocks nothing.yaml": /cannot read nothing.yaml: No such file/,
    "run case.yaml --agent codex -- sh": /give either --agent NAME or -- COMMAND/,
    "run case.yaml --agent claude": /unknown agent "claude"/,
    "run case.yaml --agent codex --format xml": /expected one of human, json, junit/,
  };
  for (const [line, cause] of Object.entries(lines)) {
    assertRefused(await understudy(line.split(" ").filter(Boolean)), cause);
  }
});

Deno.test("validate tells each kind of file, and reports the faults of all", async () => {
  using dir = folder({
    "mocks.yaml": "- match: { tool: bash }",
    "rules.json": { rules: [] },
    "playbook.yaml": "replies: [{ content: Hi }]",
    "case.yaml": "{ input: Hi, llm: playbook.yaml, evals: [{ type: output, contains: Hi }] }",
    "spy.jsonl": "",
    "typo.yaml": "replys: []",
    "lost.yaml": "{ llm: gone.yaml, workspace: nowhere }",
  });
  const validate = (...files) => understudy(["validate", ...files], { cwd: dir.cwd });
  const good = await validate("mocks.yaml", "rules.json", "playbook.yaml", "case.yaml", "spy.jsonl");
  assertExit(good);
  assert.deepEqual(good.stdout.match(/(?<=valid )[a-z ]+/g), ["mocks file", "ruleset", "playbook", "case", "spy log"]);
  assertRefused(
    await validate("typo.yaml", "lost.yaml"),
    /did you mean "replies"[^]*no file at gone.yaml[^]*no folder at nowhere/,
  );
});

Deno.test("the schemas in the docs are the ones that the program prints", async () => {
  for (const kind of ["mocks", "playbook", "case"]) {
    const stored = JSON.parse(Deno.readTextFileSync(`${ROOT}docs/schemas/${kind}.json`));
    assert.deepEqual(JSON.parse((await understudy(["schema", kind])).stdout), stored, "run deno task schemas");
  }
});

Deno.test("a closed stdout and a full disk each get one line", { ignore: Deno.build.os !== "linux" }, async () => {
  using dir = folder({ "mocks.yaml": "- { match: { tool: bash }, deny: no }" });
  const shell = async (script, cause, status) => {
    const result = await exec(["bash", "-c", script, "bash", ...UNDERSTUDY], {
      cwd: dir.cwd,
      stdin: '{"tool_name":"Bash"}',
    });
    assertRefused(result, cause, status);
    assert.equal(result.stderr.trimEnd().split("\n").length, 1, result.stderr);
  };
  const closed = 'exec > >(:); wait $!; "$@"';
  await shell(`${closed} --mocks mocks.yaml`, /cannot write to stdout: Broken pipe/, 3);
  await shell(`${closed} serve`, /cannot write to stdout: Broken pipe/, 3);
  await shell(`${closed} hook codex --mocks mocks.yaml`, /the call is blocked: cannot write to stdout/, 2);
  await shell('"$@" --mocks mocks.yaml > /dev/full', /cannot write to stdout: No space left on device/, 3);
  await shell(
    '"$@" hook codex --spy-file /dev/full',
    /cannot write the spy file \/dev\/full: No space left on device/,
    2,
  );
  await shell('"$@" --internal-mock-llm no/such/addr', /cannot write the address file no\/such\/addr/, 3);
  await shell('"$@" serve --addr-file mocks.yaml/addr', /cannot write the address file/, 3);
});
