/** Runs a queue's page: looks up what Python found at each capacity. */

import { byId } from "cutline/dom.js";
import * as fields from "cutline/fields.js";
import { decode, encode, readFragment, writeFragment } from "cutline/fragment.js";
import { amount, outcome, rate } from "cutline/numbers.js";
import { columns, floats } from "cutline/packed.js";
import { showCard, showHero } from "cutline/summary.js";

/** The position of the value that is nearest to the one wanted. */
function nearest(values, wanted) {
  const gap = (i) => Math.abs(values[i] - wanted);
  return values.reduce((best, _, i) => (gap(i) < gap(best) ? i : best), 0);
}

function showCards(total, per) {
  const { precision, recall, cost, alerts, tp, fp, fn, offered, next_saving: saving } = total;
  const unused = offered - alerts;
  showCard("precision", {
    value: rate(precision),
    detail: `${amount(alerts)} checked, ${amount(fp)} false`,
    verdict:
      unused > 1e-6
        ? `Within capacity, ${amount(unused)} unused`
        : "Within capacity, all of it used",
    status: "met",
  });
  showCard("recall", {
    value: rate(recall),
    detail: `${amount(tp)} caught, ${amount(fn)} missed`,
    verdict: "No limit set",
  });
  const effect = saving >= 0 ? `saves ${amount(saving)}` : `adds ${amount(-saving)}`;
  const priced = {
    value: amount(cost),
    detail: `Over all the ${per}s`,
    verdict: `One more per ${per} ${effect}`,
  };
  showCard("cost", Number.isNaN(cost) ? { verdict: "Needs both costs" } : priced);
}

function words(total, now, wanted, data) {
  const more = total.tp - now.tp;
  const saved = now.cost - total.cost;
  const money = Number.isNaN(saved)
    ? ""
    : ` and costs ${amount(Math.abs(saved))} ${saved >= 0 ? "less" : "more"}`;
  const against = `Against ${amount(now.capacity)}, that catches ${amount(Math.abs(more))} ${more >= 0 ? "more" : "fewer"}${money}.`;
  const snapped =
    total.capacity === wanted
      ? ""
      : ` This is the nearest to ${amount(wanted)} that the page holds.`;
  const when = data.byWeekday ? " on the busiest weekday" : "";
  return {
    headline: `Check up to ${amount(total.capacity)} per ${data.per}${when}`,
    lead: [
      outcome({ ...total, cost: Number.isNaN(total.cost) ? null : total.cost }),
      against + snapped,
    ],
  };
}

function plot(charts, periods, total, name) {
  const row = nearest(periods.sizes, total.capacity);
  const count = periods.queued.length;
  const at = (values) => ({ y: Array.from(values.subarray(row * count, (row + 1) * count)) });
  const overflow = { y: at(periods.tp).y.map((hits, i) => periods.queued[i] - hits) };
  const kept = periods.sizes[row];
  const per =
    kept === total.capacity
      ? ""
      : `Drawn at ${amount(kept)}, the nearest capacity that the page holds`;
  charts.update("periods", { caught: at(periods.tp), overflow });
  charts.update("workload", {
    caught: at(periods.tp),
    alarms: at(periods.fp),
    capacity: at(periods.capacity),
  });
  for (const chart of ["periods", "workload"]) byId(`remark-${chart}`).textContent = per;
  for (const measure of ["cost", "recall"].filter((each) => byId(`figure-capacity_${each}`))) {
    charts.update(`capacity_${measure}`, {
      chosen: { name, x: [total.capacity], y: [total[measure]] },
    });
  }
}

export function run(data, charts) {
  const totals = { ...columns(data.totals), offered: floats(data.offered) };
  const { sizes, queued, ...packed } = data.periods;
  const periods = { sizes, queued, ...columns(packed) };
  const totalAt = (i) =>
    Object.fromEntries(Object.entries(totals).map(([name, values]) => [name, values[i]]));
  const now = totalAt(nearest(totals.capacity, data.settings.capacity));

  function show({ capacity }) {
    const wanted = capacity ?? now.capacity;
    const position = nearest(totals.capacity, wanted);
    const [total, original] = [totalAt(position), wanted === now.capacity];
    showHero(original ? null : words(total, now, wanted, data));
    showCards(total, data.per);
    plot(charts, periods, total, original ? "Now" : "What if");
    byId("slider").value = position;
    byId("slider").ariaValueText = byId("shown").textContent = amount(total.capacity);
    writeFragment(encode({ capacity: wanted }, data.settings));
  }
  function load(settings) {
    fields.fill(settings);
    show(settings);
  }
  const open = () => load(decode(readFragment(), data.settings, fields.accepts));

  byId("slider").max = totals.capacity.length - 1;
  open();
  addEventListener("hashchange", open);
  fields.onEntry(show);
  byId("slider").addEventListener("input", (event) =>
    load({ capacity: totals.capacity[event.target.value] }),
  );
  byId("reset").addEventListener("click", () => load(data.settings));
}
