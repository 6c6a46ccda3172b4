// The web APIs that Vega and Vega-Lite use and QuickJS lacks.

/** Specifications hold only arrays, plain objects and primitives. @param {any} value @returns {any} */
function cloneValue(value) {
  if (Array.isArray(value)) return value.map(cloneValue);
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, cloneValue(member)]));
}

Object.assign(globalThis, {
  structuredClone: cloneValue,
  setTimeout: (/** @type {() => void} */ callback) => void Promise.resolve().then(callback),
  clearTimeout() {},
  console: {
    log() {},
    warn() {},
    // Vega logs an error of its dataflow and continues, which would leave a figure incomplete.
    error(/** @type {unknown[]} */ ...parts) {
      throw new Error(parts.join(" "));
    },
  },
});
