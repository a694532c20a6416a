/** Runs the page of a rule with several actions: looks up what Python found for one change. */

import { copyCommand, showCommand } from "cutline/command.js";
import { byId } from "cutline/dom.js";
import { ORIGINAL, onEntry, readAll, showFields } from "cutline/fields.js";
import { DATA } from "cutline/packed.js";
import { keep } from "cutline/state.js";
import { showSummary } from "cutline/summary.js";
import { say } from "cutline/words.js";

const { views, original } = DATA.live;

/** The state in which one control has a text. One that the page does not hold is no change. */
const changeOf = (name, text) => ({
  change: Object.hasOwn(views, name) && Object.hasOwn(views[name], text) ? [name, text] : null,
  isForeign: false,
});

function open(parameters) {
  const [first, ...more] = [...parameters].filter(([name, text]) => text !== ORIGINAL[name]);
  const { change } = first && !more.length ? changeOf(...first) : { change: null };
  return { change, isForeign: Boolean(first) && !change };
}

function show({ change, isForeign }) {
  const view = change && views[change[0]][change[1]];
  const { cards, flags } = view ?? original;
  showFields(readAll({ ...ORIGINAL, ...(change && Object.fromEntries([change])) }));
  showSummary(view, cards, false);
  showCommand(flags, [say("saves_rule")]);
  byId("foreign").hidden = !isForeign;
}

export function run() {
  const address = ({ change }) => new URLSearchParams(change ? [change] : []);
  const become = keep({ open, address, show });
  onEntry((name, text) => become(() => changeOf(name, text)));
  byId("reset").addEventListener("click", () => become(() => changeOf()));
  byId("copy").addEventListener("click", copyCommand);
}
