/** Settings in the address, so that a link opens the same view. */

export const readFragment = () => new URLSearchParams(location.hash.slice(1));

let pending;

/** Browsers limit how often the address may change, so a drag writes it only as it pauses. */
export function writeFragment(parameters) {
  clearTimeout(pending);
  if (location.protocol === "about:") return; // A notebook's frame has no address of its own.
  const address = `${location.href.split("#")[0]}${parameters.size ? "#" : ""}${parameters}`;
  pending = setTimeout(() => history.replaceState(null, "", address), 100);
}

/** The settings that differ from the original ones. A blank value is one that was cleared. */
export function encode(settings, original) {
  const changed = Object.entries(settings).filter(([name, value]) => value !== original[name]);
  return new URLSearchParams(changed.map(([name, value]) => [name, value ?? ""]));
}

/** The original settings, with each change that `accepts` lets through. */
export function decode(parameters, original, accepts) {
  const settings = { ...original };
  for (const [name, text] of parameters) {
    const value = text.trim() === "" ? null : Number(text);
    if (Object.hasOwn(original, name) && accepts(name, value)) settings[name] = value;
  }
  return settings;
}
