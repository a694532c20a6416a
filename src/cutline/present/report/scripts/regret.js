/** What rough costs can lose on a page's curve, as in fitting/minimax.py. */

import { middleOf } from "cutline/fields.js";

/** A range that is known is tried at so many values, on at most so many thresholds. */
const TRIED = 129;
const MOST_THRESHOLDS = 500;

/** The prices at each combination of the ends of some settings' ranges. */
export const cornersOf = (settings) =>
  settings.ranges.reduce(
    (all, [cell, ends]) => all.flatMap((own) => ends.map((end) => ({ ...own, [cell]: end }))),
    [settings],
  );

/** The prices between two corners at which the cost that no rule avoids turns into a gain. */
function turningPoints(curve, settings) {
  return settings.ranges.flatMap(([cell, [low, high]]) =>
    cornersOf(settings).flatMap((own) => {
      const [from, to] = [own, { ...own, [cell]: high }].map((prices) => curve.certain(prices));
      return from * to < 0 ? [{ ...own, [cell]: low + ((high - low) * from) / (from - to) }] : [];
    }),
  );
}

/** A function of a position: its worst regret among some `positions`. */
export function regretsOf(search, positions, settings = search.settings) {
  const { curve } = search;
  const corners = [...cornersOf(settings), ...turningPoints(curve, settings)];
  const least = corners.map((own) => curve.cost(own, search.cheapest(positions, own)));
  const sizes = corners.map((own, c) => least[c] - Math.min(curve.certain(own), 0));
  const mean = sizes.reduce((sum, size) => sum + size) / sizes.length;
  const bases = Math.min(...sizes) > 1e-6 * mean ? sizes : sizes.map(() => mean);
  return (i) =>
    Math.max(...corners.map((own, c) => (curve.cost(own, i) - least[c]) / bases[c] || 0));
}

const found = new WeakMap();

/** The range that is most worth knowing, with the worst regret that would then be `left`. */
export function firstToPinDown(search) {
  if (found.has(search)) return found.get(search);
  const { settings } = search;
  // No prices within the ranges make a threshold best that lies beyond those of the corners.
  const best = cornersOf(settings).map((prices) => search.cheapest(search.allowed, prices));
  const [first, last] = [Math.min(...best), Math.max(...best)];
  const between = search.allowed.filter((i) => i >= first && i <= last);
  const allowed = between.filter((_, at) => at % Math.ceil(between.length / MOST_THRESHOLDS) === 0);
  const leftIfKnown = (cell, value) => {
    const ranges = settings.ranges.filter(([other]) => other !== cell);
    const regret = regretsOf(search, allowed, { ...settings, [cell]: value, ranges });
    return allowed.reduce((least, i) => Math.min(least, regret(i)), Infinity);
  };
  const worthOf = ([cell, ends]) => {
    const values = Array.from({ length: TRIED }, (_, i) => middleOf(ends, i / (TRIED - 1)));
    return { cell, ends, left: Math.max(...values.map((value) => leftIfKnown(cell, value))) };
  };
  found.set(search, settings.ranges.map(worthOf).sort((a, b) => a.left - b.left)[0]);
  return found.get(search);
}
