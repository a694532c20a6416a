/** Each party's card: its number at the threshold in view, and whether its limits are met. */

import { isPriced } from "cutline/curve.js";
import { amount, counted, listing, rate } from "cutline/numbers.js";
import { showCard } from "cutline/summary.js";
import { limitValue } from "cutline/wording.js";

const ASKS = {
  min_precision: (value) => `at least ${value} real`,
  min_recall: (value) => `at least ${value} caught`,
  max_fpr: (value) => `at most ${value} of harmless rows flagged`,
  max_alerts: (value) => `at most ${value} alerts`,
};

/** Say which of some limits hold at a position, in the words of whoever set them. */
export function judge(search, position, among = search.limits) {
  const limits = search.limits.filter((limit) => among.includes(limit));
  if (!limits.length) return { verdict: "No limit set", status: "none" };
  const missed = limits.filter((limit) => position < 0 || !search.meets(limit, position));
  const asks = (missed.length ? missed : limits).map((limit) =>
    ASKS[limit](limitValue(limit, search.settings[limit])),
  );
  if (position < 0) return { verdict: `Asks for ${listing(asks)}`, status: "none" };
  const status = missed.length ? "missed" : "met";
  return { verdict: `${missed.length ? "Not met" : "Met"}: ${listing(asks)}`, status };
}

function investigators(point) {
  const detail = point.alerts
    ? `${counted(point.alerts, "alert")} to check, ${amount(point.fp)} false`
    : "No alerts to check";
  return { value: rate(point.precision), detail };
}

function risk(point) {
  const detail =
    point.tp + point.fn
      ? `${amount(point.tp)} caught, ${amount(point.fn)} missed`
      : "There are no real cases";
  return { value: rate(point.recall), detail };
}

function executives({ search, point, settings }, steadied) {
  if (!isPriced(settings)) return { verdict: "Needs both costs" };
  if (!point) return { verdict: "No threshold to cost" };
  const { curve } = search;
  const figures = {
    value: amount(point.cost),
    detail: `Flagging nothing costs ${amount(curve.cost(settings, 0))}`,
  };
  const least = search.cheapest();
  if (search.cheapest([point.position, least]) === point.position) {
    return { ...figures, verdict: "The lowest on this data", status: "met" };
  }
  const extra = `${amount(point.cost - curve.cost(settings, least))} above this data’s lowest`;
  return { ...figures, verdict: steadied ? `${extra}, for a steadier threshold` : extra };
}

/** `steadied` says that the threshold in view was chosen on a smoothed curve, with no limit binding. */
export function showParties(view, steadied) {
  const { search, point } = view;
  const position = point?.position ?? -1;
  const workload = ["min_precision", "max_alerts", "max_fpr"];
  showCard("precision", {
    ...(point && investigators(point)),
    ...judge(search, position, workload),
  });
  showCard("recall", { ...(point && risk(point)), ...judge(search, position, ["min_recall"]) });
  showCard("cost", executives(view, steadied));
}
