/** The parts of the charts in figures/thresholds.py that move with the controls. */

import { isPriced } from "cutline/curve.js";
import { byId } from "cutline/dom.js";
import { amount } from "cutline/numbers.js";

const PLACES = {
  precision_recall: ["recall", "precision"],
  roc: ["fpr", "recall"],
  gains: ["alerts", "recall"],
};
const finite = (value) => (Number.isFinite(value) ? value : null);

/** As `cost_range` in figures/scale.py. */
function costRange(costs, marked) {
  const low = Math.min(...costs);
  const high = Math.min(Math.max(...costs), Math.max(costs[0], low + Math.abs(low), ...marked));
  const margin = 0.08 * (high - low) || 1;
  return [low - margin, high + margin];
}

/** The outline of each run of allowed thresholds, down to the next score. */
function band(search, [low, high]) {
  const { thresholds, length } = search.curve;
  const [x, y] = [[], []];
  let inside = false;
  for (let i = 1; i <= length && search.limits.length; i++) {
    if (inside === (i < length && search.meetsAll(i))) continue;
    inside = !inside;
    const edge = thresholds[Math.min(i, length - 1)];
    x.push(edge, edge);
    y.push(...(inside ? [low, high] : [high, low]));
  }
  return { x, y };
}

export class Plots {
  #charts;
  #data;
  #chosenName;

  constructor(charts, data) {
    this.#charts = charts;
    this.#data = data;
    this.#chosenName = charts.trace("cost", "chosen").name;
  }

  show(view) {
    const { point, settings, original } = view;
    const name = original
      ? this.#chosenName
      : settings.threshold === null
        ? "Best for these settings"
        : "Set by hand";
    const mark = (x, y) => ({ name, x: point ? x.map(finite) : [], y: point ? y.map(finite) : [] });
    const at = point ?? {};
    for (const [chart, [x, y]] of Object.entries(PLACES))
      this.#charts.update(chart, { chosen: mark([at[x]], [at[y]]) });
    this.#charts.update("tradeoff", {
      chosen: mark([at.threshold, at.threshold], [at.precision, at.recall]),
    });
    const text = ["tp", "fn", "fp", "tn"].map((cell) => (point ? amount(point[cell]) : "–"));
    this.#charts.update("confusion", { cells: { text } });
    byId("figure-confusion").hidden = !point && !view.search.objective;
    for (const figure of ["cost", "cost_ratio"].map((chart) => byId(`figure-${chart}`))) {
      if (figure) figure.hidden = !isPriced(settings);
    }
    if (!isPriced(settings)) return;
    this.#cost(view, mark([at.threshold], [at.cost]));
    if (byId("figure-cost_ratio")) this.#costRatio(view, mark([1], [at.threshold]));
  }

  #cost({ search, point, settings }, chosen) {
    const { curve } = search;
    const drawn = [...new Set([...this.#data.drawn, point?.position ?? 0])].sort((a, b) => a - b);
    const y = drawn.map((i) => curve.cost(settings, i));
    const traces = {
      curve: { x: drawn.map((i) => finite(curve.thresholds[i])), y },
      chosen,
    };
    const marked = point ? [point.cost] : [];
    for (const [uid, positions] of Object.entries(this.#data.marks)) {
      traces[uid] = { y: positions.map((i) => curve.cost(settings, i)) };
      marked.push(...traces[uid].y);
    }
    const range = costRange(y, marked);
    this.#charts.update("cost", { ...traces, allowed: band(search, range) }, { yaxis: { range } });
  }

  #costRatio({ search, settings }, chosen) {
    const best = (multiple) =>
      search.cheapest(search.allowed, { ...settings, fn: settings.fn * multiple });
    const y = this.#data.multiples.map((multiple) =>
      finite(search.curve.thresholds[best(multiple)]),
    );
    this.#charts.update("cost_ratio", { curve: { y }, chosen });
  }
}
