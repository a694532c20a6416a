/** Runs a page on which a threshold is chosen: holds the settings, and shows what follows. */

import { copyCommand, showCommand } from "cutline/command.js";
import { Curve } from "cutline/curve.js";
import { byId } from "cutline/dom.js";
import * as fields from "cutline/fields.js";
import { decode, encode, readFragment, writeFragment } from "cutline/fragment.js";
import { showParties } from "cutline/parties.js";
import { Plots } from "cutline/plots.js";
import { nextName, showScenarios } from "cutline/scenarios.js";
import { Search } from "cutline/search.js";
import { showHero } from "cutline/summary.js";
import { describe, thresholdText } from "cutline/wording.js";

const accepts = (name, value) =>
  name === "threshold" ? !Number.isNaN(value) : fields.accepts(name, value);

class Meeting {
  #data;
  #curve;
  #plots;
  #settings;
  /** Each pinned proposal's settings, by name. */
  #pins;

  constructor(data, charts) {
    this.#data = data;
    this.#curve = new Curve(data.curve);
    this.#plots = new Plots(charts, data);
    byId("slider").max = this.#curve.length - 1;
  }

  /** Take the settings and the pins from the address. */
  open() {
    const parameters = readFragment();
    const read = (given) => decode(given, this.#data.settings, accepts);
    const pinned = parameters.getAll("pin").map((text) => new URLSearchParams(text));
    this.#pins = new Map(pinned.map((pin) => [pin.get("name") ?? "Proposal", read(pin)]));
    this.load(read(parameters));
    this.#showPins();
  }

  load(settings) {
    fields.fill(settings);
    this.#show(settings);
  }

  change(changes) {
    this.#show({ ...this.#settings, ...changes });
  }

  /** The slider runs from flagging everything to flagging nothing. */
  slide(step) {
    this.change({ threshold: this.#curve.thresholds[this.#curve.length - 1 - step] });
  }

  pin(name) {
    this.#pins.set(name || nextName(this.#pins), this.#settings);
    this.#showPins();
  }

  /** What some settings lead to. The original ones lead to the answer that the page was made for. */
  #view(settings) {
    const search = new Search(this.#curve, settings, this.#data.rules);
    const original = encode(settings, this.#data.settings).size === 0;
    const found = original ? this.#data.chosen : search.best;
    const position = settings.threshold === null ? found : this.#curve.position(settings.threshold);
    return {
      settings,
      search,
      original,
      point: position < 0 ? null : this.#curve.point(settings, position),
    };
  }

  #show(settings) {
    this.#settings = settings;
    const view = this.#view(settings);
    const words = view.original ? null : describe(view, this.#data.words);
    showHero(words);
    showParties(view, view.original && this.#data.steadied);
    showCommand(view, this.#data.command);
    this.#showControls(view);
    this.#plots.show(view);
    this.#remember();
  }

  #showControls({ point, search, settings }) {
    const text = point ? thresholdText(point) : "none";
    byId("slider").value = this.#curve.length - 1 - (point?.position ?? 0);
    byId("slider").ariaValueText = byId("shown").textContent = text;
    byId("release").hidden = settings.threshold === null;
    byId("pin").disabled = !point;
    byId("scenarios").hidden = !point && !search.objective && !this.#pins.size;
  }

  #showPins() {
    const views = new Map([...this.#pins].map(([name, settings]) => [name, this.#view(settings)]));
    showScenarios(views, this.#data.command.columns, {
      Load: (name) => this.load(this.#pins.get(name)),
      Remove: (name) => {
        this.#pins.delete(name);
        this.#showPins();
        byId("pin-name").focus();
      },
    });
    byId("pin-name").value = nextName(this.#pins);
    this.#remember();
  }

  #remember() {
    const parameters = encode(this.#settings, this.#data.settings);
    for (const [name, settings] of this.#pins) {
      parameters.append(
        "pin",
        new URLSearchParams([["name", name], ...encode(settings, this.#data.settings)]),
      );
    }
    writeFragment(parameters);
  }
}

export function run(data, charts) {
  const meeting = new Meeting(data, charts);
  const pin = () => meeting.pin(byId("pin-name").value.trim());
  meeting.open();
  addEventListener("hashchange", () => meeting.open());
  // A new cost or limit asks for the best threshold again.
  fields.onEntry((entry) => meeting.change({ ...entry, threshold: null }));
  for (const chart of ["cost", "tradeoff"])
    charts.onDrag(chart, (threshold) => meeting.change({ threshold }));
  byId("slider").addEventListener("input", (event) => meeting.slide(event.target.valueAsNumber));
  byId("release").addEventListener("click", () => {
    meeting.change({ threshold: null });
    byId("slider").focus();
  });
  byId("reset").addEventListener("click", () => meeting.load(data.settings));
  byId("pin").addEventListener("click", pin);
  byId("pin-name").addEventListener(
    "keydown",
    (event) => event.key === "Enter" && !byId("pin").disabled && pin(),
  );
  byId("copy").addEventListener("click", copyCommand);
}
