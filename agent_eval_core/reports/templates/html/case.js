// One trial, in a panel over the page.

const panel = byId("case");
const linkTo = (trial) => `#case=${encodeURIComponent(trial.id)}`;
let opened = null;

function setAddress(hash) {
  // A sandboxed frame, such as MLflow's, has no address of its own to change.
  if (location.protocol !== "blob:") history.replaceState(null, "", hash || location.pathname + location.search);
}

function openCase(trial) {
  opened = trial;
  const parts = Object.entries(caseParts(trial)).filter(([, body]) => [body].flat(Infinity).some(Boolean));
  const sections = parts.map(([title, body]) => h("section", h("h3", title), body));
  const jumps = parts.map(([title], at) => h("button.link", { onclick: () => sections[at].scrollIntoView() }, title));
  const facts = [trial.outcome, trial.time?.[1], trial.cost?.[1], trial.reward && `reward ${trial.reward}`, trial.facts];
  const move = (label, sign, by) => h("button", { "aria-label": label, disabled: !neighbour(by), onclick: () => moveCase(by) }, sign);
  const title = h("h2", { id: "case-title" }, h(`b.${trial.tone}`, run.marks[trial.tone]), " ", trial.id);
  const close = h("button", { onclick: () => panel.close() }, "Close");
  const notes = trial.notes?.map((note) => h("p.muted.note.text", note));
  panel.replaceChildren(
    h(
      "header",
      h("div", title, move("Previous case", "↑", -1), move("Next case", "↓", 1), close),
      h("p.muted", facts.flat().filter(Boolean).join(" · ")),
      h("nav", jumps),
    ),
    h("article", sections, h("section", notes, h("p.muted.note", "Everything is in ", h("code", `cases/${trial.id}/`), "."))),
  );
  if (!panel.open) panel.showModal();
  panel.scrollTop = 0;
  panel.focus();
  setAddress(linkTo(trial));
}

function neighbour(by) {
  const at = listed.indexOf(opened);
  return at >= 0 && listed[at + by];
}

function moveCase(by) {
  if (neighbour(by)) openCase(neighbour(by));
}

function caseParts(trial) {
  const folder = `cases/${trial.id}/`;
  const files = (all, options) => all?.map((file) => fileView(file, folder, options));
  const siblings = trial.outputs;
  const checks = Object.groupBy(trial.checks ?? [], (check) => check.heading);
  return {
    [`Why it ended: ${trial.outcome}`]: trial.error && h("div.card", h("pre", trial.error)),
    Verdicts: trial.verdicts && h("div.card", run.judges.map((judge) => rulingView(trial, judge))),
    Evidence: !trial.read && h("div.card", cutNote("This page had no room for it, or could not read it.", folder)),
    ...Object.fromEntries(Object.entries(checks).map(([heading, all]) => [heading, h("div.card", all.map(checkView))])),
    Input: [files(trial.inputs), trial.annotations && fileView(trial.annotations, "", { isOpen: false })],
    Outputs: [
      siblings?.map((file) => fileView(file, folder, { siblings, isOpen: !(trial.patch && isEdit(file)) })),
      trial.has_more_outputs && cutNote("There are more files.", folder),
    ],
    Patch: files(trial.patch, { draw: patchText }),
    "Against the baseline": run.baseline && trial.read && againstBaseline(trial, folder),
    Timeline: trial.timelines?.map((each) => timelineView(each, folder)),
    Logs: files(trial.logs, { isOpen: !trial.timelines && (!trial.outputs || trial.outcome !== "completed") }),
  };
}

function rulingView(trial, judge) {
  const verdict = verdictOf(trial, judge);
  if (!verdict) return null;
  const old = trial.before?.scores[judge];
  const was = typeof old === "boolean" ? (old ? "pass" : "fail") : typeof old === "number" && number(old);
  const change = was && old !== verdict.value && h("small", `was ${was}`);
  const sample = (each, at) => h("div.ruling.sample", h("span", `sample ${at + 1}`), h("div", chip(each)), h("p.text", each.why));
  return [
    h("div.ruling", h("strong", judge), h("div", chip(verdict), change), h("p.text", verdict.why)),
    verdict.samples?.map(sample),
  ];
}

function checkView({ tone, name, text, evidence }) {
  const summary = h("summary", h(`b.${tone}`, run.marks[tone]), " ", h("strong", name), " ", h("span.muted", text));
  return h("details.check", { open: tone === "bad" || tone === "unsure" }, summary, plainText(evidence));
}
