/** Reading what render.py packed into the page. */

function bytes(base64) {
  const text = atob(base64);
  const result = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) result[i] = text.charCodeAt(i);
  return result;
}

/** The gzipped text in the element with this id. */
export function unpacked(id) {
  const stream = new Blob([bytes(document.getElementById(id).textContent)]).stream();
  return new Response(stream.pipeThrough(new DecompressionStream("gzip"))).text();
}

export function floats(base64) {
  return new Float64Array(bytes(base64).buffer);
}

export function columns(packed) {
  return Object.fromEntries(Object.entries(packed).map(([name, text]) => [name, floats(text)]));
}

/** The charts, and on a page with controls their `kind`, `controls`, `sentences` and `live` data. */
export const DATA = JSON.parse(await unpacked("packed-data"));
