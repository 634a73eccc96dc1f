// A run's curves. Curves.h describes the data.

const KnownCurves = new Map([
  ["loss", "Loss"],
  ["rate", "Learning rate"],
  ["loss_scale", "Loss scale"],
  ["grad_norm", "Gradient norm"],
  ["step_ms", "Step time, ms"],
  ["wait_ms", "Wait for data, ms"],
]);

function readCurve({ name, points }, set) {
  return {
    name, set,
    points: points.map(([first, last, least, mean, most, faults]) =>
      ({ first, last, least, mean, most, faults, step: (first + last) / 2 })),
  };
}

/** The runs of `points` between those that have no finite value. */
function finiteRuns(points) {
  const runs = [[]];
  for (const point of points) {
    if (point.mean === null) runs.push([]);
    else runs.at(-1).push(point);
  }
  return runs.filter((run) => run.length > 0);
}

function drawCurve({ set, points }, toX, toY) {
  return finiteRuns(points).map((run) => {
    const along = (field) => run.map((point) => [toX(point.step), toY(point[field])]);
    const dotted = run.length === 1 || (set === "validation" && points.length <= 40);
    return svg("g", { class: set },
      run.some((point) => point.least < point.most) &&
        svg("path", { class: "range", d: through([...along("most"), ...along("least").reverse()]) }),
      svg("path", { class: "line", d: through(along("mean")) }),
      dotted && along("mean").map(([cx, cy]) => svg("circle", { cx, cy, r: 2.5 })));
  });
}

function describePoint(set, { first, last, mean, faults }) {
  const steps = first === last
    ? `at step ${formatWhole(first)}` : `over ${formatWhole(first)}–${formatWhole(last)}`;
  const lacking = faults > 0 && mean !== null && `, less ${formatWhole(faults)}`;
  return [`${set} `, html("b", {}, formatNumber(mean)), ` ${steps}`, lacking];
}

/** `marks` are the points to flag, and `flagged` says what they are. */
function curveCard(title, curves, steps, marks, flagged) {
  const finite = curves.flatMap(({ points }) => points).filter(({ mean }) => mean !== null);
  const low = finite.length ? leastOf(finite.map(({ least }) => least)) : 0;
  const high = finite.length ? mostOf(finite.map(({ most }) => most)) : 1;
  const isScale = title === KnownCurves.get("loss_scale");
  const log = html("input", { type: "checkbox", onchange: () => plot.redraw() });
  log.checked = low > 0 && (isScale || (high > 100 * low && title !== KnownCurves.get("rate")));

  const readout = html("div", { class: "readout" });
  const point = (step) => {
    const distance = (each) => Math.abs(each.step - step);
    const nearest = curves.map(({ points }) =>
      points.reduce((best, each) => (distance(each) < distance(best) ? each : best)));
    refill(readout, legend([
      ...curves.map(({ set }, i) => [set, describePoint(set, nearest[i])]),
      ...(marks.length ? [["fault", flagged]] : []),
    ]));
    return nearest[0].step;
  };
  const plot = chart({
    height: 190, label: title, point,
    axes: () => ({
      x: linearAxis(0, steps, { whole: true, format: formatCount }),
      y: log.checked ? logAxis(low, high, isScale ? 2 : 10) : linearAxis(low, high),
    }),
    draw: (toX, toY, frame) => [
      svg("path", {
        class: "fault mark",
        d: marks.map(({ step }) => `M${toX(step).toFixed(1)},${frame.top - 13}v9`).join(""),
      }),
      curves.map((curve) => drawCurve(curve, toX, toY)),
    ],
  });
  point(steps);
  return html("figure", { class: "card" },
    html("figcaption", {}, html("h3", {}, title), low > 0 && html("label", {}, log, "log")),
    plot, readout);
}

function showCurves(log) {
  const all = ["train", "validation"].flatMap((set) => log[set].map((each) => readCurve(each, set)));
  const skipped = all.find(({ name, set }) => name === "skipped" && set === "train");
  const metrics = all.filter((each) => each !== skipped && !KnownCurves.has(each.name));
  const [loss, ...others] = KnownCurves.keys();
  const names = new Set([loss, ...metrics.map(({ name }) => name), ...others]);

  const cards = [...names].map((name) => {
    const curves = all.filter((each) => each.name === name && each !== skipped);
    if (curves.length === 0) return null;
    const title = KnownCurves.get(name) ?? name;
    if (name === "loss_scale" && skipped)
      return curveCard(title, curves, log.steps,
        skipped.points.filter(({ most }) => most > 0), "skipped steps");
    const faulty = curves.flatMap(({ points }) => points).filter(({ faults }) => faults > 0);
    return curveCard(title, curves, log.steps, faulty,
      `${formatWhole(sumOf(faulty.map(({ faults }) => faults)))} not finite`);
  });
  const merged = all.some(({ points }) => points.some(({ first, last }) => first < last));
  return [
    log.steps === 0 && note("The run has made no step."),
    merged && note("Neighbouring steps are merged: a line is their mean, and its band their range."),
    log.unread > 0 && note(`${formatNoun(log.unread, "line")} of the log could not be read.`),
    html("div", { class: "cards" }, cards),
  ];
}
