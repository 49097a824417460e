import type { ResolvedCase } from "../case/resolve_case.ts";
import { DUMMY_KEY } from "../core/client_env.ts";
import { Player } from "../llm/playback/player.ts";
import { createClientContext } from "../llm/portable/client_context.ts";
import { Relay } from "../llm/recording/relay.ts";
import type { ServiceOptions } from "../llm/service/service.ts";
import type { HttpHandler } from "../platform/http_types.ts";
import { createExchangeWriter, isModelRequest } from "../trace/model_exchanges.ts";
import { LIMITS } from "../util/limits.ts";
import { ConversationTracker } from "./conversation_tracker.ts";
import type { EndpointContext } from "./endpoints.ts";
import type { Run } from "./run_agent.ts";
import type { RunEnvironment } from "./run_environment.ts";

/** The model of a run: the playbook of `resolved`, or a relay to the upstream. It appends each exchange to the trace. */
export function createModel(
  { agent, upstream, recorder, keys, secrets, bodies }: Run,
  resolved: ResolvedCase,
  environment: RunEnvironment,
  { trace, mcpNames }: EndpointContext,
): HttpHandler {
  const getUserTurns = (): string[] => trace.list("user_turn").map(({ text }) => text);
  const tracker = agent.conversation &&
    new ConversationTracker(agent.conversation, getUserTurns, resolved.compiled?.turnOffsets);
  const writeExchange = createExchangeWriter(trace, mcpNames, (result) => {
    // An agent names the file at the end of the result's first line, and removes its temporary files when it exits.
    const [line] = result.split("\n", 1);
    const index = line.indexOf(` ${environment.home}/tmp/`);
    const path = line.slice(index + 1);
    const text = index >= 0 && environment.readFile(path);
    return text ? [path, text] : undefined;
  });
  const options: ServiceOptions = {
    position: tracker?.resolvePosition,
    // With a budget the journal grows on demand. Allocating all of it would cost each case a garbage collection.
    journalBudget: { availableBytes: LIMITS.journalBytes },
    onExchange(exchange): void {
      tracker?.recordReply(exchange);
      if (!isModelRequest(exchange)) return;
      writeExchange(exchange);
      bodies?.add(exchange.conversation?.body);
    },
  };
  if (upstream === undefined) {
    return new Player(resolved.playbook!, options, {
      ...createClientContext(environment.workspace),
      home: environment.home,
      readFile: environment.readFile,
      normalizeToolName: mcpNames.normalize,
      profile: agent.tools,
    });
  }
  const dummies = keys.map(({ dummy }) => [dummy, DUMMY_KEY] as const);
  recorder?.useRun(
    environment,
    [...secrets.getReplacements(), ...dummies],
    secrets.redactFragments,
    mcpNames.normalize,
  );
  return new Relay(upstream, recorder, { ...options, keys, fetch: environment.fetch });
}
