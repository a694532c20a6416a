/** The best threshold under some settings, by the rules of `decide` with `exact`. */

import { isPriced } from "cutline/curve.js";
import { DATA } from "cutline/packed.js";
import { regretsOf } from "cutline/regret.js";

const { limits: LIMITS, rules: RULES } = DATA.live;

export class Search {
  #candidates;

  constructor(curve, settings) {
    this.curve = curve;
    this.settings = settings;
    this.hasRanges = settings.ranges.length > 0;
    this.#candidates = curve.candidates(settings);
    this.limits = Object.keys(LIMITS).filter((limit) => settings[limit] !== null);
    this.objective = this.#objective();
    this.allowed = this.#within(this.limits);
    /** The best position, or -1 with no goal or with limits that conflict. */
    this.best = this.objective && this.allowed.length ? this.#choose(this.allowed) : -1;
  }

  /** Whether a limit holds at a position. An undefined measure meets no limit. */
  meets(limit, i) {
    const { measure, isFloor, isAmount } = LIMITS[limit];
    const measured = this.curve.measures[measure][i];
    const value = this.settings[limit] * (isAmount ? 1 + RULES.rounding : 1);
    return isFloor ? measured >= value : measured <= value;
  }

  meetsAll(i, limits = this.limits) {
    return limits.every((limit) => this.meets(limit, i));
  }

  /** The cheapest of some positions. Of equal costs, the one with the fewest alerts wins. */
  cheapest(positions, prices = this.settings) {
    let [first, least] = [-1, Infinity];
    for (const i of positions) {
      const cost = this.curve.cost(prices, i);
      if (cost < least) [first, least] = [i, cost];
    }
    if (first < 0) return -1;
    const equal = least + RULES.rounding * this.curve.gross(prices, first);
    return positions.find((i) => this.curve.cost(prices, i) <= equal);
  }

  /** The worst regret of a position, over the ranges of the costs. */
  regret(i) {
    return regretsOf(this, this.allowed)(i);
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
    const measured = this.curve.measures[LIMITS[limit].measure];
    const values = this.#without(limit)
      .map((i) => measured[i])
      .filter((value) => !Number.isNaN(value));
    const better = LIMITS[limit].isFloor ? Math.max : Math.min;
    return values.length ? values.reduce((a, b) => better(a, b)) : null;
  }

  /** Only a limit makes the most of a measure worth having. */
  #objective() {
    const cost = isPriced(this.settings) ? "cost" : null;
    if (!this.limits.length) return cost;
    const forRisk = this.limits.some((limit) => LIMITS[limit].party === "recall");
    return RULES.maximize ?? cost ?? (forRisk ? "precision" : "recall");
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
    if (this.hasRanges) {
      const regrets = positions.map(regretsOf(this, positions));
      return positions[regrets.indexOf(regrets.reduce((a, b) => Math.min(a, b)))];
    }
    // Only a floor can ask for an alert that is expected to lose money.
    const { breakEven } = RULES;
    const paying =
      breakEven === null ? [] : positions.filter((i) => this.curve.thresholds[i] >= breakEven);
    return this.cheapest(paying.length ? paying : positions);
  }

  /** Equal recall goes to the fewest alerts, and equal precision to the higher recall. */
  #most(positions) {
    const { tp, [this.objective]: values } = this.curve.measures;
    const defined = positions.filter((i) => !Number.isNaN(values[i]));
    const most = defined.reduce((top, i) => Math.max(top, values[i]), -Infinity);
    const equal = this.objective === "recall" ? most : most * (1 - RULES.rounding);
    const tied = positions.filter((i) => values[i] >= equal);
    return tied.find((i) => this.objective !== "precision" || tp[i] === tp[tied.at(-1)]) ?? 0;
  }
}
