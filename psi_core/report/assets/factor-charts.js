// One factor's charts. Time runs over the positions of the monitor's columns, so gaps stay gaps.

const chart = (name, description) => drawChart(element("div", `chart ${name}`), description);
const overTime = (name, { labels, ticks }, description) => chart(name, { kind: "time", labels, ticks, ...description });

const daysOff = (axis) => axis.daysOff.map((first) => ({ kind: "day_off", name: words.day_off, first }));

// What `of` gives for each period of each stretch, at that period's column, and null elsewhere.
function spread(axis, stretches, of) {
  const values = axis.labels.map(() => null);
  for (const s of stretches) s.columns.forEach((column, i) => (values[column] = of(s, i)));
  return values;
}

function trendChart(axis, stretches, marks, pick) {
  const along = (of) => spread(axis, stretches, of);
  const refits = stretches.filter((s, i) => i && s.version !== stretches[i - 1].version);
  const threshold = (name) => ({ name: `${words[name]} ${stretches.at(-1).thresholds[name]}`, style: "dashed", colour: name,
    values: along((s) => s.thresholds[name]), isGuide: true });
  return overTime("trend", axis, {
    unit: "psi",
    // A floor far above every PSI is cut off, so that one thin period does not flatten the rest.
    top: Math.max(...stretches.flatMap((s) => [s.thresholds.severe, ...s.psi])),
    series: [
      { name: words.floor, style: "area", colour: "floor", values: along((s, i) => s.floor[i]) },
      ...["slight", "moderate", "severe"].map(threshold),
      { name: words.psi, style: "line", colour: "navy", values: along((s, i) => s.psi[i]), states: along((s, i) => s.states[i]) },
    ],
    marks: [...marks, ...refits.map((s) => ({ kind: "refit", name: words.refit, first: s.columns[0], text: `v${s.version}` }))],
    pick,
  });
}

function usualChart(axis, { shares, lows, highs }, marks, pick) {
  const series = [
    { name: words.usual_range, style: "area", colour: "within_usual_variation", values: highs, lows, tipAt: (at) => `${percent(lows[at])}–${percent(highs[at])}` },
    { name: words.row_share, style: "line", colour: "navy", values: shares },
  ];
  return overTime("usual", axis, { unit: "percent", series, marks, pick });
}

function comparisonChart(bins, names) {
  const series = [
    { name: names[0], colour: "before", values: bins.map((bin) => bin.before) },
    { name: names[1], colour: "blue", values: bins.map((bin) => bin.now) },
  ];
  return chart("comparison", { kind: "shares", labels: bins.map((bin) => bin.label), series });
}

// The stretches share a baseline version, and so their bins. Ranges go from light to dark in their order.
// Of more categories than there are colours, those whose share varies most are shown, and the rest are summed.
function sharesChart(axis, stretches) {
  const kinds = new Map(stretches.flatMap((s) => s.labels.map((label, bin) => [label, s.kinds[bin]])));
  const sharesOf = (label) => spread(axis, stretches, (s, i) => (s.counts[s.labels.indexOf(label)]?.[i] ?? 0) / s.rows[i]);
  const bins = [...kinds].map(([name, kind]) => ({ name, kind, shares: sharesOf(name) }));
  const swing = ({ shares }) => Math.max(...shares) - Math.min(...shares.filter((share) => share !== null));
  const categories = bins.filter((bin) => !["range", "missing"].includes(bin.kind));
  const rest = categories.length > PALETTE.length ? categories.sort((a, b) => swing(b) - swing(a)).slice(PALETTE.length - 1) : [];
  const shown = bins.filter((bin) => !rest.includes(bin));
  if (rest.length) {
    const shares = rest[0].shares.map((share, at) => (share === null ? null : sum(rest.map((bin) => bin.shares[at]))));
    shown.push({ name: say("other_bins", { n: rest.length }), kind: "rest", shares });
  }
  const ranges = shown.filter((bin) => bin.kind === "range").length;
  let [range, category, lows] = [0, ranges ? 1 : 0, axis.labels.map(() => 0)];
  const series = shown.map(({ name, kind, shares }) => {
    const shade = () => `hsl(208, 60%, ${Math.round(88 - (66 * range++) / Math.max(ranges - 1, 1))}%)`;
    const colour = kind === "range" ? shade() : { missing: "no_data", rest: "rule" }[kind] ?? PALETTE[category++ % PALETTE.length];
    const layer = { name, style: "area", colour, lows, tipAt: (at) => percent(shares[at]) };
    lows = shares.map((share, at) => (share === null ? null : share + layer.lows[at]));
    return { ...layer, values: lows };
  });
  return overTime("shares", axis, { unit: "percent", top: 1, series });
}

// `now` gives a period's rate, and `before` the baseline's.
function rateChart(name, axis, stretches, now, before) {
  const series = [
    { name: words.baseline, style: "dashed", colour: "quiet", values: spread(axis, stretches, before) },
    { name: words.current, style: "line", colour: "blue", values: spread(axis, stretches, now) },
  ];
  return overTime(name, axis, { unit: "percent", series, top: Math.max(0.04, ...series.flatMap((s) => s.values)) });
}

function volumeChart(axis) {
  const marks = axis.rows.flatMap((rows, first) => (rows === 0 ? [{ kind: "empty", name: words.no_data, first }] : []));
  return overTime("volume", axis, { unit: "number", marks: [...daysOff(axis), ...marks], series: [{ name: words.rows, style: "columns", colour: "volume", values: axis.rows }] });
}
