// The colour, symbol and dash pattern of each series. Symbols repeat the distinction for grey print and for
// colour-blind readers.

/** Okabe and Ito's colours, then some of Paul Tol's, each with its counterpart for the dark theme. */
export const SERIES_COLORS = [
  ["#3d3d3d", "#d4d4d4"], ["#56b4e9", "#94d6ff"], ["#0072b2", "#3d96e0"], ["#e69f00", "#f0b429"],
  ["#009e73", "#1fb88c"], ["#d55e00", "#f2762e"], ["#cc79a7", "#e8a0c8"], ["#332288", "#9a8cf2"],
  ["#999933", "#bcbc4f"], ["#882255", "#d9508f"], ["#44aa99", "#7fe0d0"], ["#8c613c", "#c49a72"],
];

/** The groups that have the style of the same index in every report, in lower case and without punctuation. */
const RESERVED_NAMES = ["x25519", "mlkem768", "x25519mlkem768", "hqc1", "x25519hqc1", "hqc3", "x25519hqc3"];

/**
 * Returns the vertices of a regular polygon, or of a star if `innerRadius` is less than `radius`.
 * @param {number} cornerCount @param {number} degrees @param {number} radius
 */
function makePolygon(cornerCount, degrees, radius, innerRadius = radius) {
  const count = innerRadius < radius ? 2 * cornerCount : cornerCount;
  return Array.from({ length: count }, (_, index) => {
    const angle = (degrees / 180 + (2 * index) / count) * Math.PI;
    const distance = index % 2 ? innerRadius : radius;
    return [distance * Math.sin(angle), -distance * Math.cos(angle)];
  });
}

/** @param {number[][]} vertices @param {number} scale */
function formatPath(vertices, scale) {
  return `M${vertices.map((vertex) => vertex.map((value) => Math.round(100 * scale * value) / 100)).join("L")}Z`;
}

const POLYGONS = {
  circle: makePolygon(16, 0, 1), diamond: makePolygon(4, 0, 1.25), square: makePolygon(4, 45, 1.2),
  up: makePolygon(3, 0, 1.35), down: makePolygon(3, 180, 1.35), left: makePolygon(3, 270, 1.35),
  right: makePolygon(3, 90, 1.35), plus: makePolygon(4, 0, 1.6, 0.5), cross: makePolygon(4, 45, 1.6, 0.5),
  star: makePolygon(5, 0, 1.5, 0.65),
};

const makeSolidSymbol = (/** @type {number[][]} */ vertices) => formatPath(vertices, 1);
const makeHollowSymbol = (/** @type {number[][]} */ vertices) =>
  formatPath(vertices, 1.4) + formatPath(vertices.toReversed(), 0.85);

// A hybrid often lies exactly on its post-quantum part, which shows through its hollow symbol and its dashed line.
const SYMBOLS = [...new Set([
  makeSolidSymbol(POLYGONS.circle), makeSolidSymbol(POLYGONS.diamond), makeHollowSymbol(POLYGONS.square),
  makeSolidSymbol(POLYGONS.up), makeHollowSymbol(POLYGONS.down), makeSolidSymbol(POLYGONS.square),
  makeHollowSymbol(POLYGONS.circle), makeSolidSymbol(POLYGONS.cross), makeHollowSymbol(POLYGONS.diamond),
  makeSolidSymbol(POLYGONS.star), makeHollowSymbol(POLYGONS.up),
  ...Object.values(POLYGONS).map(makeSolidSymbol), ...Object.values(POLYGONS).map(makeHollowSymbol),
])];
const DASHES = [[1, 0], [1, 0], [6, 4], [1, 0], [2, 3], [1, 0], [8, 3, 2, 3]];

/**
 * Returns a distinct style for each of `names`. The first 20 have distinct symbols.
 * @param {string[]} names
 */
export function assignSeriesStyles(names) {
  /** @type {Map<number, string>} */
  const namesByIndex = new Map();
  const otherNames = [];
  for (const name of new Set(names)) {
    const index = RESERVED_NAMES.indexOf(name.toLowerCase().replace(/[^a-z0-9]/g, ""));
    if (index < 0 || namesByIndex.has(index)) otherNames.push(name);
    else namesByIndex.set(index, name);
  }
  // The two blues are the least distinct pair, so the lighter one is assigned late.
  const preferredIndices = [0, 2, 3, 4, 5, 6, 7, 1];
  for (let rank = 0; otherNames.length > 0; rank++) {
    const index = preferredIndices[rank] ?? rank;
    if (!namesByIndex.has(index)) namesByIndex.set(index, String(otherNames.shift()));
  }
  return new Map([...namesByIndex].map(([index, name]) => [name, {
    color: SERIES_COLORS[index % SERIES_COLORS.length][0],
    shape: SYMBOLS[index % SYMBOLS.length],
    dash: DASHES[index % DASHES.length],
  }]));
}
