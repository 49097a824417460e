import { asObject, asString } from "../../../json/coerce.ts";
import { filterObjects, type JsonObject } from "../../../json/json_object.ts";
import { formatCount, quote, truncate } from "../../../util/text.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import { checkTemperature, checkToolChoice, checkUniqueToolNames, throwValidationError } from "../vendor_rules.ts";
import { forEachObject } from "../wire.ts";
import { getProtoField, requiresThoughtSignature, toRepeatedField } from "./proto_json.ts";

/** Throws a `WireError` for a request that Google would refuse. */
export function checkContents(body: JsonObject, conversation: Conversation): void {
  const contents = filterObjects(toRepeatedField(body.contents)).map(({ role, parts }, i) => {
    const allParts = filterObjects(toRepeatedField(parts));
    const filterParts = (key: string): JsonObject[] => allParts.filter((part) => getProtoField(part, key));
    return {
      path: `contents[${i}]`,
      isModel: role === "model",
      calls: filterParts("functionCall"),
      results: filterParts("functionResponse"),
    };
  });
  const turnStart = contents.findLastIndex(({ isModel, results }) => !isModel && results.length === 0);
  // Consecutive contents with the role `model` are one turn.
  let calls: JsonObject[] = [];
  contents.forEach(({ path, isModel, results, ...content }, i) => {
    if (!isModel) {
      if (results.length !== calls.length && !(i === 0 && getProtoField(body, "cachedContent"))) {
        throwCountMismatch(path, results, calls);
      }
      return void (calls = []);
    }
    const [first] = calls.length === 0 ? content.calls : [];
    if (
      first && i > turnStart && requiresThoughtSignature(conversation.model) &&
      !getProtoField(first, "thoughtSignature")
    ) {
      throwValidationError(
        path,
        `has the call to ${getCallName(first)} without its thoughtSignature, which must come back with it`,
      );
    }
    calls.push(...content.calls);
  });
  if (calls.length > 0) throwCountMismatch("contents", [], calls);

  forEachObject(toRepeatedField(body.tools), "tools", (tool) => {
    const foreignKey = ["function", "name", "input_schema"].find((key) => key in tool);
    if (foreignKey) {
      throwValidationError(foreignKey, "is another API's field: here tools go under functionDeclarations");
    }
  });
  for (const { name } of conversation.tools) {
    if (!/^[a-zA-Z_][\w.:-]{0,127}$/.test(name)) {
      throwValidationError("tools", `has ${quote(name)}: a name is letters, digits, _ . : and -`);
    }
  }
  if (conversation.tools.length > 1) checkUniqueToolNames(conversation);
  const callingConfig = asObject(getProtoField(asObject(getProtoField(body, "toolConfig")), "functionCallingConfig"));
  for (const name of [getProtoField(callingConfig, "allowedFunctionNames")].flat()) {
    checkToolChoice(name, "allowedFunctionNames", conversation);
  }
  checkTemperature(asObject(getProtoField(body, "generationConfig")).temperature, "generationConfig.temperature", 2);
}

function getCallName(part: JsonObject): string | undefined {
  return asString(asObject(getProtoField(part, "functionCall")).name);
}

function throwCountMismatch(path: string, results: JsonObject[], calls: JsonObject[]): never {
  const callSummary = formatCount(calls.length, "call") +
    (calls.length > 0 ? `, to ${truncate(calls.map(getCallName).join(", "), 200)}` : "");
  throwValidationError(
    path,
    `has ${
      formatCount(results.length, "function response")
    } after a turn with ${callSummary}: there must be one for each`,
  );
}
