/** What the fields' texts lead to on a page where a threshold is chosen. Nothing here is drawn. */

import { CELLS, Curve, isPriced } from "cutline/curve.js";
import { readAll, textOf, withNearest } from "cutline/fields.js";
import { DATA } from "cutline/packed.js";
import { Search } from "cutline/search.js";
import { say } from "cutline/words.js";

const { original, columns, rules } = DATA.live;
export const curve = new Curve(DATA.live.curve);

/** The answer that the page was made for. Only a top k across a tie lies between two positions. */
const ORIGINAL_POINT = original.point && {
  ...original.point,
  threshold: original.point.threshold ?? curve.thresholds[0],
};

let last = {};

/** The search is the same for as long as only the threshold moves. */
function searchOf(goal) {
  const key = JSON.stringify(goal);
  if (key !== last.key) last = { key, search: new Search(curve, goal) };
  return last.search;
}

/**
 * The form, and unless a field is refused its `settings`, their `search` and the `point` in view.
 * There is no point without a goal, or where limits conflict. A threshold that the page does not
 * hold gives way to one that it does, with a remark in `nearest`.
 */
export function viewOf(texts) {
  let form = readAll(texts);
  if (form.refused.length) return { ...form, point: null };
  const { threshold: wanted, ...goal } = { tp: 0, tn: 0, ...form.values, ranges: form.ranges };
  const threshold = form.isOriginal || wanted === null ? wanted : curve.held(wanted);
  if (threshold !== wanted)
    form = withNearest(
      form,
      "threshold",
      say("next_threshold", { wanted, held: textOf(threshold) }),
    );
  const [settings, search] = [{ ...goal, threshold }, searchOf(goal)];
  let point = null;
  if (form.isOriginal) point = ORIGINAL_POINT;
  else if (threshold !== null) point = curve.point(settings, curve.position(threshold), threshold);
  else if (search.best >= 0) point = curve.point(settings, search.best);
  return { ...form, settings, search, point };
}

/** The texts that give a view's own point whatever would be best: what a pin holds. */
export function fixedTexts({ values, point, ranges }) {
  const entries = Object.entries({ ...values, threshold: point.threshold });
  const rough = ranges.map(([name, ends]) => [name, ends.join("..")]);
  return Object.fromEntries([...entries.map(([name, value]) => [name, textOf(value)]), ...rough]);
}

/** The reverse: leave the threshold to the search wherever that finds the same one. */
export function loosened(texts) {
  const free = { ...texts, threshold: "" };
  const threshold = viewOf(texts).point?.threshold;
  return viewOf(free).point?.threshold === threshold ? free : texts;
}

/** A cost that varies by row, with the page's multiplier on every part of it. */
function scaled({ terms, constant }, multiplier) {
  const times = (number) => Number((number * multiplier).toPrecision(15));
  const parts = terms.map(([name, factor]) =>
    times(factor) === 1 && Number.isNaN(Number(name)) ? name : `${name}*${times(factor)}`,
  );
  return [...parts, ...(constant ? [times(constant)] : [])].join(" + ");
}

function costFlags(settings) {
  const ranges = new Map(settings.ranges);
  const given = CELLS.filter((cell) => cell[0] === "f" || settings[cell] !== 0 || ranges.has(cell));
  return given.flatMap((cell) => {
    const column = columns[cell];
    const fixed = ranges.get(cell)?.join("..") ?? String(settings[cell]);
    return [`--${cell}-cost`, column ? scaled(column, settings[cell]) : fixed];
  });
}

/** The flags of `decide` that give exactly a view's point, or `null` if it has none to give. */
export function flagsOf({ search, settings, point, isOriginal }) {
  if (!point || point.isMean) return null;
  const threshold = String(settings.threshold ?? point.threshold).replace("Infinity", "inf");
  const isFound = settings.threshold === null && search.best === point.position && rules.isExact;
  const choice = isFound ? ["--exact"] : ["--threshold", threshold];
  return [
    ...(isPriced(settings) ? costFlags(settings) : []),
    ...search.limits.flatMap((name) => [`--${name.replaceAll("_", "-")}`, String(settings[name])]),
    ...((search.objective ?? "cost") === "cost" ? [] : ["--maximize", search.objective]),
    ...((isOriginal && original.flags) || choice),
  ];
}
