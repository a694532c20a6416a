/**
 * Runs a page on which a threshold is chosen. Its state is the fields' `texts`, the `pins`, the
 * `name` for the next one, whether that name `isSpent`, and the pins that an `undo` brings back.
 */

import { copyCommand, showCommand } from "cutline/command.js";
import { byId } from "cutline/dom.js";
import { ORIGINAL, onEntry, readAll, showFields, textOf } from "cutline/fields.js";
import { cardsOf } from "cutline/parties.js";
import * as pinning from "cutline/pins.js";
import { plotsOf } from "cutline/plots.js";
import { keep } from "cutline/state.js";
import { showSlider, showSummary } from "cutline/summary.js";
import { onSlide } from "cutline/touch.js";
import { curve, flagsOf, loosened, viewOf } from "cutline/view.js";
import { commandNotes, describe, isOnlyMoved, thresholdText } from "cutline/wording.js";
import { say } from "cutline/words.js";

function open(parameters) {
  const pins = pinning.pinsIn(parameters);
  const isForeign = pinning.isForeign(parameters);
  const texts = isForeign ? ORIGINAL : pinning.textsOf(parameters);
  return { texts, pins, name: pinning.nextName(pins), isSpent: false, undo: null, isForeign };
}

function address({ texts, pins }) {
  const settings = readAll(texts).isOriginal ? [] : pinning.parametersOf(texts);
  return new URLSearchParams([...settings, ...pins.map((pin) => ["pin", pin.address])]);
}

function show(state, charts) {
  const view = viewOf(state.texts);
  const { point, refused } = view;
  const [flags, isBlank] = [flagsOf(view), refused.length > 0];
  showFields(view);
  showSummary(describe(view), cardsOf(view), isBlank);
  // The slider runs from flagging everything to flagging nothing.
  const position = point?.position ?? 0;
  showSlider(curve.length - 1 - position, point && !point.isMean ? thresholdText(point) : "–");
  showCommand(flags, commandNotes(view, flags));
  pinning.showPins(state, view);
  byId("release").hidden = state.texts.threshold === "";
  byId("release").textContent = say(isOnlyMoved(view) ? "back" : "release");
  byId("foreign").hidden = !state.isForeign;
  if (!isBlank) charts.show(plotsOf(view, charts.range("tradeoff", "xaxis")));
}

/** New settings are a new proposal, so they do not take the name that was last pinned. */
const entered =
  (changes) =>
  ({ texts, pins, name, isSpent }) => ({
    texts: { ...texts, ...changes },
    name: isSpent ? pinning.nextName(pins) : name,
    isSpent: false,
    isForeign: false,
  });

const pinned =
  (mayReplace) =>
  ({ texts, pins, name }) => {
    const view = viewOf(texts);
    const place = pins.findIndex((pin) => pin.name === name.trim());
    if (!view.point || view.point.isMean || !name.trim() || (place >= 0 && !mayReplace)) return {};
    const pin = pinning.pinOf(name.trim(), view);
    if (place < 0) return { pins: [...pins, pin], isSpent: true, undo: null };
    return { pins: pins.with(place, pin), isSpent: true, undo: pins };
  };

const PIN_ACTIONS = {
  load:
    (name) =>
    ({ pins }) => {
      const { texts } = pins.find((pin) => pin.name === name).view;
      return { texts: loosened(texts), name, isSpent: false };
    },
  remove:
    (name) =>
    ({ pins }) => ({ pins: pins.filter((pin) => pin.name !== name), undo: pins }),
};

export function run(charts) {
  byId("slider").max = curve.length - 1;
  const change = keep({ open, address, show: (state) => show(state, charts) });
  const moveTo = (position) => change(entered({ threshold: textOf(curve.typed(position)) }));
  /** `next` takes the keyboard's place from a button that goes away. */
  const onClick = (id, transition, next = id) =>
    byId(id).addEventListener("click", () => {
      change(transition);
      byId(next).focus();
    });

  // A new cost or limit asks for the best threshold again.
  onEntry((name, text) => change(entered({ threshold: "", [name]: text })));
  for (const chart of ["cost", "tradeoff"])
    charts.onDrag(chart, (threshold) => moveTo(curve.position(threshold)));
  onSlide(byId("slider"), (step) => moveTo(curve.length - 1 - step));
  onClick("release", entered({ threshold: "" }), "slider");
  onClick("reset", entered(ORIGINAL));
  onClick("pin", pinned(false));
  onClick("replace", pinned(true), "pin");
  onClick("undo", ({ undo }) => ({ pins: undo, undo: null }), "pin");
  byId("pin-name").addEventListener("input", ({ target }) =>
    change(() => ({ name: target.value, isSpent: false })),
  );
  byId("pin-name").addEventListener("keydown", ({ key, isComposing }) => {
    if (key === "Enter" && !isComposing) change(pinned(false));
  });
  byId("pins").addEventListener("click", ({ target, detail }) => {
    // The second half of a double click would land on the pin that has just moved up.
    if (!target.matches("button") || detail > 1) return;
    change(PIN_ACTIONS[target.name](target.value));
    if (target.name === "remove") byId("undo").focus();
  });
  byId("copy").addEventListener("click", copyCommand);
}
