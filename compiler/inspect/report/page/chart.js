// The frame that all charts share: scales, axes and a cursor.

/** About `count` round numbers from `low` to `high`, no closer than `finest`. */
function roundTicks(low, high, count, finest = 0) {
  const rough = Math.max((high - low) / count, finest);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= 0.999 * rough);
  const first = Math.ceil(low / step);
  const length = Math.min(Math.floor(high / step + 1e-9) - first + 1, 2 * count);
  return Array.from({ length }, (_, i) => (first + i) * step || 0);
}

/** An axis has `share`, which maps its range to 0 to 1, `ticks` and `format`. */
function linearAxis(low, high, { format = formatNumber, unit = 1, whole = false } = {}) {
  if (high - low <= 1e-6 * Math.abs(high)) {
    const margin = whole ? 1 : Math.abs(high) / 10 || 1;
    [low, high] = [low - margin, high + margin];
  }
  return {
    format,
    share: (value) => (value - low) / (high - low),
    at: (share) => low + share * (high - low),
    ticks: (count) =>
      roundTicks(low / unit, high / unit, count, whole ? 1 : 0).map((tick) => tick * unit),
  };
}

function logAxis(low, high, base) {
  const log = (value) => Math.log(value) / Math.log(base);
  if (high < low * base ** 2 && base === 10) {
    const { ticks, format } = linearAxis(low, high);
    const powers = linearAxis(log(low), log(high));
    return { format, ticks, share: (value) => powers.share(log(value)) };
  }
  const powers = linearAxis(log(low) - 0.01, log(high) + 0.01, { whole: true });
  return {
    format: formatNumber,
    share: (value) => powers.share(log(value)),
    ticks: (count) => powers.ticks(count).map((power) => base ** power),
  };
}

/**
 * A chart that follows its box's width. `axes()` gives `{x, y}`, `draw(x, y, frame)` the marks in
 * pixels, and `point(x)` the x at which the cursor rests. Its `redraw` calls them again.
 */
function chart({ height, label, axes, draw, point, start = null }) {
  const box = html("div", { class: "chart", style: { height: `${height}px` } });
  let cursorAt = start;
  box.redraw = () => {
    const width = box.clientWidth;
    const { x, y } = axes();
    const rows = y.ticks(height / 30);
    const left = 12 + 6.6 * mostOf([3, ...rows.map((tick) => y.format(tick).length)]);
    const frame = { left, right: width - 14, top: 18, bottom: height - 22 };
    const toX = (value) => left + x.share(value) * (frame.right - left);
    const toY = (value) => frame.bottom - y.share(value) * (frame.bottom - frame.top);
    const cursor = svg("path", { class: "cursor" });
    const moveTo = (value) => {
      cursorAt = value;
      if (value !== null) cursor.setAttribute("d", `M${toX(value)},${frame.top}V${frame.bottom}`);
    };
    const follow = (event) => {
      const offset = event.clientX - box.getBoundingClientRect().left - left;
      moveTo(point(x.at(Math.min(Math.max(offset / (frame.right - left), 0), 1))));
    };
    refill(box, svg("svg",
      { width, height, role: "img", "aria-label": label, onpointermove: follow, onpointerdown: follow },
      rows.map((tick) => [
        svg("path", { class: "grid", d: `M${left},${toY(tick)}H${frame.right}` }),
        svg("text", { x: left - 6, y: toY(tick) + 4, "text-anchor": "end" }, y.format(tick)),
      ]),
      x.ticks(Math.max(width / 90, 2)).map((tick) =>
        svg("text", { x: toX(tick), y: height - 6, "text-anchor": "middle" }, x.format(tick))),
      draw(toX, toY, frame), cursor));
    moveTo(cursorAt);
  };
  new ResizeObserver(box.redraw).observe(box);
  return box;
}

/** The path through `points`, each `[x, y]`. */
const through = (points) =>
  "M" + points.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`).join("L");
