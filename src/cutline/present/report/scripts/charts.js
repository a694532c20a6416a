/** Draws the figures that Python defined, and redraws those that change. */

import { byId } from "cutline/dom.js";
import { isSideways } from "cutline/touch.js";

const CLEAR = "rgba(0,0,0,0)";
const LOOK = { paper_bgcolor: CLEAR, plot_bgcolor: CLEAR, dragmode: false };
const CONFIG = { displayModeBar: false, doubleClick: false };
/** Paper is not laid out yet when printing starts, so charts take sizes that fit A4 and Letter. */
const PAPER = { wide: 655, half: 308, height: 225, font: 10 };
const SCREEN = { height: 330, font: 12 };
const ONE_LINE = 30;
const MONEY_TICK = 130;
/** A saved picture's size, the room for its title, and how many pixels it has for each of those. */
const PICTURE = { width: 900, height: 440, font: 14, title: 76, scale: 2 };
const WHITE = { paper_bgcolor: "#ffffff", plot_bgcolor: "#ffffff" };
const SOURCE = document.querySelector(".masthead .source").textContent;

export class Charts {
  #specs;
  #changes = {};
  /** The height of each legend that has been drawn, by its chart and width. */
  #legends = new Map();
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

  /**
   * Show the charts as Python made them, but for `changes`. Each has new parts of `traces` by uid,
   * and `ranges` by axis; or is `null` for a chart with nothing to show.
   */
  show(changes) {
    const names = Object.keys(this.#specs);
    const changed = names.filter((name) => changes[name] || this.#changes[name]);
    for (const name of names) byId(`figure-${name}`).hidden = changes[name] === null;
    this.#changes = changes;
    this.#redraw(changed);
  }

  /** An axis's range as Python made it. */
  range(name, axis) {
    return this.#specs[name].layout[axis].range;
  }

  /** Report the place on a chart's x axis that is clicked or dragged over. */
  onDrag(name, report) {
    const chart = byId(`chart-${name}`);
    // The axis may grow to keep the answer in view, which must not move what is under the pointer.
    let [low, high] = [0, 1];
    // Where a finger landed, for as long as it may only mean to scroll.
    let touch = null;
    const follow = (event) => {
      const area = chart.querySelector(".nsewdrag").getBoundingClientRect();
      report(low + ((event.clientX - area.left) / area.width) * (high - low));
    };
    chart.classList.add("draggable");
    chart.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || !event.target.matches(".nsewdrag")) return;
      chart.setPointerCapture(event.pointerId);
      [low, high] = chart.layout.xaxis.range;
      touch = event.pointerType === "mouse" ? null : event;
      if (!touch) follow(event);
    });
    for (const type of ["pointermove", "pointerup"]) {
      chart.addEventListener(type, (event) => {
        if (!chart.hasPointerCapture(event.pointerId)) return;
        if (touch && isSideways(touch, event)) touch = null;
        if (!touch) follow(event);
      });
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

  /** Download a chart as it stands, with its title, on white. */
  async save(name) {
    const figure = byId(`figure-${name}`);
    const isWhatIf = figure.matches("[data-changed] .moving");
    const subtitle = isWhatIf ? `What if: ${document.title.replace(/ · cutline$/, "")}` : SOURCE;
    const legend = this.#legends.get(`${name} ${byId(`chart-${name}`).clientWidth}`) ?? 0;
    const { data, layout, config } = this.#figure(name, PICTURE, PICTURE.width, legend);
    const title = { text: literal(figure.dataset.title), subtitle: { text: literal(subtitle) } };
    Object.assign(layout, WHITE, {
      title: { ...title, x: 0.01, y: 1, yanchor: "top", pad: { t: 16 } },
    });
    layout.margin.t += PICTURE.title;
    layout.margin.l += PICTURE.font;
    layout.margin.b += PICTURE.font;
    layout.height += PICTURE.title;
    const { width, height } = layout;
    const options = { format: "png", filename: name, width, height, scale: PICTURE.scale };
    await Plotly.downloadImage({ data, layout, config }, options);
  }

  /** What plotly.js takes to draw a chart as it stands, with room for a legend of some height. */
  #figure(name, size, width, legend) {
    const { traces = {}, ranges = {} } = this.#changes[name] ?? {};
    const spec = this.#specs[name];
    const data = spec.data.map((trace) => ({ ...trace, ...traces[trace.uid] }));
    const layout = { ...structuredClone(spec.layout), ...LOOK, width };
    layout.height = (layout.height ?? size.height) + Math.max(legend - ONE_LINE, 0);
    layout.font.size = size.font;
    for (const [axis, range] of Object.entries(ranges)) layout[axis].range = range;
    // Sums of money are written in full, so they need more room than Plotly gives a tick.
    if (layout.xaxis.exponentformat === "none") layout.xaxis.nticks = Math.ceil(width / MONEY_TICK);
    return { data, layout, config: { ...CONFIG, ...signBeforeCurrency(layout) } };
  }

  #draw(name) {
    this.#stale.delete(name);
    const chart = byId(`chart-${name}`);
    if (!chart.clientWidth) return;
    const size = this.#printing ? PAPER : SCREEN;
    const width = size[chart.closest(".wide") ? "wide" : "half"] ?? chart.clientWidth;
    const draw = (legend) => Plotly.react(chart, this.#figure(name, size, width, legend));
    // A chart grows by its legend's lines, so that many or long names never squeeze the plot.
    const key = `${name} ${width}`;
    draw(this.#legends.get(key) ?? 0);
    if (this.#legends.has(key)) return;
    this.#legends.set(key, Number(chart.querySelector(".legend .bg")?.getAttribute("height") ?? 0));
    if (this.#legends.get(key) > ONE_LINE) draw(this.#legends.get(key));
  }
}

/** As `literal` in chart.py. */
const literal = (text) => text.replace(/[&<>%$]/g, (sign) => `&#${sign.codePointAt(0)};`);

/**
 * A tick's prefix would stand before its minus sign. Make it the currency of the axis's format
 * instead, and return the settings that name that currency.
 */
function signBeforeCurrency(layout) {
  const axis = [layout.xaxis, layout.yaxis].find((each) => each.tickprefix);
  if (!axis) return {};
  const format = { currency: [axis.tickprefix, ""] };
  Object.assign(axis, { tickprefix: "", tickformat: "$,~f", hoverformat: `$${axis.hoverformat}` });
  return { locale: "page", locales: { page: { format } } };
}
