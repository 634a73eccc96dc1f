// The passes, each with what it decided and what it changed.

const LineKinds = new Map([["+", "added"], ["-", "removed"], ["@", "hunk"]]);

function showDecisions(model, pass, links) {
  const made = model.decisions.filter((each) => each.pass === pass);
  const most = 20;
  return made.length > 0 && html("ul", { class: "decisions" },
    made.slice(0, most).map(({ text, layer, line }) =>
      html("li", {}, layer && `${layer}: `, text, " ", links.to(line))),
    made.length > most && html("li", {}, `and ${made.length - most} more, in ingot explain`));
}

function showText({ name, text, is_diff: isDiff, omitted }) {
  if (text === "") return note("It changes nothing in this program.");
  return [
    html("pre", { class: "code", tabindex: 0 }, text.trimEnd().split("\n").map((line) =>
      html("span", { class: isDiff && LineKinds.get(line[0]) }, `${line}\n`))),
    omitted > 0 && note(`${formatNoun(omitted, "more line")} left out; `,
      html("code", {}, `ingot ir --${isDiff ? "diff" : "after"} ${name}`), " prints all."),
  ];
}

function showPasses(model, links) {
  return html("div", { class: "card passes" }, model.passes.map((pass) => {
    // Most are never opened, and so never drawn.
    const body = html("div");
    const ontoggle = () => refill(body, showDecisions(model, pass.name, links), showText(pass));
    const counts = pass.is_diff
      ? [pass.added > 0 && html("ins", {}, `+${formatWhole(pass.added)}`),
         pass.removed > 0 && html("del", {}, `−${formatWhole(pass.removed)}`)]
      : formatNoun(pass.added, "line");
    return html("details", { class: pass.text === "" && "idle", ontoggle },
      html("summary", {},
        html("b", {}, pass.name), html("span", { class: "note" }, pass.summary),
        html("span", { class: "counts" }, pass.text === "" ? "no change" : counts)),
      body);
  }));
}

/** What shows a source line's part of a step after each pass that changes it, if it has one. */
function findStages(model, file, line) {
  const changes = model.lines[`${file}:${line}`];
  return changes && (() => changes.map(([pass, text, omitted], place) => {
    const { name, summary } = model.passes[pass];
    return html("details", { open: place === 0 && "" },
      html("summary", {}, html("b", {}, name), html("span", { class: "note" }, summary)),
      html("pre", { class: "code", tabindex: 0 }, html("span", {}, text)),
      omitted > 0 && note(`${formatNoun(omitted, "more line")} left out; `,
        html("code", {}, `ingot ir --line ${line} --after ${name}`), " prints all."));
  }));
}
