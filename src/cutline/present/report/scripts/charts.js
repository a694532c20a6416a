/** Draws the figures that Python defined, and redraws those that change. */

import { byId } from "cutline/dom.js";

const CLEAR = "rgba(0,0,0,0)";
const CONFIG = { displayModeBar: false, doubleClick: false };
/** Paper is not laid out yet when printing starts, so charts take sizes that fit A4 and Letter. */
const PAPER = { wide: 655, half: 308, height: 225 };

export class Charts {
  #specs;
  #stale = new Set();
  #near = new Set();
  #started = false;
  #scheduled = false;
  #printing = false;

  constructor(specs) {
    this.#specs = specs;
  }

  /** Draw everything, once plotly.js has loaded. */
  start() {
    const names = Object.keys(this.#specs);
    const nameOf = (entry) => entry.target.id.replace("chart-", "");
    const resized = new ResizeObserver((entries) => this.#redraw(entries.map(nameOf)));
    const scrolled = new IntersectionObserver((entries) => {
      for (const entry of entries)
        this.#near[entry.isIntersecting ? "add" : "delete"](nameOf(entry));
    });
    for (const name of names) {
      resized.observe(byId(`chart-${name}`));
      scrolled.observe(byId(`chart-${name}`));
    }
    addEventListener("beforeprint", () => this.#print(true));
    addEventListener("afterprint", () => this.#print(false));
    this.#started = true;
    this.#redraw(names);
  }

  /** Change the traces with these uids, and the settings of these axes. */
  update(name, traces, axes = {}) {
    const spec = this.#specs[name];
    spec.data = spec.data.map((trace) => ({ ...trace, ...traces[trace.uid] }));
    for (const [axis, settings] of Object.entries(axes)) Object.assign(spec.layout[axis], settings);
    this.#redraw([name]);
  }

  trace(name, uid) {
    return this.#specs[name].data.find((trace) => trace.uid === uid);
  }

  /** Report the place on a chart's x axis that is clicked or dragged over. */
  onDrag(name, report) {
    const chart = byId(`chart-${name}`);
    const follow = (event) => {
      const area = chart.querySelector(".nsewdrag").getBoundingClientRect();
      const [low, high] = this.#specs[name].layout.xaxis.range;
      report(low + ((event.clientX - area.left) / area.width) * (high - low));
    };
    chart.classList.add("draggable");
    chart.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || !event.target.matches(".nsewdrag")) return;
      chart.setPointerCapture(event.pointerId);
      // A finger that lands on a chart may only mean to scroll.
      if (event.pointerType !== "touch") follow(event);
    });
    for (const type of ["pointermove", "pointerup"]) {
      chart.addEventListener(
        type,
        (event) => chart.hasPointerCapture(event.pointerId) && follow(event),
      );
    }
  }

  #redraw(names) {
    for (const name of names) this.#stale.add(name);
    delete document.documentElement.dataset.drawn;
    if (!this.#started || this.#scheduled) return;
    this.#scheduled = true;
    requestAnimationFrame(() => this.#drawVisible());
  }

  /** Charts on screen change in the same frame as the numbers. The rest follow, one at a time. */
  #drawVisible() {
    this.#scheduled = false;
    for (const name of this.#stale) if (this.#near.has(name)) this.#draw(name);
    setTimeout(() => this.#drawNext());
  }

  #drawNext() {
    if (this.#scheduled) return;
    const [name] = this.#stale;
    if (name === undefined) {
      document.documentElement.dataset.drawn = "";
      return;
    }
    this.#draw(name);
    setTimeout(() => this.#drawNext());
  }

  #print(printing) {
    this.#printing = printing;
    for (const name of Object.keys(this.#specs)) this.#draw(name);
  }

  #draw(name) {
    this.#stale.delete(name);
    const chart = byId(`chart-${name}`);
    if (!chart.clientWidth) return;
    const { data, layout } = this.#specs[name];
    const look = {
      paper_bgcolor: CLEAR,
      plot_bgcolor: CLEAR,
      dragmode: false,
      ...this.#size(chart),
    };
    const sized = { ...structuredClone(layout), ...look };
    if (this.#printing) sized.font.size = 10;
    Plotly.react(chart, data, sized, CONFIG);
  }

  #size(chart) {
    if (!this.#printing) return { width: chart.clientWidth, height: chart.clientHeight };
    return { width: chart.closest(".wide") ? PAPER.wide : PAPER.half, height: PAPER.height };
  }
}
