// Inflates the trials, draws them, and listens to the keyboard.

async function inflated(base64) {
  const binary = atob(base64);
  const packed = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) packed[at] = binary.charCodeAt(at);
  const text = await new Response(new Response(packed).body.pipeThrough(new DecompressionStream("deflate"))).text();
  return text.trimEnd().split("\n").map((line) => JSON.parse(line));
}

function openLinkedCase() {
  const id = new URLSearchParams(location.hash.slice(1)).get("case");
  const trial = trials.find((each) => each.id === id);
  if (trial) openCase(trial);
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const isTyping = event.target.matches("input, select");
  const by = { j: 1, k: -1 }[event.key];
  if (event.target === search && ["Enter", "ArrowDown"].includes(event.key)) moveFocus(1);
  else if (!isTyping && by) (panel.open ? moveCase : moveFocus)(by);
  else if (!isTyping && !panel.open && event.key === "/") search.focus();
  else return;
  event.preventDefault();
}

const trials = await inflated(byId("trials").textContent);
const run = trials.pop();
startGrid();
startBreakdown();
openLinkedCase();
addEventListener("hashchange", openLinkedCase);
addEventListener("keydown", onKey);
panel.addEventListener("click", ({ target }) => target === panel && panel.close());
panel.addEventListener("close", () => {
  setAddress("");
  byId("grid").querySelectorAll("tbody a")[listed.indexOf(opened)]?.focus();
});
