/** Starts the page: the theme, then the controls if it has any, then the charts. */

import { Charts } from "cutline/charts.js";
import { byId, element, fitTables, keepWhole, showHeadline } from "cutline/dom.js";
import { DATA, unpacked } from "cutline/packed.js";

const root = document.documentElement;

function switchTheme() {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
}

root.dataset.scripted = "";
byId("theme").addEventListener("click", switchTheme);
const charts = new Charts(DATA.charts);
if (DATA.kind) (await import(`cutline/${DATA.kind}.js`)).run(charts);
else showHeadline(byId("headline").textContent);
keepWhole(document.querySelector("main"));
document.querySelectorAll(".details .scroll").forEach(fitTables);
for (const button of document.querySelectorAll("button.picture"))
  button.addEventListener("click", () => charts.save(button.value));
document.head.append(element("script", { text: await unpacked("packed-plotly") }));
charts.start();
