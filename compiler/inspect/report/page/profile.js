// A run's profile.json.

function profileRows(profile, links) {
  const rows = (profile.rows ?? []).toSorted((a, b) => b.ms - a.ms);
  const rate = (value, ceiling) => value > 0 && meter(formatNumber(value, 3), value / ceiling);
  const show = (some) => table(
    [["Layer", "name"], ["Line", "name"], ["Phase"], ["ms", "number"], ["Of a step", "bar"],
     ["GFLOP/s", "bar"], ["GB/s", "bar"], ["Kernel"]],
    some.map((row) => [
      row.layer || "(model)", links.to(row.location), row.phase, row.ms.toFixed(3),
      meter(`${((100 * row.ms) / profile.step_ms || 0).toFixed(1)}%`, row.ms / rows[0].ms),
      rate(row.gflops, profile.ceiling?.gflops), rate(row.gb_per_s, profile.ceiling?.gb_per_s),
      row.kernels?.[0]?.name ?? "",
    ]));
  const first = 15;
  const box = html("div", {}, rows.length > 0 && show(rows.slice(0, first)), rows.length > first &&
    html("button", { onclick: () => refill(box, show(rows)) }, `Show all ${rows.length} rows`));
  return box;
}

function showProfile(profile, links) {
  const parts = (times) => [
    ["hue-2", "Waiting for data", times.data_ms],
    ["hue-1", "Compute", times.compute_ms],
    ["hue-4", "Communication not hidden", times.communication_ms],
    ["hue-0", "Other work on the host", times.host_ms ?? 0],
  ];
  const { ceiling, replicas = [] } = profile;
  return html("div", { class: "card" },
    html("p", { class: "verdict" }, profile.verdict?.text),
    html("h3", {}, `A step takes ${formatTime(profile.step_ms)}, over ${formatNoun(profile.steps, "step")}`),
    shares(parts(profile), formatTime),
    replicas.length > 1 && table(
      [["Replica"], ...parts({}).map(([, name]) => [name, "number"])],
      replicas.map((each) => [
        `${each.rank}${each.rank === profile.slowest_replica ? " (slowest)" : ""}`,
        ...parts(each).map(([, , ms]) => formatTime(ms)),
      ])),
    profileRows(profile, links),
    ceiling?.gflops > 0 && note("A full bar is the device's measured ceiling: " +
      `${formatNumber(ceiling.gflops, 3)} GFLOP/s, ${formatNumber(ceiling.gb_per_s, 3)} GB/s.`));
}
