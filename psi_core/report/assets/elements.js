"use strict";
// Builds and formats what the page shows. Text goes in as text nodes only, never as markup.

const words = JSON.parse(document.getElementById("words").textContent);

const say = (key, values) => words[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const whole = (n) => n.toLocaleString("en-US", { maximumFractionDigits: 6 });
const fixed = (psi) => (psi === null ? "–" : psi.toFixed(3));

// The formats are those of psi_core/wording/formats.py.
function percent(share) {
  if (share === null) return "–";
  const distance = Math.min(Math.abs(share), Math.abs(1 - share));
  if (distance > 0 && distance < 0.0005) return share < 0.5 ? "<0.1%" : ">99.9%";
  const options = { maximumFractionDigits: distance < 0.0995 ? 1 : 0, roundingMode: "halfEven" };
  return `${(share * 100).toLocaleString("en-US", options)}%`;
}

const rate = (share) => `${(100 * share).toFixed(share < 0.01 ? 2 : 1)}%`;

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

const linked = (href, text) => (href ? Object.assign(element("a", "", text), { href }) : text);
const badge = (state) => element("span", `badge ${state}`, words[state]);

// Each column is its heading, its class, and a function from a line to the cell's content.
function table(className, columns, lines) {
  const head = element("tr", "", ...columns.map(([title, kind]) => element("th", kind, title)));
  const cellOf = (line) => ([title, kind, cell], i) => {
    const node = element("td", kind, cell(line));
    if (i) node.dataset.label = title;
    return node;
  };
  const row = (line) => element("tr", "", ...columns.map(cellOf(line)));
  return element("table", `grid ${className}`, element("thead", "", head), element("tbody", "", ...lines.map(row)));
}

function styled(node, properties) {
  for (const [name, value] of Object.entries(properties)) node.style.setProperty(name, value);
  return node;
}

// Which of `count` equal columns of the node the pointer is over.
function columnAt(node, { clientX }, count) {
  const { left, width } = node.getBoundingClientRect();
  return Math.max(0, Math.min(count - 1, Math.floor((count * (clientX - left)) / width)));
}

// Shows `text(event)` by the pointer while it is over the node. A finger leaves when it is lifted, so no tip sticks.
function showTips(node, text) {
  const tip = document.getElementById("tip");
  let isOver = false;
  async function show(event) {
    isOver = true;
    tip.textContent = await text(event);
    tip.hidden = !isOver;
    const left = Math.max(4, Math.min(event.clientX - tip.offsetWidth / 2, innerWidth - tip.offsetWidth - 20));
    styled(tip, { left: `${left}px`, top: `${Math.max(4, event.clientY - tip.offsetHeight - 14)}px` });
  }
  node.addEventListener("pointerdown", show);
  node.addEventListener("pointermove", show);
  node.addEventListener("pointerleave", () => ([isOver, tip.hidden] = [false, true]));
}
