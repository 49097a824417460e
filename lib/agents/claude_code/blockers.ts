// Which permission rule or hook module denied a call. Claude Code gives the rule only to a hook module.
import { filterObjects } from "../../json/json_object.ts";
import { tryParseJson } from "../../json/parse_json.ts";

const PLUGIN_NAME = "understudy-rules";

/** A file tool checks its deny rules before `tool.check`, so the module requests that check itself. */
const MODULE_SOURCE = `const rules = new Map();
export function register(on) {
  on("tool.check", async ($, event, next) => {
    const result = await next(event);
    rules.set(event.tool_use_id, result.rule);
    return result;
  });
  on("tool.call", async ($, event, next) => {
    const result = await next(event);
    const { tool, tool_use_id: id, agentId, ...input } = event;
    if (!result.isError) return result;
    const rule = rules.has(id) ? rules.get(id) : (await $.tool.check({ tool, input }).catch(() => ({}))).rule;
    if (rule) $.ui.log(JSON.stringify({ id, rule }), { to: "debug" });
    return result;
  });
}
`;

/** The directory under HOME of the plugin that logs the rule. */
export const RULES_PLUGIN_DIRECTORY = PLUGIN_NAME;

/** The plugin's files, by path under HOME. */
export const RULES_PLUGIN_FILES = {
  [`${PLUGIN_NAME}/.claude-plugin/plugin.json`]: JSON.stringify({ name: PLUGIN_NAME }),
  [`${PLUGIN_NAME}/hooks/hooks.json`]: JSON.stringify({ modules: ["./rules.js"] }),
  [`${PLUGIN_NAME}/hooks/rules.js`]: MODULE_SOURCE,
};

/** The rules that the plugin wrote to the debug `log` for the call `callId`. */
export function findBlockingRules(callId: string | undefined, log: string): string[] {
  const records = log.split(`[DEBUG] [${PLUGIN_NAME}] $.ui.log (to debug): `).slice(1)
    .map((text) => tryParseJson(text.split("\n", 1)[0]));
  return filterObjects(records).filter(({ id }) => id === callId).map(({ rule }) => String(rule));
}

/** The plugin whose hook module denied the call `callId`. The `log` names it between that call's result and the previous one. */
export function findBlockingPlugin(callId: string | undefined, log: string): string | undefined {
  let plugins: string[] = [];
  const pattern =
    /^\S+ \[DEBUG\] "?(?:(\S+) \(\w+\) answered tool\.(?:call|check) without|tool\.(?:call|check) \S+ (\S+): )/gm;
  for (const [, plugin, id] of log.matchAll(pattern)) {
    if (plugin) plugins.push(plugin);
    else if (id !== callId) plugins = [];
    else if (plugins.length > 0) return new Set(plugins).size === 1 ? plugins[0] : undefined;
  }
}
