/** The command that gives what the page shows, and saves it as a policy. */

import { byId, element } from "cutline/dom.js";
import { DATA } from "cutline/packed.js";
import { say } from "cutline/words.js";

/** Quote a word for a POSIX shell. */
const quoted = (word) =>
  /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** A word that may wrap after each of its commas, and so not within a number. */
const breakable = (word) => word.split(/(?<=,)/).flatMap((part) => [part, element("wbr", {})]);

/** Show the command with these last `flags`; or with `null`, only the notes on why there is none. */
export function showCommand(flags, notes) {
  const { words, placeholders } = DATA.command;
  const all = flags ? [...words, ...flags, "--save", "policy.json"] : [];
  const spans = all.map((word) => element("span", {}, ...breakable(quoted(word))));
  const said = [...notes, flags && placeholders && say("placeholders")];
  byId("command-note").textContent = said.filter(Boolean).join(" ");
  byId("command").replaceChildren(...spans.flatMap((span) => [" ", span]).slice(1));
  byId("command").hidden = byId("copy").hidden = !flags;
  byId("copy").textContent = say("copy");
}

/** Where the clipboard is closed to the page, the command is left selected for the reader. */
export async function copyCommand() {
  getSelection().selectAllChildren(byId("command"));
  try {
    await navigator.clipboard.writeText(byId("command").textContent);
    byId("copy").textContent = say("copied");
  } catch {
    byId("copy").textContent = say("selected");
  }
}
