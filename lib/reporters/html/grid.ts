import type { CaseResult } from "../case_result.ts";
import { getPassRate } from "../rates.ts";
import { type Markup, markup } from "./markup.ts";
import { STATUS_LABELS } from "./run_details.ts";

/** A table of cases by agents, in the order of `results`. Each cell leads to its first run. */
export function renderGrid(results: readonly CaseResult[]): Markup {
  const ids = new Map(results.map((result, i) => [result, i]));
  const agents = [...Map.groupBy(results, ({ agent }) => agent)].sort(([a], [b]) => a < b ? -1 : 1);
  const headers = agents.map(([agent, runs]) => {
    const versions = [...new Set(runs.flatMap(({ agent_version }) => agent_version ?? []))];
    return markup`<th scope="col">${agent}<small>${versions.join(", ")}</small></th>`;
  });
  const renderCell = (runs: CaseResult[]): Markup => {
    if (runs.length === 0) return markup`<td></td>`;
    const [first, { passed, runs: runCount }] = [runs[0], getPassRate(runs)];
    const text = runs.length > 1 ? `${passed}/${runCount}` : STATUS_LABELS[first.status];
    const label = `${first.name} on ${first.agent}: ${text}`;
    return markup`<td><a class="badge ${first.status}" href="#run-${
      ids.get(first)
    }" aria-label="${label}">${text}</a></td>`;
  };
  const rows = Array.from(Map.groupBy(results, ({ file }) => file), ([file, runs]) => {
    const cells = agents.map(([name]) => renderCell(runs.filter(({ agent }) => agent === name)));
    return markup`<tr><th scope="row">${runs[0].name}<small>${file}</small></th>${cells}</tr>`;
  });
  return markup`<table><thead><tr><th scope="col">Case</th>${headers}</tr></thead><tbody>${rows}</tbody></table>`;
}
