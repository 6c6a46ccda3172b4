// The page's one tooltip, and the definitions of terms that it shows.

const tooltip = Object.assign(document.createElement("div"), { id: "tooltip", role: "tooltip", hidden: true });
document.body.append(tooltip);

export function hideTooltip() {
  tooltip.hidden = true;
}

/** A finger would cover a tooltip below it. @param {string | undefined} text @param {PointerEvent} event */
export function showTooltip(text, { clientX, clientY, pointerType }) {
  tooltip.hidden = !text;
  if (!text) return;
  tooltip.textContent = text;
  tooltip.style.left = "0";
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const isAbove = pointerType === "touch" ? clientY > height + 28 : clientY + height + 20 > innerHeight;
  tooltip.style.left = `${Math.max(4, Math.min(clientX + 12, document.documentElement.clientWidth - width - 4))}px`;
  tooltip.style.top = `${isAbove ? clientY - height - 24 : clientY + 16}px`;
}

/**
 * Calls `handleEvent` when a mouse moves over `element` and at the end of a tap. A swipe ends with `pointercancel`.
 * @param {HTMLElement} element @param {(event: PointerEvent) => void} handleEvent @param {() => void} handleLeave
 */
export function addPointingListeners(element, handleEvent, handleLeave = hideTooltip) {
  element.addEventListener("pointermove", (event) => event.pointerType !== "touch" && handleEvent(event));
  element.addEventListener("pointerup", (event) => event.pointerType === "touch" && handleEvent(event));
  element.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && handleLeave());
}

/** Marks the first use in each section of each term that the section "Terms" defines. */
export function annotateTerms() {
  const definitions = new Map([...document.querySelectorAll("#terms ~ dl dt")].flatMap((term) =>
    term.textContent.split(", ").map((name) => [name, `${term.textContent}: ${term.nextElementSibling?.textContent}`])));
  if (definitions.size === 0) return;
  const alternatives = [...definitions.keys()].sort((a, b) => b.length - a.length)
    .map((name) => name.replace(/[^\p{L}\d _-]/gu, "\\$&"));
  const pattern = new RegExp(`(?<![\\w+-])(${alternatives.join("|")})(?![\\w+]|-\\D)`);
  const markedNames = new Set();
  for (const element of document.querySelectorAll("main > h2, main > p, main li, figcaption")) {
    if (element.id === "terms") break;
    if (element.matches("h2")) markedNames.clear();
    for (const node of element.matches("h2") ? [] : [...element.childNodes]) {
      if (!(node instanceof Text)) continue;
      node.replaceWith(...node.data.split(pattern).map((text, index) => {
        if (index % 2 === 0 || markedNames.has(text)) return text;
        markedNames.add(text);
        const term = Object.assign(document.createElement("span"), { className: "term", textContent: text });
        addPointingListeners(term, (event) => showTooltip(definitions.get(text), event));
        return term;
      }));
    }
  }
}
