/** Starts the page: the theme, then the charts, then the controls if it has any. */

import { Charts } from "cutline/charts.js";
import { byId, element } from "cutline/dom.js";
import { unpacked } from "cutline/packed.js";

const root = document.documentElement;

function switchTheme() {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
}

async function start() {
  root.dataset.scripted = "";
  byId("theme").addEventListener("click", switchTheme);
  const data = JSON.parse(await unpacked("packed-data"));
  const charts = new Charts(data.charts);
  if (data.kind) (await import(`cutline/${data.kind}.js`)).run(data.live, charts);
  document.head.append(element("script", { text: await unpacked("packed-plotly") }));
  charts.start();
}

start();
