// Predicates on paths. `mod.ts` also loads in browsers, so this does not use node:path.
import { escapeRegex } from "../util/text.ts";
import { type FieldPredicate, matchesPredicate, toForms } from "./predicate.ts";
import { translateRegex } from "./translate_regex.ts";

/** The absolute directories to which paths are relative. */
export interface PathRoots {
  workspace: string;
  /** What `~` stands for. Without it, `~` is a root of its own. */
  home?: string;
}

/** Whether `path` names the same file in every workspace. */
export function isRootedPath(path: string): boolean {
  return /^(\/|~(\/|$)|[A-Za-z]:[\\/])/.test(path);
}

/** Makes `path` absolute, with forward slashes and no `.` or `..`. Symlinks are not resolved. */
export function resolvePath(path: string, { workspace, home = "~" }: PathRoots): string {
  const absolute = isRootedPath(path) ? path.replace(/^~/, () => home) : `${workspace}/${path}`;
  const [root, ...names] = absolute.split(/^[A-Za-z]:/.test(absolute) ? /[\\/]/ : "/");
  const segments: string[] = [];
  for (const name of names) {
    if (name === "..") segments.pop();
    else if (name !== "" && name !== ".") segments.push(name);
  }
  return `${root}/${segments.join("/")}`;
}

/** The path from `directory` to `path`, which are both resolved. */
function getRelativePath(directory: string, path: string): string {
  const [from, to] = [directory, path].map((each) => each.replace(/\/$/, "").split("/"));
  while (from.length > 0 && from[0] === to[0]) [from, to].forEach((segments) => segments.shift());
  return [...from.map(() => ".."), ...to].join("/") || ".";
}

/**
 * Whether the file at `path` satisfies `predicate`. `equals` compares files. For a file in the workspace, `contains`
 * and `pattern` test its relative path, unless they name the workspace. For any other file they test each form.
 */
export function matchesPath(predicate: FieldPredicate, path: string, roots: PathRoots): boolean {
  const { equals, contains, pattern } = toForms(predicate);
  const [absolute, workspace, home] = [path, ".", "~"].map((each) => resolvePath(each, roots));
  const relative = getRelativePath(workspace, absolute);
  const isInWorkspace = !/^\.\.(\/|$)/.test(relative);
  const fromHome = `~/${getRelativePath(home, absolute)}`;

  function matchesSubstring(text: string): boolean {
    if (/^(\.\.\/)+$/.test(text)) return relative.startsWith(text);
    if (/^(~|\.\.?)\//.test(text) || `${text}/`.startsWith(`${workspace}/`) || text.startsWith(`${home}/`)) {
      const prefix = resolvePath(text, roots).replace(/\/?$/, text.endsWith("/") ? "/" : "");
      return absolute.startsWith(prefix);
    }
    return (isInWorkspace ? [`/${relative}`] : [absolute, relative]).some((form) => form.includes(text));
  }

  function matchesPattern(pattern: string): boolean {
    const namesRoot = [workspace, home].some((root) => pattern.includes(escapeRegex(root)));
    const isAnchored = translateRegex(pattern).some((token) => token === "^" || token === "\\A");
    const forms = [
      relative,
      (namesRoot || !isInWorkspace) && absolute,
      isInWorkspace && !isAnchored && `/${relative}`,
      isInWorkspace && /^\^?\\?\.\//.test(pattern) && `./${relative}`,
      (!isInWorkspace || pattern.includes("~/")) && !fromHome.startsWith("~/../") && fromHome,
    ];
    return forms.some((form) => form && matchesPredicate({ pattern }, form));
  }

  return (equals == null || resolvePath(equals, roots) === absolute) &&
    (contains == null || matchesSubstring(contains)) && (pattern == null || matchesPattern(pattern));
}
