// What all charts share. A chart is a function from {rows, comparedRows, options, width} to a Vega-Lite
// specification. It arranges numbers that the program computed, and computes no statistics.

const report = JSON.parse(globalThis.reportJson ?? document.getElementById("data").textContent);
const charts = {};
const SERIES_LEGEND_CHARTS = ["sweep", "tail", "segments", "serialization", "batches"];

const INK = "#1c2128";
const SOFT = "#59636e";
const FAINT = "#c4ccd4";
const ALARM = "#c1272d";
const GRID = "#e9edf1";
const BACKGROUND = "#ffffff";
const FONT = "Helvetica, Arial, sans-serif";

// Pairs of a colour in a chart and its replacement in the dark theme.
const DARK_COLORS = [
  [INK, "#e6edf3"], [SOFT, "#a0aab5"], [FAINT, "#4d5763"], [ALARM, "#ff7b72"], [GRID, "#2a313a"], [BACKGROUND, "#14181d"],
  ...SERIES_COLORS,
];

// Registers `dark` as the dark theme's replacement of `light`, and returns `light`.
function registerColor(light, dark) {
  DARK_COLORS.push([light, dark]);
  return light;
}

// A chart may have series of its own, if its axis is a setting that distinguishes the others.
const seriesNames = [...new Set([...report.series, ...report.figures.flatMap(({ columns, rows }) => {
  const index = columns.indexOf("series");
  return index < 0 ? [] : rows.map((row) => row[index]).filter((name) => name !== true);
})])];
const looks = assignSeriesStyles(seriesNames);

const CONFIG = {
  font: FONT,
  background: "transparent",
  padding: 4,
  view: { stroke: null },
  mark: { aria: false },
  text: { fontSize: 11, color: INK },
  title: { fontSize: 13, color: INK, anchor: "start", frame: "group", offset: 8 },
  axis: {
    labelFontSize: 11, labelColor: INK, titleFontSize: 12, titleFontWeight: "normal", titleColor: INK, titlePadding: 6,
    domainColor: SOFT, tickColor: SOFT, tickSize: 4, gridColor: GRID, labelOverlap: "greedy", labelSeparation: 4,
  },
  axisBand: { domain: false, ticks: false, labelPadding: 6, labelOverlap: false },
  legend: {
    orient: "top", direction: "horizontal", title: null, labelFontSize: 12, labelColor: INK, labelLimit: 0,
    columnPadding: 14, rowPadding: 5, symbolOpacity: 1, symbolSize: 80, symbolStrokeWidth: 0, offset: 12,
  },
};

const distinct = (rows, column) => [...new Set(rows.map((row) => row[column]))];
const where = (rows, column, value) => rows.filter((row) => row[column] === value);
const isNarrow = (width) => width < 560;
// QuickJS has no Intl.
const formatNumber = (number, specifier) => vega.defaultLocale().format(specifier)(number);
const shown = (number) => formatNumber(number, Math.abs(number) < 10 ? ",.3~r" : Math.abs(number) < 1e4 ? ",.4~r" : ",.0f");

function widest(texts, size = 11) {
  return Math.ceil(texts.reduce((most, text) => Math.max(most, measureText(String(text), size)), 0));
}

// Returns a `labelExpr` with the wrapped lines of each of `names`. They appear in it only as ASCII string literals.
function makeWrappingExpression(names, maxWidth, fontSize) {
  const escapeCodeUnit = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const formatLiteral = (text) => `'${text.replace(/[^\w ,%-]/g, escapeCodeUnit)}'`;
  const formatArray = (texts) => `[${texts.map(formatLiteral)}]`;
  const lines = names.map((name) => formatArray(wrapText(name, maxWidth, fontSize)));
  return `[${lines}][indexof(${formatArray(names)}, datum.value)]`;
}

// `width` includes the axis on the left, which the legend does not overlap.
function legendFor(names, width, axisWidth = 60) {
  const available = width - axisWidth;
  const entryWidths = names.map((name) => widest([name], 12) + 32);
  const measureColumns = (count) => entryWidths.slice(0, count)
    .reduce((sum, _, column) => sum + Math.max(...entryWidths.filter((_, index) => index % count === column)), 0);
  const columns = names.findLastIndex((_, index) => measureColumns(index + 1) <= available + 12) + 1;
  return columns > 0 ? { columns } : { columns: 1, labelExpr: makeWrappingExpression(names, available - 24, 12) };
}

// Colour and shape by series, in the order of the plan.
function bySeries(rows, width, { legend = true } = {}) {
  const present = new Set(distinct(rows, "series"));
  const domain = seriesNames.filter((name) => present.has(name));
  const channel = (property) => ({
    field: "series",
    scale: { domain, range: domain.map((name) => looks.get(name)[property]) },
    legend: legend ? legendFor(domain, width) : null,
  });
  return { color: channel("color"), shape: channel("shape"), strokeDash: channel("dash") };
}

// Colour by one of a fixed list of [name, colour]. The legend has only those that occur.
function byKind(rows, field, palette, width, axisWidth) {
  const used = palette.filter(([name]) => rows.some((row) => row[field] === name));
  const domain = used.map(([name]) => name);
  return { field, scale: { domain, range: used.map(([, color]) => color) }, legend: legendFor(domain, width, axisWidth) };
}

function extent(values) {
  const known = values.filter((value) => value !== null);
  return [known.reduce((a, b) => Math.min(a, b), Infinity), known.reduce((a, b) => Math.max(a, b), -Infinity)];
}

// A logarithmic axis over `values`, with ticks at 1, 2 and 5, or fewer where those would crowd.
function logAxis(values, title, pixels) {
  const [least, most] = extent(values.filter((value) => value > 0));
  const domain = [least / 1.12, most * 1.12];
  const perDecade = pixels / Math.log10(domain[1] / domain[0]);
  const steps = perDecade > 400 ? [1, 1.5, 2, 3, 5, 7] : perDecade > 95 ? [1, 2, 5] : perDecade > 60 ? [1, 3] : [1];
  const ticks = [];
  for (let power = Math.floor(Math.log10(domain[0])); 10 ** power <= domain[1]; power++) {
    ticks.push(...steps.map((step) => step * 10 ** power).filter((tick) => tick >= domain[0] && tick <= domain[1]));
  }
  return {
    type: "quantitative",
    scale: { type: "log", domain, nice: false },
    axis: { title: `${title}, log scale`, format: ",.6~r", ...(ticks.length > 1 ? { values: ticks } : { tickCount: 4 }) },
  };
}

function linearAxis(values, title, pixels) {
  const [least, most] = extent([0, ...values]);
  return {
    type: "quantitative",
    scale: { domain: [least, most > least ? most : 1], nice: true },
    axis: { title, tickCount: Math.max(3, Math.round(pixels / 65)) },
  };
}

// Logarithmic if the values span more than `ratio`.
function fittingAxis(values, title, pixels, ratio = 8) {
  const [least, most] = extent(values);
  return (least > 0 && most / least > ratio ? logAxis : linearAxis)(values, title, pixels);
}

// The values of a setting. Where small ones would crowd, the scale is logarithmic or, with 0 among them, a square root.
function settingAxis(values, title, pixels) {
  const [least, most] = extent(values.filter((value) => value > 0));
  const crowded = values.length <= 20 && most / least > 30;
  if (crowded && !values.includes(0)) return logAxis(values, title, pixels);
  const scale = { domain: extent(values), nice: false, padding: 7 };
  const axis = crowded ? { title: `${title}, √ scale`, values: [...values].sort((a, b) => a - b), format: ",.6~r" }
    : { title, ...(values.length > 3 ? { tickCount: Math.round(pixels / 55) } : { values, format: ",.6~r" }) };
  return { type: "quantitative", scale: crowded ? { ...scale, type: "sqrt" } : scale, axis };
}

// An axis of names, in the order of the rows, and its height at `step` pixels for a name of one line.
function namesAxis(rows, field, { labels, limit }, step) {
  const domain = distinct(rows, field);
  const mostLines = extent(domain.map((name) => wrapText(name, limit).length))[1];
  const axis = { title: null, labels, labelLimit: 0, labelLineHeight: 12 };
  if (labels && mostLines > 1) {
    const labelExpr = makeWrappingExpression(domain, limit, 11);
    Object.assign(axis, { labelExpr, labelOffset: { expr: `6 - 6 * length(${labelExpr})` } });
  }
  return [{ field, type: "nominal", scale: { domain }, axis }, domain.length * (step + 12 * (mostLines - 1))];
}

// How `count` panels with axes of their own share `width`.
function panelGrid(count, width, { least = 230, axis = 58 } = {}) {
  const columns = Math.max(1, Math.min(count, Math.floor(width / (least + axis))));
  return { columns, width: Math.floor((width - 8 - 18 * (columns - 1)) / columns - axis) };
}

// How `count` panels share `width` when only the first of each line has the names of the rows.
function namedGrid(count, width, names, least = 190) {
  const limit = Math.min(widest(names) + 2, Math.round(Math.max(width * 0.25, Math.min(width * 0.42, width - least))));
  const grid = panelGrid(count, width - limit - 10, { least, axis: 8 });
  return { ...grid, axisWidth: limit + 10, names: (i) => ({ labels: i % grid.columns === 0, limit }) };
}

const panels = (grid, specs) => ({ columns: grid.columns, spacing: 18, concat: specs });
const RING = { type: "point", size: 400, color: ALARM, strokeWidth: 1.3, opacity: 1 };
const TIME = "Time (ms)";
const getTimeTitle = (options) => (options.metric ? `${options.metric.replace(/_ms$/, "")} time (ms)` : TIME);
const TIP = { field: "tip" };
