/** The counts at each threshold, and the formulas of metrics/registry.py that the page needs. */

import { columns, floats } from "cutline/packed.js";

const CELLS = ["fn", "fp", "tp", "tn"];
const ratio = (top, bottom) => (bottom === 0 ? Number.NaN : top / bottom);

export const isPriced = (settings) => settings.fn !== null && settings.fp !== null;

export class Curve {
  /** What each outcome's price multiplies: its count, or its rows' own costs. */
  #units;

  constructor({ sign, thresholds, short, counts, money }) {
    const cells = columns(counts);
    const { tp, fp, fn, tn } = cells;
    this.#units = { ...cells, ...columns(money) };
    /** -1 where low scores are the ones flagged. */
    this.sign = sign;
    this.thresholds = floats(thresholds);
    this.short = floats(short);
    this.length = tp.length;
    this.measures = {
      ...cells,
      alerts: tp.map((hits, i) => hits + fp[i]),
      precision: tp.map((hits, i) => ratio(hits, hits + fp[i])),
      recall: tp.map((hits, i) => ratio(hits, hits + fn[i])),
      fpr: fp.map((alarms, i) => ratio(alarms, alarms + tn[i])),
    };
  }

  /** The cost at one position. */
  cost(prices, i) {
    const { fn, fp, tp, tn } = this.#units;
    return prices.fn * fn[i] + prices.fp * fp[i] + prices.tp * tp[i] + prices.tn * tn[i];
  }

  /** The money that changes hands: the scale on which a cost is rounded. */
  gross(prices, i) {
    return CELLS.reduce((sum, cell) => sum + Math.abs(prices[cell] * this.#units[cell][i]), 0);
  }

  /** The positions that can be best: both ends, and where a case or a paying false alarm comes in. */
  candidates(prices) {
    const { fp, tn } = this.#units;
    const { tp } = this.measures;
    const pays = (i) =>
      isPriced(prices) && prices.fp * (fp[i] - fp[i - 1]) < prices.tn * (tn[i - 1] - tn[i]);
    const found = [0];
    for (let i = 1; i < this.length; i++)
      if (tp[i] > tp[i - 1] || pays(i) || i === this.length - 1) found.push(i);
    return found;
  }

  /** The last position that flags no more than this threshold does. */
  position(threshold) {
    return Math.max(
      this.thresholds.findLastIndex((value) => this.sign * value >= this.sign * threshold),
      0,
    );
  }

  point(prices, i) {
    const measured = Object.entries(this.measures).map(([name, values]) => [name, values[i]]);
    const cost = isPriced(prices) ? this.cost(prices, i) : null;
    return {
      ...Object.fromEntries(measured),
      position: i,
      threshold: this.thresholds[i],
      short: this.short[i],
      cost,
    };
  }
}
