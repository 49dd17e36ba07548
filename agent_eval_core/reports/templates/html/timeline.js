// What the agent thought, said and called. A subagent's steps stand under the call that started it.

const STEP_WORDS = { thinking: "thinks", text: "says", call: "calls" };

function timelineView({ name, entries, cut }, folder) {
  const start = Date.parse(entries.find((entry) => entry.at)?.at);
  const root = h("div.card");
  const calls = new Map();
  const subagents = new Map();

  function placeOf({ subagent }) {
    if (!subagent) return root;
    if (!subagents.has(subagent)) {
      subagents.set(subagent, h("div.subagent", h("p", "Subagent")));
      (calls.get(subagent) ?? root).append(subagents.get(subagent));
    }
    return subagents.get(subagent);
  }

  for (const entry of entries) {
    const seconds = (Date.parse(entry.at) - start) / 1000;
    const step = h(
      `div.step.${entry.kind}`,
      h("span", seconds >= 0 && `${seconds.toFixed(seconds < 100 ? 1 : 0)} s`),
      h("span", STEP_WORDS[entry.kind]),
      entry.kind === "call" ? callView(entry) : markdown(entry.text),
    );
    placeOf(entry).append(step);
    if (entry.id) calls.set(entry.id, step);
  }
  const isShortened = entries.some((entry) => [entry.text, entry.result].some((text) => / more characters]$/.test(text)));
  if (cut || isShortened) root.append(cutNote(cut ? "Cut: later steps are left out." : "Long texts are cut.", folder + name));
  return [name.includes("/") && h("p.muted.note", `Step ${name.split("/")[1]}`), root];
}

function callView({ name, about, text, result, failed }) {
  return h(
    "details",
    { open: failed },
    h("summary", h("strong", name), " ", failed && [chip({ tone: "bad", text: "failed" }), " "], about && h("code", about)),
    text && h("pre", text),
    result === undefined ? h("pre.muted", "(no result was recorded)") : plainText(result),
  );
}
