// Two texts side by side.

const MOST_CELLS = 9e6;
const CONTEXT = 3;

function sharedEnds(old, now) {
  const most = Math.min(old.length, now.length);
  let start = 0;
  let end = 0;
  while (start < most && old[start] === now[start]) start++;
  while (start + end < most && old.at(-1 - end) === now.at(-1 - end)) end++;
  return [start, end];
}

/** The index pairs of a longest common subsequence. Between texts too long for that, only the shared ends match. */
function matches(old, now) {
  const [start, end] = sharedEnds(old, now);
  const [height, width] = [old.length - start - end, now.length - start - end];
  const pairs = Array.from({ length: start }, (_, index) => [index, index]);
  if (height * width <= MOST_CELLS) {
    const longest = Array.from({ length: height + 1 }, () => new Uint16Array(width + 1));
    const isSame = (i, j) => old[start + i] === now[start + j];
    for (let i = height - 1; i >= 0; i--) {
      for (let j = width - 1; j >= 0; j--) {
        longest[i][j] = isSame(i, j) ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
      }
    }
    for (let i = 0, j = 0; i < height && j < width; ) {
      if (isSame(i, j)) pairs.push([start + i++, start + j++]);
      else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
      else j++;
    }
  }
  for (let back = end; back > 0; back--) pairs.push([old.length - back, now.length - back]);
  return pairs;
}

/** A [left, right] for each row. A side that has no line there is undefined. */
function alignedLines(before, after) {
  const [old, now] = [before, after].map((text) => (text ? text.replace(/\n$/, "").split("\n") : []));
  const rows = [];
  let [i, j] = [0, 0];
  for (const [nextOld, nextNew] of [...matches(old, now), [old.length, now.length]]) {
    while (i < nextOld || j < nextNew) rows.push([i < nextOld ? old[i++] : undefined, j < nextNew ? now[j++] : undefined]);
    if (i < old.length) rows.push([old[i++], now[j++]]);
  }
  return rows;
}

function diffRow([left, right]) {
  if (left === right) return h("tr", h("td", left || " "), h("td", right));
  const words = [left, right].map((line) => line?.split(/\b/));
  const [start, end] = left && right ? sharedEnds(...words) : [0, 0];
  const cell = (parts, kind) => {
    if (!parts) return h("td");
    const piece = (from, to) => parts.slice(from, to).join("");
    const stop = parts.length - end;
    return h(`td.${kind}`, start + end ? [piece(0, start), h("mark", piece(start, stop)), piece(stop)] : piece() || " ");
  };
  return h("tr", cell(words[0], "removed"), cell(words[1], "added"));
}

function sideBySide(before, after, titles) {
  const rows = alignedLines(before, after);
  const isNearChange = (at) => rows.slice(Math.max(at - CONTEXT, 0), at + CONTEXT + 1).some(([a, b]) => a !== b);
  const drawn = [];
  for (let at = 0; at < rows.length; ) {
    const start = at;
    while (at < rows.length && !isNearChange(at)) at++;
    drawn.push(at > start ? fold(rows.slice(start, at)) : diffRow(rows[at++]));
  }
  return h("table.diff", h("thead", h("tr", titles.map((title) => h("th", title)))), h("tbody", drawn));
}

function fold(rows) {
  const onclick = () => row.replaceWith(...rows.map(diffRow));
  const row = h("tr", h("td.fold", { colspan: 2 }, h("button.link", { onclick }, plural(rows.length, "unchanged line"))));
  return row;
}
