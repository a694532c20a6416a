/** Building elements. Strings only ever become text, never markup. */

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Set the headline, with all after its first sentence in smaller type, and return that sentence. */
export function showHeadline(text) {
  const [, opening, rest] = text.match(/^(.+?)(?:\. (?=[A-Z])(.*))?$/s);
  const parts = rest ? [`${opening}. `, element("small", {}, `${rest}.`)] : [opening];
  byId("headline").replaceChildren(...parts);
  byId("headline").classList.toggle("lengthy", opening.length > 70);
  return opening;
}

/** A flag, or a number with any sign before it and any currency's code or word after it. */
const NUMBER =
  /(--[a-z-]+|-?\p{Sc}?\d(?:[\d,.]*\d)?%?(?: (?:[A-Z]{3}\b|[^\p{ASCII}\p{P}\p{Sm}]{1,3}))?)/u;

/** Keep each number and flag in a part of the page on one line, and each card's figure within its card. */
export function keepWhole(root) {
  for (const part of root.querySelectorAll(":is(h1, h1 small, p, li, strong):not(#outcome)")) {
    for (const text of [...part.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE)) {
      const whole = (piece, i) => (i % 2 ? element("span", { className: "number" }, piece) : piece);
      text.replaceWith(...text.data.split(NUMBER).map(whole));
    }
    if (part.matches(".value")) part.style.setProperty("--letters", part.textContent.length);
  }
}

/** Whenever a table is too wide for its frame, mark it, so that a phone wraps its cells. */
export function fitTables(frame) {
  let width;
  new ResizeObserver(() => {
    if (width === frame.clientWidth) return;
    width = frame.clientWidth;
    requestAnimationFrame(() => {
      for (const table of frame.children) {
        table.classList.remove("broad");
        if (table.offsetWidth > width) labelCells(table);
      }
    });
  }).observe(frame);
}

/** Give each cell its column's heading, which a phone shows above it. */
function labelCells(table) {
  const headings = [...table.querySelectorAll("thead tr > *")].map((each) => each.textContent);
  for (const row of table.tBodies[0].rows)
    for (const cell of [...row.cells].filter(({ cellIndex }) => headings[cellIndex]))
      cell.dataset.heading = headings[cell.cellIndex];
  table.classList.add("broad");
}
