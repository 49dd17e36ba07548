// A trial's files: by themselves, as a patch, and against the baseline's.

const isEdit = (file) => file.name.startsWith("_modified/");

function fileCard(name, note, isOpen, body, button) {
  return h("details.card.file", { open: isOpen }, h("summary", h("span", name), h("small", note), button), body);
}

function fileView(file, folder, { isOpen = true, siblings = [], draw = plainText } = {}) {
  const path = folder + file.name;
  const note = file.size === undefined ? "" : bytes(file.size);
  if (file.image) return fileCard(file.name, note, isOpen, h("img", { src: file.image, alt: file.name }));
  if (file.text === undefined) return fileCard(file.name, note, isOpen, cutNote("Binary, or too large to draw.", path));
  const cut = file.cut && cutNote(`Cut: the ${file.cut} is left out.`, path);
  const source = draw(file.text);
  if (!/\.(md|markdown)$/i.test(file.name)) {
    return fileCard(file.name, note, isOpen, file.cut === "start" ? [cut, source] : [source, cut]);
  }
  const rendered = markdown(file.text, (address) => imageBeside(file, address, siblings));
  source.hidden = true;
  const onclick = ({ target }) => {
    [source.hidden, rendered.hidden] = [rendered.hidden, source.hidden];
    target.textContent = source.hidden ? "Source" : "Rendered";
  };
  return fileCard(file.name, note, isOpen, [rendered, source, cut], h("button.link", { onclick }, "Source"));
}

function plainText(text) {
  return text ? h("pre", text) : h("pre.muted", "(nothing)");
}

function imageBeside(file, address, siblings) {
  const parts = file.name.split("/").slice(0, -1);
  for (const part of address.split("/")) {
    if (part === "..") parts.pop();
    else if (part !== ".") parts.push(part);
  }
  return siblings.find((each) => each.name === parts.join("/"))?.image;
}

function patchText(text) {
  const kindOf = (line) => {
    if (/^(diff |index |@@|--- |\+\+\+ )/.test(line)) return ".muted";
    return { "+": ".added", "-": ".removed" }[line[0]] ?? "";
  };
  const lines = text.replace(/\n$/, "").split("\n");
  return text ? h("pre.patch", lines.map((line) => h(`span${kindOf(line)}`, line || " "))) : plainText(text);
}

function againstBaseline(trial, folder) {
  const { before } = trial;
  if (!before) return h("p.muted", `${run.baseline.id} does not have this case.`);
  if (!before.outputs) return h("p.muted", `The files of ${run.baseline.id} were not at hand when this page was made.`);
  const [old, now] = [before.outputs, trial.outputs ?? []].map((files) => new Map(files.map((each) => [each.name, each])));
  const isKnown = (name) => (old.has(name) || !before.has_more_outputs) && (now.has(name) || !trial.has_more_outputs);
  const names = [...new Set([...now.keys(), ...old.keys()])].filter(isKnown);
  const same = names.filter((name) => old.get(name)?.same);
  const theirs = `${run.baseline.id}/cases/${before.id}/`;
  const isPartial = before.has_more_outputs || trial.has_more_outputs;
  return [
    names.filter((name) => !same.includes(name)).map((name) => fileDiff(name, old.get(name), now.get(name), theirs, folder)),
    same.length > 0 && h("p.muted.note", `Unchanged: ${same.join(", ")}`),
    isPartial && cutNote("Not every file is compared.", `${theirs} and ${folder}`),
    !names.length && !isPartial && h("p.muted", "Neither trial left a file."),
  ];
}

function fileDiff(name, old, now, theirs, ours) {
  const titles = [`Baseline: ${run.baseline.id}`, "This run"];
  const sides = [old, now].filter(Boolean);
  const paths = `${theirs}${name} and ${ours}${name}`;
  if (sides.some((side) => side.text === undefined)) {
    const cell = (side) => h("td", side?.image ? h("img", { src: side.image, alt: name }) : side && bytes(side.size));
    const table = h("table.diff", h("thead", h("tr", titles.map((title) => h("th", title)))), h("tr", cell(old), cell(now)));
    return fileCard(name, "", true, [table, sides.some((side) => !side.image) && cutNote("Not compared.", paths)]);
  }
  // Two cuts at different places would look like a change.
  const end = Math.min(...sides.filter((side) => side.cut).map((side) => side.text.length));
  const [before, after] = [old, now].map((side) => side?.text.slice(0, end));
  const note = !old ? "new" : !now ? "gone" : before === after ? "alike as far as shown" : "changed";
  const cut = end < Infinity && cutNote("Cut: only the start is compared.", paths);
  return fileCard(name, note, true, [sideBySide(before, after, titles), cut]);
}
