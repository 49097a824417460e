// `mcp --record` and `mcp --check`. The real server runs as the user, with no sandbox.
import { mapStrings } from "../json/map_strings.ts";
import { formatMebibytes, LIMITS } from "../util/limits.ts";
import { REDACTED } from "../util/redacted.ts";
import { isSecretName } from "../util/secret_names.ts";
import { formatCount, getErrorMessage, stripControlCharacters } from "../util/text.ts";
import { RecordingFile } from "../llm/recording/recording_file.ts";
import type { Backend } from "../mcp/backend.ts";
import { decodeBigIntegersInText } from "../mcp/big_integers.ts";
import { loadFake } from "../mcp/fake/load_fake.ts";
import { compareOffers } from "../mcp/real/compare_offers.ts";
import { connectReal, type RealBackend } from "../mcp/real/real_backend.ts";
import { createRecordingBackend } from "../mcp/real/recording_backend.ts";
import { locateProgram } from "../platform/find_program.ts";
import { onSignal } from "../platform/on_signal.ts";
import { runtime } from "../platform/runtime.ts";
import { createLauncher } from "../runner/server_launcher.ts";
import { Redactor } from "../reporters/redactor.ts";
import { print, warn } from "./output.ts";

/** Allows time for `npx` to download the server. */
const START_TIMEOUT_SECONDS = 120;
/** For this many results, a new file is saved before the client gets the result. Later saves are batched. */
const MAX_SYNCHRONOUS_SAVES = 32;

/** Compares a fake with a real server, and returns the exit status. */
export async function checkServer(path: string, command: string[]): Promise<number> {
  const fake = await loadFake(path);
  const real = await connectServer(command, createInterruptSignal());
  await real.close();
  const found = compareOffers(fake, real.catalog);
  const successMessage = `${path} agrees with the server, on ${
    formatCount(Object.keys(fake.tools ?? {}).length, "tool")
  }`;
  print(stripControlCharacters(found.map((line) => `${path}: ${line}`).join("\n") || successMessage));
  return found.length > 0 ? 1 : 0;
}

/** Proxies a real server until the client disconnects, saves its results as a fake, and returns the exit status. */
export async function recordServer(
  path: string,
  force: boolean,
  command: string[],
  serve: (backend: Backend, onRequest: (method: string) => void) => Promise<void>,
): Promise<number> {
  const file = new RecordingFile(path, force);
  const { redact } = createCommandRedactor(command);
  const signal = createInterruptSignal();
  const omissions = new Set<string>();
  const reportOmission = (description: string): void => {
    const line = stripControlCharacters(redact(`not recorded: ${description}`)).replace(/\s+/g, " ");
    if (omissions.size < omissions.add(line).size) warn(`understudy: ${line}`);
  };
  const real = await connectServer(command, signal, reportOmission);
  const termination = Promise.withResolvers<string | undefined>();
  let [changeCount, redactionCount] = [0, 0];
  let timer: ReturnType<typeof setTimeout> | undefined;
  const save = (): void => {
    clearTimeout(timer);
    timer = undefined;
    const data = decodeBigIntegersInText(file.serialize(mapStrings(backend.fake(), (text) => redact(text))));
    redactionCount = data.split(REDACTED).length - 1;
    // Most clients hide a server's stderr.
    const text = /\.json$/i.test(path) ? data : data + Array.from(omissions, (line) => `# ${line}\n`).join("");
    if (new TextEncoder().encode(text).length > LIMITS.fileBytes) {
      throw new Error(`the recording is larger than the limit of ${formatMebibytes(LIMITS.fileBytes)}`);
    }
    file.write(text);
  };
  const saveIfNewFile = (): void => {
    try {
      if (!file.existed && state !== "probed") save();
    } catch (error) {
      termination.resolve(getErrorMessage(error));
    }
  };
  const backend = createRecordingBackend(
    real,
    () => ++changeCount <= MAX_SYNCHRONOUS_SAVES ? saveIfNewFile() : timer ??= setTimeout(saveIfNewFile, 200),
    reportOmission,
  );
  // A client may first start a separate process only to discover its protocol. That one must not write the file.
  let state = "idle" as "idle" | "probed" | "used";
  const onRequest = (method: string): void => {
    if (state === "used") return;
    state = method === "server/discover" ? "probed" : "used";
    if (state === "used") saveIfNewFile();
  };
  signal.addEventListener("abort", () => termination.resolve(undefined));
  // The delay lets the client receive the error for a call that the server's exit interrupted.
  real.failed.then((reason) => setTimeout(() => termination.resolve(reason), 50));
  try {
    await Promise.race([serve(backend, onRequest), termination.promise]);
    const failure = await Promise.race([real.failed, termination.promise, undefined]);
    if (failure) saveIfNewFile();
    if (failure) throw new Error(redact(failure) + (file.existed ? `\n${path} is left as it was` : ""));
    if (state === "probed") return 0;
    save();
  } finally {
    await real.close();
  }
  warn(
    `understudy: recorded ${formatCount(Object.keys(backend.fake().tools ?? {}).length, "tool")} and ${
      formatCount(backend.resultCount, "answer")
    } in ${path}`,
  );
  if (redactionCount > 0) {
    warn(`understudy: a credential is written as ${REDACTED}, in ${formatCount(redactionCount, "place")}`);
  }
  return 0;
}

function createInterruptSignal(): AbortSignal {
  const stop = new AbortController();
  onSignal((status) => stop.abort(status));
  return stop.signal;
}

function connectServer(
  [program, ...args]: string[],
  signal: AbortSignal,
  onDropped?: (description: string) => void,
): Promise<RealBackend> {
  const spec = {
    command: [locateProgram(program), ...args],
    cwd: runtime.cwd(),
    env: runtime.allEnv(),
    id: crypto.randomUUID(),
  };
  return connectReal(program, createLauncher(spec), { signal, timeoutSeconds: START_TIMEOUT_SECONDS, onDropped });
}

/** Creates a redactor for the credentials in the environment and in `command`. */
function createCommandRedactor(command: readonly string[]): Redactor {
  const lines = [
    ...Object.entries(runtime.allEnv()).map(([name, value]) => `${name}=${value}`),
    ...command.map((word, i) => /^-[\w-]+$/.test(word) ? `${word}=${command[i + 1]}` : word),
  ];
  const assignments = [/^([\w-]+)(?:=|: *)(.{8,})/s, /^--?[\w-]+=([\w-]+)(?:=|: *)(.{8,})/s];
  const credentials = [/\b(?:Bearer|Basic) +(\S{8,})/i, /:\/\/[^\s:/@]*:([^\s/@]{8,})@/];
  const found = lines.flatMap((line) => [
    ...assignments.map((pattern) => pattern.exec(line)).flatMap((match) =>
      match && isSecretName(match[1]) ? match[2] : []
    ),
    ...credentials.flatMap((pattern) => pattern.exec(line)?.[1] ?? []),
  ]);
  return new Redactor(Object.fromEntries(found.entries()));
}
