/** Each party's card: its number at the threshold in view, and whether its limits are met. */

import { isPriced } from "cutline/curve.js";
import { DATA } from "cutline/packed.js";
import { curve } from "cutline/view.js";
import { cases, HELD, money, moneyAt } from "cutline/wording.js";
import {
  count,
  counted,
  exactPercent,
  excess,
  filled,
  listing,
  percent,
  say,
} from "cutline/words.js";

const { limits: LIMITS, original } = DATA.live;

/** Say which of some limits hold at a point, in the words of whoever set them. */
export function judge(search, point, limits = search.limits, met = "met") {
  if (!limits.length) return { verdict: say("no_limit"), status: "none" };
  const missed = limits.filter((name) => !point || !search.meets(name, point.position));
  const asked = (missed.length ? missed : limits).map((name) => {
    const write = LIMITS[name].isAmount ? count : exactPercent;
    return filled(LIMITS[name].asks, { value: write(search.settings[name]) });
  });
  const asks = listing(asked);
  if (!point) return { verdict: say("asks", { asks }), status: "none" };
  if (missed.length) return { verdict: say("missed", { asks }), status: "missed" };
  return { verdict: say(met, { asks }), status: met === "met_unguaranteed" ? "none" : "met" };
}

function verdictOf(party, { search, point, isOriginal }) {
  const limits = search.limits.filter((name) => LIMITS[name].party === party);
  const lapsed = isOriginal ? original.broken : original.guaranteed;
  const hasLapsed = limits.some((name) => lapsed.includes(name));
  return judge(search, point, limits, hasLapsed ? "met_unguaranteed" : "met");
}

function costCard({ search, point, settings, isOriginal }) {
  if (!isPriced(settings)) return { verdict: say("needs_costs") };
  if (!point) return {};
  const figures = {
    value: moneyAt(point.cost, settings, point.position),
    detail: say("nothing_costs", { cost: money(curve.cost(settings, 0)) }),
  };
  if (search.objective !== "cost" || search.best < 0) return figures;
  const within = search.limits.length ? say("within") : "";
  // The original's best is the best of every score, whichever of them the page holds.
  const held = (isOriginal ? say("on_these_rows") : HELD).toLowerCase();
  if (search.hasRanges) {
    const regret = excess(search.regret(point.position));
    return isOriginal
      ? figures
      : { ...figures, verdict: say("least_regret", { regret, held, within }) };
  }
  // The one "lowest" is the one that the charts mark too.
  const best = isOriginal && original.guaranteed.length ? original.best : search.best;
  const extra = point.cost - curve.cost(settings, best);
  if (Math.abs(extra) <= DATA.live.rules.rounding * curve.gross(settings, search.best))
    return { ...figures, verdict: say("lowest", { held, within }), status: "met" };
  const gap = moneyAt(Math.abs(extra), settings, point.position, best);
  const broken = search.limits.filter((name) => !search.meets(name, point.position));
  const limits = listing(broken.map((name) => `the ${LIMITS[name].label}`));
  const under = broken.length ? "under_by_breaking" : "under_best";
  return {
    ...figures,
    verdict: say(extra > 0 ? "over_best" : under, { gap, held, within, limits }),
  };
}

/** A share, with a digit more where it would read as a floor that it is not. */
function beside(value, floor) {
  const isAlike = floor !== null && value !== floor && percent(value) === percent(floor);
  return isAlike ? `${(Math.floor(1000 * value) / 10).toFixed(1)}%` : percent(value);
}

export function cardsOf(view) {
  const { point } = view;
  if (view.refused.length) return {};
  const workload = point && {
    value: beside(point.precision, view.settings.min_precision),
    detail: say("workload", { alerts: counted(point.alerts, "alert"), fp: cases(point.fp) }),
  };
  const risk = point && {
    value: beside(point.recall, view.settings.min_recall),
    detail: say("risk", { tp: cases(point.tp), fn: cases(point.fn) }),
  };
  return {
    precision: { ...workload, ...verdictOf("precision", view) },
    recall: { ...risk, ...verdictOf("recall", view) },
    cost: costCard(view),
  };
}
