import { filterObjects, isJsonObject } from "../../json/json_object.ts";
import type { Component, InventoryEvidence, Origin, SetupError } from "../inventory/component.ts";
import { mentionsFile } from "../inventory/observe.ts";
import { getFileOrigin, tryReadConfig } from "../inventory/read_config.ts";
import { parseMessages } from "../session/channel.ts";
import { listSettingsFiles, PLUGIN_MANIFEST } from "./list_components.ts";

/** The errors that Claude Code reported about settings and plugins. */
export function listErrors(evidence: InventoryEvidence): SetupError[] {
  const { roots, output: { stdout, log } } = evidence;
  const messages = parseMessages(stdout);
  const settings = messages.map(({ response }) => isJsonObject(response) && response.response).filter(isJsonObject)
    .find(({ sources }) => sources);
  const init = messages.find(({ subtype }) => subtype === "init");
  const loadedPlugins = filterObjects(init?.plugins).map(({ name }) => name);
  return [
    // Only the log says why it skipped one hook or rule.
    ...Array.from(
      log.matchAll(/Invalid setting skipped[^:]*: (.*?\.json): (\S+): (.*)/g),
      ([, file, key, message]): SetupError => ({
        message,
        isAbout: (component) =>
          !component.plugin && isInFile(component, file, evidence) && overlapsKey(component, key) &&
          (component.kind !== "rule" || !message.includes(' rule "') || message.includes(`"${component.name}"`)),
      }),
    ),
    ...Array.from(log.matchAll(/\[WARN\] Plugin (\S+): (\S+): (.*); entry ignored$/gm), ([, plugin, key, message]) => ({
      message,
      isAbout: (component: Component) => component.plugin === plugin && overlapsKey(component, key),
    })),
    ...filterObjects(settings?.errors).map(({ file, path: key, message }): SetupError => {
      const [root, path] = listSettingsFiles(roots).find(([root, path]) =>
        isInFile(getFileOrigin(root, path), String(file), evidence)
      ) ?? [];
      const keyPath = key ? String(key).split(".") : [];
      return {
        message: key ? `${key}: ${message}` : String(message),
        isAbout: (component) =>
          !component.plugin && isInFile(component, String(file), evidence) && (
            // One invalid value can make it skip the whole file.
            overlapsKey(component, String(key)) || component.kind !== "settings"
          ),
        origin: root && (tryReadConfig(root, path!, "json")?.getOrigin(keyPath) ?? getFileOrigin(root, path!)),
      };
    }),
    ...filterObjects(init?.plugin_errors).map(({ plugin: id, type, message }): SetupError => {
      // It knows a plugin with an invalid manifest only by its directory.
      const root = roots.plugins.find(({ plugin }) => String(id).split("@")[0] === plugin) ??
        roots.plugins.find(({ plugin }) => !loadedPlugins.includes(plugin));
      return {
        message: String(message),
        isAbout: ({ plugin, kind, name }) =>
          plugin === root?.plugin &&
          (type !== "mcp-config-invalid" || kind === "settings" || String(message).includes(` ${name} `)),
        origin: root && getFileOrigin(root, PLUGIN_MANIFEST),
      };
    }),
  ];
}

/** The agent reads the managed settings under a name of its own. */
function isInFile(origin: Origin, file: string, evidence: InventoryEvidence): boolean {
  return origin.scope === "managed" ? file.endsWith("/managed-settings.json") : mentionsFile(file, origin, evidence);
}

/** Whether the value at the dotted `key` contains `component`, or is a part of it. */
function overlapsKey({ keyPath = [] }: Component, key: string): boolean {
  return !key || key.split(".").slice(0, keyPath.length).every((part, index) => part === String(keyPath[index]));
}
