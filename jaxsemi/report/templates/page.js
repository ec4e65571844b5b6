// The table of predictions, the galleries, and the view of one row.
const number = (value) => (typeof value === "number" ? String(Number(value.toPrecision(3))) : String(value));
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const text = (value) => make("bdi", {}, String(value));
const dialog = document.querySelector("dialog");

function card(graph, options, ...lines) {
  const part = graph.nodes < graph.size ? [`Only ${graph.nodes} of its ${graph.size} nodes are drawn.`] : graph.cut ? ["Some edges are not drawn."] : [];
  const caption = [make("p", { class: "id" }, text(graph.id)), ...[...lines, ...part].map((line) => make("p", {}, ...[line].flat()))];
  return make("figure", { class: "card portrait" }, draw(graph, options), make("figcaption", {}, ...caption));
}

function verdict(row) {
  if ("confidence" in row) return ["Predicted ", text(row.prediction), ` (${percent(row.confidence)})`];
  return `Predicted ${number(row.prediction)} (${number(row.lower)} to ${number(row.upper)})`;
}

function open({ drawings }, row) {
  const graph = drawings[row.graph];
  const near = row.near.map(([other, similarity]) =>
    card(drawings[other], { coloured: false }, ["Labelled ", text(drawings[other].label)], `Similarity ${similarity}`));
  const top = graph.effects.map((effect, i) => [effect, graph.names[i]]).sort((a, b) => Math.abs(b[0]) - Math.abs(a[0]));
  const nodes = top.slice(0, 3).filter(([effect]) => effect).map(([effect, name]) => `${name} (${effect})`).join(", ");
  dialog.querySelector("h2").replaceChildren(text(graph.id));
  dialog.querySelector("div").replaceChildren(
    card(graph, {}, verdict(row), nodes && `Nodes that count most: ${nodes}`),
    make("div", {}, make("h3", {}, "The nearest labelled graphs"), make("div", { class: "gallery" }, ...near)));
  dialog.showModal();
}

function opener(column, row, label) {
  const button = make("button", { type: "button", class: "plain" }, label);
  button.onclick = () => open(column, row);
  return button;
}

function fillGalleries(article, column) {
  const rowOf = (graph) => column.rows.find((row) => row.graph === graph);
  const why = (graph) => opener(column, rowOf(graph), "Why?");
  const cards = {
    suggested: (graph) => card(column.drawings[graph], {}, verdict(rowOf(graph)), why(graph)),
    suspects: (graph) => card(column.drawings[graph], {},
      ["Labelled ", text(column.drawings[graph].label), ", but looks like ", text(number(rowOf(graph).held))],
      `Chance of a mistake: ${percent(rowOf(graph).doubt)}`, why(graph)),
    substructures: (one) => card(column.drawings[one.graph], { coloured: false, ringed: one.node }, make("code", {}, one.description),
      [`${number(Math.abs(one.effect))} ${one.effect > 0 ? "towards" : "against"} `, text(one.towards)], `In ${one.support} labelled graphs`),
  };
  for (const gallery of article.querySelectorAll("[data-show]")) {
    gallery.append(...column[gallery.dataset.show].map(cards[gallery.dataset.show]));
  }
}

function fillTable(article, column) {
  const [form, head, body] = ["form", "thead", "tbody"].map((tag) => article.querySelector(`.predictions ${tag}`));
  const rows = column.rows.map((row) => ({ ...row, id: column.drawings[row.graph].id, label: column.drawings[row.graph].label ?? "" }));
  const hasClasses = "confidence" in rows[0];
  const formats = {
    id: String,
    prediction: hasClasses ? String : number,
    ...(hasClasses ? { confidence: percent } : { lower: number, upper: number }),
    label: String,
    unfamiliar: (mark) => (mark ? "yes" : "no"),
  };
  for (const row of rows) {
    const cells = Object.entries(formats).map(([key, format]) => text(format(row[key])));
    row.words = [row.id, row.prediction, row.label, column.drawings[row.graph].smiles].join(" ").toLowerCase();
    row.element = make("tr", {}, make("td", {}, opener(column, row, cells[0])), ...cells.slice(1).map((cell) => make("td", {}, cell)));
    row.element.onclick = (event) => event.target.closest("button") || open(column, row);
  }
  form.elements.class?.append(...[...new Set(rows.map((row) => String(row.prediction)))].sort().map((name) => new Option(name, name)));

  function show() {
    const asked = Object.fromEntries(new FormData(form));
    const kept = rows.filter((row) =>
      row.words.includes(asked.search.trim().toLowerCase()) &&
      (!asked.class || String(row.prediction) === asked.class) &&
      !(100 * row.confidence < asked.confidence) &&
      (!asked.unfamiliar || formats.unfamiliar(row.unfamiliar) === asked.unfamiliar));
    body.replaceChildren(...kept.map((row) => row.element));
    form.querySelector("output").value = `${kept.length} of ${rows.length} rows`;
  }

  const collator = new Intl.Collator("en", { numeric: true });
  head.append(make("tr", {}, ...Object.keys(formats).map((key) => {
    const cell = make("th", { scope: "col" }, make("button", { type: "button", class: "plain" }, key));
    cell.onclick = () => {
      const sign = cell.ariaSort === "ascending" ? -1 : 1;
      for (const other of head.querySelectorAll("th")) other.ariaSort = null;
      cell.ariaSort = sign > 0 ? "ascending" : "descending";
      rows.sort((a, b) => sign * (a[key] - b[key] || collator.compare(a[key], b[key])));
      show();
    };
    return cell;
  })));
  form.oninput = show;
  form.onsubmit = (event) => event.preventDefault();
  show();
}

JSON.parse(document.getElementById("data").textContent).forEach((column, n) => {
  const article = document.querySelector(`[data-column="${n}"]`);
  fillGalleries(article, column);
  fillTable(article, column);
});
