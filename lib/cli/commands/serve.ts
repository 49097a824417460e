import { quote, stripControlCharacters, truncate } from "../../util/text.ts";
import { throwUsageError } from "../../core/usage_error.ts";
import { loadScript } from "../../llm/playbook/load_playbook.ts";
import { SCRIPTS } from "../../llm/playbook/scripts.ts";
import { Player } from "../../llm/playback/player.ts";
import { withSessions } from "../../llm/playback/sessions.ts";
import type { Recorder } from "../../llm/recording/recorder.ts";
import { createBaseUrlEnv, DUMMY_KEYS } from "../../core/client_env.ts";
import { reportProblem, type Service, type ServiceOptions } from "../../llm/service/service.ts";
import { readFirstChunk, replaceFile, tryStat } from "../../platform/files.ts";
import { listen } from "../../platform/listen.ts";
import { onSignal, SIGNALS } from "../../platform/on_signal.ts";
import { runtime } from "../../platform/runtime.ts";
import { watchFile } from "../../platform/watch_file.ts";
import type { Arguments, Command } from "../command.ts";
import { print, warn } from "../output.ts";
import { reload } from "../reload.ts";

export const command: Command = {
  help: `Usage: understudy serve [SCRIPT | PLAYBOOK] [--mcp FILE] [--mocks FILE] [--spy-file FILE] [OPTIONS]
       understudy serve --record OUT.yaml --upstream URL [--force] [OPTIONS]

Serves a scripted model on OpenAI's, Anthropic's and Gemini's APIs until Ctrl-C, or records a real one.

  PLAYBOOK          a YAML or JSON file, reloaded when it changes
  SCRIPT            ${Object.keys(SCRIPTS).join(", ").replace(" a2a", "\n                    a2a")} (default: final)
  --mcp FILE        also serve this fake MCP server, at /mcp
  --mocks FILE      also answer agents' hooks with these mocks, and print each agent's settings
  --spy-file FILE   append a line for each hook event
  --quiet           print no line for each request
  --port N          default: a free port
  --host H          default: 127.0.0.1
  --addr-file FILE  holds host:port for as long as the server answers
  --record FILE     relay each request to the upstream, and write its replies as a playbook
  --upstream URL    the real server
  --force           record over a file that exists`,
  options: {
    mcp: "value",
    mocks: "value",
    "spy-file": "value",
    quiet: "flag",
    port: "value",
    host: "value",
    "addr-file": "value",
    record: "value",
    upstream: "value",
    force: "flag",
  },
  operands: [0, 1, ""],

  async run(args) {
    args.requireOption("record", "upstream", "force");
    args.requireOption("upstream", "record");
    const [host, port] = [args.getValue("host")?.replace(/^\[|\]$/g, ""), args.getNumber("port", 0, 65535)];
    const addrFile = args.getValue("addr-file");
    if (addrFile && tryStat(addrFile)?.isFile && /\S\s+\S|^[{[]/.test(readFirstChunk(addrFile) ?? "")) {
      throwUsageError(`--addr-file ${quote(addrFile)} holds something that is no address: name another file`);
    }
    const quiet = args.has("quiet");
    const stop = Promise.withResolvers<number>();
    const options: ServiceOptions = {
      host,
      onExchange(exchange) {
        const { api, method, path, status, entry } = exchange;
        const entryLabel = entry ? ` ${api === "mcp" ? stripControlCharacters(truncate(entry, 200)) : entry}` : "";
        try {
          if (!quiet) print(`${method} ${truncate(path, 1000)} ${status}${entryLabel}`);
        } catch (error) {
          stop.reject(error);
        }
        reportProblem(exchange);
      },
    };
    const service =
      await (args.has("record")
        ? createRecordingService(args, options)
        : createPlaybackService(args.operands[0] ?? "final", options));
    const mcp = args.getValue("mcp");
    const handler = mcp ? await (await import("../serve_mcp.ts")).addMcpRoute(service, mcp, options) : service;
    const hooks = args.has("mocks") || args.has("spy-file") ? await import("../serve_hooks.ts") : undefined;
    const handlerWithHooks = hooks?.addHookRoutes(handler, {
      host,
      mocks: args.getValue("mocks"),
      spyFile: args.getValue("spy-file"),
      onError(reason): void {
        warn(`understudy: ${reason}`);
        if (service instanceof Player) service.addProblem(`the hook: ${reason}`);
      },
    });
    const { url, address } = await listen(handlerWithHooks ?? handler, { host, port });
    onSignal(stop.resolve);
    const env = Object.entries({ ...createBaseUrlEnv(url), ...service.recorder ? {} : DUMMY_KEYS });
    print(
      [
        `Listening on ${url}`,
        ...mcp ? [`MCP at ${url}/mcp`] : [],
        ...env.map(([name, value]) => `export ${name}=${value}`),
        ...hooks?.formatHookSettings(url) ?? [],
      ].join("\n"),
    );
    if (addrFile) replaceFile(addrFile, address, "the address file");
    const signal = await stop.promise.finally(() => {
      if (addrFile && readFirstChunk(addrFile) === address) runtime.remove(addrFile);
    });
    const { recorder } = service;
    if (!recorder) return 0;
    const saved = recorder.finish(signal === SIGNALS.SIGINT || signal === SIGNALS.SIGTERM);
    warn(`understudy: ${recorder.formatSummary()}`);
    return saved ? 0 : 3;
  },
};

type ModelService = Service & { recorder?: Recorder };

async function createPlaybackService(operand: string, options: ServiceOptions): Promise<ModelService> {
  const isScript = Object.hasOwn(SCRIPTS, operand) || /^[\w-]+$/.test(operand) && !tryStat(operand);
  if (isScript) return withSessions(await loadScript(operand), options);
  const path = operand.replace(/^file:/, "");
  const loading = loadScript(`file:${path}`).then((playbook) => withSessions(playbook, options));
  // Watching starts before the first load finishes, so that no edit is missed.
  const reloadPlaybook = (player: Player): unknown =>
    reload(path, "playbook", async () => player.load(await loadScript(`file:${path}`)));
  if (tryStat(path)?.isFile) watchFile(path, () => loading.then(reloadPlaybook, () => {}));
  return await loading;
}

async function createRecordingService(args: Arguments, options: ServiceOptions): Promise<ModelService> {
  if (args.operands.length > 0) throwUsageError("give a playbook or --record, not both");
  const { parseUpstream } = await import("../../llm/recording/upstream.ts");
  const { Recorder } = await import("../../llm/recording/recorder.ts");
  const { Relay } = await import("../../llm/recording/relay.ts");
  const upstream = parseUpstream(args.getValue("upstream")!);
  const recorder = new Recorder(args.getValue("record")!, {
    force: args.has("force"),
    onFailure: (reason) => warn(`understudy: ${reason}`),
  });
  return new Relay(upstream, recorder, options);
}
