"use strict";
// Builds and formats what the page shows. Text goes in as text nodes only, never as markup.

const { words, states } = JSON.parse(document.getElementById("shared").textContent);
const theme = getComputedStyle(document.documentElement);
const colour = (name) => theme.getPropertyValue(`--${name}`).trim();

const say = (key, values) => words[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const whole = (n) => n.toLocaleString("en-US");
const fixed = (psi) => (psi === null ? "–" : psi.toFixed(3));
const percent = (share) => (share === null ? "–" : `${(share * 100).toFixed(1)}%`);

function signed(value, digits) {
  if (value === null) return "–";
  const size = Math.abs(value).toFixed(digits);
  return Number(size) ? (value < 0 ? "−" : "+") + size : size;
}

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

const badge = (state) => element("span", `badge ${state}`, words[state]);

// Each column is its heading, its class, and a function from a line to the cell's content.
function table(className, columns, lines) {
  const head = element("tr", "", ...columns.map(([title, kind]) => element("th", kind, title)));
  const row = (line) => element("tr", "", ...columns.map(([, kind, cell]) => element("td", kind, cell(line))));
  return element("table", `grid ${className}`, element("thead", "", head), element("tbody", "", ...lines.map(row)));
}

// As many of the axis's ticks as fit, evenly thinned.
function ticksFor(axis, width) {
  const step = Math.ceil(axis.ticks.length / Math.max(2, Math.floor(width / 96)));
  return axis.ticks.filter((_, i) => i % step === 0);
}
