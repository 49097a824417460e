import { relative } from "node:path";
import { runtime } from "../../platform/runtime.ts";
import type { Component } from "./component.ts";

/** The path of the file of `component`, relative to the working directory unless that is longer. */
export function getDisplayPath({ location: { file } }: Component): string {
  const path = relative(runtime.cwd(), file);
  return path.length < file.length ? path : file;
}

/** Formats `component` as "ID (FILE:LINE)". */
export function describeComponent(component: Component): string {
  return `${component.id} (${getDisplayPath(component)}:${component.location.line})`;
}

/** The advice that gives the exact line of YAML that accepts `components`. */
export function formatAcceptLine(components: readonly Component[]): string {
  const items = components.map(({ id }) => /^[\w:./@-]*\w$/.test(id) ? id : JSON.stringify(id));
  return `to accept that, add this line to the case or to understudy.yaml: untested: [${items.join(", ")}]`;
}
