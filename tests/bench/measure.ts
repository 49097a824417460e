// Stopwatches and process handling for the benchmarks.
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../../", import.meta.url));
export const SOURCE = [Deno.execPath(), "run", "-A", `${ROOT}cli.ts`];
export const scratch = Deno.makeTempDirSync({ prefix: "understudy-bench-" });
addEventListener("unload", () => Deno.removeSync(scratch, { recursive: true }));

export function file(name, content) {
  Deno.writeTextFileSync(`${scratch}/${name}`, typeof content === "string" ? content : JSON.stringify(content));
  return `${scratch}/${name}`;
}

export function which(name) {
  return [name.includes("/") ? "" : Deno.env.get("PATH").split(":")].flat().map((folder) =>
    folder ? `${folder}/${name}` : name
  )
    .find((path) => {
      try {
        return Deno.statSync(path).isFile;
      } catch {
        return false;
      }
    });
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The median milliseconds of each job. Jobs take turns, so that a busy moment hits them alike. */
export async function race(jobs, rounds) {
  const times = Object.fromEntries(Object.keys(jobs).map((name) => [name, []]));
  for (let round = -1; round < rounds; round++) {
    for (const [name, job] of Object.entries(jobs)) {
      const start = performance.now();
      const own = await job();
      if (round >= 0) times[name].push(own?.ms ?? performance.now() - start);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, values]) => [name, median(values)]));
}

/** Runs a program to its end and gives its stdout. A failure is never timed as a result. */
export async function exec([program, ...args], input = "") {
  const child = new Deno.Command(program, { args, stdin: "piped", stdout: "piped", stderr: "piped" }).spawn();
  const written = new Blob([input]).stream().pipeTo(child.stdin).catch(() => {});
  const { code, stdout, stderr } = await child.output();
  await written;
  const [out, err] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  if (code !== 0) throw new Error(`${program} ${args.join(" ")} exited ${code}: ${err}${out}`);
  return out;
}

export async function post(url, body) {
  const response = await fetch(url, { method: "POST", body, headers: { "content-type": "application/json" } });
  const text = await response.text();
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${text.slice(0, 300)}`);
  return text;
}

/** Starts a server on a free loopback port, given as `--port`, and waits until it accepts a connection. */
export async function startServer([program, ...args]) {
  const probe = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const { port } = probe.addr;
  probe.close();
  const start = performance.now();
  const child = new Deno.Command(program, { args: [...args, "--port", String(port)], stdout: "null", stderr: "null" })
    .spawn();
  const stop = async (signal = "SIGKILL") => {
    child.kill(signal);
    return await child.status;
  };
  while (!await Deno.connect({ hostname: "127.0.0.1", port }).then((socket) => (socket.close(), true), () => false)) {
    if (performance.now() - start > 20_000) throw new Error(`${program} did not start`, { cause: await stop() });
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 0.5);
  }
  const megabytes = (field) =>
    +new RegExp(`${field}:\\s*(\\d+)`).exec(Deno.readTextFileSync(`/proc/${child.pid}/status`))[1] / 1024;
  return {
    url: `http://127.0.0.1:${port}`,
    start,
    stop,
    peak: () => megabytes("VmHWM"),
    memory: () => megabytes("VmRSS"),
    [Symbol.asyncDispose]: stop,
  };
}

/** Loads a URL with wrk for some seconds. Each request differs from the last in the place of NONCE. */
export async function load(url, body, seconds, headers = {}) {
  const fields = Object.entries({ "content-type": "application/json", ...headers }).map(([name, value]) =>
    `["${name}"] = "${value}"`
  );
  const script = file(
    "load.lua",
    `
    local before, after = io.open(${JSON.stringify(file("body.json", body))}):read("*a"):match("^(.*)NONCE(.*)$")
    local requests, n = {}, 0
    init = function()
      for i = 1, 64 do requests[i] = wrk.format("POST", nil, { ${fields.join(", ")} }, before .. i .. after) end
    end
    request = function() n = n % 64 + 1; return requests[n] end`,
  );
  const out = await exec(["wrk", "-t1", "-c16", `-d${seconds}s`, "-s", script, url]);
  if (/Non-2xx|Socket errors/.test(out)) throw new Error(`requests to ${url} failed:\n${out}`);
  return { rate: +/Requests\/sec:\s*([\d.]+)/.exec(out)[1], requests: +/(\d+) requests in/.exec(out)[1] };
}

export const figure = (value) =>
  value === undefined || Number.isNaN(value)
    ? "-"
    : value >= 100
    ? Math.round(value).toLocaleString("en")
    : value.toPrecision(value < 1 ? 2 : 3);

export function row(...cells) {
  console.log(`| ${cells.join(" | ")} |`);
}

export function heading(...cells) {
  console.log();
  row(...cells);
  row(...cells.map(() => "---"));
}
