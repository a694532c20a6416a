/** What Python counted at each threshold, and what that costs at other prices. */

import { columns, floats } from "cutline/packed.js";

export const CELLS = ["fn", "fp", "tp", "tn"];

export const isPriced = (settings) => settings.fn !== null && settings.fp !== null;

export class Curve {
  /** What each outcome's price multiplies: its count, or its rows' own costs. */
  #units;
  /** For each outcome whose money is rounded, the most that it is off at each position. */
  #errors;

  constructor({ sign, thresholds, short, measures, money, errors, thinned, hidesRows }) {
    this.measures = columns(measures);
    this.#units = { ...this.measures, ...columns(money) };
    this.#errors = Object.entries(columns(errors));
    /** -1 where low scores are the ones flagged. */
    this.sign = sign;
    this.thresholds = floats(thresholds);
    /** The thresholds with as few digits as flag the same rows. */
    this.short = floats(short);
    this.length = this.thresholds.length;
    this.thinned = thinned;
    /** Whether it steps by several rows, so that some lie above its highest threshold. */
    this.hidesRows = hidesRows;
  }

  /** The cost at one position. */
  cost(prices, i) {
    const { fn, fp, tp, tn } = this.#units;
    return prices.fn * fn[i] + prices.fp * fp[i] + prices.tp * tp[i] + prices.tn * tn[i];
  }

  /** The most by which rounding has moved the cost at one position. */
  error(prices, i) {
    return this.#errors.reduce(
      (sum, [cell, errors]) => sum + Math.abs(prices[cell]) * errors[i],
      0,
    );
  }

  /** What the rows would cost if each got its better action. */
  certain(prices) {
    const { fn, fp, tp, tn } = this.#units;
    const last = this.length - 1;
    const positives = Math.min(prices.fn * fn[0], prices.tp * tp[last]);
    return positives + Math.min(prices.tn * tn[0], prices.fp * fp[last]);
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
      if (tp[i] > tp[i - 1] || pays(i) || i === 1 || i === this.length - 1) found.push(i);
    return found;
  }

  /** The last position that flags no more than this threshold does. */
  position(threshold) {
    let [low, high] = [0, this.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.sign * this.thresholds[middle] >= this.sign * threshold) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** The shortest threshold that leads back to a position. */
  typed(i) {
    return this.position(this.short[i]) === i ? this.short[i] : this.thresholds[i];
  }

  /** A threshold if it is known to flag the same rows as its position, or else that position's. */
  held(threshold) {
    const i = this.position(threshold);
    const isEnd = (i === 0 && !this.hidesRows) || i === this.length - 1;
    const isKnown = !this.thinned || isEnd || this.sign * threshold >= this.sign * this.short[i];
    return isKnown ? threshold : this.typed(i);
  }

  point(prices, i, threshold = this.short[i]) {
    const measured = Object.entries(this.measures).map(([name, values]) => [name, values[i]]);
    const cost = isPriced(prices) ? this.cost(prices, i) : null;
    return { ...Object.fromEntries(measured), position: i, threshold, cost };
  }
}
