// The layer graph: a row for each node in program order, with its edges in lanes at the left.
// Graph.h describes the data.

const RowHeight = 28, LaneWidth = 11;

/** The nodes as a tree, in which a group is one use of a layer that has others within it. */
function groupNodes(model) {
  const layers = new Map(model.layers.map((layer) => [layer.name, layer]));
  const root = { items: [], open: true };
  const inputs = new Map(), results = [];
  let stack = [root];
  for (const [number, node] of model.graph.entries()) {
    const item = { node, number, layer: node.kind === "layer" && layers.get(node.name) };
    if (node.kind === "input") {
      inputs.set(number, item);
      continue;
    }
    if (node.kind === "result" && node.from.length > 0) {
      results.push(item);
      continue;
    }
    const parts = node.layer.split(".");
    const outer = parts.map((_, i) => parts.slice(0, i + 1).join("."))
      .filter((path) => layers.has(path) && (node.kind !== "layer" || path !== node.name));
    for (const [depth, path] of outer.entries()) {
      if (stack[depth + 1]?.layer.name === path) continue;
      stack = [...stack.slice(0, depth + 1), { layer: layers.get(path), items: [] }];
      stack[depth].items.push(stack[depth + 1]);
    }
    stack = stack.slice(0, outer.length + 1);
    stack.at(-1).items.push(item);
    // An input goes just before the outermost item that reads it.
    for (const source of node.from.filter((each) => inputs.has(each))) {
      root.items.splice(-1, 0, inputs.get(source));
      inputs.delete(source);
    }
  }
  // A result goes just after the last item that it reads, and after the results that are there.
  root.items.push(...inputs.values());
  for (const result of results) {
    const feeds = (item) => leavesOf(item).some(({ number }) => result.node.from.includes(number));
    let place = root.items.findLastIndex(feeds) + 1;
    while (root.items[place]?.node?.kind === "result") ++place;
    root.items.splice(place, 0, result);
  }
  return root;
}

const groupsIn = (group) =>
  group.items.filter(({ items }) => items).flatMap((inner) => [inner, ...groupsIn(inner)]);
const leavesOf = (item) => (item.items ? item.items.flatMap(leavesOf) : [item]);

/** Opens the first group of each shape, which shows what the others hold. */
function openFirstOfEach(root) {
  const seen = new Set();
  for (const group of groupsIn(root)) {
    const shape = JSON.stringify(leavesOf(group).map(({ node }) => node.line));
    group.open = !seen.has(shape);
    seen.add(shape);
  }
}

/** The rows that are in view, each with the numbers of the rows that it reads. */
function listRows(root) {
  const rows = [], rowOf = new Map();
  const visit = (item, depth, outer) => {
    const leaves = item.open ? [] : leavesOf(item);
    for (const { number } of leaves) rowOf.set(number, rows.length);
    const from = new Set(leaves.flatMap(({ node }) => node.from).map((each) => rowOf.get(each)));
    from.delete(rows.length);
    rows.push({ item, depth, outer, from: [...from] });
    if (item.open) for (const inner of item.items) visit(inner, depth + 1, `${item.layer.name}.`);
  };
  for (const item of root.items) visit(item, 0, "");
  return rows;
}

/** Lane 0 joins neighbours. The other edges from one row share a lane, short ones innermost. */
function routeEdges(rows) {
  const edges = [], spans = new Map();
  let previous = null;
  for (const [to, row] of rows.entries()) {
    for (const from of row.from) {
      if (from !== previous) spans.set(from, to);
      edges.push({ from, to, direct: from === previous });
    }
    if (!row.item.open) previous = to;
  }
  const lanes = [], laneOf = new Map();
  for (const [from, to] of [...spans].sort((a, b) => a[1] - a[0] - (b[1] - b[0]))) {
    let lane = lanes.findIndex((taken) => taken.every(([a, b]) => b <= from || to <= a));
    if (lane < 0) lane = lanes.push([]) - 1;
    lanes[lane].push([from, to]);
    laneOf.set(from, lane + 1);
  }
  for (const edge of edges) edge.lane = edge.direct ? 0 : laneOf.get(edge.from);
  return { edges, lanes: lanes.length };
}

const kindOf = (item) => (item.items ? "group" : item.node.kind);

function drawEdges(rows) {
  const { edges, lanes } = routeEdges(rows);
  const x = 14 + lanes * LaneWidth, toY = (row) => (row + 0.5) * RowHeight;
  const paths = edges.map(({ from, to, lane }) => {
    const [top, end, side] = [toY(from), toY(to), x - 10 - lane * LaneWidth];
    // A lane leaves from below its dot, and arrives at the side of another.
    const d = lane === 0
      ? `M${x},${top}V${end - 6}m-3,-5l3,5l3,-5`
      : `M${x},${top}C${x - 6},${top + 12} ${side},${top + 2} ${side},${top + 18}V${end - 7}` +
        `q0,7 7,7H${x - 6}m-5,-3l5,3l-5,3`;
    return svg("path", { class: "edge", d, "data-from": from, "data-to": to });
  });
  const dots = rows.map(({ item }, row) => !item.open &&
    svg("circle", { class: kindOf(item), cx: x, cy: toY(row), r: kindOf(item) === "call" ? 3.5 : 5 }));
  const width = x + 10;
  return { paths, width, picture: svg("svg", { width, height: rows.length * RowHeight }, paths, dots) };
}

function showGraph(model, links) {
  const root = groupNodes(model);
  const all = groupsIn(root);
  const box = html("div", { class: "scroll" });
  const largest = (field) => mostOf(model.layers.map((layer) => layer[field]));
  const figures = [["parameters", formatCount], ["flops", formatCount], ["saved_bytes", formatBytes]]
    .map(([field, format]) => ({ field, format, most: largest(field) }));

  const label = (item, outer) => {
    const name = item.layer ? item.layer.name : item.node.name || links.wordAt(item.node.line);
    const short = item.layer ? name.slice(outer.length) : name;
    if (!item.items) return html("b", { title: name }, short);
    const toggle = () => {
      item.open = !item.open;
      draw();
      item.button.focus({ preventScroll: true });
    };
    item.button = html("button", { "aria-expanded": String(item.open), onclick: toggle }, short);
    return html("b", { title: name }, item.button);
  };
  const drawRow = ({ item, depth, outer }, light) => {
    const { layer, node } = item;
    const { type } = leavesOf(item).at(-1).node;
    return html("div", { class: `row ${kindOf(item)}`, onpointerenter: light },
      html("span", { class: "name", style: { paddingLeft: `${16 * depth}px` } },
        label(item, outer),
        node?.tensors.length > 0 && html("small", {}, ` with ${node.tensors.join(", ")}`)),
      html("span", { class: "type" }, node?.kind !== "result" && type),
      figures.map(({ field, format, most }) =>
        html("span", {}, layer?.[field] > 0 && meter(format(layer[field]), layer[field] / most))),
      html("span", { class: "place" }, node && node.kind !== "input" && links.to(node.line)));
  };
  function draw() {
    const rows = listRows(root);
    const { paths, width, picture } = drawEdges(rows);
    const light = (row) => {
      for (const path of paths)
        path.classList.toggle("lit", [path.dataset.from, path.dataset.to].includes(`${row}`));
    };
    refill(box, html("div",
      { class: "graph", style: { paddingLeft: `${width}px` }, onpointerleave: () => light(-1) },
      html("div", { class: "row head" },
        ["Node", "Output", "Parameters", "FLOPs a step", "Kept for backward", "Line"].map((title) =>
          html("span", {}, title))),
      picture, rows.map((row, number) => drawRow(row, () => light(number)))));
  }
  const setAll = (title, open) => html("button", {
    onclick: () => {
      for (const group of all) group.open = open;
      draw();
    },
  }, title);

  openFirstOfEach(root);
  draw();
  return html("div", { class: "card" },
    html("div", { class: "bar-of-tools" },
      legend([["input", "Input"], ["layer", "Layer"], ["call", "Other op"], ["result", "Loss or metric"]]),
      all.length > 0 && html("span", {}, setAll("Open all", true), setAll("Close all", false))),
    box);
}
