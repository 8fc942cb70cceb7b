// One factor's charts and tables, for the report and the console.

function inflate(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

// A number for each bin and period, from the byte planes that detail.py writes.
async function fromPlanes(packed, { labels, columns }) {
  const numbers = new Float64Array(labels.length * columns.length);
  const bytes = new Uint8Array(await inflate(packed).arrayBuffer());
  bytes.forEach((byte, i) => (numbers[i % numbers.length] += byte * 256 ** Math.floor(i / numbers.length)));
  return labels.map((_, bin) => [...numbers.subarray(bin * columns.length, (bin + 1) * columns.length)]);
}

async function unpack(packed) {
  const detail = await inflate(packed).json();
  for (const s of detail.stretches) {
    [s.counts, s.drift] = [await fromPlanes(s.counts, s), await fromPlanes(s.drift, s)];
    s.rows = s.columns.map((_, i) => sum(s.counts.map((bin) => bin[i])));
  }
  detail.entries = detail.stretches.flatMap((stretch) => stretch.columns.map((column, i) => ({ stretch, column, i })));
  return detail;
}

function binsOf({ stretch, i }) {
  const rows = sum(stretch.baseline);
  return stretch.labels.map((label, bin) => ({
    label,
    before: stretch.baseline[bin] / rows,
    now: stretch.counts[bin][i] / stretch.rows[i],
    drift: stretch.drift[bin][i],
  }));
}

function bar(percentage) {
  const node = element("i", "");
  node.style.width = `${percentage}%`;
  return node;
}

function rankedBins(bins, names) {
  const columns = [
    [words.bin, "text", (bin) => bin.label],
    [names[0], "number", (bin) => percent(bin.before)],
    [names[1], "number", (bin) => percent(bin.now)],
    [words.change, "number", (bin) => signed(100 * (bin.now - bin.before), 1)],
    [words.drift_share, "number", (bin) => `${bin.drift}%`],
    ["", "bar", (bin) => bar(bin.drift)],
  ];
  return table("ranked", columns, [...bins].sort((a, b) => b.drift - a.drift));
}

function segmentTable(segments) {
  const columns = [
    [words.segment, "text lead", (s) => linked(s.address, `${s.column} = ${s.value}`)],
    [words.row_share, "number", (s) => `${percent(s.before)} → ${percent(s.now)}`],
    [words.psi, "number", (s) => fixed(s.psi)],
    [words.state, "", (s) => badge(s.state)],
    [words.mix, "number", (s) => signed(s.mix, 3)],
    [words.within, "number", (s) => signed(s.within, 3)],
  ];
  return table("segments stacks", columns, segments);
}

// `focus` is what the view is about: its columns from `first` to `last`, its bins and its segments.
// `about` is printed with each figure, which may land on a sheet of its own.
function factorFigures(axis, { stretches, incidents, usual }, focus, { pick, about = "" }) {
  const figures = element("div", "figures");
  if (!stretches.length) return figures;
  const add = (title, ...content) =>
    figures.append(element("figure", "", element("figcaption", "", title, " ", element("small", "print-only", about)), ...content));
  const { first, last = first, bins, segments, names = [words.baseline, words.current] } = focus;
  const marks = [...daysOff(axis), { kind: "chosen", first, last }, ...incidents.map((span) => ({ ...span, kind: "incident", name: words.incident }))];
  const { version } = stretches.findLast((s) => s.columns[0] <= last) ?? stretches[0];
  const scored = stretches.filter((s) => s.passRates.length);
  add(words.trend, trendChart(axis, stretches, marks, pick));
  const addShares = () => add(words.shares, sharesChart(axis, stretches.filter((s) => s.version === version)));
  // The two figures that grow with the number of bins stand side by side.
  if (usual) add(say("usual_share", usual), usualChart(axis, usual, marks, pick));
  else addShares();
  if (bins) add(say("compare", { before: names[0], now: names[1] }), comparisonChart(bins, names));
  if (bins) add(words.ranked, rankedBins(bins, names));
  if (usual) addShares();
  const hasMissing = stretches.some((s) => s.baselineMissing || sum(s.missing));
  if (hasMissing) add(words.missing_rate, rateChart("missing", axis, stretches, (s, i) => s.missing[i] / s.rows[i], (s) => s.baselineMissing / sum(s.baseline)));
  const cutoffNotes = scored.flatMap((s) => s.cutoffNotes).map((note) => element("small", "", note));
  if (scored.length) add(words.approval, rateChart("approval", axis, scored, (s, i) => s.passRates[i], (s, i) => s.baselinePassRates[i]), ...cutoffNotes);
  if (segments?.length) add(words.segments, segmentTable(segments), element("small", "", words.segments_hint));
  return figures;
}
