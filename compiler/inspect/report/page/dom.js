// Elements and wording. These scripts are joined into one, in the order of CMakeLists.txt.
// All text enters the page through `fill`, as text nodes: nothing is ever parsed as markup.
"use strict";

/** Sets attributes, `style` properties and `on...` listeners. Skips what is null or false. */
function fill(element, attributes, children) {
  const given = (value) => value !== null && value !== undefined && value !== false;
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (given(value)) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity).filter(given)) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function refill(element, ...children) {
  element.replaceChildren();
  return fill(element, {}, children);
}

const sumOf = (numbers) => numbers.reduce((a, b) => a + b, 0);
const mostOf = (numbers) => numbers.reduce((a, b) => Math.max(a, b), -Infinity);
const leastOf = (numbers) => numbers.reduce((a, b) => Math.min(a, b), Infinity);

function formatNumber(value, digits = 4) {
  if (!Number.isFinite(value)) return "not finite";
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-3 || size >= 1e7))
    return Number(value.toPrecision(digits)).toExponential().replace("e+", "e");
  return (size >= 1000 ? Math.round(value) : Number(value.toPrecision(digits))).toLocaleString(
    "en-US", { maximumFractionDigits: 12 });
}

function formatScaled(value, step, units) {
  let place = 0;
  for (; place + 1 < units.length && value >= step; ++place) value /= step;
  return `${formatNumber(value, 3)} ${units[place]}`.trim();
}

const formatBytes = (bytes) => formatScaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
const formatCount = (count) => formatScaled(count, 1000, ["", "k", "M", "G", "T", "P", "E"]);
const formatWhole = (count) => count.toLocaleString("en-US");
const formatNoun = (count, noun) => `${formatWhole(count)} ${noun}${count === 1 ? "" : "s"}`;
const formatTime = (ms) => `${formatNumber(ms, 3)} ms`;

const note = (...children) => html("p", { class: "note" }, children);

/** `columns` are `[title, class]`, and each row has a cell for each. */
function table(columns, rows) {
  const cells = (tag, values) =>
    html("tr", {}, values.map((value, i) => html(tag, { class: columns[i][1] }, value)));
  return html("div", { class: "scroll" }, html("table", {},
    html("thead", {}, cells("th", columns.map(([title]) => title))),
    html("tbody", {}, rows.map((row) => cells("td", row)))));
}

/** `entries` are `[class of the colour, text...]`. */
const legend = (entries) =>
  html("div", { class: "legend" }, entries.map(([colour, ...text]) =>
    html("span", {}, html("i", { class: colour }), text)));

/** One bar of `[class of the colour, name, amount]`, over its legend. */
function shares(parts, format) {
  const shown = parts.filter(([, , amount]) => amount > 0);
  const total = sumOf(shown.map(([, , amount]) => amount));
  return [
    html("div", { class: "shares" }, shown.map(([colour, name, amount]) =>
      html("i", { class: colour, title: name, style: { flexGrow: (100 * amount) / total } }))),
    legend(shown.map(([colour, name, amount]) => [colour, `${name} `, html("b", {}, format(amount))])),
  ];
}

/** `text` over a bar that fills `share` of its box. */
const meter = (text, share) =>
  html("span", { class: "meter" },
    html("i", { style: { width: `${100 * Math.min(share || 0, 1)}%` } }), html("span", {}, text));
