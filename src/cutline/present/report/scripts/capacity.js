/** Runs a queue's page: looks up what Python found, and said, at each capacity. */

import { copyCommand, showCommand } from "cutline/command.js";
import { byId } from "cutline/dom.js";
import { ORIGINAL, onEntry, readAll, refusalOf, showFields, textsIn } from "cutline/fields.js";
import { columns, DATA } from "cutline/packed.js";
import { keep } from "cutline/state.js";
import { showSlider, showSummary } from "cutline/summary.js";
import { count, say } from "cutline/words.js";

/** A page that hides its rows has no `periods`, and its charts of them stay as they are. */
const { sizes, views, weekdays, periods } = DATA.live;
const layers = periods && columns(periods.layers);

/** The position of the value that is nearest to the one wanted. */
function nearest(values, wanted) {
  const gap = (i) => Math.abs(values[i] - wanted);
  return values.reduce((best, _, i) => (gap(i) < gap(best) ? i : best), 0);
}

/** The value of --capacity. Each working day lies as far under the busiest as it did. */
function capacityFlag(size) {
  const days = weekdays.map((under) => (under === null ? 0 : Math.max(size - under, 0)));
  return new Set(days).size > 1 ? days.join(",") : String(size);
}

function periodPlots(size) {
  const row = periods.sizes.indexOf(size);
  const length = layers.caught.length / periods.sizes.length;
  const layer = ([uid, values]) => [
    uid,
    { y: [...values.slice(row * length, (row + 1) * length)] },
  ];
  const byPeriod =
    row < 0 ? null : { traces: Object.fromEntries(Object.entries(layers).map(layer)) };
  return { periods: byPeriod, period_cost: byPeriod, workload: byPeriod };
}

function plots(size, view) {
  const mark = (y) => ({ traces: { chosen: { name: say("what_if"), x: [size], y: [y] } } });
  return {
    ...(periods && periodPlots(size)),
    capacity_cost: mark(view.cost),
    capacity_recall: mark(view.recall),
  };
}

function show({ texts }, charts) {
  const form = readAll(texts);
  const size = form.values.capacity;
  const view = views[sizes.indexOf(size)];
  showFields(form);
  if (form.refused.length) {
    showSummary(refusalOf(form), {}, true);
    showSlider(0, "–");
    showCommand(null, [say("mend_for_command")]);
    return;
  }
  const flag = capacityFlag(size);
  const unknown = {
    headline: say("no_figure", { setting: count(size) }),
    lead: [say("capacity_not_held", { flag, nearest: count(sizes[nearest(sizes, size)]) })],
  };
  const worst = periods?.worst[periods.sizes.indexOf(size)] ?? [];
  const words = view ? { ...view, lead: [...view.lead, ...worst] } : unknown;
  showSummary(form.isOriginal ? null : words, view?.cards ?? {}, !view);
  showSlider(nearest(sizes, size), count(size));
  showCommand(["--capacity", flag], [say("saves_queue")]);
  if (view) charts.show(form.isOriginal ? {} : plots(size, view));
}

export function run(charts) {
  byId("slider").max = sizes.length - 1;
  const change = keep({
    open: (parameters) => ({ texts: textsIn(parameters) }),
    address: ({ texts }) => new URLSearchParams(readAll(texts).isOriginal ? {} : texts),
    show: (state) => show(state, charts),
  });
  const enter = (capacity) => change(() => ({ texts: { capacity } }));
  onEntry((_, text) => enter(text));
  byId("slider").addEventListener("input", (event) => enter(String(sizes[event.target.value])));
  byId("reset").addEventListener("click", () => enter(ORIGINAL.capacity));
  byId("copy").addEventListener("click", copyCommand);
}
