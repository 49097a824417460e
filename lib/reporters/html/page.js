// The report's script: it unfolds requests, and searches. It puts text into the page only as text.
const { pieces, parts, runs: sent } = JSON.parse(document.getElementById("sent").textContent);
const runs = [...document.querySelectorAll(".run")];
const search = document.getElementById("search");
const MOST_MARKS = 2000;

/** What is being looked for, and which parts of requests hold it. */
let query = "";
let fitting = [];

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** A fold whose content is made when it first opens. */
function fold(title, make, open) {
  const details = element("details", "", element("summary", "", ...title));
  const fill = () => details.children.length === 1 && details.append(...make());
  details.addEventListener("toggle", () => (fill(), markSoon()));
  if ((details.open = open)) fill();
  return details;
}

const valueOf = (part) => JSON.parse(parts[part].map((piece) => pieces[piece]).join(""));

/** JSON as an outline, in which each text stands as it is. */
function outline(value, indent = "") {
  if (typeof value === "string") return value.replaceAll("\n", `\n${indent}`);
  if (typeof value !== "object" || value === null || Object.keys(value).length === 0) return JSON.stringify(value);
  return Object.entries(value).map(([key, item]) => {
    const text = outline(item, `${indent}  `);
    const isBlock = typeof item === "object" && item !== null && Object.keys(item).length > 0 || text.includes("\n");
    return (Array.isArray(value) ? "- " : `${key}:${isBlock ? `\n${indent}  ` : " "}`) + text;
  }).join(`\n${indent}`);
}

/** The parts of one request, each with its place in the body. */
function itemsOf(fields = []) {
  return fields.flatMap(([key, own]) =>
    Array.isArray(own) ? own.map((part, i) => ({ key, place: `${key}[${i}]`, part })) : { key, place: key, part: own }
  );
}

function partFold({ place, part }, open) {
  const value = valueOf(part);
  if (JSON.stringify(value).length < 80) return element("div", "short", `${place}: ${JSON.stringify(value)}`);
  const name = value.role ?? value.name ?? value.function?.name ?? value.type ?? "";
  return fold([place, " ", element("span", "dim", name)], () => [element("pre", "", outline(value))], open);
}

/** Shows what is new in a request, and folds the rest away. */
function fillRequest(details) {
  const requests = sent[runs.indexOf(details.closest(".run"))];
  const index = Number(details.dataset.request);
  const items = itemsOf(requests[index]);
  const before = new Set(itemsOf(requests[index - 1]).map(({ part }) => part));
  const { tools = [], old = [], fresh = [] } = Object.groupBy(
    items,
    ({ key, part }) => before.has(part) ? "old" : key === "tools" ? "tools" : "fresh",
  );
  const group = (title, list, open) =>
    list.length === 0 ? [] : [fold([title], () => list.map((item) => partFold(item, fitting[item.part])), open)];
  const body = () =>
    Object.fromEntries(
      requests[index].map(([key, own]) => [key, Array.isArray(own) ? own.map(valueOf) : valueOf(own)]),
    );
  details.replaceChildren(
    details.firstChild,
    ...items.length === 0 ? ["Its body could not be read."] : [
      ...group(`${old.length} parts as in the request before`, old, false),
      ...group(`tools (${tools.length})`, tools, tools.some(({ part }) => fitting[part])),
      ...fresh.map((item) => partFold(item, query ? fitting[item.part] : index > 0)),
      fold(["The whole body as JSON"], () => [element("pre", "", JSON.stringify(body(), null, 2))], false),
    ],
  );
}

/** Opens each request of a run in which what is being looked for was first sent. */
function showFinds(run) {
  const requests = sent[runs.indexOf(run)];
  const seen = new Set();
  for (const details of run.querySelectorAll(".sent")) {
    const { size } = seen;
    for (const { part } of itemsOf(requests[details.dataset.request])) if (fitting[part]) seen.add(part);
    if ((details.open = seen.size > size)) fillRequest(details);
  }
}

let marking;
function markSoon() {
  cancelAnimationFrame(marking);
  marking = requestAnimationFrame(() => {
    const ranges = [];
    const pattern = new RegExp(RegExp.escape(query), "gi");
    for (const run of query ? runs.filter(({ open, hidden }) => open && !hidden) : []) {
      const walker = document.createTreeWalker(run, NodeFilter.SHOW_TEXT);
      for (let node; ranges.length < MOST_MARKS && (node = walker.nextNode());) {
        for (const { index, 0: found } of [...node.data.matchAll(pattern)].slice(0, MOST_MARKS)) {
          const range = new Range();
          range.setStart(node, index);
          range.setEnd(node, index + found.length);
          ranges.push(range);
        }
      }
    }
    CSS.highlights.set("found", new Highlight(...ranges));
  });
}

const texts = runs.map((run) => run.textContent);
search.addEventListener("input", () => {
  query = search.value.trim();
  const [plain, inJson] = [query, JSON.stringify(query).slice(1, -1)].map((text) =>
    new RegExp(RegExp.escape(text), "i")
  );
  const holding = pieces.map((piece) => inJson.test(piece));
  fitting = query ? parts.map((part) => part.some((piece) => holding[piece])) : [];
  const wasSent = (fields) => fields.some(([, own]) => [own].flat().some((part) => fitting[part]));
  runs.forEach((run, i) => run.hidden = !plain.test(texts[i]) && !sent[i].some(wasSent));
  const shown = runs.filter(({ hidden }) => !hidden);
  document.getElementById("found").value = query && `in ${shown.length} of ${runs.length} runs`;
  shown.filter(({ open }) => open).forEach(showFinds);
  markSoon();
});

document.addEventListener("toggle", ({ target }) => {
  if (target.open && target.matches(".sent") && target.children.length === 1) fillRequest(target);
  if (target.open && target.matches(".run") && query) showFinds(target);
  markSoon();
}, true);

function reveal(run) {
  if (!runs.includes(run)) return;
  Object.assign(run, { hidden: false, open: true }).scrollIntoView();
  run.firstChild.focus();
}

document.querySelector("nav").addEventListener("click", (event) => {
  const hash = event.target.closest("a")?.hash;
  if (!hash) return;
  event.preventDefault();
  history.replaceState(null, "", hash);
  reveal(document.getElementById(hash.slice(1)));
});
reveal(document.getElementById(location.hash.slice(1)));

document.addEventListener("keydown", (event) => {
  const isTyping = event.target === search;
  if (event.key !== (isTyping ? "Enter" : "/")) return;
  event.preventDefault();
  if (isTyping) reveal(runs.find(({ hidden }) => !hidden));
  else search.focus();
});
