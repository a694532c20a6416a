/** The sentences of wording/what_if.py, and numbers as core/numbers.py writes them. */

import { DATA } from "cutline/packed.js";

export const filled = (template, slots) => template.replace(/\{(\w+)\}/g, (_, name) => slots[name]);
export const say = (key, slots = {}) => filled(DATA.sentences[key], slots);

const format = (options) =>
  new Intl.NumberFormat("en-US", { roundingMode: "halfEven", ...options }).format;
/** Intl rounds a number's shortest decimal, and Python its exact value. */
const exactly = (write) => (value) => write(value.toPrecision(40));
const cents = exactly(format({ minimumFractionDigits: 2, maximumFractionDigits: 2 }));
export const whole = exactly(format({ maximumFractionDigits: 0 }));
const significant = (value, digits) => String(Number(value.toPrecision(digits)));

export const count = exactly(format({ maximumFractionDigits: 2 }));

export function amount(value) {
  if (Math.abs(value) < 0.995 || Math.abs(value) >= 1e15) return significant(value, 3);
  return cents(Number(value.toFixed(6))).replace(/\.00$/, "");
}

/** A threshold with all its digits. */
export function typed(value) {
  const text = String(value);
  const size = Math.abs(value);
  if (size >= 1e-7 && size < 1e-6) return value.toFixed(text.replace(/^-|\.|e.*/g, "").length + 6);
  if (!value || (size >= 1e-7 && size < 1e16)) return text;
  return value.toExponential().replace(/e([-+])(\d)$/, "e$10$2");
}

export const rough = (value) => (Math.abs(value) >= 100 ? whole(value) : significant(value, 3));
export const share = (value) => (value && value < 0.001 ? significant(value, 3) : value.toFixed(4));

/** A share, or a dash where it is undefined. */
export function percent(value) {
  if (!Number.isFinite(value)) return "–";
  if (value >= 0.995 && value < 1) return "over 99%";
  return `${Math.abs(value) >= 0.0995 ? whole(100 * value) : significant(100 * value, 2)}%`;
}

/** By what share one figure exceeds another. */
export const excess = (value) => (value >= 0.995 ? `${whole(100 * value)}%` : percent(value));

/** A share with all the digits that were typed: 0.705 is 70.5%. */
export const exactPercent = (value) => `${significant(100 * value, 12)}%`;

export const counted = (number, noun) =>
  `${count(number)} ${noun}${count(number) === "1" ? "" : "s"}`;

export function listing(words, last = "and") {
  if (words.length < 2) return words.join("");
  return `${words.slice(0, -1).join(", ")} ${last} ${words.at(-1)}`;
}
