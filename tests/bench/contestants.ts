// Our builds and the peers, and how a comparison of them is printed.
import { REPLY } from "./inputs.ts";
import { figure, file, ROOT, row, SOURCE, which } from "./measure.ts";

export const BUILDS = ["dist/understudy", "dist/npm/cjs/main.js"];
export const [llmock, oneharness, wrk, binary, npm] = [
  "llmock",
  "oneharness",
  "wrk",
  ...BUILDS.map((path) => ROOT + path),
]
  .map(which);
export const US = {
  source: SOURCE,
  ...binary ? { binary: [binary] } : {},
  ...npm ? { node: ["node", `${ROOT}npm/cli.cjs`] } : {},
};
const COLUMNS = ["source", "binary", "node"];
// With this set, Node reads a bundle of certificates at each start, which would flatter every ratio to aimock.
Deno.env.delete("NODE_EXTRA_CA_CERTS");
export const playbook = file(
  "playbook.yaml",
  `match:\n  - when: { last_user: { contains: hello } }\n    content: ${REPLY}\n`,
);
export const mapValues = (map, change) =>
  Object.fromEntries(Object.entries(map).map(([name, value]) => [name, change(value)]));
export const atLeast = (least) => ({ shown: `≥ ${least}`, met: (score) => score >= least });
export const atMost = (most) => ({ shown: `≤ ${most}`, met: (score) => score <= most });

/** Prints a measure. `score` turns one of our figures into what the targets are about. `targets` go by column. */
export function report(measure, results, score, targets = {}) {
  const scores = COLUMNS.map((name) => results[name] === undefined ? NaN : score(results[name], name));
  const missed = COLUMNS.filter((name, i) =>
    targets[name] && !Number.isNaN(scores[i]) && !targets[name].met(scores[i])
  );
  row(
    measure,
    ...[...COLUMNS, "peer", "floor"].map((name) => figure(results[name])),
    scores.map(figure).join(" / "),
    COLUMNS.map((name) => targets[name]?.shown ?? "-").join(" / "),
    missed.join(", ") || "-",
  );
}

export const everywhere = (target) => Object.fromEntries(COLUMNS.map((name) => [name, target]));
