/** Runs a queue's page: looks up what Python found, and said, at each capacity. */

import { copyCommand, showCommand } from "cutline/command.js";
import { byId } from "cutline/dom.js";
import {
  ORIGINAL,
  onEntry,
  readAll,
  refusalOf,
  showFields,
  textsIn,
  withNearest,
} from "cutline/fields.js";
import { columns, DATA } from "cutline/packed.js";
import { keep } from "cutline/state.js";
import { showSlider, showSummary } from "cutline/summary.js";
import { onSlide } from "cutline/touch.js";
import { count, say } from "cutline/words.js";

/** A page that hides its rows has no `periods`, and its charts of them stay as they are. */
const { sizes, views, periods } = DATA.live;
const layers = periods && columns(periods.layers);

/** The position of the value that is nearest to the one wanted. */
function nearest(values, wanted) {
  const gap = (i) => Math.abs(values[i] - wanted);
  return values.reduce((best, _, i) => (gap(i) < gap(best) ? i : best), 0);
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
  const typed = readAll(texts);
  if (typed.refused.length) {
    showFields(typed);
    showSummary(refusalOf(typed), {}, true);
    showSlider(0, "–");
    showCommand(null, [say("mend_for_command")]);
    return;
  }
  const wanted = typed.values.capacity;
  const at = nearest(sizes, wanted);
  const [size, view] = [sizes[at], views[at]];
  const form =
    size === wanted
      ? typed
      : withNearest(
          typed,
          "capacity",
          say("nearest", { wanted: count(wanted), held: count(size) }),
        );
  const worst = periods?.worst[periods.sizes.indexOf(size)] ?? [];
  const lead = [...view.lead, ...worst, form.nearest].filter(Boolean);
  showFields(form);
  showSummary(form.isOriginal ? null : { ...view, lead }, view.cards, false);
  showSlider(at, count(size));
  showCommand(view.flags, [say("saves_queue")]);
  charts.show(form.isOriginal ? {} : plots(size, view));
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
  onSlide(byId("slider"), (step) => enter(String(sizes[step])));
  byId("reset").addEventListener("click", () => enter(ORIGINAL.capacity));
  byId("copy").addEventListener("click", copyCommand);
}
