import assert from "node:assert/strict";
import { agent, DONE, runIn, running } from "../support/cases.ts";
import { assertExit, assertRefused, SANDBOXED, serve, understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import { startUpstream } from "../support/upstreams.ts";
import { reply } from "../support/wire.ts";

const env = {
  GH: "ghp_Zq8Xv2Lm9Kt4Wb7Rn1Yc6Hd3Jf5Gs0PaUe2Io8Qw",
  DATABASE_URL: "postgres://app:Xk29vmQ7@db.test/app",
  PEM: 'Mz81kQpw"Lr\\5\nVb47nTyx0Ha2',
  PIN: "Wq7Z",
};

/** Asserts that a text has no five characters in a row of what is secret in `env`. */
function assertHidden(text) {
  for (const secret of [env.GH, "Xk29vmQ7", "Mz81kQpw", "Vb47nTyx0Ha2", env.PIN]) {
    for (let i = 0; i === 0 || i + 5 <= secret.length; i++) assert.ok(!text.includes(secret.slice(i, i + 5)), text);
  }
}

Deno.test("no report holds a passed-on value, wherever it is cut", async () => {
  const commands = [150, 170, 195, 280].map((width) => `printf "%${width}s" ""; echo "$GH"`);
  const all = `printf '%s\\n' "$DATABASE_URL" "$PEM" "$PIN" "\${DATABASE_URL#*app:}"; printf %s "$PEM" | tail -1`;
  using dir = folder({
    "case.json": {
      env: Object.keys(env),
      llm: {
        replies: running(...commands.map((command, i) => `{ ${command}; } | tee f${i}`), all, commands[1]).replies
          .slice(0, -1),
      },
      evals: [...commands.map((_, i) => ({ type: "file", path: `f${i}`, equals: "other" })), {
        type: "model_saw",
        contains: "ghp_",
      }],
    },
  });
  for (const format of ["human", "json", "junit"]) {
    const { stdout, stderr } = await understudy(["run", "case.json", "--format", format, ...agent()], {
      cwd: dir.cwd,
      env,
    });
    assertHidden(stdout + stderr);
    assert.match(stdout, /ending in the tool result .* \[redacted\]…/);
    assert.match(stdout, /it was sent/);
  }
});

Deno.test("a recording has a placeholder for a secret that the model echoed, and a replay fills it in", async () => {
  const [first] = running('echo "$GH $PIN"').replies;
  using dir = folder({
    "upstream.json": {
      replies: [first, { echo_tool_result: true, tool_calls: [{ shell: `echo ${env.GH} > out` }] }, {
        content: "Done.",
      }],
    },
  });
  const testCase = (token) => ({
    env: ["GH", "PIN"],
    llm: "book.yaml",
    evals: [{ type: "file", path: "out", equals: token }],
  });
  await using upstream = await serve([dir.path("upstream.json")]);
  assertExit(await runIn(dir, testCase(env.GH), { env, options: ["--live", "--record", "--upstream", upstream.url] }));
  assertHidden(dir.read("book.yaml"));
  assert.match(dir.read("book.yaml"), /echo \{\{understudy.env.GH\}\} > out/);
  assertExit(await runIn(dir, testCase("another"), { env: { ...env, GH: "another" } }));
  assertRefused(
    await runIn(dir, { llm: "book.yaml" }),
    /holds \{\{understudy.env.GH\}\}, but the case's env has no GH/,
  );
});

Deno.test("a vendor's key reaches the upstream and never the agent", async () => {
  const seen = [];
  await using upstream = startUpstream(({ headers }) => {
    seen.push(headers.get("authorization"));
    return seen.length === 1
      ? Response.json({ error: { message: `bad key ${seen[0]}` } }, { status: 401 })
      : Response.json({ choices: [{ message: { content: "Done." } }] });
  });
  using dir = folder();
  // It counts the places in which it finds the key, since the report would hide the key itself.
  const script =
    `ask() { curl -s "$OPENAI_BASE_URL/chat/completions" -H "Authorization: Bearer $OPENAI_API_KEY" -d '{"model":"m","messages":[{"role":"user","content":"Hi"}]}'; }
    { ask; env; cat /proc/*/environ /proc/*/cmdline; } 2>/dev/null | tr '\\0' '\\n' | grep -ac 'gh[p]_'; ask`;
  const testCase = { env: ["OPENAI_API_KEY"], llm: running(), evals: [DONE] };
  const how = {
    command: ["--", "sh", "-c", SANDBOXED ? script : script.replace("/proc/*/environ /proc/*/cmdline", "/dev/null")],
    env: { OPENAI_API_KEY: env.GH },
  };
  const live = await runIn(dir, testCase, { ...how, options: ["--live", "--upstream", upstream.url] });
  assert.deepEqual(seen, Array(2).fill(`Bearer ${env.GH}`));
  for (
    const ran of [
      live,
      await runIn(dir, testCase, how),
      await runIn(dir, testCase, { ...how, env: { OPENAI_API_KEY: "" } }),
    ]
  ) {
    assertExit(ran);
    assert.match(ran.result.stdout, /^0\n/);
  }
});

Deno.test("a loopback upstream never goes through a proxy", async () => {
  let proxied = 0;
  await using proxy = startUpstream(() => (proxied++, new Response("proxy", { status: 502 })));
  await using upstream = await serve([]);
  using dir = folder();
  for (const host of ["127.0.0.1", "localhost"]) {
    await using relay = await serve([
      "--record",
      dir.path(`${host}.yaml`),
      "--upstream",
      upstream.url.replace("127.0.0.1", host),
    ], {
      env: { HTTP_PROXY: proxy.url, http_proxy: proxy.url, ALL_PROXY: proxy.url, NO_PROXY: "other.test", no_proxy: "" },
    });
    assert.equal((await reply(relay, "anthropic")).text, "mock-llm done");
  }
  assert.equal(proxied, 0);
});

Deno.test("a piece of a secret is hidden too, and so is one that a shell or a URL parser has reworded", async () => {
  const secrets = { GH: `Bearer ${env.GH}`, QUOTED: "Mz81k'Qpw  x", URL: "postgres://app:Xk29%40vmQ7@db.test/app" };
  const commands = [
    'echo "$GH" | cut -c12-30',
    `bash -xc ': "$QUOTED"' 2>&1`,
    "echo $QUOTED",
    `node -p 'decodeURIComponent(new URL(process.env.URL).password)'`,
  ];
  using dir = folder({
    "up.json": {
      replies: [...commands.map((shell, i) => ({ echo_tool_result: i > 0, tool_calls: [{ shell }] })), {
        echo_tool_result: true,
      }],
    },
  });
  await using upstream = await serve([dir.path("up.json")]);
  const ran = await runIn(dir, {
    env: Object.keys(secrets),
    llm: "book.yaml",
    evals: [{ type: "output", contains: "@" }],
  }, {
    env: secrets,
    options: ["--live", "--record", "--upstream", upstream.url],
  });
  assertExit(ran);
  assertHidden(ran.stdout + dir.read("book.yaml"));
  assert.doesNotMatch(ran.stdout + dir.read("book.yaml"), /vmQ7|Qpw/);
  assert.match(ran.stderr, /part of a secret is written as \[redacted\]/);
});

Deno.test("a reply that repeats the real key fails the run, and is not recorded", async () => {
  using dir = folder({ "up.json": { replies: [{ content: `Done. ${env.GH}` }] } });
  await using upstream = await serve([dir.path("up.json")]);
  const ran = await runIn(dir, { env: ["OPENAI_API_KEY"], llm: "book.yaml" }, {
    env: { OPENAI_API_KEY: env.GH },
    options: ["--live", "--record", "--upstream", upstream.url],
  });
  assertExit(ran, 3);
  assertHidden(ran.stdout);
  assert.match(ran.result.problems[0], /repeats the real key/);
  assert.ok(!dir.has("book.yaml"));
});

Deno.test("a secret stays hidden in base64, wherever it starts", async () => {
  using dir = folder();
  const TOKEN = "correct horse battery staple";
  const llm = running('for name in "" a ab; do printf "%s" "$name:$TOKEN" | base64; done');
  const { results } = await runIn(dir, { env: ["TOKEN"], llm }, { env: { TOKEN } });
  const lines = results[0].trim().split("\n");
  assert.equal(lines.length, 3);
  for (const line of lines) assert.match(line, /^.{0,8}\[redacted\].{0,4}$/);
});

Deno.test("reports hide the secrets in nested .env files, .npmrc and settings, and keep ordinary values", async () => {
  const files = {
    "apps/api/.env.local": "STRIPE_KEY=hidden-one\nREGION=visible-one\n",
    "deploy/prod.env": "DB_PASSWORD=hidden-two\n",
    "apps/api/.env.example": "STRIPE_KEY=visible-two\n",
    ".npmrc": "//registry.test/:_authToken=hidden-three\r\n//other.test/:_authToken=${VISIBLE_TOKEN}\r\n",
    ".claude/settings.local.json":
      '{ // a comment\n"apiKeyHelper": "./visible.sh", "env": { "GH_TOKEN": "hidden\\"four", "MODE": "visible-three" } }',
    ".mcp.json": '{ "mcpServers": { "a": { "headers": { "Authorization": "Bearer hidden-five" } } } }',
    ".codex/config.toml": "env_key = \"VISIBLE_NAME\"\nenv = { API_SECRET = 'hidden-six' }\n",
  };
  using dir = folder(Object.fromEntries(Object.entries(files).map(([path, text]) => [`repo/${path}`, text])));
  const { stdout } = await runIn(dir, {
    workspace: "repo",
    llm: running(...Object.keys(files).map((path) => `cat ${path}`)),
    evals: [{ type: "model_saw", contains: "hidden-six" }],
  });
  assert.doesNotMatch(stdout, /hidden/);
  for (const text of ["visible-one", "visible-two", "visible-three", "visible.sh", "VISIBLE_TOKEN", "VISIBLE_NAME"]) {
    assert(stdout.includes(text), text);
  }
  assert.equal(JSON.parse(stdout).results[0].status, "passed");
});
