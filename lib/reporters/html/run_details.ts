import { formatCount, stripControlCharacters, truncate } from "../../util/text.ts";
import { describeCall } from "../../mocks/evals/describe_records.ts";
import { describeOutcome } from "../../trace/run_record.ts";
import type { CheckResult } from "../../evaluation/evaluator.ts";
import type { TimelineEvent } from "../timeline.ts";
import type { FileChange } from "../../workspace/changes.ts";
import type { CaseResult } from "../case_result.ts";
import { formatComponentStatus, IGNORED_LABEL, type ReportedComponent } from "../components.ts";
import { UNSANDBOXED_LABEL } from "../terminal.ts";
import { formatRunName } from "../rates.ts";
import { formatTimelineLines } from "../timeline_lines.ts";
import { type Content, type Markup, markup } from "./markup.ts";

/** A label for each status, so that colour is never the only indicator. */
export const STATUS_LABELS = { passed: "pass", failed: "fail", error: "error", skipped: "skip" } as const;

/** The limit for one text. Request bodies are never truncated. */
const MAX_TEXT_LENGTH = 20_000;
const MAX_FILES = 1000;
const TAG_CLASSES: Record<string, string> = { ran: "passed", ok: "passed", mocked: "mocked", blocked: "blocked" };
const COMPONENT_CLASSES: Record<string, string> = { loaded: "passed", dropped: "failed" };

/** One run as a collapsible element. `index` is its position in the page. */
export function renderRunDetails(result: CaseResult, index: number, open: boolean): Markup {
  const { status, agent, file, duration_ms, sandbox, problems, hints, evals, timeline, attachments } = result;
  const cause = problems[0]?.summary ?? evals.find(({ status }) => status === "failed")?.label;
  const facts = [agent, `${(duration_ms / 1000).toFixed(1)} s`, ...sandbox ? [] : [UNSANDBOXED_LABEL]].join(" · ");
  const changes = attachments?.changes ?? [];
  const more = changes.length > MAX_FILES &&
    markup`<p>and ${formatCount(changes.length - MAX_FILES, "more file")}</p>`;
  const sections = [
    renderSection(
      "Problems",
      [...problems.map(({ summary }) => summary), ...hints.map((hint) => `Hint: ${hint}`)].map((text) =>
        renderBlock(text, "problem")
      ),
    ),
    renderSection(
      "Checks",
      evals.toSorted((a, b) => +(b.status === "failed") - +(a.status === "failed")).map(renderCheck),
    ),
    renderSection("Conversation", renderConversation(timeline)),
    renderSection("Set-up", renderComponents(result.components)),
    renderSection("Changed files", changes.slice(0, MAX_FILES).map(renderChangedFile)),
    more,
    ...(["stderr", "stdout"] as const).map((name) =>
      renderSection(`The agent's ${name}`, result[name].trim() ? [renderBlock(truncateStart(result[name]))] : [])
    ),
    renderSection("Rerun", [renderBlock(result.rerun)]),
  ];
  const title = markup`${renderBadge(status)} <b>${formatRunName(result)}</b> <span class="dim">${facts}</span>`;
  return markup`<details class="run" id="run-${index}"${open && markup` open`}><summary>${title}${
    cause && markup`<span class="cause">${truncate(cause, 200)}</span>`
  }</summary><div class="inside"><p class="dim">${file}${
    result.kept && `, kept in ${result.kept}`
  }</p>${sections}</div></details>`;
}

function renderSection(title: string, items: Markup[]): Content {
  return items.length > 0 && markup`<h3>${title}</h3>${items}`;
}

function renderBadge(status: keyof typeof STATUS_LABELS): Markup {
  return markup`<span class="badge ${status}">${STATUS_LABELS[status]}</span>`;
}

function renderBlock(text: string, kind = ""): Markup {
  return markup`<pre class="${kind}">${truncate(text.trimEnd(), MAX_TEXT_LENGTH)}</pre>`;
}

function truncateStart(text: string): string {
  return text.length < MAX_TEXT_LENGTH ? text : `…${text.slice(1 - MAX_TEXT_LENGTH)}`;
}

function renderRow(label: Content, ...content: Content[]): Markup {
  return markup`<div class="row"><div class="label">${label}</div><div>${content}</div></div>`;
}

function renderCheck({ status, line, label, summary, details, caveat }: CheckResult): Markup {
  const text = markup`<span class="dim">line ${line}</span> <code>${label}</code>: ${summary}${
    caveat && markup` <span class="dim">(${caveat})</span>`
  }`;
  return renderRow(renderBadge(status), text, details.length > 0 && renderBlock(details.join("\n")));
}

/** The list is collapsed unless it has a component that was dropped, not tested or ignored by git. */
function renderComponents(components: readonly ReportedComponent[]): Markup[] {
  if (components.length === 0) return [];
  const counts = Array.from(
    Map.groupBy(components, formatComponentStatus),
    ([status, group]) => `${group.length} ${status}`,
  );
  const rows = components.map((component) => {
    const { id, status, file, line, reason, git_ignored } = component;
    const notes = [`${file}:${line}`, git_ignored && IGNORED_LABEL, reason].filter(Boolean);
    return renderRow(
      markup`<span class="tag ${COMPONENT_CLASSES[status] ?? "skipped"}">${formatComponentStatus(component)}</span>`,
      markup`<code>${id}</code><div class="dim">${notes.join(" · ")}</div>`,
    );
  });
  const open = components.some(({ status, git_ignored }) =>
    status === "dropped" || status === "not_tested" || git_ignored
  );
  return [markup`<details${open && markup` open`}><summary>${counts.join(", ")}</summary>${rows}</details>`];
}

function renderConversation(timeline: readonly TimelineEvent[]): Markup[] {
  let requests = 0;
  return timeline.map((item) => {
    if (item.kind === "user") return renderRow("user", renderBlock(item.text, "said"));
    if (item.kind === "call") return renderCall(item);
    if (item.kind === "hook") {
      const { event, status, output } = item;
      return renderRow(
        "hook",
        markup`<code>${event}</code> ${renderTag(status)}`,
        output?.trim() && renderBlock(output),
      );
    }
    const sent =
      markup`<details class="sent" data-request="${requests++}"><summary>Request ${requests}: what it was sent</summary></details>`;
    if (item.kind === "failure") {
      return renderRow("model", sent, renderBlock(item.problem ?? formatTimelineLines(item)[0].text, "problem"));
    }
    const { aside, entry, content, tools } = item;
    const notes = [aside && `aside: ${aside}`, tools.length > 0 && `calls ${tools.join(", ")}`, entry].filter(Boolean);
    return renderRow(
      "model",
      sent,
      content && renderBlock(content, "said"),
      markup`<div class="dim">${notes.join(" · ")}</div>`,
    );
  });
}

function renderCall({ call, reachedHook, result }: TimelineEvent & { kind: "call" }): Markup {
  const { program, action, mock, outcome, blocked_by: blockedBy, asked, ran, held } = call;
  const notes = [
    mock !== null && `${action} by ${mock}`,
    asked && `the user was asked, and said ${call.denied ? "deny" : "allow"}`,
    ran !== undefined && `ran as ${truncate(describeCall({ ...call, input: ran }), MAX_TEXT_LENGTH)}`,
    held && "held back, and the stub put in on the way to the model",
    !reachedHook && "our hook never saw it",
  ].filter(Boolean);
  return renderRow(
    program === undefined ? "call" : call.from === "hook" ? "hook's program" : "program",
    markup`<code>${truncate(describeCall(call), MAX_TEXT_LENGTH)}</code> ${
      renderTag(outcome ?? "", describeOutcome(outcome, blockedBy))
    }`,
    notes.length > 0 && markup`<div class="dim">${notes.join(" · ")}</div>`,
    result && renderBlock(result),
  );
}

function renderTag(kind: string, text = kind): Markup {
  return markup`<span class="tag ${TAG_CLASSES[kind] ?? "failed"}">${text}</span>`;
}

function renderChangedFile({ path, kind, lines }: FileChange): Markup {
  const kinds: Record<string, string> = { "+": "ins", "-": "del", "@": "dim" };
  // One element for each group of lines of one kind keeps a long diff small.
  const groups =
    stripControlCharacters(truncate(lines.join("\n"), 5 * MAX_TEXT_LENGTH)).replace(/[\u2028\u2029]/g, " ").match(
      /^(.).*(\n\1.*)*\n?/gm,
    ) ?? [];
  const diff = groups.map((text) => markup`<span class="${kinds[text[0]]}">${text}</span>`);
  return renderRow(kind, markup`<code>${path}</code>`, lines.length > 0 && markup`<pre class="diff">${diff}</pre>`);
}
