// Draws what a page of the console describes, with the report's own charts.

const DRAWINGS = {
  volume: ({ axis }) => volumeChart(axis),
  async factor({ axis, detail, focus, address }) {
    const pick = (column) => location.assign(`${address}&date=${axis.labels[column]}`);
    return factorFigures(axis, await unpack(detail), focus, { pick });
  },
};

for (const node of document.querySelectorAll("[data-draw]")) {
  Promise.resolve(DRAWINGS[node.dataset.draw](JSON.parse(node.firstChild.textContent))).then((drawn) => node.replaceChildren(drawn));
}
