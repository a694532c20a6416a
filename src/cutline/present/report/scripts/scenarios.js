/** Pinned proposals side by side, each judged by every party's costs and limits. */

import { isPriced } from "cutline/curve.js";
import { byId, element } from "cutline/dom.js";
import { amount, percent } from "cutline/numbers.js";
import { judge } from "cutline/parties.js";
import { thresholdText } from "cutline/wording.js";

const PARTIES = ["Investigators", "Risk", "Executives"];
const MEASURES = {
  Threshold: thresholdText,
  Alerts: (point) => amount(point.alerts),
  "Alerts that are real": (point) => percent(point.precision),
  "Cases caught": (point) => percent(point.recall),
};

/** The name to offer for the next pin. */
export function nextName(pins) {
  const numbered = Array.from({ length: pins.size + 1 }, (_, i) => `Proposal ${i + 1}`);
  return [...PARTIES, ...numbered].find((name) => !pins.has(name));
}

const row = (title, cells) =>
  element("tr", {}, element("th", { scope: "row" }, ...title), ...cells);
const cell = (...children) => element("td", {}, ...children);
const small = (text, className = "") => element("small", { className }, text);

/** What a proposal costs the owner of another, at the owner's prices, and which of its limits it misses. */
function judged(owner, { point }) {
  if (!point) return cell("–");
  const { search, settings } = owner;
  const { verdict, status } = judge(search, point.position);
  const parts = status === "none" ? [] : [small(verdict, status)];
  if (isPriced(settings)) {
    const cost = search.curve.cost(settings, point.position);
    const extra = owner.point ? cost - owner.point.cost : 0;
    const versus = extra ? ` (${extra > 0 ? "+" : "−"}${amount(Math.abs(extra))})` : "";
    parts.unshift(`costs ${amount(cost)}${versus}`);
  }
  return cell(...(parts.length ? parts : ["–"]));
}

function prices({ settings }, columns) {
  const price = (name) =>
    columns[name] === undefined ? amount(settings[name]) : `${settings[name]} × its own`;
  return isPriced(settings) ? `miss ${price("fn")}, false alarm ${price("fp")}` : "no costs";
}

function buttons(name, actions) {
  const button = ([label, act]) =>
    element(
      "button",
      { type: "button", ariaLabel: `${label} ${name}`, onclick: () => act(name) },
      label,
    );
  return cell(...Object.entries(actions).map(button));
}

/** Lay out `views`, a map from name to view. `actions` gives each button's label and effect. */
export function showScenarios(views, columns, actions) {
  const [names, all] = [[...views.keys()], [...views.values()]];
  const head = element(
    "tr",
    {},
    cell(),
    ...names.map((name) => element("th", { scope: "col" }, name)),
  );
  const figures = Object.entries(MEASURES).map(([title, write]) =>
    row(
      [title],
      all.map(({ point }) => cell(point ? write(point) : "–")),
    ),
  );
  const verdicts = [...views].map(([name, owner]) =>
    row(
      [`As seen by ${name}`, small(prices(owner, columns))],
      all.map((view) => judged(owner, view)),
    ),
  );
  const foot = element("tr", {}, cell(), ...names.map((name) => buttons(name, actions)));
  const body = element("tbody", {}, ...figures, ...verdicts, foot);
  byId("pins").replaceChildren(element("table", {}, element("thead", {}, head), body));
  byId("pins").hidden = !views.size;
}
