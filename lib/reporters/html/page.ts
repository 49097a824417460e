import script from "./page.js" with { type: "text" };
import style from "./page.css" with { type: "text" };
import { type CaseResult, hasFailed } from "../case_result.ts";
import { formatSummaryLine } from "../terminal.ts";
import { renderGrid } from "./grid.ts";
import { Markup, markup } from "./markup.ts";
import { renderRunDetails } from "./run_details.ts";
import { packRequests } from "./request_data.ts";

const ORDER = { error: 0, failed: 0, skipped: 1, passed: 2 };

/** The HTML report: one file that loads nothing, with the failures first. */
export function formatHtmlReport(all: readonly CaseResult[]): string {
  const results = all.toSorted((a, b) => ORDER[a.status] - ORDER[b.status]);
  const nonce = crypto.randomUUID();
  const data = JSON.stringify(packRequests(results)).replaceAll("<", "\\u003c");
  const totals = formatSummaryLine(results);
  return markup`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${totals} · Understudy</title>
<style nonce="${nonce}">${new Markup(style)}</style>
<header>
<h1>Understudy <span class="${results.some(hasFailed) ? "bad" : "dim"}">${totals}</span></h1>
<output id="found" for="search"></output>
<input id="search" type="search" aria-label="Search" placeholder="Search runs and what the model was sent (/)">
</header>
<nav aria-label="Cases by agents">${renderGrid(results)}</nav>
<main>${results.map((result, i) => renderRunDetails(result, i, i === 0 && hasFailed(result)))}</main>
<script id="sent" type="application/json">${new Markup(data)}</script>
<script nonce="${nonce}" type="module">${new Markup(script)}</script>
</html>`.source;
}
