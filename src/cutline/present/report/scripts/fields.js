/** The text fields. A state holds their text, and a setting is whatever all of its text says. */

import { byId } from "cutline/dom.js";
import { DATA } from "cutline/packed.js";
import { count, exactPercent, say } from "cutline/words.js";

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const THOUSANDS = /^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/;
const COUNTS = ["count", "whole"];

const perAll = (entry) =>
  Object.fromEntries(DATA.controls.map((control) => [control.name, entry(control)]));

/** Read a field. A fixed cost may be a `range`, whose value is its middle, as in expressions.py. */
function read(text, control) {
  const ends = text.split("..").map((part) => readOne(part, { ...control, blank: "" }));
  const takesRange = DATA.kind === "threshold" && control.kind === "money" && !control.unit;
  if (ends.length !== 2 || !takesRange) return readOne(text, control);
  const [low, high] = ends.map((end) => end.value);
  if (!(low <= high)) return { refusal: ends[0].refusal ?? ends[1].refusal ?? say("backwards") };
  if (low === high) return { value: low };
  return { value: middleOf([low, high]), range: [low, high] };
}

/** The value a share of the way along a range: by ratio, unless the range touches 0. */
export const middleOf = ([low, high], share = 0.5) =>
  low <= 0 && high >= 0 ? low + share * (high - low) : low * (high / low) ** share;

/** Return `{value}`, which is null for a blank, with a `remark` if it could surprise; or `{refusal}`. */
function readOne(text, { kind, least, most, blank, refusal }) {
  const currency = (kind === "money" && DATA.sentences.currency) || "";
  const bare = text.replace(currency, "").normalize("NFKC");
  const typed = (kind === "money" ? bare.replace(/\p{Sc}/u, "") : bare).trim().replace("−", "-");
  if (typed === "") return blank ? { value: null } : { refusal };
  if (kind === "threshold" && typed.toLowerCase() === "none")
    return { value: DATA.live.curve.sign * Infinity };
  const isPercent = kind === "share" && typed.endsWith("%");
  const digits = (isPercent ? typed.slice(0, -1).trim() : typed).replace(/(\d) (?=\d{3}\b)/g, "$1");
  const [joined, pointed] = [digits.replaceAll(",", ""), digits.replace(",", ".")];
  const isGrouped = THOUSANDS.test(digits);
  if (isGrouped && NUMBER.test(pointed) && !COUNTS.includes(kind))
    return { refusal: say("comma", { joined, pointed: Number(pointed) }) };
  const plain = isGrouped ? joined : pointed;
  let value = NUMBER.test(plain) ? Number(plain) + 0 : Number.NaN;
  if (isPercent || (kind === "share" && value > 1)) value = Number((value / 100).toPrecision(15));
  const fits = Number.isFinite(value) && value >= (least ?? value) && value <= (most ?? value);
  if (!fits || (kind === "whole" && !Number.isInteger(value))) return { refusal };
  if (kind === "share") {
    const isPlain = isPercent || (value === Number(typed) && value < 1);
    return { value, remark: isPlain ? "" : say("read_as", { value: exactPercent(value) }) };
  }
  const written = COUNTS.includes(kind) ? count(value) : value;
  const isPlain = plain === typed && !(kind !== "threshold" && /^[1-9]\d{0,2}\.\d{3}$/.test(typed));
  return { value, remark: isPlain ? "" : say("read_as", { value: written }) };
}

/** A setting as its field would show it. */
export function textOf(value) {
  if (value === null) return "";
  return Number.isFinite(value) ? String(value) : "none";
}

export const ORIGINAL = perAll((control) => control.text);

/** What some texts say: each field's `entries`, the `values`, and the controls that are `refused`. */
export function readAll(texts) {
  const entries = perAll((control) => read(texts[control.name], control));
  const values = perAll(({ name }) => entries[name].value);
  const refused = DATA.controls.filter(({ name }) => entries[name].refusal);
  const same = (a, b) => a.value === b.value && String(a.range) === String(b.range);
  const changed = DATA.controls
    .filter((control) => !same(entries[control.name], read(control.text, control)))
    .map(({ name }) => name);
  const ranges = Object.entries(entries).flatMap(([name, { range }]) =>
    range ? [[name, range]] : [],
  );
  return { texts, entries, values, ranges, refused, changed, isOriginal: !changed.length };
}

/** The texts that an address gives, and the original ones for the rest. */
export const textsIn = (parameters) =>
  perAll(({ name, text, locked }) => (locked ? text : (parameters.get(name) ?? text)));

/** What a page says in place of an answer while a field is refused. */
export function refusalOf({ refused, entries }) {
  const lead = refused.map(({ name, label }) => `${label}: ${entries[name].refusal}`);
  return { headline: say("refused"), lead };
}

/** A form with a `remark` that the page shows another value than the one that is typed in a field. */
export function withNearest(form, name, remark) {
  const entries = { ...form.entries, [name]: { ...form.entries[name], remark } };
  return { ...form, entries, nearest: remark };
}

export function showFields({ texts, entries }) {
  for (const [name, { refusal, remark }] of Object.entries(entries)) {
    const input = byId(name);
    if (input.value !== texts[name]) input.value = texts[name];
    input.setAttribute("aria-invalid", Boolean(refusal));
    byId(`${name}-remark`).textContent = refusal ?? remark ?? "";
    byId(`${name}-printed`).textContent = remark || texts[name] || input.placeholder;
  }
}

/** Report each field's name and its new text. The up and down keys step a single number. */
export function onEntry(report) {
  for (const control of DATA.controls) {
    const input = byId(control.name);
    input.addEventListener("input", () => report(control.name, input.value));
    input.addEventListener("keydown", (event) => {
      const step = control.step * ({ ArrowUp: 1, ArrowDown: -1 }[event.key] ?? 0);
      const { value, range, refusal } = read(input.value, control);
      const next = Number(((value ?? 0) + step).toPrecision(12));
      if (!step || range || refusal || read(String(next), control).value !== next) return;
      event.preventDefault();
      report(control.name, String(next));
    });
  }
}
