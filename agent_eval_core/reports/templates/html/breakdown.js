// Each judge's result for the cases that share an annotation.

function annotationGroups() {
  return Object.entries(run.groups).flatMap(([key, values]) => {
    const group = (value, keeps) => ({ key, value, label: `${key}: ${value}`, keeps });
    const sets = Object.entries(values).map(([value, cases]) => [value, new Set(cases)]);
    const groups = sets.sort(([a], [b]) => collator.compare(a, b)).map(([value, cases]) => group(value, (trial) => cases.has(trial.case)));
    const rest = group("(none)", (trial) => !groups.some(({ keeps }) => keeps(trial)));
    return trials.some(rest.keeps) ? [...groups, rest] : groups;
  });
}

function groupResult(members, judge) {
  const verdicts = members.map((trial) => verdictOf(trial, judge)).filter(Boolean);
  const values = verdicts.map(({ value }) => value).filter((value) => value !== undefined);
  const errors = verdicts.filter(({ tone }) => tone === "unsure").length;
  const sum = values.reduce((total, value) => total + value, 0);
  const gaps = errors > 0 && h("small", `${errors} errored`);
  if (!values.length) return h("td.muted", "–", gaps);
  if (values.some((value) => typeof value !== "boolean")) {
    return h("td", `mean ${number(sum / values.length)}`, h("small", `of ${number(values.length)}`), gaps);
  }
  return h("td", `${Math.round((1000 * sum) / values.length) / 10}%`, h("small", `${sum}/${values.length}`), gaps);
}

function groupRows({ value, label, keeps }) {
  const onclick = () => {
    choose("Annotation", label);
    byId("filters").parentElement.scrollIntoView();
  };
  // Conditions are never pooled: a control would drag the others' figures down.
  return [...Map.groupBy(trials.filter(keeps), (trial) => trial.condition)]
    .sort(([a], [b]) => run.conditions.indexOf(a) - run.conditions.indexOf(b))
    .map(([condition, members]) => {
      const failing = members.filter((trial) => trial.failing).length;
      return h(
        "tr",
        h("th", { scope: "row" }, h("button.link", { onclick }, value), condition && h("small", condition)),
        h("td.muted", number(members.length)),
        h("td", failing ? chip({ tone: "bad", text: number(failing) }) : h("span.muted", "0")),
        run.judges.map((judge) => groupResult(members, judge)),
      );
    });
}

function startBreakdown() {
  const titles = ["Value", "Trials", "Need a look", ...run.judges];
  const bodies = [...Map.groupBy(annotationGroups(), ({ key }) => key)].map(([key, groups]) =>
    h("tbody", h("tr.group", h("th", { colspan: titles.length }, key)), groups.map(groupRows)),
  );
  byId("breakdown").append(h("div.card.wide", h("table", h("thead", h("tr", titles.map((title) => h("th", title)))), bodies)));
  byId("breakdown").hidden = !bodies.length;
}
