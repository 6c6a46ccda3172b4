// Text widths without a canvas, so that a figure has the same layout in every browser and in QuickJS.

/** @type {[RegExp, number][]} Widths in em. They suit DejaVu Sans, the widest of the usual fallback fonts. */
const CHARACTER_WIDTHS = [
  [/[ijlI.,:;'| ]/, 0.31],
  [/[frt()/!-]/, 0.39],
  [/[mwMW%@]/, 0.92],
  [/[A-Z+×=]/, 0.69],
  [/[\u2e80-\u{10ffff}]/u, 1],
];

/** @type {Map<string, number>} */
const widthCache = new Map();

/** Returns the width of `text` in pixels. @param {string} text @param {number} fontSize */
export function measureText(text, fontSize) {
  let width = widthCache.get(text);
  if (width === undefined) {
    width = 0;
    for (const character of text) width += CHARACTER_WIDTHS.find(([pattern]) => pattern.test(character))?.[1] ?? 0.62;
    widthCache.set(text, width);
  }
  return width * fontSize;
}

/**
 * Returns lines of at most `maxWidth` pixels. It breaks after a comma if that is enough, else after a space or a plus
 * sign, and else anywhere.
 * @param {string} text @param {number} maxWidth
 */
export function wrapText(text, maxWidth, fontSize = 11) {
  const isShortEnough = (/** @type {string} */ line) => measureText(line.trimEnd(), fontSize) <= maxWidth;
  let parts = [text];
  for (const boundary of [/(?<=, )/, /(?<=[ +])/, /(?:)/u]) {
    parts = parts.flatMap((part) => (isShortEnough(part) ? part : part.split(boundary)));
  }
  /** @type {string[]} */
  const lines = [];
  for (const part of parts) {
    lines.push(lines.length > 0 && isShortEnough(lines.at(-1) + part) ? lines.pop() + part : part);
  }
  return lines.map((line) => line.trimEnd());
}
