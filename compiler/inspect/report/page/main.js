// Lays the page out.

function showFigures({ model, curves }) {
  const last = (set, name) => curves?.[set].find((each) => each.name === name)?.last;
  const figures = [
    ["Steps", curves?.steps, formatWhole],
    ["Last loss", last("train", "loss"), formatNumber],
    ["Validation loss", last("validation", "loss"), formatNumber],
    ["Parameters", model?.parameters, formatCount],
    ["FLOPs a step", model?.flops_per_step, formatCount],
    ["Peak memory", model?.peak_bytes, formatBytes],
    ["Kernels a step", model?.kernel_launches, formatWhole],
  ];
  return html("dl", { class: "figures" }, figures.map(([name, value, format]) =>
    value !== undefined && html("div", { class: "card" },
      html("dt", {}, name), html("dd", { class: value === null && "fault" }, format(value)))));
}

function showSettings(model) {
  return html("p", { class: "settings" }, [
    model.target, model.precision, `batch ${model.batch}`, `micro-batch ${model.micro_batch}`,
    `recompute ${model.recompute}`,
    model.replicas > 1 && `${model.replicas} replicas${model.shard ? ", sharded" : ""}`,
    model.offload !== "none" && `offload ${model.offload}`,
    ...model.definitions.map((each) => `-D ${each}`),
    ...model.disabled.map((each) => `--disable ${each}`),
  ].map((text) => text && html("span", {}, text)));
}

const warning = (text) => html("p", { class: "warning" }, text);

/** A run's files may have been edited, and one bad part is no reason to lose the rest. */
function attempt(show) {
  try {
    return show();
  } catch (failure) {
    return warning(`This part cannot be shown: ${failure.message}`);
  }
}

function showReport(facts) {
  const { model, curves, profile, run, warnings = [] } = facts;
  const links = new Sources(model?.files ?? [], (file, line) => findStages(model, file, line));
  const sections = [
    curves && ["Training", () => showCurves(curves)],
    profile && ["Profile", () => showProfile(profile, links)],
    model?.graph.length > 0 && ["Layers", () => showGraph(model, links)],
    model && ["Memory", () => showMemory(model, links)],
    model && ["Passes", () => showPasses(model, links)],
    links.files.size > 0 && ["Source", () => links.show()],
  ].filter(Boolean);
  const name = model?.model ?? run;
  document.title = `${name} · Ingot report`;
  fill(document.body, {}, [
    html("nav", {}, html("div", {}, html("b", {}, "Ingot"),
      sections.map(([title]) => html("a", { href: `#${title.toLowerCase()}` }, title)))),
    html("main", {},
      html("h1", {}, name, model && run && html("small", {}, ` in ${run}`)),
      model && showSettings(model), warnings.map(warning), showFigures(facts),
      sections.map(([title, show]) =>
        html("section", { id: title.toLowerCase() }, html("h2", {}, title), attempt(show)))),
  ]);
}

showReport(JSON.parse(document.getElementById("facts").textContent));
