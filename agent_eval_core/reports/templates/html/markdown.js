// The common part of Markdown. HTML stays text, a link shows its address and leads nowhere, and an image is drawn only
// if `imageAt` finds it among the trial's own files.

const FENCE = /^ {0,3}(`{3,}|~{3,})/;
const HEADING = /^ {0,3}(#{1,6}) +(.*)/;
const RULE = /^ {0,3}([-*_])(?: *\1){2,} *$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^( *)([-*+]|\d{1,9}[.)]) +/;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[ |:-]+$/;
const DEEPEST = 8;
const INLINE = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/,
    /(?<ticks>`{1,3})(?<code>[^`].{0,999}?)\k<ticks>/,
    /(?<bang>!?)\[(?<label>[^[\]]{0,300})\]\((?<address>[^()\s]{0,999})(?: "[^"]{0,300}")?\)/,
    /\*\*(?<strong>\S.{0,999}?)\*\*(?!\*)/,
    /~~(?<del>\S.{0,999}?)~~/,
    /(?<![\w*])(?<sign>[*_])(?<em>[^\s*_].{0,999}?)(?<!\s)\k<sign>(?![\w*])/,
  ].map((each) => each.source).join("|"),
  "gs",
);

function markdown(text, imageAt = () => null) {
  function inline(source, depth = 0) {
    if (depth > DEEPEST) return source;
    const parts = [];
    let end = 0;
    for (const match of source.matchAll(INLINE)) {
      parts.push(source.slice(end, match.index), span(match.groups, depth + 1));
      end = match.index + match[0].length;
    }
    return [...parts, source.slice(end)];
  }

  function span(found, depth) {
    if (found.escaped) return found.escaped;
    if (found.code) return h("code", found.code);
    const tag = ["strong", "del", "em"].find((name) => found[name]);
    if (tag) return h(tag, inline(found[tag], depth));
    const image = found.bang && imageAt(found.address);
    if (image) return h("img", { src: image, alt: found.label });
    return [found.bang && "Image: ", inline(found.label, depth), h("span.muted", ` (${found.address})`)];
  }

  function blocks(lines, depth) {
    if (depth > DEEPEST) return h("pre", lines.join("\n"));
    let at = 0;
    const take = (belongs) => {
      const start = at;
      while (at < lines.length && belongs(lines[at])) at++;
      return lines.slice(start, at);
    };
    const startsTable = () => lines[at].includes("|") && TABLE_RULE.test(lines[at + 1] ?? "");
    const isPlain = (line) => line.trim() && ![FENCE, HEADING, RULE, QUOTE, ITEM].some((start) => start.test(line));

    function fenced(fence) {
      at++;
      const code = take((line) => !line.trimStart().startsWith(fence));
      at++;
      return h("pre", code.join("\n"));
    }

    function list([, indent, marker]) {
      const items = [];
      const isOrdered = /\d/.test(marker);
      for (let item; (item = ITEM.exec(lines[at] ?? "")) && /\d/.test(item[2]) === isOrdered; ) {
        const first = lines[at++].slice(item[0].length);
        const rest = take((line) => !line.trim() || line.search(/\S/) > indent.length + 1);
        const inner = rest.map((line) => line.slice(Math.min(item[0].length, line.search(/\S|$/))));
        items.push(h("li", blocks([first, ...inner], depth + 1)));
      }
      return isOrdered ? h("ol", { start: parseInt(marker, 10) }, items) : h("ul", items);
    }

    function table() {
      const [head, , ...body] = take((line) => line.includes("|"));
      const cells = (line) => line.trim().replace(/^\||\|$/g, "").split(/(?<!\\)\|/);
      const row = (line, tag) => h("tr", cells(line).map((cell) => h(tag, inline(cell.trim()))));
      return h("div.wide", h("table", h("thead", row(head, "th")), h("tbody", body.map((line) => row(line, "td")))));
    }

    function block(line) {
      let found;
      if ((found = FENCE.exec(line))) return fenced(found[1]);
      if (QUOTE.test(line)) {
        return h("blockquote", blocks(take((each) => QUOTE.test(each)).map((each) => each.replace(QUOTE, "")), depth + 1));
      }
      if (!RULE.test(line) && (found = ITEM.exec(line))) return list(found);
      if (startsTable()) return table();
      at++;
      if ((found = HEADING.exec(line))) return h(`h${Math.min(found[1].length + 3, 6)}`, inline(found[2]));
      if (RULE.test(line)) return h("hr");
      return line.trim() && h("p.text", inline([line, ...take((each) => isPlain(each) && !startsTable())].join("\n")));
    }

    const found = [];
    while (at < lines.length) found.push(block(lines[at]));
    return found;
  }

  const [, frontMatter, body] = /^(?:---\n(.*?)\n---\n)?(.*)$/s.exec(text.replaceAll("\r\n", "\n"));
  return h("div.prose", frontMatter && h("pre", frontMatter), blocks(body.split("\n"), 0));
}
