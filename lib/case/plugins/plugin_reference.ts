import * as z from "zod/mini";
import {
  createObjectCheck,
  forbidTogether,
  nonEmptyTextSchema,
  requireOneOf,
  type Schema,
} from "../../config/schema/schema_parts.ts";

/** An item of `plugins`. A string is a `path`. */
export type PluginReference =
  | string
  | { path: string; install?: boolean }
  | { marketplace: string; name: string };

/** The key `plugins`, in a case and in `understudy.yaml`. */
export const pluginsSchema = z.array(z.union([
  nonEmptyTextSchema,
  z.strictObject({
    path: z.optional(nonEmptyTextSchema),
    install: z.optional(z.boolean()),
    marketplace: z.optional(nonEmptyTextSchema),
    name: z.optional(nonEmptyTextSchema),
  }).check(
    requireOneOf("path", "marketplace"),
    forbidTogether("path", ["name"]),
    createObjectCheck(({ path, marketplace, name, install }, report) => {
      if (marketplace === undefined || path !== undefined) return;
      if (name === undefined) report("has no name: give the name of a plugin that the marketplace lists");
      if (install !== undefined) report("cannot stand beside marketplace: give the plugin's path", "install");
    }),
  ),
])) as Schema<PluginReference[]>;

/** Applies `mapPath` to the directory that `reference` names. */
export function mapPluginPath(reference: PluginReference, mapPath: (path: string) => string): PluginReference {
  if (typeof reference === "string") return mapPath(reference);
  return "path" in reference
    ? { ...reference, path: mapPath(reference.path) }
    : { ...reference, marketplace: mapPath(reference.marketplace) };
}
