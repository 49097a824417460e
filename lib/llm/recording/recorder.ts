import { formatMebibytes, LIMITS } from "../../util/limits.ts";
import { PLACEHOLDER_PATTERN, WORKSPACE_PLACEHOLDER } from "../../config/placeholders.ts";
import { REDACTED } from "../../util/redacted.ts";
import { createReplacer } from "../../util/create_replacer.ts";
import { formatCount, getErrorMessage } from "../../util/text.ts";
import type { EmbeddingInput } from "../providers/api.ts";
import { packVector } from "../providers/embeddings.ts";
import { parseBaseId } from "../providers/openai/responses.ts";
import { throwUnrecordable, WireError } from "../providers/wire.ts";
import { asString } from "../../json/coerce.ts";
import { computeProgress, type Conversation, type Message } from "../conversation/conversation.ts";
import { RequestFields } from "../conversation/request_fields.ts";
import type { ConversationPosition } from "../conversation/position.ts";
import type { Reply } from "../conversation/reply.ts";
import { type ScriptedEmbedding, TEXT_CONDITIONS, type Turn } from "../playbook/playbook.ts";
import { getLastUserMessage } from "../playback/check_reply.ts";
import { RecordingFile } from "./recording_file.ts";
import { type RecordedReply, toPlaybook } from "./to_playbook.ts";
import { toTurn } from "./to_turn.ts";

/** Up to this many replies, a new file is written before the client has each. */
const MAX_IMMEDIATE_WRITES = 32;

/** After that, the next write waits this many times as long as the last took, so that writing's share of the time is constant. */
const WRITE_BACKOFF_FACTOR = 10;

const REPEATS_CREDENTIAL = "text that repeats the client's credential";

/** How to record. */
export interface RecorderOptions {
  /** Replace a file that exists. */
  force: boolean;
  /** Called for each response that cannot be recorded. */
  onFailure?(cause: string): void;
}

/** Writes a real model's replies as a playbook. A new file is kept up to date, and an old one is replaced at the end. */
export class Recorder {
  /** What could not be recorded. */
  readonly failures: string[] = [];
  readonly #file: RecordingFile;
  readonly #recorded = new Set<RecordedReply>();
  /** By model, size and input. */
  readonly #embeddings = new Map<string, ScriptedEmbedding>();
  /** The steps of conversations that were asked for and have had no reply since. */
  readonly #unanswered = new Set<string>();
  /** The conversation that the id of each response, or of each stored conversation, stands for. */
  readonly #responses = new Map<string, { messages: Message[]; turn: Turn }>();
  /** One copy of each text, since every request repeats those before it. */
  readonly #texts = new Map<string, string>();
  /** The client's credentials. */
  #secrets: ReadonlySet<string> = new Set();
  #isUnderRun = false;
  #toPortableText = (text: string): string => text;
  #normalizeToolName?: (name: string) => string;
  #timer?: ReturnType<typeof setTimeout>;
  #writeDelayMs = 0;
  #writtenReplyCount = 0;
  #writtenVectorCount = 0;
  #isFull = false;
  /** Why the old file was left as it was. */
  #skipReason?: string;

  constructor(path: string, readonly options: RecorderOptions) {
    this.#file = new RecordingFile(path, options.force);
  }

  /** Describes the file's contents, after `finish`. */
  formatSummary(): string {
    const { path } = this.#file;
    if (this.#skipReason) {
      return `${path} is left as it was, since ${this.#skipReason}: delete it to record regardless`;
    }
    const lost = this.failures.length > 0
      ? `, but ${formatCount(this.failures.length, "answer")} could not be recorded`
      : "";
    if (this.#writtenReplyCount + this.#writtenVectorCount === 0) return `nothing was written to ${path}${lost}`;
    const cut = this.#unanswered.size > 0
      ? `; it stops short, since ${formatCount(this.#unanswered.size, "request")} got no reply`
      : "";
    const hides = this.#isUnderRun &&
      [...this.#recorded.values()].some(({ signature }) => signature.includes(REDACTED));
    const hidden = hides ? `; part of a secret is written as ${REDACTED}, and will replay so` : "";
    const vectors = this.#writtenVectorCount > 0 ? ` and ${formatCount(this.#writtenVectorCount, "embedding")}` : "";
    return `recorded ${
      formatCount(this.#writtenReplyCount, "reply", "replies")
    }${vectors} in ${path}${lost}${cut}${hidden}`;
  }

  /**
   * Records an agent under `run`: the path `workspace` becomes a placeholder, and tool calls become portable. The run's
   * directory `root` is written as the workspace's parent. `replacements` apply with those, and `transform` after them.
   */
  useRun(
    { workspace, root }: { workspace: string; root: string },
    replacements: (readonly [from: string, to: string])[],
    transform: (text: string) => string,
    normalizeToolName: (name: string) => string,
  ): void {
    this.#normalizeToolName = normalizeToolName;
    this.#isUnderRun = true;
    const replace = createReplacer([
      ...replacements,
      [`${root}/workspace`, WORKSPACE_PLACEHOLDER],
      [root, `${WORKSPACE_PLACEHOLDER}/..`],
    ]);
    // A path such as /app is also a part of unrelated ones, such as src/app and /apple.
    const ownPath = new RegExp(String.raw`(?<=^|[^\w.~}-]|\\[nrt])${RegExp.escape(workspace)}(?![\w-]|\.\w)`, "g");
    this.#toPortableText = (text) => transform(replace(text).replace(ownPath, WORKSPACE_PLACEHOLDER));
  }

  /** Registers a request that is pending at the upstream. */
  expect(conversation: Conversation): void {
    this.#unanswered.add(getStepKey(conversation));
  }

  /** Adds a reply. If it throws, the recording is as it was. */
  add(
    api: string,
    conversation: Conversation,
    reply: Reply,
    secrets: ReadonlySet<string>,
    position?: ConversationPosition,
  ): void {
    if (this.#isFull) throwUnrecordable(`more than ${formatMebibytes(LIMITS.fileBytes)}`);
    const { previous, storedConversationId } = conversation;
    const earlier = this.#responses.get(previous ?? storedConversationId!);
    const messages = [...earlier?.messages ?? [], ...conversation.messages];
    const facts = new RequestFields({ ...conversation, messages }, position);
    const tools = this.#isUnderRun ? conversation.tools : [];
    // Each agent CLI wraps results in its own way, so a pointer would be valid for only one.
    const written = toTurn(reply, {
      api,
      tools,
      messages: position ? [] : messages,
      transformText: this.#toPortableText,
      normalizeToolName: this.#normalizeToolName,
    });
    const [placeholder] = JSON.stringify(reply).match(PLACEHOLDER_PATTERN) ?? [];
    if (placeholder) throwUnrecordable(`the text ${placeholder}, which replay would fill in`);
    const signature = JSON.stringify({ ...written, usage: undefined });
    if ([...secrets].some((secret) => signature.includes(secret))) throwUnrecordable(REPEATS_CREDENTIAL);
    this.#secrets = secrets;
    const asked = position ? position.userInput : getLastUserMessage(conversation.messages);
    const turn = { ...asked !== undefined && { asked: this.#toComparableText(asked) }, ...written };
    const known = TEXT_CONDITIONS.map((name) => [name, facts[name].map((text) => this.#internText(text))]);
    this.#recorded.add({
      fields: Object.fromEntries(known),
      index: (position?.progress ?? computeProgress(messages)).replies,
      turn,
      signature,
      previousResponseId: earlier ? undefined : previous,
    });
    if (earlier && previous !== undefined && !parseBaseId(previous)) earlier.turn.response_id = previous;
    for (const id of [reply.responseId, storedConversationId]) {
      if (id) this.#responses.set(id, { messages: this.#createHistory(messages), turn });
    }
    this.#unanswered.delete(getStepKey(conversation));
    this.#scheduleSave();
  }

  /** Adds the vectors that a real server gave. */
  addEmbeddings(inputs: readonly EmbeddingInput[], vectors: readonly unknown[], secrets: ReadonlySet<string>): void {
    if (vectors.length !== inputs.length) {
      throw new WireError(`${inputs.length} inputs got ${formatCount(vectors.length, "vector")}`);
    }
    this.#secrets = secrets;
    inputs.forEach(({ model, input, dimensions }, i) => {
      const vector = asString(vectors[i]) ?? packVector(vectors[i] as number[]);
      this.#embeddings.set(`${model} ${dimensions} ${input}`, {
        input: this.#toComparableText(String(input)),
        model,
        vector,
      });
    });
    this.#scheduleSave();
  }

  #scheduleSave(): void {
    if (this.#file.existed) return;
    if (this.#recorded.size + this.#embeddings.size <= MAX_IMMEDIATE_WRITES) this.#save();
    else this.#timer ??= setTimeout(() => this.#save(), this.#writeDelayMs);
  }

  /** Ends the recording, and says whether all of it is in the file. Only a whole one that `passed` replaces an old file. */
  finish(passed = true): boolean {
    if (!this.#file.existed) {
      if (this.#timer !== undefined) this.#save();
      return this.failures.length === 0;
    }
    const text = this.#serialize();
    this.#skipReason = this.failures.length > 0
      ? `${formatCount(this.failures.length, "answer")} could not be recorded`
      : !passed
      ? this.#isUnderRun ? "the run did not pass" : "it was not stopped with Ctrl-C or SIGTERM"
      : this.#unanswered.size > 0
      ? `${formatCount(this.#unanswered.size, "request")} got no reply`
      : undefined;
    if (!this.#skipReason) this.#write(text);
    return !this.#skipReason && this.failures.length === 0;
  }

  /** Registers that a response was relayed and is not in the file. */
  fail(cause: string): void {
    this.failures.push(`the recording failed: ${cause}`);
    this.options.onFailure?.(this.failures.at(-1)!);
  }

  #save(): void {
    const start = performance.now();
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#write(this.#serialize());
    this.#writeDelayMs = WRITE_BACKOFF_FACTOR * (performance.now() - start);
  }

  #write(text: string | undefined): void {
    try {
      if (text === undefined) return;
      this.#file.write(text);
      this.#writtenReplyCount = this.#recorded.size;
      this.#writtenVectorCount = this.#embeddings.size;
    } catch (error) {
      this.fail(getErrorMessage(error));
    }
  }

  /** The file's text, if there is anything to write. Entries beyond the size limit are dropped, which is a failure. */
  #serialize(): string | undefined {
    while (this.#recorded.size + this.#embeddings.size > 0) {
      const embeddings = [...this.#embeddings.values()];
      const text = this.#file.serialize({
        ...toPlaybook([...this.#recorded]),
        ...embeddings.length > 0 && { embeddings },
      });
      let excess = new TextEncoder().encode(text).length - LIMITS.fileBytes;
      if (excess <= 0) return text;
      this.#isFull = true;
      // Drops the latest entries, until about `excess` bytes are removed.
      for (const [key, { input, vector }] of [...this.#embeddings].reverse()) {
        if (excess > 0 && this.#embeddings.delete(key)) excess -= input.length + vector.length;
      }
      for (const item of [...this.#recorded].reverse()) {
        if (excess > 0 && this.#recorded.delete(item)) excess -= JSON.stringify(item.turn).length;
      }
      this.fail(`a playbook cannot hold more than ${formatMebibytes(LIMITS.fileBytes)}`);
    }
  }

  /** The transcript that the next request continues. */
  #createHistory(messages: readonly Message[]): Message[] {
    const kept = messages.filter(({ instructions }) => !instructions).map(({ role, text, lastPart }) => ({
      role,
      text: this.#internText(text),
      lastPart: lastPart && this.#internText(lastPart),
    }));
    return [...kept, { role: "model", text: "" }];
  }

  /** A text that replay compares in full. A part that replay cannot restore becomes a wildcard. */
  #toComparableText(text: string): string {
    return this.#internText(text.replace(PLACEHOLDER_PATTERN, REDACTED)).replaceAll(
      `${WORKSPACE_PLACEHOLDER}/..`,
      REDACTED,
    );
  }

  #internText(text: string): string {
    if (!this.#texts.has(text)) this.#texts.set(text, this.#toPortableText(text));
    return [...this.#secrets].reduce((kept, secret) => kept.replaceAll(secret, REDACTED), this.#texts.get(text)!);
  }
}

/** A key for a request's position in its conversation. A retry has the same one, even with other settings. */
function getStepKey(conversation: Conversation): string {
  const { previous, messages } = conversation;
  return `${previous} ${computeProgress(messages).replies} ${new RequestFields(conversation).prompt[0]}`;
}
