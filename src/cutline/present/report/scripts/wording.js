/** What the page says about a "what if". */

import { amount, exactPercent, listing, outcome, percent, sentence } from "cutline/numbers.js";
import { isFloor } from "cutline/search.js";

export const NAMES = {
  min_precision: "minimum precision",
  min_recall: "minimum recall",
  max_fpr: "maximum false positive rate",
  max_alerts: "maximum alerts",
};
const GOALS = {
  cost: "the cheapest threshold",
  recall: "the threshold that catches the most cases",
  precision: "the threshold whose alerts are most often real",
};

export const limitValue = (limit, value) =>
  limit === "max_alerts" ? amount(value) : exactPercent(value);
export const thresholdText = (point) => (point.position ? String(point.short) : "flag nothing");

function rule(point, { values, onwards }) {
  return point.position ? `Flag ${values} of ${point.short} ${onwards}` : "Flag nothing";
}

function binding(search) {
  const prices = search.prices().map(([limit, price]) => {
    const effect =
      search.objective === "cost"
        ? `adds ${amount(price)} to the cost`
        : `takes ${amount(100 * price)} points off ${search.objective}`;
    return `${sentence(NAMES[limit])} binds, and ${effect}.`;
  });
  return prices.length || !search.limits.length ? prices.join(" ") : "No limit moves it.";
}

/** How far a limit must give, rounded so that typing it in ends the conflict. */
function concession(limit, value) {
  const scale =
    limit === "max_alerts" ? 100 : 10 ** Math.max(4, 2 - Math.floor(Math.log10(value || 1)));
  const nearest = Math.round(value * scale);
  const overshot = isFloor(limit) ? nearest / scale > value : nearest / scale < value;
  const eased = (overshot ? nearest + (isFloor(limit) ? -1 : 1) : nearest) / scale;
  return `${isFloor(limit) ? "lower" : "raise"} ${NAMES[limit]} to ${eased}`;
}

function conflict(search) {
  const ways = search.limits
    .map((limit) => [limit, search.nearest(limit)])
    .filter(([, value]) => value !== null);
  const involved = (ways.length > 1 ? ways.map(([limit]) => limit) : search.limits).map(
    (limit) => NAMES[limit],
  );
  const cure = ways.map(([limit, value]) => concession(limit, value)).join(", or ");
  return {
    headline: involved.length > 1 ? "These limits conflict" : "That limit is out of reach",
    lead: [
      `No threshold on this data meets ${listing(involved)}${involved.length > 1 ? " together" : ""}.`,
      cure ? `${sentence(cure)}.` : "Easing any one of them alone is not enough.",
    ],
  };
}

function byHand({ search, point }) {
  if (!search.allowed.length)
    return `This threshold was set by hand. ${conflict(search).lead.join(" ")}`;
  if (search.best < 0) return "This threshold was set by hand.";
  if (search.best === point.position)
    return "This threshold was set by hand, and is the best for these settings.";
  const best = search.curve.point(search.settings, search.best);
  const figure = search.objective === "cost" ? amount(best.cost) : percent(best[search.objective]);
  return `This threshold was set by hand. The best for these settings is ${thresholdText(best)}, where ${search.objective} is ${figure}.`;
}

/** The headline and sentences of a view. */
export function describe(view, words) {
  const { search, point, settings } = view;
  if (!point && !search.allowed.length) return conflict(search);
  if (!point) {
    const lead = [
      "Enter both costs or a limit to find the best threshold, or drag it to see what it does.",
    ];
    return { headline: "What does a miss cost, and a false alarm?", lead };
  }
  const within = search.limits.length ? " within the limits" : "";
  const why =
    settings.threshold === null
      ? `On this data, this is ${GOALS[search.objective]}${within}. ${binding(search)}`
      : byHand(view);
  return { headline: rule(point, words), lead: [outcome(point), why.trim()] };
}
