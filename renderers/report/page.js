// Works the HTML report. Text from a model only ever goes into textContent.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const clustersOf = (element) => element.dataset.clusters.split(" ").map(Number);

function make(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function sortBy(header) {
  const isFigure = header.classList.contains("figure");
  const before = header.getAttribute("aria-sort");
  const descends = before ? before === "ascending" : isFigure;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descends ? "descending" : "ascending");

  const body = header.closest("table").tBodies[0];
  const order = isFigure ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
  const keyOf = (cell) => (isFigure ? Number(cell.dataset.number ?? 0) : cell.textContent);
  const rows = [...body.rows].map((row) => [keyOf(row.cells[header.cellIndex]), row]);
  rows.sort(([a], [b]) => (descends ? order(b, a) : order(a, b)));
  for (const [, row] of rows) body.append(row);
}

function workGraph(canvas) {
  const panel = document.getElementById("details");
  const details = JSON.parse(panel.dataset.details);
  const [width, height] = [Number(canvas.dataset.width), Number(canvas.dataset.height)];
  const size = () => canvas.getBoundingClientRect();
  const fitting = () => Math.min(1, size().width / width, size().height / height);
  let view = { x: 0, y: 0, zoom: 1 };

  function look(x, y, zoom) {
    const kept = (offset, extent, room) => Math.min(room - 40, Math.max(40 - extent * zoom, offset));
    view = { x: kept(x, width, size().width), y: kept(y, height, size().height), zoom };
    document.getElementById("camera").setAttribute("transform", `translate(${view.x} ${view.y}) scale(${zoom})`);
  }

  function centre(x, y, zoom) {
    const placed = (point, extent, room) =>
      extent * zoom <= room ? (room - extent * zoom) / 2 : Math.min(0, Math.max(room - extent * zoom, room / 2 - point * zoom));
    look(placed(x, width, size().width), placed(y, height, size().height), zoom);
  }

  function zoomBy(factor, x = size().width / 2, y = size().height / 2) {
    const zoom = Math.min(4, Math.max(fitting() / 2, view.zoom * factor));
    look(x - ((x - view.x) * zoom) / view.zoom, y - ((y - view.y) * zoom) / view.zoom, zoom);
  }

  function pick(clusters, reveals) {
    const picked = new Set(clusters);
    for (const element of all("[data-clusters]"))
      element.toggleAttribute("data-picked", clustersOf(element).some((cluster) => picked.has(cluster)));
    const slowest = clusters.reduce((a, b) => (details[b].time > details[a].time ? b : a));
    const { title, name, facts, nodes } = details[slowest];
    const list = document.createElement("dl");
    for (const [fact, value] of facts) list.append(make("dt", fact), make("dd", value));
    const members = document.createElement("ul");
    members.append(make("h4", "Original nodes"), ...nodes.map((node) => make("li", node)));
    const caption = clusters.length > 1 ? `The slowest of ${clusters.length}` : `Cluster ${slowest + 1}`;
    panel.replaceChildren(make("h4", caption), make("h3", title), make("p", name, "muted"), list, members);
    const box = all("#targets rect").find((target) => clustersOf(target).includes(slowest))?.getBBox();
    if (reveals && box) centre(box.x + box.width / 2, box.y + box.height / 2, Math.max(view.zoom, 0.9));
  }

  let drag = null;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button === 0) drag = { x: event.clientX, y: event.clientY, from: view, target: event.target, moved: false };
  });
  addEventListener("pointermove", (event) => {
    if (!drag) return;
    const [x, y] = [event.clientX - drag.x, event.clientY - drag.y];
    drag.moved ||= Math.hypot(x, y) > 4;
    if (drag.moved) look(drag.from.x + x, drag.from.y + y, view.zoom);
  });
  addEventListener("pointerup", () => {
    if (drag && !drag.moved && drag.target.dataset.clusters) pick(clustersOf(drag.target), false);
    drag = null;
  });
  addEventListener("pointercancel", () => (drag = null));
  // Until the graph has the focus, the wheel scrolls the page.
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && document.activeElement !== canvas) return;
    event.preventDefault();
    zoomBy(Math.exp(-event.deltaY / (event.deltaMode ? 12 : 400)), event.clientX - size().left, event.clientY - size().top);
  }, { passive: false });
  canvas.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] }[event.key];
    const factor = { "+": 1.25, "=": 1.25, "-": 0.8 }[event.key];
    if (step) look(view.x + step[0], view.y + step[1], view.zoom);
    if (factor) zoomBy(factor);
    if (step || factor) event.preventDefault();
  });

  for (const button of all("[data-zoom]")) {
    const { zoom } = button.dataset;
    button.addEventListener("click", () => (zoom === "fit" ? centre(0, 0, fitting()) : zoomBy(Number(zoom))));
  }
  for (const button of all("button[data-overlay]")) {
    button.addEventListener("click", () => {
      for (const part of all("[data-overlay]")) part.toggleAttribute("data-on", part.dataset.overlay === button.dataset.overlay);
    });
  }
  for (const row of all("tr[data-clusters]")) {
    const show = () => {
      pick(clustersOf(row), true);
      canvas.parentElement.scrollIntoView({ block: "nearest", behavior: "smooth" });
    };
    row.addEventListener("click", () => getSelection().isCollapsed && show());
    row.addEventListener("keydown", (event) => event.key === "Enter" && show());
  }

  centre(0, 0, fitting());
  pick([details.reduce((best, each, place) => (each.time > details[best].time ? place : best), 0)], true);
}

function followScrolling() {
  const current = all("section").findLast((section) => section.getBoundingClientRect().top < Math.min(scrollY, innerHeight / 3));
  for (const link of all("nav a")) {
    if (link.hash === `#${current?.id ?? "summary"}`) link.setAttribute("aria-current", "true");
    else link.removeAttribute("aria-current");
  }
}

for (const header of all("th")) header.addEventListener("click", () => sortBy(header));
for (const block of all(".code")) {
  const text = block.querySelector("pre").textContent;
  block.querySelector("[data-copy]").addEventListener("click", () => {
    getSelection().selectAllChildren(block.querySelector("pre"));
    navigator.clipboard?.writeText(text);
  });
  block.querySelector("[data-save]")?.addEventListener("click", ({ target }) => {
    const href = URL.createObjectURL(new Blob([text]));
    Object.assign(document.createElement("a"), { href, download: target.dataset.save }).click();
  });
}
document.getElementById("theme").addEventListener("click", () => {
  const root = document.documentElement;
  root.dataset.theme = getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
});
addEventListener("scroll", followScrolling);
followScrolling();
all("#canvas").forEach(workGraph);
