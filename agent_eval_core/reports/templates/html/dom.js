// The scripts share one scope. Everything that they show goes through `h`, which makes text nodes: none parses HTML.

const CONTROL_CODES = /\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;
const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 3 });
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** `tag.class.class`, then optionally an object of attributes and `on...` listeners, then the children. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value || value === 0) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child) element.append(child instanceof Node ? child : String(child).replace(CONTROL_CODES, ""));
  }
  return element;
}

function chip({ tone, text }) {
  return h(`span.chip.${tone}`, { title: text }, tone !== "quiet" && `${run.marks[tone]} `, text);
}

function bytes(size) {
  if (size < 1000) return plural(size, "byte");
  return size < 1e6 ? `${(size / 1e3).toFixed(1)} kB` : `${(size / 1e6).toFixed(1)} MB`;
}

function cutNote(words, path) {
  return h("p.cut", `${words} The whole is in `, h("code", path), ".");
}

function verdictOf(trial, judge) {
  return trial.verdicts && Object.hasOwn(trial.verdicts, judge) ? trial.verdicts[judge] : undefined;
}
