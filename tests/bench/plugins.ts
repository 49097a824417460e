// The cost of each further case with an installed plugin, against the same plugin in place.
import { cpSync } from "node:fs";
import { figure, file, heading, median, row, scratch } from "./measure.ts";
import { createClaudeRunner, RELEASE_KIT } from "./table.ts";

const ROUND_COUNT = Number(Deno.env.get("BENCH_ROUNDS") ?? 21);
const LARGE_FILE_COUNT = 1000;

export async function comparePlugins() {
  const createRun = await createClaudeRunner();
  if (!createRun) return;
  const large = `${scratch}/large-kit`;
  cpSync(RELEASE_KIT, large, { recursive: true });
  for (let index = 0; index < LARGE_FILE_COUNT; index++) file(`large-kit/module-${index}.js`, `// ${index}\n`);
  heading("Measure", "Installed", "In place", "Ratio", "Target");
  for (const [label, path] of [["A plugin", RELEASE_KIT], ["A plugin of 1,000 files", large]]) {
    // The variants alternate in one invocation. The first pair warms up the worker.
    const cases = Array.from(
      { length: 2 * (ROUND_COUNT + 1) },
      (_, index) =>
        file(`plugin-${String(index).padStart(4, "0")}.json`, {
          plugins: [{ path, install: index % 2 === 0 }],
          steps: [{ user: "Go." }, { shell: "true" }],
        }),
    );
    const { results } = JSON.parse(await createRun(cases, "--jobs", "1", "--format", "json")());
    const [installed, inPlace] = [0, 1].map((parity) =>
      median(results.slice(2).filter((_, index) => index % 2 === parity).map(({ duration_ms }) => duration_ms))
    );
    row(`${label}, each further case, ms`, figure(installed), figure(inPlace), figure(installed / inPlace), "≤ 1.2");
  }
}
