"use strict";
// Users' text enters the page only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const { systems, rows, checks } = JSON.parse(byId("data").textContent);
const checkNames = new Map(checks);
const PAGE = 200;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children) node.append(child);
  return node;
}
const html = (tag, attributes, children = []) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, children = []) =>
  fill(document.createElementNS(byId("plot").namespaceURI, tag), attributes, children);

function drawPlot() {
  const plot = byId("plot");
  const x = (value) => 60 + 5.4 * value;
  const y = (value) => 425 - 4.1 * value;
  const line = (kind, x1, y1, x2, y2) =>
    svg("line", { class: kind, x1: x(x1), y1: y(y1), x2: x(x2), y2: y(y2) });
  for (let tick = 0; tick <= 100; tick += 20) {
    plot.append(
      line("grid", tick, 0, tick, 100),
      line("grid", 0, tick, 100, tick),
      svg("text", { x: x(tick), y: y(0) + 18 }, [tick]),
      svg("text", { x: x(0) - 20, y: y(tick) }, [tick]),
    );
  }
  plot.append(
    svg("text", { x: x(50), y: y(0) + 42 }, ["Content kept (S-BLEU)"]),
    svg("text", { transform: `translate(12 ${y(50)}) rotate(-90)` }, ["Style accuracy (ACC)"]),
  );
  systems.forEach(({ name, point }, index) => {
    const [accuracy, bottom, top] = point["ACC"];
    const [kept, left, right] = point["S-BLEU"];
    const mark = svg("g", { class: "point" }, [
      svg("title", {}, [`${name}: ACC ${accuracy.toFixed(1)}, S-BLEU ${kept.toFixed(1)}`]),
      line("bar", left, accuracy, right, accuracy),
      line("bar", kept, bottom, kept, top),
      svg("circle", { cx: x(kept), cy: y(accuracy), r: 7.5 }),
      svg("text", { x: x(kept), y: y(accuracy) }, [index + 1]),
    ]);
    const entry = html("li", {}, [name]);
    const light = (on) => [mark, entry].forEach((node) => node.classList.toggle("lit", on));
    for (const node of [mark, entry]) {
      node.addEventListener("pointerenter", () => light(true));
      node.addEventListener("pointerleave", () => light(false));
    }
    // Close systems cover one another, so pointing at a name raises its mark.
    entry.addEventListener("pointerenter", () => plot.append(mark));
    plot.append(mark);
    byId("legend").append(entry);
  });
}

const outputOf = (segments) =>
  segments.flatMap(([tag, text]) => (tag === "del" ? [] : [text])).join("");

function hasOutcome(failures, outcome) {
  if (outcome === "passed") return failures.length === 0;
  if (outcome === "failed") return failures.length > 0;
  return !outcome || failures.includes(outcome);
}

function matchingRewrites() {
  const [system, direction, outcome, search] = ["system", "direction", "outcome", "search"].map(
    (id) => byId(id).value,
  );
  const chosen = system ? [systems[system]] : systems;
  const contains = (text) => text.toLowerCase().includes(search.toLowerCase());
  return rows.flatMap(([source, rowDirection], row) =>
    chosen
      .filter(
        ({ failures, rewrites }) =>
          (!direction || direction === rowDirection) &&
          hasOutcome(failures[row], outcome) &&
          (contains(source) || contains(outputOf(rewrites[row]))),
      )
      .map((each) => [each, row]),
  );
}

function drawRewrite([{ name, rewrites, failures }, row]) {
  const [, direction, references] = rows[row];
  const pieces = rewrites[row].flatMap(([tag, text]) =>
    tag ? [text.match(/^\s*/)[0], html(tag, {}, [text.trimStart()])] : [text],
  );
  const badges = failures[row].map((check) =>
    html("span", { class: "failure" }, [checkNames.get(check)]),
  );
  return html("li", {}, [
    html("p", { class: "note" }, [`Row ${row + 1} · ${name} · ${direction}`, ...badges]),
    html("p", { class: "rewrite", dir: "auto" }, pieces),
    ...references.map((text) => html("p", { class: "note" }, [`Reference: ${text}`])),
  ]);
}

let matches = [];

function showMore() {
  const list = byId("rewrites");
  list.append(...matches.slice(list.children.length, list.children.length + PAGE).map(drawRewrite));
  byId("count").textContent = matches.length
    ? `Showing ${list.children.length} of ${matches.length}`
    : "No rewrite matches.";
  byId("more").hidden = list.children.length === matches.length;
}

function refresh() {
  matches = matchingRewrites();
  byId("rewrites").replaceChildren();
  showMore();
}

function offer(id, choices) {
  byId(id).append(...choices.map(([value, label]) => new Option(label, value)));
}

offer("system", [...systems.map(({ name }, index) => [index, name]), ["", "All systems"]]);
offer("direction", [["", "All"], ...[...new Set(rows.map((row) => row[1]))].map((d) => [d, d])]);
offer("outcome", [["", "All"], ["passed", "Passed every rule"], ["failed", "Failed any"], ...checks]);
byId("filters").addEventListener("input", refresh);
byId("more").addEventListener("click", showMore);
if (byId("plot")) drawPlot();
refresh();
