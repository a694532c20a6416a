/** A page's one state. Everything in view, and the address, is drawn from it after each change. */

/**
 * `open` makes a state from the address's parameters, `address` does the reverse, and `show` draws
 * one. Returns the only way to change it: with a function from the state to its new parts.
 */
export function keep({ open, address, show }) {
  let state;
  let pending;

  function become(next) {
    state = Object.freeze(next);
    show(state);
    const parameters = address(state);
    const url = `${location.href.split("#")[0]}${parameters.size ? "#" : ""}${parameters}`;
    // Browsers limit how often the address may change, so a drag writes it only as it pauses.
    clearTimeout(pending);
    if (location.protocol !== "about:")
      pending = setTimeout(() => history.replaceState(null, "", url), 100);
  }

  const reopen = () => become(open(new URLSearchParams(location.hash.slice(1))));
  addEventListener("hashchange", reopen);
  reopen();
  return (change) => become({ ...state, ...change(state) });
}
