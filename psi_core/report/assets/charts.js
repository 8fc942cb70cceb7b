// The charts of the report, the console and the pack. charts.py describes the two kinds.
// Everything is placed by percentages, so a chart fits any screen or sheet without being drawn again.

// Okabe and Ito's colours, then Paul Tol's muted ones: both were made for the colour-blind.
const PALETTE = "0072b2 e69f00 009e73 cc79a7 56b4e9 d55e00 332288 999933 882255 f0e442".split(" ").map((hex) => `#${hex}`);
const UNITS = { psi: fixed, percent, rate, number: whole };
const DOUBTFUL = ["waiting_for_rows", "too_few_rows", "within_sampling_noise"];

// A plain word names a colour of the stylesheet.
function paint(colour, at) {
  if (!colour) return PALETTE[at % PALETTE.length];
  return /^\w+$/.test(colour) ? `var(--${colour})` : colour;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// One entry for each name.
function legend(items) {
  const named = new Map(items.filter((item) => item.name).map((item) => [item.name, item]));
  const entry = ({ name, style, colour }) => element("span", "", styled(element("i", style), { "--colour": colour ?? "" }), name);
  return element("p", "legend", ...[...named.values()].map(entry));
}

// Round steps from zero that reach `top`.
function levels(top) {
  const size = 10 ** Math.floor(Math.log10(top / 4));
  const step = size * [1, 2, 2.5, 5, 10].find((factor) => top / (size * factor) <= 5);
  return Array.from({ length: Math.ceil(top / step - 1e-9) + 1 }, (_, i) => Number((i * step).toPrecision(6)));
}

// The stylesheet shows the ticks that are marked for the width that there is.
function timeTicks({ labels, ticks = labels.map((label, at) => [at, label]) }) {
  const room = 7 * Math.max(...ticks.map(([, label]) => label.length)) + 8;
  const place = ([at, label], i) => {
    const left = (at + 0.5) / labels.length;
    const fits = (width) => i % Math.ceil((ticks.length * room) / width) === 0 && Math.min(left, 1 - left) * width > room / 2 - 26;
    const widths = [240, 400, 640, 900].filter(fits).map((width) => `at-${width}`);
    return styled(element("span", widths.join(" "), label), { left: `${100 * left}%` });
  };
  return element("div", "ticks", ...ticks.map(place));
}

// A period is one unit wide, and its point is in its middle. A point between two gaps is a line of no length.
function outline({ style, values, lows }, y) {
  const step = (value, at) => {
    if (value === null) return "";
    if (style === "dashed") return `${values[at - 1] === value ? "" : `M${at} ${y(value)}`}H${at + 1}`;
    if (style === "line") return `${(values[at - 1] ?? null) === null ? "M" : "L"}${at + 0.5} ${y(value)}h0`;
    const gap = style === "columns" ? 0.12 : 0;
    return `M${at + gap} ${y(value)}h${1 - 2 * gap}V${y(lows?.[at] ?? 0)}H${at + gap}z`;
  };
  return values.map(step).join("");
}

// Beyond what charts.py describes: a series may have the style "area", with `lows`, and a line may have `states`.
// `marks` are spans of periods, `top` caps the axis, and `pick` is called with the period that was clicked.
function timeChart({ labels, ticks, unit, series, guides = [], marks = [], top, pick }) {
  const count = labels.length;
  const lines = series.map((s, at) => ({ ...s, colour: paint(s.colour, at) }));
  const highest = Math.max(...lines.flatMap((s) => s.values), ...guides.map((guide) => guide.value));
  const grid = levels(top ?? (highest || 1));
  const y = (value) => Number((100 - (100 * Math.min(value, grid.at(-1))) / grid.at(-1)).toFixed(2));
  const x = (at) => `${(100 * at) / count}%`;
  const tick = (value) => (["percent", "rate"].includes(unit) ? `${Number((100 * value).toPrecision(6))}%` : whole(value));
  const across = guides.map((g) => ({ name: `${g.name} ${tick(g.value)}`, style: "dashed", colour: paint(g.colour), values: labels.map(() => g.value) }));

  const path = (s) => styled(shape("path", { class: s.style, d: outline(s, y) }), { "--colour": s.colour });
  const paths = shape("svg", { viewBox: `0 0 ${count} 100`, preserveAspectRatio: "none" }, ...[...across, ...lines].map(path));
  const points = (s) => s.values.flatMap((value, at) => {
    const state = s.states?.[at] ?? "stable";
    if (value === null || (state === "stable" && count > 62)) return [];
    let fill = state === "stable" ? s.colour : paint(state);
    if (DOUBTFUL.includes(state)) fill = "#fff";
    return styled(shape("circle", { cx: x(at + 0.5), cy: `${y(value)}%`, r: count > 62 ? 2 : 3 }), { fill, "--colour": s.colour });
  });
  const span = ({ kind, first, last = first, text = "" }) => styled(element("i", `mark ${kind}`, text), { left: x(first), width: x(last + 1 - first) });
  const plot = element("div", "plot",
    ...marks.map(span),
    ...grid.map((value) => styled(element("span", "level-line", element("span", "", tick(value))), { top: `${y(value)}%` })),
    paths, shape("svg", {}, ...lines.filter((s) => s.style === "line").flatMap(points)));
  plot.role = "img";
  plot.ariaLabel = `${labels[0]} – ${labels.at(-1)}`;

  const readout = (at) => [
    [labels[at], ...marks.filter((m) => m.name && m.first <= at && at <= (m.last ?? m.first)).map((m) => m.name)].join(" · "),
    ...lines.filter((s) => s.name && !s.isGuide && s.values[at] !== null).map((s) =>
      `${s.name} ${s.tipAt?.(at) ?? UNITS[unit](s.values[at])}${s.states ? ` · ${words[s.states[at]]}` : ""}`),
  ];
  showTips(plot, (event) => readout(columnAt(plot, event, count)).join("\n"));
  if (pick) styled(plot, { cursor: "pointer" }).addEventListener("click", (event) => pick(columnAt(plot, event, count)));
  const keys = [...lines, ...across, ...marks.map(({ name, kind }) => ({ name, style: `mark ${kind}` }))];
  const frame = element("div", "frame", plot, timeTicks({ labels, ticks }));
  return [styled(frame, { "--margin": `${Math.max(...grid.map((value) => tick(value).length)) + 1.5}ch` }), legend(keys)];
}

// A few short labels stand side by side where there is room. Otherwise each bin has a row, and its label wraps.
function shareChart({ labels, series }) {
  const bars = series.map((s, at) => ({ ...s, style: "columns", colour: paint(s.colour, at) }));
  const highest = Math.max(...bars.flatMap((s) => s.values)) || 1;
  const bar = (s, at) => styled(element("span", "", element("i", ""), element("small", "", percent(s.values[at]))), { "--colour": s.colour, "--size": s.values[at] / highest });
  const bin = (label, at) => element("div", "bin", element("span", "bin-label", label), element("span", "bin-bars", ...bars.map((s) => bar(s, at))));
  const few = labels.length * Math.max(2, bars.length) <= 24 && labels.every((label) => new Blob([label]).size <= 18);
  return [element("div", few ? "bins few" : "bins", ...labels.map(bin)), legend(bars)];
}

function drawChart(node, description) {
  node.replaceChildren(...{ time: timeChart, shares: shareChart }[description.kind](description));
  return node;
}

for (const data of document.querySelectorAll(".chart > script")) drawChart(data.parentNode, JSON.parse(data.textContent));
