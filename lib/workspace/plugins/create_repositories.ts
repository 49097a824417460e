// Creates the git repositories that an agent installs a case's plugins from.
import { basename, isAbsolute, join, relative } from "node:path";
import { COMMON_MARKETPLACE_FILE, type PluginRepository } from "../../agents/plugin_installer.ts";
import { readSettingsFile } from "../../agents/settings_files.ts";
import {
  findListing,
  getLocalGitSource,
  type Listing,
  type Marketplace,
  readMarketplace,
} from "../../case/plugins/marketplace.ts";
import type { LoadedPlugin } from "../../case/plugins/load_plugins.ts";
import { isInside } from "../../platform/paths.ts";
import { runtime } from "../../platform/runtime.ts";
import { type GitRunner, openWorkingTree, type WorkingTree } from "./git_files.ts";
import { type OmittedPaths, Snapshot } from "./snapshot.ts";

/** A reserved top-level domain, so that a URL which git did not redirect reaches no server. */
const URL_PREFIX = "https://understudy.invalid";

/** A repository, and what it has of each of its plugins. */
export interface SnapshotRepository extends PluginRepository {
  plugins: (OmittedPaths & { name: string; directory: string })[];
}

/** How to run git. */
export interface GitRunners {
  /** With the user's configuration, which has ignore rules. */
  read: GitRunner;
  /** With no configuration, so that no hook, filter or signing program runs. */
  write: GitRunner;
}

/** Creates in `parent` one repository for each marketplace of `plugins`, and one for each plugin that has none. */
export async function createRepositories(
  plugins: readonly LoadedPlugin[],
  parent: string,
  git: GitRunners,
): Promise<SnapshotRepository[]> {
  const emptyRepository = join(parent, "empty.git");
  await git.write(parent, "init", "--quiet", "--bare", "--template=", emptyRepository);
  const openTree = (directory: string): Promise<WorkingTree> => openWorkingTree(directory, git.read, emptyRepository);
  const groups = Map.groupBy(
    plugins,
    ({ directory, marketplace }) => marketplace?.original?.directory ?? marketplace?.name ?? `plugin:${directory}`,
  );
  const repositories: SnapshotRepository[] = [];
  for (const group of groups.values()) {
    const [{ directory, marketplace }] = group;
    const path = `${repositories.length}/${basename(marketplace?.name ?? directory).replace(/[^\w-]+/g, "-")}.git`;
    const snapshot = new Snapshot(join(parent, path));
    const fill = !marketplace ? addPlugin : marketplace.original ? addMarketplace : generateMarketplace;
    const omitted = await fill(snapshot, group, openTree);
    await snapshot.commit(git.write);
    repositories.push({
      url: `${URL_PREFIX}/${path}`,
      directory: snapshot.directory,
      marketplace: marketplace && {
        ...{ name: marketplace.name, declaredSource: marketplace.declaredSource },
        entries: group.map(({ marketplace }) => marketplace!.entry),
      },
      plugins: group.map(({ name, directory }, index) => ({
        name,
        directory: runtime.realPath(directory),
        ...omitted[index],
      })),
    });
  }
  return repositories;
}

type TreeOpener = (directory: string) => Promise<WorkingTree>;

/** The plugin is the repository's root, so a symlink that leaves it becomes a copy of its target. */
async function addPlugin(snapshot: Snapshot, [plugin]: LoadedPlugin[], openTree: TreeOpener): Promise<OmittedPaths[]> {
  const directory = runtime.realPath(plugin.directory);
  const tree = await openTree(directory);
  const boundary = tree.repository ?? "/";
  return [await snapshot.add(directory, snapshot.directory, { tree, boundary, locateTarget: (_, link) => link })];
}

/** Adds the marketplace's file, and only those of its directories that `plugins` need. */
async function addMarketplace(
  snapshot: Snapshot,
  plugins: LoadedPlugin[],
  openTree: TreeOpener,
): Promise<OmittedPaths[]> {
  const { name, original } = plugins[0].marketplace!;
  const boundary = runtime.realPath(original!.directory);
  const marketplace = readMarketplace(boundary, [original!.file]) as Marketplace;
  const locateTarget = (target: string): string => join(snapshot.directory, relative(boundary, target));
  const source = { tree: await openTree(boundary), boundary, locateTarget };
  const omitted: OmittedPaths[] = [];
  const text = readSettingsFile(boundary, original!.file);
  const data = { ...JSON.parse(text), name };
  for (const plugin of plugins) {
    const { directory, index } = (findListing(marketplace, plugin.marketplace!.entry) as Listing).entry;
    const entry = data.plugins[index];
    const gitPath = getLocalGitSource(Object(entry.source));
    if (gitPath !== undefined && isAbsolute(gitPath)) {
      // The installer would clone the user's last commit, which the sandbox hides.
      entry.source = `./.understudy/${index}`;
      omitted.push(await addExternalPlugin(snapshot, plugin, entry.source, openTree));
      continue;
    }
    // A snapshot has only one commit.
    if (gitPath !== undefined) entry.source = { ...entry.source, ref: undefined, sha: undefined };
    if (!isInside(boundary, directory)) {
      throw new Error(`its source ${directory} is outside its marketplace ${boundary}`);
    }
    omitted.push(await snapshot.add(runtime.realPath(directory), locateTarget(directory), source));
  }
  const editedText = JSON.stringify(data);
  snapshot.writeFile(original!.file, editedText === JSON.stringify(JSON.parse(text)) ? text : editedText);
  return omitted;
}

async function generateMarketplace(
  snapshot: Snapshot,
  plugins: LoadedPlugin[],
  openTree: TreeOpener,
): Promise<OmittedPaths[]> {
  const entries = plugins.map(({ marketplace }, index) => ({ name: marketplace!.entry, source: `./plugins/${index}` }));
  const omitted: OmittedPaths[] = [];
  for (const [index, plugin] of plugins.entries()) {
    omitted.push(await addExternalPlugin(snapshot, plugin, entries[index].source, openTree));
  }
  const { name } = plugins[0].marketplace!;
  snapshot.writeFile(COMMON_MARKETPLACE_FILE, JSON.stringify({ name, owner: { name }, plugins: entries }));
  return omitted;
}

/** Adds a plugin from outside the marketplace, at the relative `path`. */
async function addExternalPlugin(
  snapshot: Snapshot,
  plugin: LoadedPlugin,
  path: string,
  openTree: TreeOpener,
): Promise<OmittedPaths> {
  const directory = runtime.realPath(plugin.directory);
  const tree = await openTree(directory);
  const locateTarget = (target: string): string => join(snapshot.directory, "linked", target);
  const source = { tree, boundary: tree.repository ?? "/", locateTarget };
  return await snapshot.add(directory, join(snapshot.directory, path), source);
}
