/** The first screen: the original answer, or a "what if" in its place, and the parties' cards. */

import { byId, element } from "cutline/dom.js";

/** Show a headline and its sentences, or the original ones if given `null`. */
export function showHero(words) {
  document.documentElement.toggleAttribute("data-changed", words !== null);
  byId("reset").classList.toggle("primary", words !== null);
  byId("original").hidden = words !== null;
  byId("what-if").hidden = words === null;
  byId("outcome").textContent = words ? `${words.headline}. ${words.lead[0]}` : "";
  if (words === null) return;
  byId("headline").textContent = words.headline;
  byId("lead").replaceChildren(...words.lead.map((text) => element("p", {}, text)));
}

export function showCard(key, { value = "–", detail = "", verdict = "", status = "none" }) {
  const card = byId(`card-${key}`);
  card.dataset.status = status;
  for (const [part, text] of Object.entries({ value, detail, verdict })) {
    card.querySelector(`.${part}`).textContent = text;
  }
}
