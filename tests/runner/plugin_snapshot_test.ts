// What an installer receives: the snapshots of the user's directories, and how often it runs.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { InstallationCache } from "../../lib/runner/plugins/installation_cache.ts";
import { git } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

const createJob = (directory, { marketplace, agent = "gemini" } = {}) => ({
  agent: { name: agent },
  loaded: { plugins: [{ name: "kit", directory, mode: "install", marketplace }], access: {}, mocks: { decls: [] } },
});

/** Returns the mode and the text of each file in the snapshot's commit, and the paths that it lacks. */
async function takeSnapshot(directory, marketplace) {
  const cache = new InstallationCache(new AbortController().signal);
  const files = {};
  const { error, omissions } = await cache.install(createJob(directory, { marketplace }), async ({ repositories }) => {
    const [{ directory }] = repositories;
    for (const line of (await git(directory, "ls-tree -rz HEAD")).split("\0").filter(Boolean)) {
      const [, mode, id, path] = /^(\d+) blob (\w+)\t(.*)/s.exec(line);
      files[path] = { 100644: "", 100755: "executable: ", 120000: "link: " }[mode] + await git(directory, `show ${id}`);
    }
  });
  await cache.close();
  assert.ifError(error);
  return { files, omitted: omissions.map(({ path }) => path).sort() };
}

function readGitState(dir) {
  const paths = readdirSync(dir.path(".git"), { recursive: true }).sort();
  return paths.map((path) => [path, Deno.lstatSync(dir.path(`.git/${path}`)).mtime]);
}

Deno.test("a snapshot has the working tree without its ignored files, and leaves the repository unchanged", async () => {
  using library = folder({ "index.js": "library", ".gitignore": "*.log" });
  await git(library.cwd, "init -q", "add -A", "commit -qm first");
  using dir = folder({ ".gitignore": "dist/\n*.key", "other.txt": "", "my kit/edited": "old", "my kit/deleted": "" });
  dir.write("my kit/forced.key", "tracked");
  await git(dir.cwd, "init -q", "add -Af", `submodule -q add '${library.cwd}' 'my kit/vendor'`, "commit -qm first");
  dir.write("my kit/edited", "new");
  dir.write("my kit/new [1].sh", "untracked", 0o755);
  for (const path of ["dist/built.js", "secret.key", "vendor/debug.log"]) dir.write(`my kit/${path}`, "");
  Deno.removeSync(dir.path("my kit/deleted"));
  const state = readGitState(dir);
  assert.deepEqual(await takeSnapshot(dir.path("my kit")), {
    files: {
      edited: "new",
      "forced.key": "tracked",
      "new [1].sh": "executable: untracked",
      "vendor/.gitignore": "*.log",
      "vendor/index.js": "library",
    },
    omitted: ["dist", "secret.key", "vendor/debug.log"],
  });
  assert.deepEqual(readGitState(dir), state);
});

Deno.test("a directory that no repository has, or that one ignores, follows only its own .gitignore", async () => {
  using dir = folder({
    ".gitignore": "build/\n*.js",
    "build/.gitignore": "*.log",
    "build/a.js": "a",
    "build/b.log": "",
  });
  const expected = { files: { ".gitignore": "*.log", "a.js": "a" }, omitted: ["b.log"] };
  assert.deepEqual(await takeSnapshot(dir.path("build")), expected);
  assert.equal(dir.has("build/.git"), false);
  await git(dir.cwd, "init -q");
  assert.deepEqual(await takeSnapshot(dir.path("build")), expected);
});

Deno.test("a symlink's target is in the snapshot if the repository has it", async () => {
  const marketplaceFile = JSON.stringify({ name: "shop", plugins: [{ name: "kit", source: "./kit" }] });
  using dir = folder({ "repo/kit/own": "own", "repo/shared/file": "shared", "repo/unused": "", outside: "private" });
  dir.write("repo/marketplace.json", marketplaceFile);
  const links = { "kit/inner": "own", "kit/lib": "../shared", "kit/outer": "../../outside", "shared/back": "../kit" };
  for (const [path, text] of Object.entries(links)) Deno.symlinkSync(text, dir.path(`repo/${path}`));
  await git(dir.path("repo"), "init -q");
  assert.deepEqual(await takeSnapshot(dir.path("repo/kit")), {
    files: {
      own: "own",
      inner: "link: own",
      "lib/file": "shared",
      "lib/back": "link: ..",
      outer: "link: ../../outside",
    },
    omitted: ["outer"],
  });
  const original = { directory: dir.path("repo"), file: "marketplace.json", index: 0 };
  assert.deepEqual((await takeSnapshot(dir.path("repo/kit"), { name: "shop", entry: "kit", original })).files, {
    ...Object.fromEntries(Object.entries(links).map(([path, text]) => [path, `link: ${text}`])),
    ...{ "kit/own": "own", "shared/file": "shared", "marketplace.json": marketplaceFile },
  });
});

Deno.test("each agent installs a set of plugins once, even if that fails, and close removes the files", async () => {
  using dir = folder({ "a/file": "", "b/file": "" });
  const cache = new InstallationCache(new AbortController().signal);
  const outputDirectories = [];
  const runInstaller = ({ outputDirectory, repositories: [{ url }] }) => {
    outputDirectories.push(outputDirectory);
    return Promise.reject(new Error(`no manifest in ${url}`));
  };
  const jobs = [["a"], ["a"], ["b"], ["a", { agent: "pi" }]].map(([name, options]) =>
    createJob(dir.path(name), options)
  );
  const results = await Promise.all(jobs.map((job) => cache.install(job, runInstaller)));
  assert.equal(outputDirectories.length, 3);
  assert.equal(results[1].error.message, `cannot install ${dir.path("a")} on gemini: no manifest in ${dir.path("a")}`);
  assert.deepEqual(await cache.close(), []);
  for (const path of outputDirectories) assert.throws(() => Deno.statSync(path), Deno.errors.NotFound);
});
