/** The best threshold under some settings, by the rules of `decide` with `exact`. */

import { isPriced } from "cutline/curve.js";

export const LIMITS = ["min_precision", "min_recall", "max_fpr", "max_alerts"];
export const measureOf = (limit) => limit.slice(4);
export const isFloor = (limit) => limit.startsWith("min_");

export class Search {
  #rules;
  #candidates;

  /** `rules` holds what no control changes: `rounding`, `maximize` and `breakEven`. */
  constructor(curve, settings, rules) {
    this.curve = curve;
    this.settings = settings;
    this.#rules = rules;
    this.#candidates = curve.candidates(settings);
    this.limits = LIMITS.filter((limit) => settings[limit] !== null);
    this.objective = rules.maximize ?? this.#impliedObjective();
    this.allowed = this.#within(this.limits);
    /** The best position, or -1 with no goal or with limits that conflict. */
    this.best = this.objective && this.allowed.length ? this.#choose(this.allowed) : -1;
  }

  /** Whether a limit holds at a position. An undefined measure meets no limit. */
  meets(limit, i) {
    const measured = this.curve.measures[measureOf(limit)][i];
    const value = this.settings[limit] * (limit === "max_alerts" ? 1 + this.#rules.rounding : 1);
    return isFloor(limit) ? measured >= value : measured <= value;
  }

  meetsAll(i, limits = this.limits) {
    return limits.every((limit) => this.meets(limit, i));
  }

  /** The cheapest of some positions. Of equal costs, the one with the fewest alerts wins. */
  cheapest(positions = this.#candidates, prices = this.settings) {
    let [first, least] = [-1, Infinity];
    for (const i of positions) {
      const cost = this.curve.cost(prices, i);
      if (cost < least) [first, least] = [i, cost];
    }
    if (first < 0) return -1;
    const equal = least + this.#rules.rounding * this.curve.gross(prices, first);
    return positions.find((i) => this.curve.cost(prices, i) <= equal);
  }

  /** Each limit that moved the answer, with what it adds to the cost or takes from the measure. */
  prices() {
    const free = this.#choose(this.#candidates);
    if (this.meetsAll(free)) return [];
    const eased = this.limits.map((limit) => [limit, this.#choose(this.#without(limit))]);
    let moved = eased.filter(([, other]) => other !== this.best);
    // Limits that each force the same answer all bind, though none does alone.
    if (!moved.length)
      moved = this.limits.filter((limit) => !this.meets(limit, free)).map((limit) => [limit, free]);
    return moved.map(([limit, other]) => [
      limit,
      Math.max(this.#loss(this.best) - this.#loss(other), 0),
    ]);
  }

  /** The best value of a limit's measure that the other limits allow, or `null`. */
  nearest(limit) {
    const measured = this.curve.measures[measureOf(limit)];
    const values = this.#without(limit)
      .map((i) => measured[i])
      .filter((value) => !Number.isNaN(value));
    const better = isFloor(limit) ? Math.max : Math.min;
    return values.length ? values.reduce((a, b) => better(a, b)) : null;
  }

  #impliedObjective() {
    if (isPriced(this.settings)) return "cost";
    if (!this.limits.length) return null;
    return this.limits.includes("min_recall") ? "precision" : "recall";
  }

  #within(limits) {
    return limits.length
      ? this.#candidates.filter((i) => this.meetsAll(i, limits))
      : this.#candidates;
  }

  #without(limit) {
    return this.#within(this.limits.filter((other) => other !== limit));
  }

  #loss(i) {
    return this.objective === "cost"
      ? this.curve.cost(this.settings, i)
      : -this.curve.measures[this.objective][i];
  }

  #choose(positions) {
    if (this.objective !== "cost") return this.#most(positions);
    // Only a floor can ask for an alert that is expected to lose money.
    const { breakEven } = this.#rules;
    const paying =
      breakEven === null ? [] : positions.filter((i) => this.curve.thresholds[i] >= breakEven);
    return this.cheapest(paying.length ? paying : positions);
  }

  /** Equal recall goes to the fewest alerts, and equal precision to the higher recall. */
  #most(positions) {
    const { tp, [this.objective]: values } = this.curve.measures;
    const defined = positions.filter((i) => !Number.isNaN(values[i]));
    const most = defined.reduce((top, i) => Math.max(top, values[i]), -Infinity);
    const equal = this.objective === "recall" ? most : most * (1 - this.#rules.rounding);
    const tied = positions.filter((i) => values[i] >= equal);
    return tied.find((i) => this.objective === "recall" || tp[i] === tp[tied.at(-1)]) ?? 0;
  }
}
