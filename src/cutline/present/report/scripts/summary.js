/** The first screen: the original answer or a "what if" in its place, and the parties' cards. */

import { byId, element, keepWhole, showHeadline } from "cutline/dom.js";

const ORIGINAL = {
  headline: byId("headline").textContent,
  lead: [...byId("lead").children].map((paragraph) => paragraph.textContent),
};

/** Show `words`, or the original ones for `null`. `isBlank` hides what the charts last showed. */
export function showSummary(words, cards, isBlank) {
  const { headline, lead } = words ?? ORIGINAL;
  document.documentElement.toggleAttribute("data-changed", words !== null);
  document.documentElement.toggleAttribute("data-blank", isBlank);
  const opening = showHeadline(headline);
  document.title = `${opening} · cutline`;
  byId("lead").replaceChildren(...lead.map((text) => element("p", {}, text)));
  byId("outcome").textContent = words ? `${opening}. ${lead[0]}` : "";
  for (const card of document.querySelectorAll(".card")) {
    const shown = { value: "–", detail: "", verdict: "", ...cards[card.dataset.key] };
    card.dataset.status = shown.status ?? "none";
    for (const part of ["value", "detail", "verdict"])
      card.querySelector(`.${part}`).textContent = shown[part];
  }
  keepWhole(document.querySelector(".summary"));
}

/** Put the slider on one of its steps. */
export function showSlider(step, text) {
  byId("slider").value = step;
  byId("slider").ariaValueText = byId("shown").textContent = text;
}
