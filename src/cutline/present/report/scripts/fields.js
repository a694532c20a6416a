/** The number inputs. Each has the id of the setting that it changes. */

import { byId } from "cutline/dom.js";

const inputs = () => document.querySelectorAll(".controls input[type=number]");

function bounds(input) {
  return [
    input.min === "" ? -Infinity : Number(input.min),
    input.max === "" ? Infinity : Number(input.max),
  ];
}

/** Whether a setting has an input that would take this value. `null` is a blank. */
export function accepts(name, value) {
  const input = [...inputs()].find((each) => each.id === name);
  if (!input || input.disabled) return false;
  const [least, most] = bounds(input);
  return value === null || (Number.isFinite(value) && value >= least && value <= most);
}

function complain(input, wrong) {
  const [least, most] = bounds(input);
  const from = least > -Infinity ? ` of ${least} or more` : "";
  const range = most < Infinity ? ` from ${least} to ${most}` : from;
  input.setAttribute("aria-invalid", wrong);
  byId(`${input.id}-error`).textContent = wrong ? `Not applied. Enter a number${range}.` : "";
}

export function fill(settings) {
  for (const input of inputs()) {
    input.value = settings[input.id] ?? "";
    complain(input, false);
  }
}

/** Report each acceptable entry as `{name: value}`. */
export function onEntry(report) {
  for (const input of inputs()) {
    input.addEventListener("input", () => {
      const value = input.value === "" ? null : input.valueAsNumber;
      const wrong = input.validity.badInput || !accepts(input.id, value);
      complain(input, wrong);
      if (!wrong) report({ [input.id]: value });
    });
  }
}
