// A graph as SVG. Text only ever goes in as text, so ids and classes cannot become markup.
function make(tag, attributes = {}, ...children) {
  const [name, isSvg] = [tag.replace("svg:", ""), tag.startsWith("svg:")];
  const node = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", name) : document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}

// Stress majorisation: each node moves to where the others, by their hops, would have it.
function layout({ nodes, links }) {
  const all = [...Array(nodes).keys()];
  const hops = all.map((i) => all.map((j) => (i === j ? 0 : Infinity)));
  for (const [a, b] of links) hops[a][b] = hops[b][a] = 1;
  for (const k of all) for (const i of all) for (const j of all) hops[i][j] = Math.min(hops[i][j], hops[i][k] + hops[k][j]);
  const far = Math.max(...hops.flat().filter(Number.isFinite)) + 1; // loose parts stay in sight
  const farthest = (from) => all.reduce((best, i) => (from(i) > from(best) ? i : best), 0);
  const apart = (i, j) => Math.min(hops[i][j], far);
  const a = farthest((i) => apart(0, i)), b = farthest((i) => apart(a, i));
  const c = farthest((i) => Math.min(apart(a, i), apart(b, i)));
  const points = all.map((i) => [apart(a, i) - apart(b, i) + Math.cos(i * 2.4) / 3, apart(c, i) + Math.sin(i * 2.4) / 3]);
  for (let round = 0; round < 80 && nodes > 1; round++) {
    for (const i of all) {
      let [x, y, total] = [0, 0, 0];
      for (const j of all.filter((j) => j !== i)) {
        const [dx, dy, weight] = [points[i][0] - points[j][0], points[i][1] - points[j][1], apart(i, j) ** -2];
        const stretch = apart(i, j) / (Math.hypot(dx, dy) || 1);
        x += weight * (points[j][0] + stretch * dx);
        y += weight * (points[j][1] + stretch * dy);
        total += weight;
      }
      points[i] = [x / total, y / total];
    }
  }
  return points;
}

function draw(graph, { coloured = true, ringed = -1 } = {}) {
  const [width, height, margin] = [240, 180, 14];
  const raw = (graph.points ??= layout(graph));
  const [xs, ys] = [0, 1].map((axis) => raw.map((point) => point[axis]));
  const [span, middle] = [(v) => Math.max(...v) - Math.min(...v), (v) => (Math.max(...v) + Math.min(...v)) / 2];
  const scale = Math.min((width - 2 * margin) / span(xs), (height - 2 * margin) / span(ys), graph.symbols ? 20 : 60);
  const points = raw.map(([x, y]) => [width / 2 + scale * (x - middle(xs)), height / 2 - scale * (y - middle(ys))]);
  const radius = graph.symbols ? 0.6 * scale : graph.nodes < 30 ? 6 : 4;
  const effects = (coloured && graph.effects) || [];
  const largest = Math.max(...effects.map(Math.abs)) || 1;
  const paint = (i) => (effects[i] ? `color-mix(in srgb, var(--${effects[i] > 0 ? "for" : "against"}) ${Math.round((85 * Math.abs(effects[i])) / largest)}%, white)` : "white");
  const discs = points.map(([cx, cy], i) =>
    make("svg:circle", { cx, cy, r: radius, class: i === ringed ? "ringed" : graph.symbols ? "atom" : "node", style: `fill: ${paint(i)}` },
      make("svg:title", {}, `${graph.names[i]}${i in effects ? `: ${effects[i]}` : ""}`)));
  const lines = graph.links.flatMap(([a, b, weight]) => {
    const [[x1, y1], [x2, y2]] = [points[a], points[b]];
    const length = Math.hypot(x2 - x1, y2 - y1) || 1;
    const [ux, uy] = [(x2 - x1) / length, (y2 - y1) / length];
    if (graph.symbols) {
      const shifts = { 1: [0], 1.5: [-1, 1], 2: [-1, 1], 3: [-2, 0, 2] }[weight];
      return shifts.map((shift) => make("svg:path", {
        class: weight === 1.5 && shift > 0 ? "bond dashed" : "bond",
        d: `M${x1 - (uy * shift * scale) / 9} ${y1 + (ux * shift * scale) / 9}l${x2 - x1} ${y2 - y1}`,
      }));
    }
    const [tx, ty] = [x2 - ux * radius, y2 - uy * radius];
    const arrow = graph.directed ? `M${tx - 6 * ux - 3 * uy} ${ty - 6 * uy + 3 * ux}L${tx} ${ty}l${3 * uy - 6 * ux} ${-3 * ux - 6 * uy}` : "";
    return make("svg:path", { class: arrow ? "link arrow" : "link", "stroke-width": 0.7 + 2.3 * weight, d: `M${x1} ${y1}L${tx} ${ty}${arrow}` });
  });
  const letters = (graph.symbols ?? []).flatMap((symbol, i) => {
    const text = (symbol === "C" && graph.nodes > 1 ? "" : symbol) + (graph.stereo[i] && `(${graph.stereo[i]})`);
    return text ? make("svg:text", { x: points[i][0], y: points[i][1], "font-size": 0.8 * scale }, text) : [];
  });
  const layers = graph.symbols ? [...discs, ...lines, ...letters] : [...lines, ...discs];
  return make("svg:svg", { viewBox: `0 0 ${width} ${height}`, class: "drawing", role: "img", "aria-label": graph.smiles ?? "Nodes and links" }, ...layers);
}
