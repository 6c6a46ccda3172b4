// Charts of how long handshakes took.

// A percentile among the time-outs is drawn at the deadline, and so is an interval's end.
function withPlaces(rows) {
  return rows.map((row) => {
    const value = row.ms === null ? "among the time-outs or failures" : `${shown(row.ms)} ms`;
    const interval = row.low_ms === null ? "too few samples for an interval"
      : `95% interval: ${shown(row.low_ms)} ${row.high_ms === null ? "or more" : `to ${shown(row.high_ms)}`}`;
    return {
      ...row,
      at: row.ms ?? row.deadline_ms,
      to: row.low_ms === null ? null : row.high_ms ?? row.deadline_ms,
      tip: `${row.label}\n${row.statistic}: ${value}\n${interval}`,
    };
  });
}

const places = (rows) => rows.flatMap((row) => [row.at, row.low_ms, row.to]);
const paleIfUnsure = { condition: { test: "!isValid(datum.low_ms)", value: 0.4 }, value: 1 };

function beyondDeadline(rows, glyph, offset, encoding) {
  if (rows.every((row) => row.ms !== null)) return [];
  return [{
    transform: [{ filter: "!isValid(datum.ms)" }],
    mark: { type: "text", text: glyph, fontSize: 14, fontWeight: "bold", color: ALARM, ...offset },
    encoding,
  }];
}

// Percentiles against one numeric setting.
charts.sweep = ({ rows, comparedRows, options, width }) => {
  const all = withPlaces(rows);
  const statistics = distinct(all, "statistic");
  const grid = panelGrid(statistics.length, width, { least: 170 });
  const height = isNarrow(width) ? 170 : 235;
  const { color, shape, strokeDash } = bySeries(all, width);
  const xs = distinct(comparedRows, options.x);
  const x = { field: options.x, ...settingAxis(xs, options.x_title, grid.width) };
  const isPercentile = (row) => /^P\d+$/.test(row.statistic);
  const { true: times, false: differences } = Object.groupBy(withPlaces(comparedRows), isPercentile);
  const timeAxis = fittingAxis(places(times), getTimeTitle(options), height * 1.5, options.lossy ? 6 : Infinity);
  return panels(grid, statistics.map((statistic) => {
    const values = where(all, "statistic", statistic);
    const axis = isPercentile(values[0]) ? timeAxis : linearAxis(places(differences), "Added time (ms)", height * 1.5);
    const y = { field: "at", ...axis, scale: { ...axis.scale, range: [height, 8] } };
    return {
      title: { text: wrapText(statistic, grid.width, 15) }, width: grid.width, height, data: { values },
      layer: [
        {
          mark: { type: "area", opacity: 0.13, clip: true },
          encoding: { x, y: { ...y, field: "low_ms" }, y2: { field: "to" }, color },
        },
        { mark: { type: "line", strokeWidth: 1.6 }, encoding: { x, y, color, strokeDash } },
        {
          name: `values_${statistics.indexOf(statistic)}`,
          mark: { type: "point", filled: true, size: xs.length > 30 ? 6 : 42 },
          encoding: { x, y, color, shape, opacity: paleIfUnsure, tooltip: TIP },
        },
        ...beyondDeadline(values, "↑", { dy: -11 }, { x, y }),
      ],
    };
  }));
};

// A panel with a line for each row: a mark at `at`, its interval from `from` to `to`, and `text` at the right edge.
function intervalPanel({ values, axis, names, width, textWidth, name = "estimates", under = [] }) {
  const plot = width - (textWidth ?? widest(distinct(values, "text"), 10.5)) - 12;
  const x = { field: "at", ...axis(plot) };
  x.scale.range = [4, plot];
  const [y, height] = namesAxis(values, "label", names, 19);
  Object.assign(y.axis, { grid: true, gridColor: GRID });
  const { color, shape } = bySeries(values, width, { legend: false });
  const sure = "isValid(datum.from)";
  return {
    width, height, data: { values },
    layer: [
      ...under.map((at) => ({
        data: { values: [{ at }] }, mark: { type: "rule", color: SOFT, strokeDash: [4, 3] }, encoding: { x },
      })),
      {
        transform: [{ filter: sure }],
        mark: { type: "rule", strokeWidth: 2, opacity: 0.6 },
        encoding: { x: { ...x, field: "from" }, x2: { field: "to" }, y, color },
      },
      {
        name,
        mark: { type: "point", filled: true, size: 75 },
        encoding: { x, y, color, shape, opacity: { condition: { test: sure, value: 1 }, value: 0.4 }, tooltip: TIP },
      },
      { mark: { type: "text", x: width, align: "right", fontSize: 10.5 }, encoding: { y, text: { field: "text" } } },
    ],
  };
}

// One line for each cell, and one panel for each percentile.
charts.dots = ({ rows, comparedRows, options, width }) => {
  const all = withPlaces(rows).map((row) => ({ ...row, from: row.low_ms, text: row.ms === null ? "→" : shown(row.ms) }));
  const statistics = distinct(all, "statistic");
  const grid = namedGrid(statistics.length, width, distinct(all, "label"), 150);
  const times = places(withPlaces(comparedRows));
  const textWidth = widest(distinct(all, "text"), 10.5);
  return panels(grid, statistics.map((title, i) => {
    const values = where(all, "statistic", title);
    const axis = (pixels) => fittingAxis(times, getTimeTitle(options), pixels);
    const names = grid.names(i);
    return { title, ...intervalPanel({ values, axis, names, width: grid.width, textWidth, name: `values_${i}` }) };
  }));
};

// The name, the colour and the upper bound of each class of a time's ratio to the best.
const RATIO_CLASSES = [
  ["within 5% of the column's best", registerColor("#f4f6f9", "#20262e"), 1.05],
  ["up to 1.25×", registerColor("#dfd9f2", "#322b52"), 1.25],
  ["up to 1.5×", registerColor("#c3b8e8", "#43387a"), 1.5],
  ["up to 2×", registerColor("#a797dc", "#5543a0"), 2],
  ["more", registerColor("#8d79d1", "#6a50c7"), Infinity],
];

// Many cells at once: each has its time, shaded by how it compares with the best in its column.
charts.grid = ({ rows, width }) => {
  const all = withPlaces(rows).map((row) => ({
    ...row,
    shade: RATIO_CLASSES.find(([, , maxRatio]) => (row.times_best ?? Infinity) <= maxRatio)[0],
    text: row.ms === null ? "none" : shown(row.ms < 100 ? row.ms : Math.round(row.ms)),
  }));
  const names = distinct(all, "column");
  const statistics = distinct(all, "statistic");
  const grid = namedGrid(statistics.length, width, distinct(all, "row"), 46 * names.length);
  const slanted = widest(names.map((name) => name.replace(/^path /, ""))) > grid.width / names.length - 4;
  const x = {
    field: "column", type: "nominal", scale: { domain: names },
    axis: {
      title: null, labelExpr: "replace(datum.value, /^path /, '')", labelLimit: 0, orient: "top",
      ...(slanted ? { labelAngle: isNarrow(width) ? -90 : -40, labelAlign: "left", labelBaseline: "middle" } : { labelAngle: 0 }),
    },
  };
  const color = byKind(all, "shade", RATIO_CLASSES, width, grid.axisWidth);
  return panels(grid, statistics.map((statistic, i) => {
    const [y, height] = namesAxis(all, "row", grid.names(i), 21);
    return {
      title: `${statistic} (ms)`, width: Math.min(grid.width - (slanted && !isNarrow(width) ? 20 : 0), 110 * names.length),
      height, data: { values: where(all, "statistic", statistic) },
      layer: [
        { name: `values_${i}`, mark: { type: "rect", stroke: BACKGROUND }, encoding: { x, y, color, tooltip: TIP } },
        {
          mark: { type: "text", fontSize: grid.width / names.length < 44 ? 9.5 : 11 },
          encoding: { x, y, text: { field: "text" }, tooltip: TIP },
        },
      ],
    };
  }));
};

// Returns the rows of `comparedRows` that determine the axes. Views with a long tail share theirs. The others would be
// vertical lines on those axes, and have their own.
function selectTailAxisRows(rows, comparedRows) {
  const hasLongTail = (viewRows) => {
    const [min, max] = extent(viewRows.map((row) => row.ms));
    return max > 2 * min && max - min > 150;
  };
  return hasLongTail(rows) ? [...Map.groupBy(comparedRows, (row) => row.view).values()].filter(hasLongTail).flat() : rows;
}

// Returns a symbol's position for each decade of a curve. The offset differs between curves, so symbols rarely overlap.
function placeCurveSymbols(curve, curveIndex, curves) {
  const symbols = [curve.at(-1)];
  for (let share = 0.8 * 0.1 ** (curveIndex / curves.length); share > curve.at(-1).share_slower; share /= 10) {
    const row = curve.findLast((point) => point.share_slower >= share);
    symbols.push({ ...row, share_slower: share });
  }
  return symbols;
}

// The share of handshakes that are still not done, against time.
charts.tail = ({ rows, comparedRows, options, width }) => {
  const axisRows = selectTailAxisRows(rows, comparedRows);
  const values = rows.map((row) => ({
    ...row, tip: `${row.series}\n${shown(100 * row.share_slower)}% took ${shown(row.ms)} ms or more`,
  }));
  const size = { width: width - 90, height: isNarrow(width) ? 250 : 330 };
  const { color, shape, strokeDash } = bySeries(rows, width);
  const x = { field: "ms", ...logAxis(axisRows.map((row) => row.ms), getTimeTitle(options), size.width) };
  const y = {
    field: "share_slower",
    ...logAxis([1, 0.1, ...axisRows.map((row) => row.share_slower)], "Share that took this long or longer", 50),
  };
  y.axis.format = ".4~%";
  const guides = [["P50", 0.5], ["P95", 0.05], ["P99", 0.01]].map(([name, share]) => ({ name, share_slower: share }))
    .filter((guide) => guide.share_slower > y.scale.domain[0]);
  const deadline = where(values, "unfinished", 1).slice(0, 1).map(({ ms }) => ({ ms }));
  return {
    ...size,
    layer: [
      { data: { values: guides }, mark: { type: "rule", color: FAINT, strokeDash: [4, 3] }, encoding: { y } },
      {
        data: { values: guides },
        mark: { type: "text", x: "width", align: "left", dx: 4, color: SOFT, fontSize: 10 },
        encoding: { y, text: { field: "name" } },
      },
      {
        data: { values },
        mark: { type: "line", interpolate: "step-before", strokeWidth: 1.6 },
        encoding: { x, y, color, strokeDash, order: { field: "share_slower", sort: "descending" } },
      },
      {
        data: { values: [...Map.groupBy(values, (row) => row.series).values()].flatMap(placeCurveSymbols) },
        mark: { type: "point", filled: true, size: 50, opacity: 1 },
        encoding: { x, y, color, shape },
      },
      {
        data: { values: deadline },
        mark: { type: "rule", color: ALARM, strokeDash: [4, 3] },
        encoding: { x },
      },
      {
        data: { values: deadline },
        mark: { type: "text", text: "deadline", y: 8, align: "right", dx: -5, color: ALARM },
        encoding: { x },
      },
    ],
  };
};

// One such panel by itself, with an axis from 0.
function intervals(values, title, width, under = []) {
  const grid = namedGrid(1, width, distinct(values, "label"));
  const axis = (pixels) => linearAxis([...under, ...values.flatMap((row) => [row.from, row.at, row.to])], title, pixels);
  const tipped = values.map((row) => ({ tip: `${row.label}\n${row.text}`, ...row }));
  return intervalPanel({ values: tipped, axis, names: grid.names(0), width: Math.min(grid.width, 620), under });
}

charts.deadlines = ({ rows, width }) => intervals(rows.map((row) => ({
  ...row, at: 100 * row.share, from: 100 * row.low, to: 100 * row.high,
  text: `${formatNumber(row.unfinished, ",")} of ${formatNumber(row.n, ",")}`,
})), "Share of handshakes (%)", width);

charts.speed_up = ({ rows, width }) => intervals(rows.map((row) => {
  const hasInterval = row.saved_low_ms !== null && row.saved_high_ms !== null;
  const interval = hasInterval ? `\n95% interval: ${shown(row.saved_low_ms)} to ${shown(row.saved_high_ms)} ms` : "";
  const change = `${shown(row.saved_ms)} ms`;
  return {
    ...row, at: row.saved_ms, from: hasInterval ? row.saved_low_ms : null, to: row.saved_high_ms,
    text: isNarrow(width) ? change : `${change} of ${shown(row.full_ms)} (${formatNumber(row.saved_ms / row.full_ms, ".2~p")})`,
    tip: `${row.label}\nP50: ${shown(row.full_ms)} ms in full, ${shown(row.resumed_ms)} ms resumed\nsaved: ${change}${interval}`,
  };
}), "P50 saved (ms)", width, [0]);
