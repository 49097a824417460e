import { asObject } from "../../json/coerce.ts";
import type { JsonObject } from "../../json/json_object.ts";
import { mapStrings } from "../../json/map_strings.ts";
import { toSortedJson } from "../../json/to_json.ts";
import type { Conversation, Message } from "./conversation.ts";
import { fingerprint } from "./fingerprint.ts";
import type { ConversationPosition } from "./position.ts";

/** The values that a playbook's text conditions test, by condition name. They are computed lazily and cached. */
export class RequestFields {
  #tools?: string[];
  #system?: string[];
  #prompt?: string[];
  #messages?: string[];
  #settings?: string[];
  readonly #lastMessage: Message | undefined;

  /** The kind of an agent's internal request. Set only by `understudy run`. */
  readonly aside: string[];

  /** `isPrefilled` means that the last model message is a prefix of the reply, written by the client. */
  constructor(readonly conversation: Conversation, position?: ConversationPosition, isPrefilled = false) {
    this.aside = position?.aside ? [position.aside.kind] : [];
    if (position?.prompt !== undefined) this.#prompt = [position.prompt];
    this.#lastMessage = conversation.messages.findLast(({ role }) =>
      role !== "system" && role !== "aside" && !(isPrefilled && role === "model")
    );
  }

  get model(): string[] {
    return [this.conversation.model];
  }

  get has_tool(): string[] {
    return this.#tools ??= this.conversation.tools.map(({ name }) => name);
  }

  get system(): string[] {
    if (this.#system) return this.#system;
    const texts = this.conversation.messages.filter(({ role }) => role === "system").map(({ text }) => text);
    return this.#system = texts.length > 0 ? [texts.join("\n")] : [];
  }

  get last_user(): string[] {
    return this.#lastMessage?.role === "user" ? [this.#lastMessage.text] : [];
  }

  get last_tool_result(): string[] {
    return this.#lastMessage?.role === "tool" ? [this.#lastMessage.text] : [];
  }

  get prompt(): string[] {
    if (this.#prompt) return this.#prompt;
    let firstPrompt: Message | undefined;
    for (const message of this.conversation.messages) {
      if (message.role === "user") firstPrompt = message;
      else if (message.role === "model" && firstPrompt) break;
    }
    return this.#prompt = firstPrompt ? [firstPrompt.lastPart ?? firstPrompt.text] : [];
  }

  get setting(): string[] {
    return this.#settings ??= listSettings(this.conversation.body ?? {});
  }

  get any_message(): string[] {
    return this.#messages ??= this.conversation.messages
      .filter(({ role }) => role !== "model" && role !== "system").map(({ text }) => text);
  }
}

const TRANSCRIPT_KEYS = /^(messages|input|contents)$/;
const NON_SETTING_KEYS =
  /^(model|system.*|instructions|tools|stream.*|metadata|user|previous_response_id|.*(key|servers|sources|identifier))$/i;
const MEDIA_KEYS = /^(data|url|image_url|file_?(id|data|uri|url))$/i;

/** Lists each setting as `NAME=JSON`, and a digest of the transcript's images and files as `media=DIGEST`. */
function listSettings(body: JsonObject): string[] {
  const media: string[] = [];
  const settings = Object.entries({ ...body, generationConfig: undefined, ...asObject(body.generationConfig) })
    .flatMap(([name, value]) => {
      if (!TRANSCRIPT_KEYS.test(name)) {
        return value == null || NON_SETTING_KEYS.test(name) ? [] : `${name}=${toSortedJson(value)}`;
      }
      mapStrings(value, (text, path) => (MEDIA_KEYS.test(path.at(-1) ?? "") && media.push(text), text));
      return [];
    });
  return media.length > 0 ? [...settings, `media=${fingerprint(new TextEncoder().encode(media.join()))}`] : settings;
}
