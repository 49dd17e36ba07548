// The case x judge grid, with its search, filters and sorting.

const PAGE = 100;
const TONE_WORDS = { bad: "failed", unsure: "errored", good: "passed" };
const filters = new Map();
const search = h("input", { type: "search", placeholder: "Search cases, rationales and outputs", "aria-label": "Search" });
let listed = [];
let order = { column: null, sign: 1 };

function addFilter(name, choices) {
  if (!choices.length) return;
  const options = choices.map(([label], at) => h("option", { value: at }, label));
  const select = h("select", { "aria-label": name, onchange: refresh }, h("option", `${name}: all`), options);
  filters.set(name, { select, choices });
  byId("filters").append(select);
}

function choose(name, label) {
  const { select, choices } = filters.get(name);
  select.selectedIndex = 1 + choices.findIndex(([each]) => each === label);
  refresh();
}

function startGrid() {
  const occurs = ([, keeps]) => trials.some(keeps);
  const outcomes = ["completed", "agent failed", "unmeasured"].map((name) => [name, (trial) => trial.outcome === name]);
  const standings = [
    ["needs a look", (trial) => trial.failing],
    ["regressed", (trial) => trial.regressed],
    ["no fault", (trial) => trial.tone === "good"],
  ];
  const byJudge = (judge) =>
    Object.entries(TONE_WORDS).map(([tone, word]) => [`${judge} ${word}`, (trial) => verdictOf(trial, judge)?.tone === tone]);
  search.addEventListener("input", refresh);
  byId("filters").append(search);
  addFilter("Outcome", [...standings, ...outcomes].filter(occurs));
  addFilter("Judge", run.judges.flatMap(byJudge).filter(occurs));
  addFilter("Annotation", annotationGroups().map(({ label, keeps }) => [label, keeps]));
  addFilter("Condition", run.conditions.map((name) => [name, (trial) => trial.condition === name]));
  refresh();
}

const searchTexts = new Map();

function searchText(trial) {
  if (!searchTexts.has(trial)) {
    const verdicts = Object.values(trial.verdicts ?? {}).flatMap((verdict) => [verdict, ...(verdict.samples ?? [])]);
    const steps = trial.timelines?.flatMap((each) => each.entries);
    const parts = [verdicts, trial.annotations, trial.inputs, trial.outputs, trial.patch, trial.checks, trial.logs, steps];
    const texts = parts.flat().flatMap((part) => [part?.text, part?.why, part?.result, part?.kind && part.name]);
    searchTexts.set(trial, [trial.id, trial.outcome, trial.error, ...texts].join("\n").toLowerCase());
  }
  return searchTexts.get(trial);
}

function refresh() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const tests = words.map((word) => (trial) => searchText(trial).includes(word));
  for (const { select, choices } of filters.values()) {
    select.classList.toggle("on", select.selectedIndex > 0);
    if (select.selectedIndex > 0) tests.unshift(choices[select.selectedIndex - 1][1]);
  }
  listed = trials.filter((trial) => tests.every((keeps) => keeps(trial)));
  const all = columns();
  if (order.column !== null) listed.sort(comparing(all[order.column].key));
  byId("count").textContent = `${tests.length ? `${number(listed.length)} of ` : ""}${plural(trials.length, "trial")}`;
  drawGrid(all);
}

const collator = new Intl.Collator("en", { numeric: true });

/** What has no value comes last, whichever way the rest is sorted. */
function comparing(key) {
  return (first, second) => {
    const [a, b] = [key(first), key(second)];
    if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
    return order.sign * ([a, b].some((each) => typeof each === "string") ? collator.compare(a, b) : a - b);
  };
}

function sortKey({ value, text, tone } = {}) {
  return value ?? (tone === "unsure" || text === "skipped" ? undefined : text);
}

function columns() {
  const ofJudge = (judge) => ({
    title: judge,
    key: (trial) => sortKey(verdictOf(trial, judge)),
    cell: (trial) => h("td", verdictOf(trial, judge) ? chip(verdictOf(trial, judge)) : h("span.muted", "–")),
  });
  const ofAmount = ([title, field]) => ({
    title,
    field,
    key: (trial) => trial[field]?.[0],
    cell: (trial) => h("td.number", trial[field]?.[1]),
  });
  return [
    { title: "Case", key: (trial) => trial.id, cell: nameCell },
    ...run.judges.map(ofJudge),
    { title: "Why", key: firstFault, cell: (trial) => h("td.why", { title: firstFault(trial) }, firstFault(trial)) },
    ...[["Time", "time"], ["Cost", "cost"]].map(ofAmount).filter(({ field }) => trials.some((trial) => trial[field])),
  ];
}

function firstFault(trial) {
  if (trial.outcome !== "completed") return [trial.outcome, trial.error].filter(Boolean).join(": ");
  return Object.values(trial.verdicts ?? {}).find(({ tone, why }) => why && (tone === "bad" || tone === "unsure"))?.why;
}

function nameCell(trial) {
  return h(
    "th",
    { scope: "row" },
    h(`b.${trial.tone}`, run.marks[trial.tone]),
    " ",
    h("a", { href: linkTo(trial) }, trial.id),
    trial.regressed && h("span.chip.bad", { title: trial.regressed.join(", ") }, "↓ regressed"),
  );
}

function headCell({ title, field }, at) {
  const isSorted = order.column === at;
  const onclick = () => {
    order = !isSorted ? { column: at, sign: 1 } : order.sign > 0 ? { column: at, sign: -1 } : { column: null, sign: 1 };
    refresh();
    byId("grid").querySelectorAll("thead button")[at].focus();
  };
  const [way, arrow] = order.sign > 0 ? ["ascending", " ↑"] : ["descending", " ↓"];
  return h(field ? "th.number" : "th", { "aria-sort": isSorted && way }, h("button.plain", { onclick }, title, isSorted && arrow));
}

function drawGrid(all) {
  const body = h("tbody");
  const row = (trial) => {
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      openCase(trial);
    };
    return h("tr", { onclick }, all.map(({ cell }) => cell(trial)));
  };
  const showMore = () => {
    body.append(...listed.slice(body.rows.length, body.rows.length + PAGE).map(row));
    more.textContent = `Show more (${number(listed.length - body.rows.length)} left)`;
    more.hidden = body.rows.length === listed.length;
  };
  const more = h("button", { onclick: showMore });
  showMore();
  const table = h("table", h("thead", h("tr", all.map(headCell))), body);
  byId("grid").replaceChildren(table, listed.length ? more : h("p.muted.empty", "No case matches."));
}

function moveFocus(by) {
  const links = [...byId("grid").querySelectorAll("tbody a")];
  links[Math.max(links.indexOf(document.activeElement) + by, 0)]?.focus();
}
