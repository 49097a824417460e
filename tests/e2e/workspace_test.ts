import assert from "node:assert/strict";
import { shellQuote } from "../../lib/util/shell_quote.ts";
import { DONE, runIn, running } from "../support/cases.ts";
import { assertExit, exec, git, start, UNDERSTUDY, until } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import { enlargeWorkspace, HAS_NAMESPACES, testBothWorkspaceKinds } from "../support/workspaces.ts";

const checksumFiles = async (path) =>
  (await exec(["sh", "-c", "find . -type f -exec cksum {} + | sort"], { cwd: path })).stdout;

testBothWorkspaceKinds(
  "git works in a worktree, submodule or shared clone, and never changes the originals",
  async (resize, isOverlay) => {
    using dir = folder({ "all/lib/l.txt": "l", "all/main/a.txt": "a" });
    await git(dir.path("all/lib"), "init -b trunk", "add .", "commit -m lib");
    await git(
      dir.path("all/main"),
      "init -b trunk",
      "submodule add ../lib sub",
      "add .",
      "commit -m main",
      "worktree add -b side ../side",
    );
    await git(dir.path("all/side"), "submodule update --init");
    await git(dir.path("all"), "clone --bare lib bare.git", "-C bare.git worktree add -b off-bare ../off-bare");
    await git(
      dir.path("all"),
      "clone lib pinned",
      `-C pinned config core.worktree ${shellQuote(dir.path("all/pinned"))}`,
    );
    await git(
      dir.path("all"),
      "clone --shared lib shared",
      "clone --shared shared twice",
      "-C twice worktree add -b off-shared ../off-shared",
    );
    dir.write("all/pinned/untracked", "mine");
    const rows = [
      ["main", "trunk"],
      ["shared", "trunk"],
      ["off-shared", "off-shared"],
      ["side", "side"],
      ["main/sub", "trunk"],
      ["off-bare", "off-bare"],
      [
        "pinned",
        "trunk",
      ],
    ];
    for (const [workspace] of rows) resize(dir.path(`all/${workspace}`));
    const before = await checksumFiles(dir.path("all"));
    for (const options of isOverlay ? [[]] : [[], ["--no-sandbox"]]) {
      for (const [workspace, branch] of rows) {
        const { results } = await runIn(dir, {
          workspace: `all/${workspace}`,
          llm: running(
            "git clean -fdq; git status --short --branch 2>&1 | sed 's/[.][.][.].*//'",
            "touch new && git add . && git commit -qm new && git log -1 --format=%an",
            "[ ! -d sub ] || git -C sub commit -q --allow-empty -m inner 2>&1",
          ),
        }, { options });
        assert.deepEqual(results, [`## ${branch}\n`, "Understudy\n", ""], workspace);
      }
    }
    assert.equal(await checksumFiles(dir.path("all")), before);
  },
);

testBothWorkspaceKinds(
  "a socket, a pipe, a dangling link and read-only directories do not stop a run",
  async (resize) => {
    using dir = folder({ "repo/locked/a": "a", "tmp/.keep": "" });
    resize(dir.path("repo"));
    using _socket = Deno.listen({ transport: "unix", path: dir.path("repo/fsmonitor.ipc") });
    await exec(["mkfifo", dir.path("repo/pipe"), dir.path("repo/locked/pipe")]);
    Deno.symlinkSync("/no/such/place", dir.path("repo/dangling"));
    Deno.chmodSync(dir.path("repo/locked"), 0o555);
    const run = (...commands) =>
      runIn(dir, { workspace: "repo", llm: running(...commands) }, { env: { TMPDIR: dir.path("tmp") } });
    const { results } = await run(
      "ls . locked; readlink dangling; ls -ld locked | cut -c1-10",
      "mkdir -p a/b; chmod 0 a/b a",
    );
    Deno.chmodSync(dir.path("repo"), 0o555);
    const stored = await run("echo b > locked/a && touch new && echo written");
    await exec(["chmod", "-R", "u+w", dir.path("repo")]);
    assert.deepEqual([results[0], stored.results], [
      ".:\ndangling\nlocked\n\nlocked:\na\n/no/such/place\ndr-xr-xr-x\n",
      ["written\n"],
    ]);
    assert.deepEqual(dir.list("tmp").filter((name) => name.startsWith("understudy")), []);
  },
);

Deno.test("a script that names the original workspace, as a venv's do, acts on the copy", {
  ignore: !HAS_NAMESPACES,
}, async () => {
  using dir = folder({ "repo/.venv/lib/package": "installed" });
  dir.write("repo/.venv/bin/pip", `#!/bin/sh\nrm ${shellQuote(dir.path("repo/.venv/lib/package"))}`, 0o755);
  for (const sandbox of [{}, { write: ["."] }, { read: ["repo", "repo/.venv"] }]) {
    const evals = [{ type: "file", path: ".venv/lib/package", exists: false }];
    assertExit(
      await runIn(dir, { workspace: "repo", sandbox, llm: running(".venv/bin/pip uninstall package"), evals }),
    );
    assert.equal(dir.read("repo/.venv/lib/package"), "installed");
  }
});

Deno.test("a file is not absent just because it cannot be observed", async () => {
  using dir = folder();
  const hidden = Deno.uid() === 0 ? [] : ["locked/f"];
  const { result } = await runIn(dir, {
    llm: running("ln -s /no/such/place link; ln -s loop loop; mkdir locked; touch locked/f; chmod 0 locked"),
    evals: ["link", "link/f", "loop", ...hidden].map((path) => ({ type: "file", path, exists: false })),
  });
  assert.deepEqual([...new Set(result.evals.map(({ status }) => status))], ["failed"]);
});

const testOnLinux = (name, test) => Deno.test(name, { ignore: !HAS_NAMESPACES }, test);
const withStderr = (...commands) => running(...commands.map((command) => `{ ${command}; } 2>&1`));
const LIST_METADATA =
  "find . -name .git -prune -o -name .filler -prune -o -printf '%p %y %m %T@ %l\\n' | grep -v '^. ' | sort";

testBothWorkspaceKinds(
  "the agent works at the real path, with the real times, modes and links",
  async (resize, isOverlay) => {
    const name = "home/my repo, a:b\\c=d";
    using dir = folder({ [`${name}/src/a.txt`]: "a", [`${name}/tmp/.keep`]: "" });
    const repository = dir.path(name);
    dir.write(`${name}/run.sh`, "#!/bin/sh\n", 0o750);
    Deno.symlinkSync("src/a.txt", `${repository}/relative`);
    Deno.symlinkSync(`${repository}/src/a.txt`, `${repository}/absolute`);
    Deno.symlinkSync(repository, dir.path("alias"));
    await exec(["sh", "-c", "touch -h -d '2020-01-02 03:04:05.123456789' relative absolute src/a.txt src"], {
      cwd: repository,
    });
    resize(repository);
    await git(repository, "init", "add .", "commit -m one");
    const metadata = (await exec(["sh", "-c", LIST_METADATA], { cwd: repository })).stdout;
    const before = await checksumFiles(repository);
    const { denoDir } = JSON.parse((await exec([Deno.execPath(), "info", "--json"])).stdout);
    const { results, ...exit } = await runIn(dir, {
      workspace: "alias",
      llm: withStderr(
        "pwd -P; stat -f -c %T . | grep -c overlay",
        LIST_METADATA,
        "git diff-index --quiet HEAD; echo $?",
        `echo changed > absolute; cat ${shellQuote(dir.path("alias/relative"))}`,
      ),
      evals: [{ type: "file", path: "absolute", equals: "changed" }],
    }, { env: { HOME: dir.path("home"), DENO_DIR: denoDir, TMPDIR: `${repository}/tmp` } });
    assertExit(exit);
    assert.deepEqual(results, [`${repository}\n${Number(isOverlay)}\n`, metadata, "0\n", "changed\n"]);
    assert.equal(await checksumFiles(repository), before);
  },
  { needsNamespaces: true },
);

testBothWorkspaceKinds("links that leave the workspace resolve, and their targets are read-only", async (resize) => {
  const store = "mono/node_modules/.pnpm";
  using dir = folder({
    [`${store}/a@1/node_modules/a/index.js`]: 'module.exports = "a" + require("b");',
    [`${store}/b@1/node_modules/b/index.js`]: 'module.exports = "b";',
    "mono/app/node_modules/.keep": "",
    "mono/lib/.keep": "",
    "mono/private": "PRIVATE",
    "data/v1/table": "rows",
  });
  dir.write("tools/bin/lint", "#!/bin/sh\necho real", 0o755);
  const links = {
    [`${store}/a@1/node_modules/b`]: "../../b@1/node_modules/b",
    "mono/app/node_modules/a": "../../node_modules/.pnpm/a@1/node_modules/a",
    "mono/app/lib": "../lib",
    "mono/app/tools": "../../tools",
    "mono/app/root": "/",
    "mono/lib/table": dir.path("data/current/table"),
    "data/current": "v1",
  };
  for (const [path, text] of Object.entries(links)) Deno.symlinkSync(text, dir.path(path));
  resize(dir.path("mono/app"));
  const { results, ...exit } = await runIn(dir, {
    workspace: "mono/app",
    mocks: [{ match: { program: "lint", args: "a" }, stub: "stub" }],
    llm: withStderr(
      `node -p 'require("a")'; readlink lib; cat lib/table`,
      "tools/bin/lint a; tools/bin/lint b",
      "echo new > lib/table",
      "touch lib/new",
      `cat ../private root${shellQuote(dir.path("mono/private"))}`,
    ),
    evals: [{ type: "file", path: "lib/table", equals: "rows" }],
  });
  assertExit(exit);
  assert.deepEqual(results.slice(0, 2), ["ab\n../lib\nrows", "stub\nreal\n"]);
  for (const text of results.slice(2, 4)) assert.match(text, /Read-only file system/);
  assert.doesNotMatch(results[4], /PRIVATE/);
  assert.match(exit.stderr, /app\/root is a symlink to \/, which stays hidden/);
  assert.deepEqual([dir.read("data/v1/table"), dir.list("tools/bin")], ["rows", ["lint"]]);
}, { needsNamespaces: true });

Deno.test("without the sandbox, no link in the copy leads to an original", async () => {
  using dir = folder({ "repo/a": "original", "outside/b": "original", "c": "original" });
  const links = { "repo/inner": dir.path("repo/a"), "repo/outer": "../outside", "outside/c": "../c" };
  for (const [path, text] of Object.entries(links)) Deno.symlinkSync(text, dir.path(path));
  const before = await checksumFiles(dir.path("outside"));
  const { results } = await runIn(dir, {
    workspace: "repo",
    llm: running("cat outer/c; echo new | tee inner outer/b outer/c; cat a"),
  }, { options: ["--no-sandbox"] });
  assert.deepEqual(results, ["originalnew\nnew\n"]);
  assert.deepEqual([dir.read("repo/a"), dir.read("c"), await checksumFiles(dir.path("outside"))], [
    "original",
    "original",
    before,
  ]);
});

testBothWorkspaceKinds(
  "a directory can be renamed, and a run that cannot be repeated on a copy is an error",
  async (resize, isOverlay) => {
    using dir = folder({ "repo/src/a": "a", "repo/docs/b": "b", "out/.keep": "" });
    resize(dir.path("repo"));
    await git(dir.path("repo"), "init", "add .", "commit -m one");
    const testCase = {
      workspace: "repo",
      llm: withStderr("git mv src lib", "mv docs manual"),
      evals: ["lib/a", "manual/b", "src/a"].map((path) => ({ type: "file", path })),
    };
    const { result } = await runIn(dir, testCase);
    assert.deepEqual(result.evals.map(({ status }) => status), ["passed", "passed", "failed"]);
    const opened = await runIn(dir, { ...testCase, sandbox: { write: ["out"] } });
    assert.deepEqual(opened.result.problem_codes, isOverlay ? ["overlay_rename_failed"] : []);
    assert.equal(opened.result.status, isOverlay ? "error" : "failed");
    assert.equal(opened.result.calls.length, 2);
    assert.equal(/cross-device/i.test(opened.results[0]), isOverlay);
  },
);

testBothWorkspaceKinds("a worktree inside the workspace stays connected to its repository", async (resize) => {
  using dir = folder({ "repo/a": "a", "repo/.gitignore": ".worktrees" });
  resize(dir.path("repo"));
  await git(dir.path("repo"), "init -b trunk", "add .", "commit -m one", "worktree add -b side .worktrees/side");
  const before = await checksumFiles(dir.path("repo"));
  const { results } = await runIn(dir, {
    workspace: "repo",
    llm: withStderr(
      "git -C .worktrees/side commit -q --allow-empty -m two && git merge -q side && git log -1 --format=%s",
      "git worktree remove .worktrees/side; echo $?",
    ),
  });
  assert.deepEqual(results, ["two\n", "0\n"]);
  assert.equal(await checksumFiles(dir.path("repo")), before);
}, { needsNamespaces: true });

testBothWorkspaceKinds("a mocked program in a symlinked bin is shimmed once", async (resize, isOverlay) => {
  for (const target of ["scripts", "tools/bin", "ABSOLUTE", "../external"]) {
    using dir = folder();
    for (const path of ["repo/scripts", "repo/tools/bin", "external"]) {
      dir.write(`${path}/deploy`, "#!/bin/sh\necho real", 0o755);
    }
    dir.write("repo/release.sh", "PATH=$PWD/bin:$PATH; deploy live; deploy preview");
    Deno.symlinkSync(target.replace("ABSOLUTE", dir.path("repo/scripts")), dir.path("repo/bin"));
    resize(dir.path("repo"));
    const checksumOriginals = () => Promise.all(["repo", "external"].map((path) => checksumFiles(dir.path(path))));
    const before = await checksumOriginals();
    for (const options of isOverlay ? [[]] : [[], ["--no-sandbox"]]) {
      const { results } = await runIn(dir, {
        workspace: "repo",
        mocks: [{ match: { program: "deploy", args: { contains: "live" } }, stub: "stubbed" }],
        llm: running("sh release.sh"),
      }, { options });
      assert.deepEqual(results, ["stubbed\nreal\n"], target);
    }
    assert.deepEqual(await checksumOriginals(), before);
  }
});

Deno.test("a copy keeps hard links, and the diff has a change that keeps size and mtime", {
  ignore: Deno.build.os !== "linux",
}, async () => {
  using dir = folder({ "repo/a": "old", "repo/config": "before", "repo/config.new": "after!" });
  Deno.linkSync(dir.path("repo/a"), dir.path("repo/link"));
  for (const name of ["config", "config.new"]) Deno.utimeSync(dir.path(`repo/${name}`), 1e9, 1e9);
  const { results } = await runIn(dir, {
    workspace: "repo",
    llm: running("echo new > a; cat link; cp -p config.new config"),
  }, { options: ["--report", "report.html"] });
  assert.deepEqual(results, ["new\n"]);
  assert.match(Deno.readTextFileSync(dir.path("report.html")), /\+after!/);
});

testBothWorkspaceKinds(
  "a mocked program in the workspace is shimmed, and the original stays as it is",
  async (resize) => {
    using dir = folder();
    dir.write("repo/node_modules/lint/cli.sh", "#!/bin/sh\necho real", 0o755);
    Deno.mkdirSync(dir.path("repo/node_modules/.bin"));
    Deno.symlinkSync("../lint/cli.sh", dir.path("repo/node_modules/.bin/lint"));
    resize(dir.path("repo"));
    const { results } = await runIn(dir, {
      workspace: "repo",
      mocks: [{ match: { program: "lint", args: "a" }, stub: "stub" }],
      llm: withStderr("node_modules/.bin/lint a; node_modules/.bin/lint b"),
    });
    assert.deepEqual([results, dir.list("repo/node_modules/.bin")], [["stub\nreal\n"], ["lint"]]);
  },
);

testOnLinux("where write names a path in the workspace, only its absolute path reaches the original", async () => {
  using dir = folder({ "repo/out/.keep": "" });
  enlargeWorkspace(dir.path("repo"));
  for (const write of ["repo", "repo/out"]) {
    const absolute = shellQuote(dir.path("repo/out/absolute"));
    assertExit(
      await runIn(dir, {
        workspace: "repo",
        sandbox: { write: [write] },
        llm: running(`echo ${write} > ${absolute}; touch out/relative`),
        evals: [{ type: "file", path: "out/relative" }],
      }),
    );
    assert.deepEqual([dir.read("repo/out/absolute"), dir.has("repo/out/relative")], [`${write}\n`, false]);
  }
});

testOnLinux("an ancestor that is visible only for its programs hides what an agent would load", async () => {
  const loadable = [
    "CLAUDE.md",
    "AGENTS.md",
    "opencode.json",
    ".claude/settings.json",
    "src/.git/HEAD",
    "src/GEMINI.md",
  ];
  using dir = folder(
    Object.fromEntries([...loadable, "lib/text", "src/app/a"].map((path) => [`prefix/${path}`, "text"])),
  );
  dir.write("prefix/bin/tool", `#!/bin/sh\ncat ${shellQuote(dir.path("prefix/library/text"))}`, 0o755);
  Deno.symlinkSync("lib", dir.path("prefix/library"));
  const listAncestors = async (sandbox) =>
    (await runIn(dir, { workspace: "prefix/src/app", sandbox, llm: withStderr("ls -A ..; ls -A ../..; tool") }, {
      env: { PATH: `${dir.path("prefix/bin")}:${Deno.env.get("PATH")}` },
    })).results[0].split("\n");
  assert.deepEqual(await listAncestors({}), ["app", "bin", "lib", "library", "src", "text"]);
  assert.ok((await listAncestors({ read: ["prefix"] })).includes("CLAUDE.md"));
});

testOnLinux("--keep leaves an ordinary directory for a large workspace", async () => {
  using dir = folder({ "repo/old": "old", "repo/removed": "", "tmp/.keep": "" });
  enlargeWorkspace(dir.path("repo"));
  const { result: { kept } } = await runIn(dir, { workspace: "repo", llm: running("rm removed; touch new") }, {
    options: ["--keep"],
    env: { TMPDIR: dir.path("tmp") },
  });
  try {
    assert.equal(
      (await exec(["ls", "workspace", "home/.gitconfig"], { cwd: kept })).stdout,
      "home/.gitconfig\n\nworkspace:\nnew\nold\n",
    );
  } finally {
    Deno.removeSync(kept, { recursive: true });
  }
});

const OVERLAY_OBSTACLES = {
  "a mount inside": "mount -t tmpfs tmpfs repo/data",
  "a TMPDIR without extended attributes": "mount -t ramfs ramfs tmp",
  "a TMPDIR on an overlay": "mkdir l u w && mount -t overlay -o lowerdir=l,upperdir=u,workdir=w,userxattr overlay tmp",
};

for (const [obstacle, mount] of Object.entries(OVERLAY_OBSTACLES)) {
  testOnLinux(`a large workspace with ${obstacle} is copied, with a notice`, async () => {
    using dir = folder({ "repo/data/.keep": "", "tmp/.keep": "" });
    enlargeWorkspace(dir.path("repo"));
    dir.write("case.json", { workspace: "repo", llm: running(), evals: [{ type: "output", equals: "inside" }] });
    const script = `${mount} && echo inside > repo/data/a && "$@"; status=$?; rm -rf w; exit $status`;
    const agent = 'curl -so /dev/null "$OPENAI_BASE_URL/chat/completions" -d "$0"; cat data/a';
    const request = JSON.stringify({ model: "m", messages: [{ role: "user", content: "Go." }] });
    const exit = await exec(
      ["unshare", "-rm", "sh", "-c", script, "sh", ...UNDERSTUDY, "run", "case.json", "--", "sh", "-c", agent, request],
      { cwd: dir.cwd, env: { TMPDIR: dir.path("tmp") } },
    );
    assertExit(exit);
    assert.match(exit.stderr, /each run copies .*repo, since it cannot be an overlay/);
  });
}

Deno.test("a relative script argument outside the workspace is the user's file", async () => {
  using dir = folder({ "agent.sh": "echo Done.", "repo/.keep": "", "cases/.keep": "" });
  dir.write("cases/case.json", { workspace: "../repo", llm: running(), evals: [DONE] });
  const command = [...UNDERSTUDY, "run", "case.json", "--format", "json", "--", "sh", "../agent.sh"];
  const { stdout } = await exec(command, { cwd: dir.path("cases") });
  assert.equal(JSON.parse(stdout).results[0].stdout, "Done.\n");
});

Deno.test("root's agent can write another user's files", { ignore: Deno.uid() !== 0 }, async () => {
  using dir = folder({ "repo/private/a": "a" });
  enlargeWorkspace(dir.path("repo"));
  await exec(["sh", "-c", "chmod -R go= repo && chown -R 54321:54321 repo"], { cwd: dir.cwd });
  const { results } = await runIn(dir, { workspace: "repo", llm: withStderr("echo b >> private/a; cat private/a") });
  assert.deepEqual([results, dir.read("repo/private/a")], [["ab\n"], "a"]);
});

Deno.test("an unreadable directory is left out of a copy, with a notice", { ignore: Deno.uid() === 0 }, async () => {
  using dir = folder({ "repo/a": "", "repo/locked/b": "" });
  Deno.chmodSync(dir.path("repo/locked"), 0);
  try {
    for (const options of [[], ["--no-sandbox"]]) {
      const { results, stderr } = await runIn(dir, { workspace: "repo", llm: running("ls") }, { options });
      assert.deepEqual(results, ["a\n"]);
      assert.match(stderr, /repo\/locked is unreadable/);
    }
  } finally {
    Deno.chmodSync(dir.path("repo/locked"), 0o755);
  }
});

Deno.test("Ctrl-C ends a run in the middle of its copy", async () => {
  using dir = folder({ "case.json": { workspace: "repo", llm: running(), evals: [DONE] }, "tmp/.keep": "" });
  enlargeWorkspace(dir.path("repo"), 10_000);
  // A read-only workspace is copied with the sandbox too.
  Deno.chmodSync(dir.path("repo"), 0o555);
  try {
    for (const options of [[], ["--no-sandbox"]]) {
      await using run = start([...UNDERSTUDY, "run", "case.json", ...options, "--", "true"], {
        cwd: dir.cwd,
        env: { TMPDIR: dir.path("tmp") },
      });
      const findCopy = async () =>
        parseInt(
          (await exec(["ps", "axww", "-o", "pid=,command="])).stdout.split("\n")
            .find((line) => /^ *\d+ \S*cp /.test(line) && line.includes(dir.path("repo"))),
        );
      // A stopped copy never finishes, so the run can end only by killing it.
      Deno.kill(await until(findCopy), "SIGSTOP");
      assertExit(await run.stop("SIGINT"), 130);
      assert.deepEqual([await findCopy(), dir.list("tmp").filter((name) => name.startsWith("understudy"))], [NaN, []]);
    }
  } finally {
    Deno.chmodSync(dir.path("repo"), 0o755);
  }
});
