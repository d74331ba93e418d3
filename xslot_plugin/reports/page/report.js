"use strict";
const report = JSON.parse(document.getElementById("data").textContent);
const PAGE_ROWS = 100;
const NAMES = { slot_f1: "Slot F1", intent_accuracy: "Intents", exact_match: "Exact match", rejected: "Rejected" };

// Strings become text nodes, never markup.
function make(tag, attributes, ...children) {
  const node = ["svg", "path", "circle", "text", "title"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child != null) node.append(child);
  return node;
}

const percent = (value) => (value == null ? "–" : (100 * value).toFixed(2));
const signed = (value) => (value > 0 ? "+" : "") + percent(value);
const note = (text) => make("p", { class: "note" }, text);
const section = (id, title, ...body) => make("section", { id }, make("h2", {}, title), ...body);
const beside = (...parts) => make("div", { class: "beside" }, parts);

function table(header, rows) {
  const cell = (tag) => (value) => (value instanceof Node ? value : make(tag, {}, String(value)));
  const lines = [header.map(cell("th")), ...rows.map((row) => row.map(cell("td")))];
  return make("div", { class: "scroll" }, make("table", {}, lines.map((each) => make("tr", {}, each))));
}

function scores(id, title, rows) {
  const metrics = Object.keys(NAMES).filter((metric) => rows.some((row) => row[metric] != null));
  const line = (row) => [row.language, row.rows, ...metrics.map((metric) => percent(row[metric]))];
  return section(id, title, table(["Language", "Rows", ...metrics.map((each) => NAMES[each])], rows.map(line)));
}

function labels(id, title, rows, kinds) {
  if (!rows.length) return null;
  const line = (row) => [
    row.name, row.gold, ...[row.precision, row.recall, row.f1].map(percent), ...kinds.map((kind) => row[kind]),
  ];
  const header = kinds.map((kind) => `${kind} (${report.span_errors[kind]})`);
  return section(id, title, table(["", "Gold", "Precision", "Recall", "F1", ...header], rows.map(line)));
}

function confusion() {
  const names = report.intents.map((each) => each.name);
  if (!names.length) return null;
  const title = "Intent confusion";
  if (names.length > 60) {
    const pairs = report.confusion.filter((each) => each.gold !== each.predicted);
    return section("confusion", title, table(["Gold", "Predicted", "Rows"], pairs.map(Object.values)));
  }
  const counts = new Map(report.confusion.map((each) => [`${each.gold}\n${each.predicted}`, each.rows]));
  const cell = (gold, predicted) => {
    const rows = counts.get(`${gold}\n${predicted}`);
    const look = { class: gold === predicted ? "right" : "wrong", title: `${gold} → ${predicted}` };
    return rows ? make("td", look, String(rows)) : "";
  };
  const rows = names.map((gold) => [gold, ...names.map((each) => cell(gold, each))]);
  const columns = names.map((name) => make("th", { class: "upright" }, make("span", {}, name)));
  return section("confusion", title, table(["Gold ↓, predicted →", ...columns], rows));
}

// Both axes run from 0 to 1. A point has x, y, a radius and a tip.
function plot(title, xName, yName, points, hasDiagonal) {
  const x = (value) => 44 + 200 * value, y = (value) => 216 - 200 * value;
  const text = (left, top, words, turn = 0) =>
    make("text", { transform: `translate(${left} ${top}) rotate(${turn})`, "text-anchor": "middle" }, words);
  const dot = (point) =>
    make("circle", { cx: x(point.x), cy: y(point.y), r: point.radius, fill: "#2563ebb0" }, make("title", {}, point.tip));
  const lines = `M${x(0)} ${y(1)}V${y(0)}H${x(1)}` + (hasDiagonal ? `M${x(0)} ${y(0)}L${x(1)} ${y(1)}` : "");
  return make(
    "svg", { width: 260, height: 252, role: "img", "aria-label": title },
    make("path", { d: lines, stroke: "#9aa3b5", fill: "none" }),
    [0, 0.5, 1].flatMap((tick) => [text(x(tick), 230, `${tick}`), text(32, y(tick) + 4, `${tick}`)]),
    text(x(0.5), 246, xName), text(12, y(0.5), yName, -90), points.map(dot),
  );
}

function calibration(kind) {
  const found = report.calibration[kind];
  if (!found) return null;
  const most = Math.max(...found.bins.map((bin) => bin.count)), title = `Calibration of ${kind}`;
  const points = found.bins.map((bin) => ({
    x: bin.confidence, y: bin.accuracy, radius: 2.5 + 8 * Math.sqrt(bin.count / most),
    tip: `${bin.count} guesses, ${percent(bin.accuracy)}% right`,
  }));
  return section(
    `calibration-${kind}`, title, note(`Expected error ${found.error.toFixed(3)}`),
    plot(title, "confidence", "share that is right", points, true),
  );
}

function coverage() {
  const { coverage: found, off_topic: offTopic } = report.scope, title = "Accuracy against coverage";
  if (!found.length) return null;
  const points = found.map((each) => ({
    x: each.coverage, y: each.accuracy, radius: 2.5,
    tip: `reject_below ${each.reject_below.toFixed(3)}: answers ${percent(each.coverage)}%, ${percent(each.accuracy)}% right`,
  }));
  const summary = offTopic
    ? `Rejects ${percent(offTopic.recall)}% of ${offTopic.rows} off-topic rows. AUROC ${percent(offTopic.auroc)}`
    : "Add --off-topic to score off-topic rows";
  return section("coverage", title, note(summary), plot(title, "share that is answered", "share that is right", points));
}

function reading(name, row, own, against, hasText = true) {
  const letters = Array.from(row.text); // Offsets count code points.
  const key = (slot) => `${slot.start} ${slot.end} ${slot.label} ${slot.role}`;
  const agreed = new Set(against.slots.map(key));
  const parts = [];
  let end = 0;
  for (const slot of own.slots) {
    const look = { class: agreed.has(key(slot)) ? "right" : "wrong", "data-label": [slot.label, slot.role].filter(Boolean).join(" as ") };
    parts.push(letters.slice(end, slot.start).join(""), make("mark", look, letters.slice(slot.start, slot.end).join("")));
    end = slot.end;
  }
  const differs = own.intent != null && against.intent != null && own.intent !== against.intent;
  return make(
    "div", {}, make("span", { class: "note", style: "margin: 0" }, name),
    make("span", { class: "text", dir: "auto" }, hasText ? [...parts, letters.slice(end).join("")] : null),
    make("span", {}, make("span", differs ? { class: "wrong" } : {}, own.intent)),
  );
}

function example(row) {
  const sureness = row.confidence == null ? null : `confidence ${row.confidence.toFixed(2)}`;
  const differs = (other) => JSON.stringify(other.slots) !== JSON.stringify(row.gold.slots);
  return make(
    "article", {}, note([row.language, row.kinds.join(", "), sureness].filter(Boolean).join(" · ")),
    reading("gold", row, row.gold, row.predicted),
    reading("predicted", row, row.predicted, row.gold, differs(row.predicted)),
    row.other && reading("other", row, row.other, row.gold, differs(row.other)),
  );
}

function examples(id, title, rows) {
  const labelsOf = (row) => [row.gold, row.predicted].flatMap((each) => [each.intent, ...each.slots.map((slot) => slot.label)]);
  const facets = { language: (row) => [row.language], kind: (row) => row.kinds, label: labelsOf };
  const menus = Object.entries(facets).map(([name, valuesOf]) => {
    const values = [...new Set(rows.flatMap(valuesOf))].filter(Boolean).sort();
    const options = values.map((value) => make("option", { value }, value));
    return make("select", { name, "aria-label": name }, make("option", { value: "" }, `any ${name}`), options);
  });
  const search = make("input", { type: "search", placeholder: "Search the text", "aria-label": "text" });
  const list = make("div", {}), count = note(""), more = make("button", {}, "Show more");
  let matching = [];
  more.onclick = () => {
    list.append(...matching.slice(list.children.length, list.children.length + PAGE_ROWS).map(example));
    more.hidden = list.children.length === matching.length;
  };
  const filters = make("div", { class: "filters" }, search, menus);
  filters.oninput = () => {
    matching = rows.filter((row) => row.text.toLowerCase().includes(search.value.toLowerCase())
      && menus.every((menu) => !menu.value || facets[menu.name](row).includes(menu.value)));
    count.textContent = `${matching.length} of ${rows.length} rows`;
    list.replaceChildren();
    more.onclick();
  };
  filters.oninput();
  return section(id, title, filters, count, list, more);
}

function comparison(found) {
  const line = (each) => [
    NAMES[each.metric], percent(each.score), percent(each.other), signed(each.gain),
    `${signed(each.low)} to ${signed(each.high)}`, each.p.toFixed(4), each.p < 0.05 ? "yes" : "no",
  ];
  return section(
    "comparison", `Against ${found.archive}`,
    note(`This model fixes ${found.fixed.length} rows and breaks ${found.broken.length}. `
      + "The test is a paired bootstrap over rows; it says nothing of other seeds."),
    found.training_rows ? note(`It leaves out ${found.training_rows} rows that one of the models trained on.`) : null,
    table(["", "This", "Other", "Gain", "95% interval", "p", "Significant"], found.differences.map(line)),
  );
}

function trainingRows() {
  if (report.training_rows == null) return note("The model has no record of its training rows, so some of these rows may be among them.");
  return report.training_rows && make(
    "p", { id: "trained" },
    make("span", { class: "wrong" }, `${report.training_rows} of these rows are in the model's training data, which flatters its scores.`),
  );
}

const compared = report.comparison;
document.querySelector("main").append(...[
  make("h1", {}, report.archive),
  note(report.data.join(", ")),
  trainingRows(),
  beside(
    scores("scores", "Scores", report.scores),
    report.training_rows ? scores("unseen", "On rows that are not in the training data", report.unseen_scores) : null,
  ),
  compared && comparison(compared),
  labels("slots", "Slots, and their errors by kind", report.slots, Object.keys(report.span_errors)),
  beside(calibration("slots"), calibration("intents"), coverage()),
  labels("intents", "Intents", report.intents, []),
  confusion(),
  compared && examples("fixed", "Fixed", compared.fixed),
  compared && examples("broken", "Broken", compared.broken),
  examples("errors", "Errors, most confident first", report.errors),
].filter(Boolean));
