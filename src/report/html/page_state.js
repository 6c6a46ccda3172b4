// What survives a reload: the selections, in the URL's query, and the open tables and scroll position, in the history.

const parameters = new URLSearchParams(location.search);
const allDetails = [...document.querySelectorAll("details")];

/** @param {object | null} state @param {URL} [url] */
function replaceHistoryEntry(state, url) {
  try {
    history.replaceState(state, "", url);
  } catch {
    // A sandboxed preview forbids it. The selection then lasts until the page is reloaded.
  }
}

/** @param {string} key */
export function getStoredValues(key) {
  return parameters.getAll(key);
}

/** @param {string} key @param {string[]} values */
export function storeValues(key, values) {
  parameters.delete(key);
  for (const value of values) parameters.append(key, value);
  replaceHistoryEntry(history.state, Object.assign(new URL(location.href), { search: parameters.toString() }));
}

/** Returns the first heading or figure that is not above the viewport, and its offset. */
function findScrollAnchor() {
  const anchor = [...document.querySelectorAll("h2[id], figure[id]")]
    .find((element) => element.getBoundingClientRect().bottom > 0);
  return scrollY > 0 && anchor ? { id: anchor.id, top: anchor.getBoundingClientRect().top } : undefined;
}

/** @type {{id: string, top: number} | undefined} What to hold in position until the reader scrolls. */
let heldAnchor = history.state ? history.state.anchor : { id: location.hash.slice(1), top: 0 };
let isPageComplete = false;

/**
 * Runs `changeLayout`, and scrolls so that the figures that it draws do not move what the reader is looking at.
 * @param {() => Promise<unknown>} changeLayout @param {Element} [element] Stays in position, if given.
 */
export async function preserveScrollPosition(changeLayout, element) {
  const anchor = element ? { id: element.id, top: element.getBoundingClientRect().top } : heldAnchor ?? findScrollAnchor();
  await changeLayout();
  const anchorElement = anchor && document.getElementById(anchor.id);
  if (anchorElement) scrollBy(0, anchorElement.getBoundingClientRect().top - anchor.top);
}

export function markPageComplete() {
  heldAnchor = undefined;
  isPageComplete = true;
}

function storeLayout() {
  if (isPageComplete) replaceHistoryEntry({ anchor: findScrollAnchor(), open: allDetails.map((details) => details.open) });
}

allDetails.forEach((details, index) => (details.open = history.state?.open[index] ?? details.open));
for (const type of ["wheel", "touchmove", "keydown", "pointerdown"]) {
  addEventListener(type, () => (heldAnchor = undefined), { passive: true });
}
addEventListener("hashchange", () => {
  if (!isPageComplete) heldAnchor = { id: location.hash.slice(1), top: 0 };
});
addEventListener("scrollend", storeLayout);
addEventListener("toggle", storeLayout, true);
