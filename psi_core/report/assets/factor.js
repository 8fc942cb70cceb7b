// One factor's drill-down, built when its row is opened.

const unpacked = new WeakMap();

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

function detailOf(row) {
  if (!unpacked.has(row)) unpacked.set(row, unpack(row.dataset.detail));
  return unpacked.get(row);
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

function rankedBins(bins) {
  const columns = [
    [words.bin, "text", (bin) => bin.label],
    [words.baseline, "number", (bin) => percent(bin.before)],
    [words.current, "number", (bin) => percent(bin.now)],
    [words.change, "number", (bin) => signed(100 * (bin.now - bin.before), 1)],
    [words.drift_share, "number", (bin) => `${bin.drift}%`],
    ["", "bar", (bin) => bar(bin.drift)],
  ];
  return table("ranked", columns, [...bins].sort((a, b) => b.drift - a.drift));
}

function segmentTable(segments) {
  const columns = [
    [words.segment, "text", (s) => `${s.column} = ${s.value}`],
    [words.row_share, "number", (s) => `${percent(s.before)} → ${percent(s.now)}`],
    [words.psi, "number", (s) => fixed(s.psi)],
    [words.state, "", (s) => badge(s.state)],
    [words.mix, "number", (s) => signed(s.mix, 3)],
    [words.within, "number", (s) => signed(s.within, 3)],
  ];
  return table("segments", columns, segments);
}

const figure = (title, ...content) => element("figure", "", element("figcaption", "", title), ...content);

function periodChoice(axis, entries, chosen) {
  const select = element("select", "");
  select.ariaLabel = words.period;
  entries.forEach(({ stretch, column, i }, at) => {
    const label = axis.labels[column] + (stretch.days.length ? ` (${stretch.days[i]})` : "");
    select.prepend(new Option(label, at, false, at === chosen));
  });
  select.value = chosen;
  return select;
}

// Shows the period nearest to `column`, or else the latest.
async function showFactor(row, axis, column = Infinity) {
  const { stretches, entries, sentences = [], segments = [] } = await detailOf(row);
  const panel = element("div", "detail");
  const old = row.querySelector(".detail");
  old ? old.replaceWith(panel) : row.append(panel);
  if (!entries.length) return panel.append(words.no_results);

  const latest = axis.labels[entries.at(-1).column];
  const at = Math.max(0, entries.findLastIndex((entry) => entry.column <= column));
  const [select, summary, figures] = [periodChoice(axis, entries, at), element("span", "summary"), element("div", "figures")];
  const scored = stretches.filter((s) => s.passRates.length);
  if (sentences.length) panel.append(element("p", "story", element("b", "", latest), " ", sentences.join(words.sentence_gap)));
  panel.append(element("div", "choice", select, summary), figures);

  function showPeriod() {
    const entry = entries[select.value];
    const { stretch, i } = entry;
    const numbers = { psi: fixed(stretch.psi[i]), rows: whole(stretch.rows[i]), floor: fixed(stretch.floor[i]) };
    summary.replaceChildren(badge(stretch.states[i]), " ", say("summary", { ...numbers, version: stretch.version }));
    const pick = (column) => showFactor(row, axis, column);
    figures.replaceChildren(
      figure(words.trend, trendChart(axis, stretches, [{ kind: "chosen", first: entry.column }], pick)),
      figure(words.compare, comparisonChart(binsOf(entry))),
      figure(words.shares, sharesChart(axis, stretches.filter((s) => s.version === stretch.version))),
      figure(words.ranked, rankedBins(binsOf(entry))),
      figure(words.missing_rate, rateChart("missing", axis, stretches, (s, i) => s.missing[i] / s.rows[i], (s) => s.baselineMissing / sum(s.baseline))),
    );
    if (scored.length) figures.append(figure(words.approval, rateChart("approval", axis, scored, (s, i) => s.passRates[i], (s) => s.baselinePassRate)));
    if (segments.length) figures.append(figure(say("segments", { period: latest }), segmentTable(segments), element("small", "", words.segments_hint)));
    row.dataset.column = entry.column;
  }
  showPeriod();
  select.addEventListener("change", showPeriod);
}
