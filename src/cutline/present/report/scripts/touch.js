/** Telling a finger that sets a control from one that only scrolls past it. */

/** How far a finger must go sideways, in pixels. */
const SIDEWAYS = 16;
/** A tap is followed by mouse events, within this many milliseconds. */
const AFTER_A_TAP = 500;

/** Whether a finger has gone clearly more across than up or down since it landed. */
export function isSideways(landed, now) {
  const [across, down] = ["clientX", "clientY"].map((on) => Math.abs(now[on] - landed[on]));
  return across > SIDEWAYS && across > 2 * down;
}

/** Report each step that a slider is moved to. A browser's own jump to a finger is undone. */
export function onSlide(slider, report) {
  // The finger that may only mean to scroll, with the step from before it landed.
  let touch = null;
  let timer;
  const release = () => {
    clearTimeout(timer);
    touch = null;
  };
  slider.addEventListener("pointerdown", (event) => {
    release();
    if (event.pointerType !== "mouse") touch = { landed: event, step: slider.value };
  });
  slider.addEventListener("pointermove", (event) => {
    if (!touch || !event.buttons || !isSideways(touch.landed, event)) return;
    release();
    report(slider.valueAsNumber);
  });
  for (const type of ["touchend", "touchcancel", "pointerup"])
    slider.addEventListener(type, () => {
      clearTimeout(timer);
      timer = setTimeout(release, AFTER_A_TAP);
    });
  slider.addEventListener("keydown", release);
  slider.addEventListener("input", () => {
    if (touch) slider.value = touch.step;
    else report(slider.valueAsNumber);
  });
  // Some browsers move a focused slider with the wheel.
  slider.addEventListener("wheel", () => slider.blur(), { passive: true });
}
