// The heat map: its strips, tips, search and sorting.

const FIRST_ROWS = 40;
const stateOf = JSON.parse(document.getElementById("states").textContent);
const theme = getComputedStyle(document.documentElement);
const STATE_COLOURS = Object.fromEntries(Object.entries(stateOf).map(([letter, state]) => [letter, theme.getPropertyValue(`--${state}`)]));

// One pixel for each period, which the styles stretch.
function paintStrip(row) {
  const canvas = row.querySelector("canvas");
  if (!canvas) return;
  canvas.width = row.dataset.strip.length;
  // The hint keeps hundreds of tiny canvases off the graphics card.
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  for (const run of row.dataset.strip.matchAll(/(.)\1*/g)) {
    pen.fillStyle = STATE_COLOURS[run[1]];
    // A period with no PSI is a thin band, so that it differs from a severity in shape too.
    const thin = ["no_data", "failed"].includes(stateOf[run[1]]);
    pen.fillRect(run.index, thin ? 1 : 0, run[0].length, thin ? 1 : 3);
  }
}

function listRows(section, rows) {
  const [search, more] = [section.querySelector("input"), section.querySelector(".show-all")];
  const buttons = section.querySelectorAll("[data-sort]");
  const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });
  const rising = {
    name: (a, b) => collator.compare(a.dataset.name, b.dataset.name),
    concern: (a, b) => rows.indexOf(b) - rows.indexOf(a),
    psi: (a, b) => a.dataset.psi - b.dataset.psi,
    peak: (a, b) => a.dataset.peak - b.dataset.peak,
  };
  let [sorted, limit] = [rows, FIRST_ROWS];

  function filter() {
    const wanted = search.value.trim().toLowerCase();
    let found = 0;
    for (const row of sorted) {
      row.hidden = !`${row.dataset.name} ${row.dataset.title} ${row.dataset.models}`.toLowerCase().includes(wanted);
      row.classList.toggle("capped", !row.hidden && ++found > limit && !row.open);
    }
    section.querySelector(".no-match").hidden = found > 0;
    Object.assign(more, { hidden: found <= limit, textContent: say("show_all", { n: found }) });
  }

  for (const button of buttons) {
    button.addEventListener("click", () => {
      const { sort, order } = button.dataset;
      const up = order ? order === "down" : sort === "name";
      for (const other of buttons) delete other.dataset.order;
      button.dataset.order = up ? "up" : "down";
      sorted = [...rows].sort((a, b) => (up ? 1 : -1) * rising[sort](a, b));
      section.querySelector(".rows").append(...sorted);
      filter();
    });
  }
  search.addEventListener("input", filter);
  more.addEventListener("click", () => {
    limit = Infinity;
    filter();
  });
  filter();
}

const once = (read, known = new WeakMap()) => (node) => known.get(node) ?? known.set(node, read(node)).get(node);
const detailOf = once((row) => unpack(row.dataset.detail));
const axisIn = once((section) => JSON.parse(section.querySelector(".axis").textContent));
const axisOf = (row) => axisIn(row.closest(".monitor"));

function cellAt(row, event) {
  const strip = row.querySelector(".strip");
  const figure = [...strip.children].indexOf(event.target);
  return figure >= 0 ? figure : columnAt(strip, event, row.dataset.strip.length);
}

async function cellText(row, column) {
  const entry = (await detailOf(row)).entries.findLast((found) => found.column === column);
  const psi = entry ? ` · PSI ${fixed(entry.stretch.psi[entry.i])}` : "";
  return `${axisOf(row).labels[column]} · ${words[stateOf[row.dataset.strip[column]]]}${psi}`;
}

for (const section of document.querySelectorAll(".monitor")) {
  const [axis, rows] = [axisIn(section), [...section.querySelectorAll(".factor")]];
  for (const row of rows) {
    paintStrip(row);
    showTips(row.querySelector(".strip"), (event) => cellText(row, cellAt(row, event)));
  }
  listRows(section, rows);
  styled(section, { "--columns": axis.labels.length }).classList.toggle("cells", axis.labels.length <= 62);
  section.querySelector(".ticks")?.replaceWith(timeTicks(axis));
  section.querySelector(".volume").replaceWith(volumeChart(axis));
}
