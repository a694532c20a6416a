/** Numbers as text, by the rules of present/numbers.py. */

const format = (options) =>
  new Intl.NumberFormat("en-US", { roundingMode: "halfEven", ...options }).format;
const cents = format({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const hundredths = format({ maximumFractionDigits: 2 });
const whole = format({ maximumFractionDigits: 0 });
const significant = (value, digits) => String(Number(value.toPrecision(digits)));

export function amount(value) {
  if (Number.isNaN(value)) return "undefined";
  if (Math.abs(value) < 0.995 || Math.abs(value) >= 1e15) return significant(value, 3);
  return cents(value).replace(/\.00$/, "");
}

export function percent(value) {
  if (Number.isNaN(value)) return "undefined";
  if (value >= 0.995 && value < 1) return "over 99%";
  return `${Math.abs(value) >= 0.0995 ? whole(100 * value) : significant(100 * value, 2)}%`;
}

/** A share with all the digits that were typed: 0.705 is 70.5%. */
export const exactPercent = (value) => `${significant(100 * value, 12)}%`;

export function counted(number, noun) {
  const digits = hundredths(number);
  return `${digits} ${noun}${digits === "1" ? "" : "s"}`;
}

export function listing(words) {
  return words.length > 1 ? `${words.slice(0, -1).join(", ")} and ${words.at(-1)}` : words.join("");
}

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** A share, or a dash where it is undefined. */
export const rate = (value) => (Number.isNaN(value) ? "–" : percent(value));

/** Say what some alerts catch and cost. */
export function outcome(point) {
  const verb = point.alerts === 1 ? "catches" : "catch";
  const caught = `${counted(point.alerts, "alert")} ${verb} ${amount(point.tp)} of ${counted(point.tp + point.fn, "case")}.`;
  return point.cost === null ? caught : `${caught} That costs ${amount(point.cost)}.`;
}
