// Memory over a step. Timeline.h describes the data.

/** From the bottom of the chart up. */
const BufferKinds = new Map([
  ["kept", ["hue-1", "Kept for backward"]],
  ["gradient", ["hue-3", "Gradients"]],
  ["recomputed", ["hue-2 hatched", "Recomputed"]],
  ["other", ["hue-0", "Other"]],
  ["workspace", ["hue-4", "Workspaces"]],
]);

/** For each kind that occurs, the bytes at each kernel of it and of the kinds below it. */
function stackBuffers(buffers, length) {
  let below = new Array(length).fill(0);
  return [...BufferKinds.keys()].flatMap((kind) => {
    const own = buffers.filter((each) => each.kind === kind);
    const changes = new Array(length + 1).fill(0);
    for (const { first, last, bytes } of own) {
      changes[first] += bytes;
      changes[last + 1] -= bytes;
    }
    let live = 0;
    const floor = below;
    below = floor.map((bytes, time) => bytes + (live += changes[time]));
    return own.length > 0 ? [{ kind, floor, top: below }] : [];
  });
}

/** Names the stretches of kernels: forward, backward, and the lists that have neither. */
function drawPhases(lists, toX, frame) {
  const last = lists.findLastIndex(({ backward }) => backward !== null);
  return lists.flatMap(({ first, end, times, backward }, number) => {
    const repeats = times > 1 ? ` ×${times}` : "";
    if (backward === null) return [[first, end, last >= 0 && number > last ? "update" : ""]];
    const rest = number === lists.length - 1 ? "backward and update" : "backward";
    return [[first, backward, `forward${repeats}`], [backward, end, rest + repeats]];
  }).map(([first, end, name]) => [
    svg("path", { class: "divide", d: `M${toX(first)},2V${frame.bottom}` }),
    toX(end) - toX(first) > 6.5 * name.length && svg("text", { x: toX(first) + 5, y: 11 }, name),
  ]);
}

function showTimeline({ arena, texts, lists, ...timeline }, links) {
  const kernels = timeline.kernels.map((fields) => fields.map((number) => texts[number]));
  const buffers = timeline.buffers.map(([first, last, bytes, kind, type]) =>
    ({ first, last, bytes, kind: texts[kind], type: texts[type] }));
  const bands = stackBuffers(buffers, kernels.length);
  if (bands.length === 0) return note("A step has no temporaries.");
  const totals = bands.at(-1).top;
  const peak = totals.indexOf(mostOf(totals));

  const readout = html("div", { class: "live" });
  const point = (x) => {
    const time = Math.min(Math.floor(x), kernels.length - 1);
    const [layer, line, skeleton] = kernels[time];
    const live = buffers.filter(({ first, last }) => first <= time && time <= last)
      .sort((a, b) => b.bytes - a.bytes);
    refill(readout,
      legend(bands.map(({ kind, floor, top }) =>
        [...BufferKinds.get(kind), " ", html("b", {}, formatBytes(top[time] - floor[time]))])),
      html("h3", {}, `${time === peak ? "At the peak, kernel" : "At kernel"} ${time + 1}: ` +
        `${formatBytes(totals[time])} in ${formatNoun(live.length, "value")}`),
      note(`The ${skeleton} kernel${layer ? ` of ${layer}` : ""}, from `, links.to(line),
        ". Its largest live values:"),
      table([["Size", "number"], ["Kind"], ["Type", "name"], ["Layer", "name"], ["Line", "name"],
             ["Kernels", "number"]],
        live.slice(0, 6).map(({ first, last, bytes, kind, type }) => [
          formatBytes(bytes), legend([BufferKinds.get(kind)]), type, kernels[first][0],
          links.to(kernels[first][1]), `${first + 1}–${last + 1}`,
        ])));
    return time + 0.5;
  };

  const draw = (toX, toY, frame) => {
    const stairs = (bytes) => bytes.flatMap((each, time) =>
      [[toX(time), toY(each)], [toX(time + 1), toY(each)]]);
    return [
      svg("pattern",
        { id: "hatch", class: "hue-2", width: 6, height: 6, patternUnits: "userSpaceOnUse",
          patternTransform: "rotate(45)" },
        svg("rect", { width: 6, height: 6 }), svg("rect", { class: "stripe", width: 1.5, height: 6 })),
      bands.map(({ kind, floor, top }) => svg("path", {
        class: `band ${BufferKinds.get(kind)[0]}`,
        d: through([...stairs(top), ...stairs(floor).reverse()]),
      })),
      drawPhases(lists, toX, frame),
      svg("path", { class: "limit", d: `M${frame.left},${toY(arena)}H${frame.right}` }),
    ];
  };
  const unit = 1024 ** Math.floor(Math.log(Math.max(arena, 1)) / Math.log(1024));
  const axes = () => ({
    x: linearAxis(0, kernels.length, { whole: true }),
    y: linearAxis(0, 1.03 * Math.max(arena, totals[peak]), { format: formatBytes, unit }),
  });
  return [
    html("h3", {}, "Temporaries at each kernel of a step"),
    note(`The dashed line is the ${formatBytes(arena)} set aside for them. `,
      !bands.some(({ kind }) => kind === "recomputed") && "No recomputed value is stored."),
    chart({ height: 280, label: "Memory over a step", axes, draw, point, start: point(peak) }),
    readout,
  ];
}

function showMemory(model, links) {
  const { memory, timeline, peak_bytes: peak, budget_bytes: budget } = model;
  const parts = [
    ["hue-5", "Parameters", memory.parameters],
    ["hue-4", "Optimizer state", memory.optimizer_state],
    ["hue-1", "Temporaries", timeline.arena],
  ];
  parts.push(["hue-0", "Inputs, gradient sums and other", peak - sumOf(parts.map((part) => part[2]))]);
  return [
    html("div", { class: "card" },
      html("h3", {}, `One replica takes ${formatBytes(peak)}`, budget && ` of ${formatBytes(budget)}`),
      shares(parts, formatBytes), showDecisions(model, "memory", links)),
    html("div", { class: "card" }, showTimeline(timeline, links)),
  ];
}
