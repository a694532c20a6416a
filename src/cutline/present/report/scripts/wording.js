/** Which sentences a view of a threshold calls for, and the figures that fill them. */

import { CELLS, isPriced } from "cutline/curve.js";
import { refusalOf } from "cutline/fields.js";
import { DATA } from "cutline/packed.js";
import { firstToPinDown } from "cutline/regret.js";
import { curve } from "cutline/view.js";
import {
  amount,
  count,
  counted,
  excess,
  listing,
  percent,
  rough,
  say,
  share,
  typed,
  whole,
} from "cutline/words.js";

const { limits: LIMITS, original, rules, outcomes, around, nothing } = DATA.live;
/** What a claim of being the best, or of being out of reach, holds among. */
export const HELD = say(curve.hidesRows ? "on_this_page" : "on_these_rows");

/** Counts and money are rough where they rest on labels that are not all in. */
export const cases = rules.isEstimated ? rough : count;
export function money(value) {
  const size = Math.abs(value);
  const figure = size >= (rules.wholeFrom ?? Infinity) ? whole(size) : amount(size);
  return (value < 0 ? "-" : "") + say("money", { amount: figure });
}

/** Money from the costs at some positions, without the digits that their rounding has spoilt. */
export function moneyAt(value, prices, ...positions) {
  const error = Math.max(...positions.map((i) => curve.error(prices, i)));
  if (!error) return money(value);
  const place = 10 ** Math.floor(Math.log10(error / 2));
  return say("about", { amount: money(Math.round(value / place) * place) });
}

export const thresholdText = ({ threshold }) =>
  Number.isFinite(threshold) ? typed(threshold) : say("no_threshold");

function outcome({ point, settings }) {
  const all = point.tp + point.fn;
  const caught = say(point.alerts === 1 ? "catches" : "catch", {
    alerts: counted(point.alerts, "alert"),
    caught: (rules.isEstimated ? "about " : "") + cases(point.tp),
    cases: counted(rules.isEstimated ? Math.round(all) : all, "case"),
  });
  return point.cost === null
    ? `${caught}.`
    : `${caught}. ${say("costs", { cost: moneyAt(point.cost, settings, point.position) })}`;
}

function againstToday({ point, settings }) {
  const { today } = original;
  if (!today || point.cost === null) return "";
  const saved =
    (today.position === null ? today.cost : curve.cost(settings, today.position)) - point.cost;
  const gap = moneyAt(Math.abs(saved), settings, point.position);
  const slots = { threshold: today.threshold, gap };
  return say(saved >= 0 ? "under_today" : "over_today", slots);
}

function binding(search) {
  const prices = new Map(search.prices());
  return search.limits.map((name) => {
    const slots = { limit: LIMITS[name].label, value: search.settings[name] };
    if (!prices.has(name)) return say("slack", slots);
    if (!rules.isExact) return say("binds", slots);
    const { objective } = search;
    if (objective === "cost")
      return say("binds_cost", { ...slots, price: money(prices.get(name)) });
    return say("binds_measure", { ...slots, price: share(prices.get(name)), objective });
  });
}

/** How far a limit must give, rounded so that typing it in ends the conflict. */
function concession(name, value) {
  const { isFloor, isAmount, label } = LIMITS[name];
  const scale = isAmount ? 100 : 10 ** Math.max(4, 2 - Math.floor(Math.log10(value || 1)));
  const nearest = Math.round(value * scale);
  const overshot = isFloor ? nearest / scale > value : nearest / scale < value;
  const eased = (overshot ? nearest + (isFloor ? -1 : 1) : nearest) / scale;
  return say(isFloor ? "lower" : "raise", { limit: label, value: eased });
}

function conflict(search) {
  const ways = search.limits
    .map((name) => [name, search.nearest(name)])
    .filter(([, value]) => value !== null);
  const involved = ways.length > 1 ? ways.map(([name]) => name) : search.limits;
  const limits = listing(involved.map((name) => `the ${LIMITS[name].label}`));
  const cure = listing(
    ways.map((way) => concession(...way)),
    "or",
  );
  const [headline, unmet] =
    involved.length > 1 ? ["conflict", "not_together"] : ["beyond", "unmet"];
  const how = cure ? say("cure", { cure }) : say("no_cure");
  return {
    headline: say(headline),
    lead: [`${say(unmet, { limits, held: HELD.toLowerCase() })} ${how}`],
  };
}

/** Whether the original answer comes back once the threshold is let go. */
export const isOnlyMoved = ({ changed }) =>
  String(changed) === "threshold" && original.flags && !original.flags.includes("--threshold");

function byHand(view) {
  const { search, point } = view;
  if (!search.allowed.length) return `${say("by_hand")} ${conflict(search).lead[0]}`;
  if (search.best < 0) return say("by_hand");
  if (search.best === point.position) return say("by_hand_best");
  const { objective } = search;
  const found = search.hasRanges && objective === "cost" ? "safest_is" : "best_is";
  const kind = isOnlyMoved(view) ? "original_is" : found;
  const best = curve.point(
    search.settings,
    isOnlyMoved(view) ? original.point.position : search.best,
  );
  const figure =
    objective === "cost"
      ? moneyAt(best.cost, search.settings, best.position)
      : percent(best[objective]);
  return `${say("by_hand")} ${say(kind, { threshold: thresholdText(best), objective, figure })}`;
}

/** Why a regret is not the original's, if the costs are the same, and what to pin down. */
function onRegret({ search, point, changed }) {
  const isComparable = original.regret !== null && !changed.some((name) => CELLS.includes(name));
  const { cell, ends, left } = firstToPinDown(search);
  const [low, high] = ends;
  const isWorthIt = search.regret(point.position) - left >= 0.005;
  const slots = { low, high, what: outcomes[cell], left: excess(Number(left.toFixed(3))) };
  return [
    isWorthIt && say("pin_down", slots),
    isComparable && say("other_regret", { regret: excess(original.regret) }),
  ]
    .filter(Boolean)
    .join(" ");
}

/** What a threshold that was set by hand risks over the ranges. */
function risked(view) {
  const { search, point } = view;
  if (!search.hasRanges || search.objective !== "cost" || search.best < 0) return "";
  const regret = excess(Math.max(search.regret(point.position), 0));
  return `${say("regret_here", { held: HELD, regret })} ${onRegret(view)}`;
}

function middles(settings) {
  const middle = ([cell, ends]) => {
    const [value, low, high] = [settings[cell], ...ends].map(money);
    return say("middle", { value, low, high, what: say("for", { what: outcomes[cell] }) });
  };
  const isRough = isPriced(settings) && settings.ranges.length > 0;
  return isRough && say("middles", { middles: listing(settings.ranges.map(middle)) });
}

function found(view) {
  const { search, point, changed } = view;
  const within = search.limits.length ? say("within") : "";
  if (search.objective === "cost" && search.hasRanges) {
    const regret = excess(search.regret(point.position));
    const claim = say("best_regret", { held: HELD, within, regret });
    return [`${claim} ${onRegret(view)}`, binding(search).join(" ")];
  }
  const isRepriced = changed.some((name) => CELLS.includes(name));
  const jumped = original.isSmoothed && search.objective === "cost" && !isRepriced;
  const why = jumped && point.position !== original.point.position ? say("unsmoothed") : "";
  return [
    `${say(`best_${search.objective}`, { held: HELD, within })} ${why}`,
    binding(search).join(" "),
  ];
}

/** The headline and sentences of a view, or `null` for the original ones. */
export function describe(view) {
  const { search, point, settings } = view;
  if (view.refused.length) return refusalOf(view);
  if (view.isOriginal) return null;
  const lone = !isPriced(settings) && (settings.fn ?? settings.fp) !== null && say("one_cost");
  if (!point && !search.allowed.length) return conflict(search);
  if (!point) return { headline: say("ask"), lead: [lone || say("no_goal")] };
  const lead = [
    `${outcome(view)} ${againstToday(view)}`,
    ...(settings.threshold === null ? found(view) : [byHand(view), risked(view)]),
    view.nearest,
    middles(settings),
    original.guaranteed.length && say("lapsed"),
    lone,
  ];
  return {
    headline: Number.isFinite(point.threshold) ? around.join(thresholdText(point)) : nothing,
    lead: lead.filter(Boolean).map((sentence) => sentence.trim()),
  };
}

/** What to know about a view's command, or why it has no `flags`. */
export function commandNotes(view, flags) {
  if (view.refused.length) return [say("mend_for_command")];
  if (!flags) return [say(view.search.allowed.length ? "goal_for_command" : "ease_for_command")];
  const isExact = flags.includes("--exact") && view.search.objective === "cost";
  return [say("saves_threshold"), isExact && say("try_smoothing")];
}
