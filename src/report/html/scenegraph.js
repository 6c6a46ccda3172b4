// Hit testing and emphasis on Vega's scenegraph. Vega-Lite's selections would slow every compilation, and would hit a
// thin line only exactly.
/// <reference path="shared_globals.d.ts" />

const FADED_OPACITY = 0.12;

/**
 * Yields each mark that is not a group, with the position of its origin.
 * @param {Row} mark
 * @returns {Generator<{mark: Row, x: number, y: number}>}
 */
function* walkMarks(mark, x = 0, y = 0) {
  if (mark.marktype !== "group") return yield { mark, x, y };
  for (const group of mark.items) {
    for (const child of group.items) yield* walkMarks(child, x + (group.x ?? 0), y + (group.y ?? 0));
  }
}

const isLegendEntry = (/** @type {Row} */ mark) => mark.role === "legend-symbol" || mark.role === "legend-label";

/** @param {Row} item @returns {string | undefined} */
function getSeries(item) {
  return isLegendEntry(item.mark) ? item.datum.value : item.datum?.series;
}

/**
 * Fades every series but `names`, or none if that is empty. It takes effect when `view` is next rendered.
 * @param {Row} view @param {string[]} names
 */
export function fadeOtherSeries(view, names) {
  for (const { mark } of walkMarks(view.scenegraph().root)) {
    for (const item of mark.items) {
      const series = getSeries(item);
      const isFaded = names.length > 0 && series !== undefined && !names.includes(series);
      if (isFaded === (item.isFaded ?? false)) continue;
      item.fullOpacity ??= item.opacity ?? 1;
      const factor = !isFaded ? 1 : isLegendEntry(mark) ? 3 * FADED_OPACITY : FADED_OPACITY;
      Object.assign(item, { isFaded, opacity: factor * item.fullOpacity });
      view.dirty(item);
    }
  }
}

/** Returns the distance from the point to a rectangle. @param {Row} bounds @param {number} x @param {number} y */
function measureBoundsDistance({ x1, y1, x2, y2 }, x, y) {
  return Math.hypot(Math.max(x1 - x, 0, x - x2), Math.max(y1 - y, 0, y - y2));
}

/** Returns the distance from the point to a line. @param {Row} from @param {Row} to @param {number} x @param {number} y */
function measureLineDistance(from, to, x, y) {
  if (from.interpolate?.startsWith("step")) {
    const corner = from.interpolate === "step-after" ? { x: to.x, y: from.y } : { x: from.x, y: to.y };
    return Math.min(measureSegmentDistance(from, corner, x, y), measureSegmentDistance(corner, to, x, y));
  }
  return measureSegmentDistance(from, to, x, y);
}

/** @param {Row} from @param {Row} to @param {number} x @param {number} y */
function measureSegmentDistance(from, to, x, y) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const fraction = Math.min(1, Math.max(0, ((x - from.x) * dx + (y - from.y) * dy) / (dx * dx + dy * dy) || 0));
  return Math.hypot(from.x + fraction * dx - x, from.y + fraction * dy - y);
}

/**
 * Returns the legend entry, the mark with a tooltip or the curve that is nearest to the point, within `radius` pixels.
 * Faded series are skipped where they are not in `pickedSeries`.
 * @param {Row} view @param {{x: number, y: number}} point @param {number} radius @param {string[]} pickedSeries
 * @returns {{series?: string, tooltip?: string, isLegend: boolean} | undefined}
 */
export function findNearestTarget(view, point, radius, pickedSeries) {
  const linePenalty = 4; // A symbol wins over the line that passes through it.
  let nearest;
  let minDistance = radius;
  for (const { mark, ...origin } of walkMarks(view.scenegraph().root)) {
    const [x, y, isLegend] = [point.x - origin.x, point.y - origin.y, isLegendEntry(mark)];
    const isLine = mark.marktype === "line";
    for (const [index, item] of mark.items.entries()) {
      const series = getSeries(item);
      if (!isLegend && (!(isLine ? item.datum.tip : item.tooltip) || (isLine && index === 0))) continue;
      if (!isLegend && series && pickedSeries.length > 0 && !pickedSeries.includes(series)) continue;
      const previous = mark.items[index - 1];
      const distance = isLine ? measureLineDistance(previous, item, x, y) + linePenalty
        : mark.marktype === "symbol" ? Math.hypot(item.x - x, item.y - y) : measureBoundsDistance(item.bounds, x, y);
      if (!(distance <= minDistance)) continue;
      const isPreviousNearer = isLine && Math.hypot(previous.x - x, previous.y - y) < Math.hypot(item.x - x, item.y - y);
      minDistance = distance;
      nearest = { series, isLegend, tooltip: isLine ? (isPreviousNearer ? previous : item).datum.tip : item.tooltip };
    }
  }
  return nearest;
}
