/** Pinned proposals side by side, each judged by every party's costs and limits. */

import { isPriced } from "cutline/curve.js";
import { byId, element } from "cutline/dom.js";
import { textsIn } from "cutline/fields.js";
import { DATA } from "cutline/packed.js";
import { judge } from "cutline/parties.js";
import { curve, fixedTexts, viewOf } from "cutline/view.js";
import { money, moneyAt, thresholdText } from "cutline/wording.js";
import { count, percent, say } from "cutline/words.js";

const { basis } = DATA.live;
/** More pins than fit across a sheet of paper go on in another table. */
const ACROSS = 4;
const MEASURES = {
  row_threshold: thresholdText,
  row_alerts: (point) => count(point.alerts),
  row_precision: (point) => percent(point.precision),
  row_recall: (point) => percent(point.recall),
};

/** Whether settings were made where they meant something else: for other scores or cost columns. */
export function isForeign(parameters) {
  const known = ["name", "pin", "on", ...DATA.controls.map((control) => control.name)];
  const hasOthers = [...parameters].some(([name, text]) => text && !known.includes(name));
  return parameters.has("on") && (parameters.get("on") !== basis || hasOthers);
}

/** Every setting, and what they are settings of. */
export const parametersOf = (texts) => new URLSearchParams({ ...texts, on: basis });

/** The texts in an address. One that says what it is `on` is whole, so what it lacks is not set. */
export function textsOf(parameters) {
  const blanks = parameters.has("on") ? DATA.controls.map(({ name }) => [name, ""]) : [];
  return textsIn(new URLSearchParams([...parameters, ...blanks]));
}

/** A pin: its name, its `address`, and its `view` unless this page cannot give it. */
export function pinOf(name, view) {
  const texts = fixedTexts(view);
  const address = new URLSearchParams([["name", name], ...parametersOf(texts)]);
  return { name, address: String(address), view: viewOf(texts) };
}

export function pinsIn(parameters) {
  const pins = [];
  for (const address of parameters.getAll("pin")) {
    const given = new URLSearchParams(address);
    const isFree = given.get("name") && pins.every((pin) => pin.name !== given.get("name"));
    const name = isFree ? given.get("name") : nextName(pins);
    const view = isForeign(given) ? null : viewOf(textsOf(given));
    pins.push(view?.point && !view.nearest ? pinOf(name, view) : { name, address, view: null });
  }
  return pins;
}

/** The name to offer for the next pin. */
export function nextName(pins) {
  const numbered = Array.from({ length: pins.length + 1 }, (_, i) => say("proposal", { n: i + 1 }));
  return numbered.find((name) => pins.every((pin) => pin.name !== name));
}

const row = (title, cells) =>
  element("tr", {}, element("th", { scope: "row" }, ...title), ...cells);
const cell = (...children) => element("td", {}, ...children);
const small = (text, className = "") => element("small", { className }, text);

/** What a proposal costs the owner of another, at the owner's prices, and which limits it misses. */
function judged(owner, view) {
  if (!view) return cell("–");
  const { search, settings } = owner;
  const { verdict, status } = judge(search, view.point);
  const parts = status === "none" ? [] : [small(verdict, status)];
  if (isPriced(settings)) {
    const cost = curve.cost(settings, view.point.position);
    const extra = cost - owner.point.cost;
    const gap = moneyAt(Math.abs(extra), settings, view.point.position, owner.point.position);
    const versus = extra ? ` (${extra > 0 ? "+" : "−"}${gap})` : "";
    const kind = settings.ranges.length ? "pin_cost_ranged" : "pin_cost";
    parts.unshift(say(kind, { cost: moneyAt(cost, settings, view.point.position) + versus }));
  }
  return cell(...(parts.length ? parts : ["–"]));
}

function prices({ settings }) {
  const price = (name) => {
    const { unit } = DATA.controls.find((control) => control.name === name);
    const [low, high] = new Map(settings.ranges).get(name)?.map(money) ?? [];
    if (low) return say("range", { low, high });
    return unit ? `${settings[name]} ${unit}` : money(settings[name]);
  };
  return isPriced(settings) ? say("prices", { fn: price("fn"), fp: price("fp") }) : say("no_costs");
}

function heading({ name, address, view }) {
  const given = [...new URLSearchParams(address)].filter(([key, text]) => key !== "name" && text);
  const settings = given.map((pair) => pair.join(" ")).join(", ");
  const why = view ? [] : [small(say("foreign_pin", { settings }), "missed")];
  return element("th", { scope: "col" }, name, ...why);
}

function buttons({ name, view }) {
  const button = (action) => {
    const ariaLabel = `${say(action)} ${name}`;
    return element("button", { type: "button", name: action, value: name, ariaLabel }, say(action));
  };
  return cell(...(view ? ["load", "remove"] : ["remove"]).map(button));
}

function table(shown, pins) {
  const head = element("tr", {}, cell(), ...shown.map(heading));
  const figures = Object.entries(MEASURES).map(([title, write]) =>
    row(
      [say(title)],
      shown.map(({ view }) => cell(view ? write(view.point) : "–")),
    ),
  );
  const verdicts = pins
    .filter((pin) => pin.view)
    .map((owner) =>
      row(
        [say("seen_by", owner), small(prices(owner.view))],
        shown.map(({ view }) => judged(owner.view, view)),
      ),
    );
  const foot = element("tr", {}, cell(), ...shown.map(buttons));
  const body = element("tbody", {}, ...figures, ...verdicts, foot);
  return element("table", {}, element("thead", {}, head), body);
}

let drawn;

export function showPins({ pins, name, undo }, view) {
  const canPin = Boolean(view.point) && !view.point.isMean && name.trim() !== "";
  const namesake = pins.find((pin) => pin.name === name.trim());
  const isPinned = canPin && namesake?.address === pinOf(name.trim(), view).address;
  if (byId("pin-name").value !== name) byId("pin-name").value = name;
  // A button that is disabled outright would drop the keyboard's place.
  byId("pin").ariaDisabled = !canPin || Boolean(namesake);
  byId("replace").hidden = !canPin || !namesake || isPinned;
  byId("undo").hidden = !undo;
  const remark = isPinned ? "pinned" : "name_taken";
  const refusal = canPin ? "" : say(name.trim() ? "unpinnable" : "unnamed");
  byId("pin-remark").textContent = namesake && canPin ? say(remark, namesake) : refusal;
  if (pins === drawn) return;
  drawn = pins;
  const tables = Array.from({ length: Math.ceil(pins.length / ACROSS) }, (_, i) =>
    table(pins.slice(i * ACROSS, (i + 1) * ACROSS), pins),
  );
  byId("pins").replaceChildren(...tables);
  byId("pins").hidden = !pins.length;
}
