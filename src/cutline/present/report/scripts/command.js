/** The `cutline decide` command that turns the settings in view into a policy. */

import { isPriced } from "cutline/curve.js";
import { byId, element } from "cutline/dom.js";

/** Quote a word for a POSIX shell. */
const quoted = (word) =>
  /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** A cost that varies by row, with the page's multiplier on every part of it. */
function scaled({ terms, constant }, multiplier) {
  const times = (number) => Number((number * multiplier).toPrecision(15));
  const parts = terms.map(([name, factor]) =>
    times(factor) === 1 && Number.isNaN(Number(name)) ? name : `${name}*${times(factor)}`,
  );
  return [...parts, ...(constant ? [times(constant)] : [])].join(" + ");
}

function costWords(settings, columns) {
  const cells = ["fn", "fp", "tp", "tn"].filter((cell) => cell[0] === "f" || settings[cell] !== 0);
  return cells.flatMap((cell) => {
    const [price, column] = [settings[cell], columns[cell]];
    return [`--${cell}-cost`, column ? scaled(column, price) : String(price)];
  });
}

function words({ search, settings, original }, command) {
  return [
    ...["cutline", "decide", ...command.words],
    ...(isPriced(settings) ? costWords(settings, command.columns) : []),
    ...search.limits.flatMap((limit) => [`--${limit.replace("_", "-")}`, String(settings[limit])]),
    ...(search.objective === "cost" ? [] : ["--maximize", search.objective]),
    ...(original ? command.own : ["--exact"]),
    ...["--save", "policy.json"],
  ];
}

function note({ search, settings, original }, command) {
  const exact = search.objective === "cost" && (!original || command.own.includes("--exact"));
  return [
    settings.threshold === null
      ? "This command saves the threshold above as a policy."
      : "This command saves the best threshold for these settings, not the one set by hand. To hold that one, state it as a limit.",
    exact && "Leave out --exact for a steadier threshold, which usually costs less on new data.",
    !original &&
      command.own.includes("--confidence") &&
      "It has no guarantee: add --confidence for one, which may move the threshold.",
    command.placeholders && "Replace the words in capitals with your file and its columns.",
  ];
}

export function showCommand(view, command) {
  const possible = view.search.best >= 0;
  const lacking = view.search.allowed.length
    ? "Enter both costs, or a limit, to get the command."
    : "Ease the limits to get the command.";
  byId("command-note").textContent = possible
    ? note(view, command).filter(Boolean).join(" ")
    : lacking;
  const spans = (possible ? words(view, command) : []).map((word) =>
    element("span", {}, quoted(word)),
  );
  byId("command").replaceChildren(...spans.flatMap((span) => [" ", span]).slice(1));
  byId("command").hidden = byId("copy").hidden = !possible;
  byId("copy").textContent = "Copy";
}

/** Where the clipboard is closed to the page, the command is left selected for the reader. */
export async function copyCommand() {
  getSelection().selectAllChildren(byId("command"));
  try {
    await navigator.clipboard.writeText(byId("command").textContent);
    byId("copy").textContent = "Copied";
  } catch {
    byId("copy").textContent = "Selected: now copy it";
  }
}
