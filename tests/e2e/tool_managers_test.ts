// Tools behind version managers and uv. TOOL_MANAGERS names the directory of the real uv and mise.
import assert from "node:assert/strict";
import { shellQuote } from "../../lib/util/shell_quote.ts";
import { runIn, running } from "../support/cases.ts";
import { assertExit, exec, SANDBOXED } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

const MANAGERS = Deno.env.get("TOOL_MANAGERS");
const CAN_MOUNT = SANDBOXED && Deno.build.os === "linux";
const testWithManagers = (name, test) => Deno.test(name, { ignore: !CAN_MOUNT || !MANAGERS }, test);
const SECRET = "PRIVATE-TOKEN";
const { denoDir } = JSON.parse((await exec([Deno.execPath(), "info", "--json"])).stdout);

/** The user's variables, with `directories` under HOME first on PATH. */
const createEnv = (dir, directories, variables = {}) => ({
  HOME: dir.path("home"),
  DENO_DIR: denoDir,
  PATH: [...directories.map((name) => dir.path(`home/${name}`)), MANAGERS ?? [], Deno.env.get("PATH")].flat().join(":"),
  ...Object.fromEntries(["DATA", "CONFIG", "CACHE", "STATE"].map((name) => [`XDG_${name}_HOME`, ""])),
  ...variables,
});

/** Runs a script as the user, outside any run. */
async function runAsUser(dir, env, script) {
  const own = Object.fromEntries(Object.entries(env).filter(([, value]) => value));
  const result = await exec(["/bin/sh", "-ec", script], { cwd: dir.cwd, env: own, clearEnv: true });
  assertExit(result);
  return result.stdout;
}

/** Runs `commands` in a case, and returns their outputs. Asserts that the user's files stay unchanged and secret. */
async function runCommands(dir, env, commands, testCase = {}) {
  const listFiles = () => runAsUser(dir, env, "find home -printf '%p %s %T@ %l\\n' | sort");
  const before = await listFiles();
  const search = `grep -rls ${SECRET} ${shellQuote(dir.path("home"))} ~; env | grep ${SECRET}; true`;
  const llm = running(...[...commands, search].map((command) => `{ ${command}; } 2>&1`));
  const { results, ...result } = await runIn(dir, { workspace: "home/repo/app", llm, ...testCase }, { env });
  assertExit(result);
  assert.equal(results.pop(), "");
  assert.equal(await listFiles(), before);
  return results.map((text) => text.trim());
}

Deno.test("asdf's layout: versions come from an ancestor, HOME and a variable", { ignore: !CAN_MOUNT }, async () => {
  using dir = folder({
    "home/.tool-versions": "fmt 1 # global\r\n",
    "home/repo/.tool-versions": "fmt 2\n",
    "home/repo/app/.keep": "",
    ...Object.fromEntries(
      ["vars", ".git/config", "plugins/fmt/.git/config", "installs/fmt/1/etc/npmrc"]
        .map((name) => [`home/data/${name}`, SECRET]),
    ),
  });
  for (const version of "123") dir.write(`home/data/installs/fmt/${version}/bin/fmtx`, `echo fmt-${version}`, 0o755);
  dir.write(
    "home/data/shims/fmtx",
    `#!/bin/sh
    found=$(awk '{ print $2; exit }' "$(ls -U ../.tool-versions ~/.tool-versions 2>/dev/null | head -1)")
    exec "\${ASDF_DATA_DIR:-$HOME/.asdf}/installs/fmt/\${ASDF_FMT_VERSION:-$found}/bin/fmtx"`,
    0o755,
  );
  const env = createEnv(dir, ["data/shims"], { ASDF_DATA_DIR: dir.path("home/data") });
  const results = await runCommands(dir, env, [
    "fmtx",
    "cd / && fmtx",
    "env -i HOME=$HOME ~/.asdf/shims/fmtx",
    "touch ~/.asdf/installs/a",
  ]);
  assert.deepEqual(results.slice(0, 3), ["fmt-2", "fmt-1", "fmt-2"]);
  assert.match(results[3], /Read-only/);
  assert.deepEqual(await runCommands(dir, { ...env, ASDF_FMT_VERSION: "3" }, ["fmtx"]), ["fmt-3"]);
});

testWithManagers("mise: a tool has its project's or the global version, and a program mock covers it", async () => {
  using dir = folder({
    "home/.config/mise/config.toml": `\ufeff[tools]\r\njq = "1.5"\r\n[env]\r\nTOKEN = "${SECRET}"\r\n`,
    "home/.config/mise/age.txt": SECRET,
    "home/repo/mise.toml": `[tools]\njq = { version = "1.6", install_env = { A = "${SECRET}" } }\n`,
    "home/repo/app/sub/mise.toml": '[tools]\njq = "latest"\n[env]\nTOKEN = "project"\n',
  });
  for (const version of ["1.5", "1.6", "1.7"]) {
    for (const name of ["jq", "bin/jq"]) {
      dir.write(`home/.local/share/mise/installs/jq/${version}/${name}`, `#!/bin/sh\necho ${version} $TOKEN`, 0o755);
    }
  }
  const env = createEnv(dir, [".local/share/mise/shims"]);
  await runAsUser(dir, { ...env, MISE_OFFLINE: "1" }, "mise reshim");
  const commands = ["jq", "cd / && jq", "cd sub && jq", "mise exec -- jq"];
  assert.deepEqual(await runCommands(dir, env, commands), ["1.6", "1.5", "1.7 project", "1.6"]);
  const mocked = await runCommands(dir, env, ["jq a", "mise exec -- jq a", "~/.local/share/mise/shims/jq a", "jq b"], {
    mocks: [{ name: "jq", match: { program: "jq", args: "a" }, stub: "stub" }],
    evals: [{ type: "called", mock: "jq", times: 3 }],
  });
  assert.deepEqual(mocked, ["stub", "stub", "stub", "1.6"]);
});

const BUILD_WHEEL = `import zipfile
with zipfile.ZipFile("dep-1.0-py3-none-any.whl", "w") as wheel:
    wheel.writestr("dep.py", "def main(): print('dep 1.0')")
    for name, text in dict(
        METADATA="Metadata-Version: 2.1\\nName: dep\\nVersion: 1.0\\n",
        WHEEL="Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n",
        RECORD="",
    ).items(): wheel.writestr("dep-1.0.dist-info/" + name, text)
    wheel.writestr("dep-1.0.dist-info/entry_points.txt", "[console_scripts]\\ndep-cli = dep:main\\n")
`;

testWithManagers("uv: a script's dependency comes from the cache of a private index", async () => {
  const script =
    '#!/usr/bin/env -S uv run -q --script\n# /// script\n# dependencies = ["dep"]\n# ///\nimport dep\ndep.main()';
  using dir = folder({ "build.py": BUILD_WHEEL, "home/.local/share/uv/credentials/credentials.toml": `# ${SECRET}` });
  for (const name of ["used.py", "new.py"]) dir.write(`home/repo/app/${name}`, script, 0o755);
  const wheel = "dep-1.0-py3-none-any.whl";
  const headers = { "content-type": "text/html", "cache-control": "max-age=0", etag: '"1"' };
  await using index = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    ({ url }) =>
      new Response(url.endsWith(".whl") ? Deno.readFileSync(dir.path(wheel)) : `<a href="/${wheel}">dep</a>`, {
        headers,
      }),
  );
  dir.write("home/.config/uv/uv.toml", `index-url = "http://me:${SECRET}@127.0.0.1:${index.addr.port}/simple"`);
  const env = createEnv(dir, [], { UV_PYTHON: "/usr/bin/python3" });
  await runAsUser(dir, env, "/usr/bin/python3 build.py; home/repo/app/used.py; uv tool install -q dep");
  const commands = [
    "./used.py",
    "./new.py",
    "uvx -q --from dep dep-cli",
    "uv venv -q && uv pip install -q -p .venv dep && .venv/bin/dep-cli",
    // As an agent starts an MCP server.
    'env -i HOME="$HOME" PATH="$PATH" ./new.py',
  ];
  assert.deepEqual(await runCommands(dir, env, commands), commands.map(() => "dep 1.0"));
  const uses = ["uvx -q --from dep dep-cli", "uv run -q --with dep dep-cli", "./used.py"];
  const mocks = ["dep-cli", "used.py"].map((program) => ({ match: { program }, stub: "stub" }));
  assert.deepEqual(await runCommands(dir, env, uses, { mocks }), uses.map(() => "stub"));
});
