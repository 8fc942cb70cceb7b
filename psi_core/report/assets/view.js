// Which factors are open, and on which period. The address and the browser's history follow that.
// An address is #monitor/ or #monitor/factor, and then ?period unless it is the latest.

history.scrollRestoration = "manual";
// Each open factor's row with its address, the last one opened last.
const opened = new Map();

function periodChoice(axis, column, pick) {
  const select = element("select", "", ...axis.labels.map((label, at) => new Option(label, at)).reverse());
  Object.assign(select, { value: column, ariaLabel: words.period }).addEventListener("change", () => pick(Number(select.value)));
  return select;
}

function summaryOf({ stretch, i }) {
  const numbers = { psi: fixed(stretch.psi[i]), rows: whole(stretch.rows[i]), floor: fixed(stretch.floor[i]), version: stretch.version };
  const days = stretch.days.length ? ` · ${stretch.days[i]}` : "";
  return element("span", "summary", badge(stretch.states[i]), " ", say("summary", numbers), days);
}

// All of it is about one period. The explanation and the segments are known only for the latest.
async function factorPanel(row, period) {
  const [axis, detail] = [axisOf(row), await detailOf(row)];
  const column = axis.labels.includes(period) ? axis.labels.indexOf(period) : axis.latest;
  const entries = detail.entries.filter((entry) => entry.column === column);
  const pick = (at) => go(addressOf(row, at));
  const panel = element("div", "detail", element("div", "choice", periodChoice(axis, column, pick), element("div", "", ...entries.map(summaryOf))));
  const story = (...content) => panel.append(element("p", "story", ...content));
  const state = stateOf[row.dataset.strip[column]];
  const isExplained = column === axis.latest && detail.sentences;
  if (isExplained) story(detail.sentences.join(words.sentence_gap));
  else if (detail.failures[column]) story(badge("failed"), " ", detail.failures[column]);
  else if (!entries.length) story(badge(state), " ", say(`why_${state}`, { period: axis.labels[column] }));
  else panel.append(element("small", "screen-only", say("only_latest", { period: axis.labels[axis.latest] })));
  const focus = { first: column, bins: entries.length ? binsOf(entries.at(-1)) : null, segments: isExplained && detail.segments };
  const about = `${row.querySelector(".name").textContent} · ${axis.labels[column]}`;
  panel.append(factorFigures(axis, detail, focus, { pick, about }));
  return panel;
}

const addressOf = (row, column) => row.dataset.address + (column === axisOf(row).latest ? "" : `?${axisOf(row).labels[column]}`);

function placeOf(address) {
  const plain = (text) => new URLSearchParams(`a=${text.replace(/\+/g, "%2B").replace(/&/g, "%26")}`).get("a");
  const wanted = plain(address.split("?")[0]);
  return [...document.querySelectorAll("[data-address]")].find((node) => plain(node.dataset.address) === wanted);
}

// Opens these addresses and closes every other factor.
async function show(addresses) {
  const wanted = new Map(addresses.map((address) => [placeOf(address), address]).filter(([place]) => place));
  for (const row of opened.keys()) if (!wanted.has(row)) row.open = false;
  const before = new Map(opened);
  opened.clear();
  const drawing = [...wanted].map(async ([place, address]) => {
    place.closest(".monitor").open = true;
    if (!place.matches(".factor")) return;
    opened.set(place, address);
    // Even if a search or the cap hides it.
    Object.assign(place, { hidden: false, open: true }).classList.remove("capped");
    if (before.get(place) === address) return;
    const panel = await factorPanel(place, address.split("?")[1]);
    if (opened.get(place) !== address) return;
    const hadFocus = place.querySelector("select:focus");
    place.querySelector(".detail")?.remove();
    place.append(panel);
    if (hadFocus) panel.querySelector("select").focus();
  });
  await Promise.all(drawing);
}

function record(addresses) {
  history.replaceState({ addresses: [...opened.values()], scroll: scrollY }, "");
  history.pushState({ addresses }, "", addresses.at(-1) ?? location.href.split("#")[0]);
  return show(addresses);
}

const apartFrom = (place) => [...opened].filter(([row]) => row !== place).map(([, address]) => address);
const go = (address) => record([...apartFrom(placeOf(address)), address]);
const close = (row) => record(apartFrom(row));

async function restore() {
  const { addresses = [location.hash], scroll } = history.state ?? {};
  await show(addresses);
  scroll === undefined ? placeOf(location.hash)?.scrollIntoView() : scrollTo(0, scroll);
}

document.addEventListener("click", async (event) => {
  const [link, row] = [event.target.closest("a[href^='#']"), event.target.closest(".factor > summary")?.parentNode];
  if (event.ctrlKey || event.metaKey || !(link || row)) return;
  event.preventDefault();
  if (link) {
    await go(link.getAttribute("href"));
    placeOf(link.hash).querySelector("summary").focus({ preventScroll: true });
    placeOf(link.hash).scrollIntoView();
  } else if (event.target.closest(".strip")) go(addressOf(row, cellAt(row, event)));
  else row.open ? close(row) : go(row.dataset.address);
});
addEventListener("popstate", restore);
addEventListener("beforeprint", () => document.querySelectorAll(".monitor, .more").forEach((part) => (part.open = true)));
restore();
