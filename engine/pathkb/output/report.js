"use strict";
// Whatever a user stored enters the page as a text node, never as markup.
const PAGE = 100, WIDTH = 1100, ROW = 56, MARGIN = 150;
const { rows, texts } = JSON.parse(document.getElementById("data").textContent);
const [search, count, more] = ["search", "count", "more"].map(id => document.getElementById(id));
const edges = rows.map(([confidence, evidence, ...terms]) => {
  const [head, relation, tail, headId, tailId, run] = terms.map(number => texts[number]);
  const words = [head, relation, tail, headId, tailId].join(" ").toLowerCase();
  return { confidence, evidence, head, relation, tail, headId, tailId, run, words };
});

function make(tag, attributes, ...children) {
  const drawn = ["svg", "g", "path", "rect", "text", "title"].includes(tag);
  const element = document.createElementNS(`http://www.w3.org/${drawn ? "2000/svg" : "1999/xhtml"}`, tag);
  for (const name in attributes) element.setAttribute(name, attributes[name]);
  element.append(...children);
  return element;
}

// A long relation keeps its end, which tells the most, and a long name its beginning.
function label(text, x, y, room, kind) {
  const letters = [...text], fits = Math.max(4, Math.floor(room / 6.8));
  const cut = kind === "entity" ? letters.slice(0, fits - 1).join("") + "…" : "…" + letters.slice(1 - fits).join("");
  return make("text", { x, y, class: kind }, letters.length > fits ? cut : text, make("title", {}, text));
}

function entity(name, x, y, width, height = 26) {
  const box = make("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 6 });
  return make("g", {}, box, label(name, x, y + 4, width - 8, "entity"));
}

function hop(arrow, left, right, y, kind = "") {
  const back = arrow[0] === "<", [tip, barb] = back ? [left, 8] : [right, -8];
  return make("g", {},
    make("path", { class: `hop ${kind}`, d: `M${left} ${y}H${right}` }),
    make("path", { class: "hop", d: `M${tip + barb} ${y - 4}L${tip} ${y}l${barb} 4` }),
    label(back ? arrow.slice(2, -1) : arrow.slice(1, -2), (left + right) / 2, y - 7, right - left - 6, kind));
}

// The head and the tail span all the rows: the inferred edge, and then a path on each.
function drawing(edge, paths) {
  const height = ROW * (1 + paths.length), parts = [];
  parts.push(hop(`-${edge.relation}->`, MARGIN, WIDTH - MARGIN, ROW / 2, "inferred"));
  paths.forEach((path, row) => {
    const y = ROW * (row + 1.5), hops = (path.length - 1) / 2, box = Math.min(140, 360 / hops);
    const stride = (WIDTH - 2 * MARGIN + box) / hops;
    for (let i = 0; i < hops; i++) {
      const left = MARGIN + i * stride;
      parts.push(hop(path[2 * i + 1], left, left + stride - box, y));
      if (i) parts.push(entity(path[2 * i], left - box / 2, y, box));
    }
  });
  for (const [name, x] of [[edge.head, MARGIN / 2], [edge.tail, WIDTH - MARGIN / 2]])
    parts.push(entity(name, x, height / 2, MARGIN - 2, height - ROW / 2));
  return make("svg", { viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": "The evidence" }, ...parts);
}

function evidence(edge) {
  const lines = edge.evidence.map(line => Array.isArray(line) ? line.map(number => texts[number]) : line);
  const list = lines.map(line => make("li", {}, [line].flat().join(" ")));
  const ids = make("p", { class: "note" }, `Ids: ${edge.headId} and ${edge.tailId}. Run: ${edge.run}`);
  const cell = make("td", { colspan: 4 }, drawing(edge, lines.filter(Array.isArray)), make("ol", {}, ...list), ids);
  return make("tr", { class: "evidence" }, cell);
}

function line(edge) {
  const cells = [edge.confidence.toFixed(2), edge.head, edge.relation, edge.tail].map(text => make("td", {}, text));
  const row = make("tr", { class: "edge", tabindex: 0, "aria-expanded": false }, ...cells);
  row.onclick = () => {
    const open = row.getAttribute("aria-expanded") === "true";
    if (open) row.nextSibling.remove(); else row.after(evidence(edge));
    row.setAttribute("aria-expanded", !open);
  };
  row.onkeydown = event => { if (event.key === "Enter") row.click(); };
  return row;
}

const body = document.querySelector("#edges tbody");
let matching;

function showMore() {
  const shown = body.querySelectorAll(".edge").length;
  body.append(...matching.slice(shown, shown + PAGE).map(line));
  more.hidden = shown + PAGE >= matching.length;
}

function show() {
  const words = search.value.toLowerCase().split(/\s+/);
  matching = edges.filter(edge => words.every(word => edge.words.includes(word)));
  count.textContent = `${matching.length.toLocaleString("en")} of ${edges.length.toLocaleString("en")}`;
  body.replaceChildren();
  showMore();
}

const headings = document.querySelectorAll("#edges th"), { compare } = new Intl.Collator("en", { numeric: true });
for (const heading of headings) heading.onclick = () => {
  const key = heading.dataset.key, sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  headings.forEach(other => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  edges.sort((a, b) => sign * (key === "confidence" ? a[key] - b[key] : compare(a[key], b[key])));
  show();
};
search.oninput = show;
more.onclick = showMore;
show();
