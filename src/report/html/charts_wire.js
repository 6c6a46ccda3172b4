// Charts of bytes and segments.

const LAYERS = [
  ["key shares", registerColor("#33228a", "#6450d8")],
  ["certificates and signatures", registerColor("#8c7fd1", "#b5aaf0")],
  ["rest of the handshake", registerColor("#a9c7c2", "#5f9189")],
  ["TLS records", "#ddcc77"],
  ["QUIC framing and padding", "#c9a227"],
  ["TCP and IP headers", registerColor("#b5bcc4", "#69737f")],
  ["UDP and IP headers", "#8a939e"],
];

// Stacked bars of `amount` by `kind`: one bar for each label, and one panel for each value of `panel`.
function stackedBars({ rows, width, panel, kind, amount, palette, title, unit, total, sharedScale }) {
  const order = palette.map(([name]) => name);
  const names = distinct(rows, panel);
  const grid = namedGrid(names.length, width, distinct(rows, "label"), 170);
  const color = byKind(rows, kind, palette, width, grid.axisWidth);
  const ends = (some) => distinct(some, "label").map((label) => {
    const parts = where(some, "label", label);
    const end = parts.reduce((sum, row) => sum + row[amount], 0);
    return { label, end, text: total(end, parts[0]) };
  });
  const allEnds = names.flatMap((name) => ends(where(rows, panel, name)));
  const plot = grid.width - widest(allEnds.flatMap((bar) => bar.text.split("\n")), 10) - 4;
  return panels(grid, names.map((name, i) => {
    const some = where(rows, panel, name);
    const values = some.map((row) => ({
      ...row, rank: order.indexOf(row[kind]), tip: `${row.label}\n${row[kind]}: ${shown(row[amount])} ${unit}`,
    }));
    const x = { field: amount, ...linearAxis((sharedScale ? allEnds : ends(some)).map((bar) => bar.end), title, plot) };
    Object.assign(x.scale, { range: [0, plot], nice: false });
    const [y, height] = namesAxis(rows, "label", grid.names(i), 23);
    y.scale.paddingInner = 0.25;
    return {
      title: name, width: grid.width, height,
      layer: [
        { data: { values }, mark: "bar", encoding: { x, y, color, order: { field: "rank" }, tooltip: TIP } },
        {
          data: { values: ends(some) },
          mark: {
            type: "text", align: "left", dx: 4, fontSize: 10, color: SOFT, lineBreak: "\n", lineHeight: 10,
            dy: allEnds[0].text.includes("\n") ? -5 : 0,
          },
          encoding: { x: { ...x, field: "end" }, y, text: { field: "text" } },
        },
      ],
    };
  }));
}

charts.bytes = ({ rows, width }) => {
  const formatCount = (row) => (row.unit === "datagrams" ? `${row.segments} dgr.` : `${row.segments} seg.`);
  return stackedBars({
    rows, width, panel: "direction", kind: "layer", amount: "bytes", palette: LAYERS, title: "IP bytes", unit: "bytes",
    total: (bytes, row) => `${formatNumber(bytes, ",")} B${isNarrow(width) ? "\n" : ", "}${formatCount(row)}`, sharedScale: true,
  });
};

const ETHERNET_MTU = 1500;

// Returns the layers that draw each initial window in `rows` and, if there is only one, shade the area above it.
function makeWindowLayers(rows, y, width) {
  const values = distinct(rows, "initcwnd").filter(Boolean).map((segments) => ({ segments, text: `initial window: ${segments}` }));
  const shade = { mark: { type: "rect", x: 0, x2: width, y2: 0, color: ALARM, opacity: 0.08 }, encoding: { y } };
  const rule = { mark: { type: "rule", color: ALARM, strokeDash: [4, 3] }, encoding: { y } };
  const text = { type: "text", x: width - 12, align: "right", color: ALARM };
  const layers = values.length === 1
    ? [shade, rule, { mark: { ...text, y: 12, text: `shaded: over the initial window of ${values[0].segments}` } }]
    : [rule, { mark: { ...text, dy: -8 }, encoding: { y, text: { field: "text" } } }];
  return layers.map((layer) => ({ data: { values }, ...layer }));
}

function getCountTitle(rows) {
  const units = distinct(rows, "unit");
  return units.length > 1 ? "Segments or datagrams" : units[0] === "datagrams" ? "Datagrams" : "TCP segments";
}

// A staircase for each series, with a mark at each threshold.
charts.segments = ({ rows, comparedRows, width }) => {
  const flights = distinct(rows, "flight");
  const grid = panelGrid(flights.length, width, { axis: 46 });
  const height = isNarrow(width) ? 210 : 290;
  const { color, shape, strokeDash } = bySeries(rows, width);
  const [minMtu, maxMtu] = extent([ETHERNET_MTU, ...distinct(comparedRows, "mtu")]);
  const ticks = [600, 800, 1000, 1280, ETHERNET_MTU, 3000, 6000, 9000].filter((mtu) => mtu >= minMtu && mtu <= maxMtu);
  const x = {
    field: "mtu", type: "quantitative", scale: { domain: [minMtu, maxMtu], nice: false, padding: 6 },
    axis: { title: "MTU (bytes)", format: "d", grid: false, values: ticks.filter((mtu) => maxMtu < 3000 || mtu >= ETHERNET_MTU) },
  };
  const counts = comparedRows.flatMap((row) => [row.segments, (row.initcwnd ?? 0) + 2]);
  const y = { field: "segments", ...linearAxis(counts, getCountTitle(rows), height * 2.2) };
  Object.assign(y.axis, { tickMinStep: 1, format: "d" });
  const ethernet = { values: [{ mtu: ETHERNET_MTU }] };
  return panels(grid, flights.map((flight) => {
    const values = where(rows, "flight", flight).map((row) => ({
      ...row, tip: `${row.series}\nMTU ${row.mtu}\n${row.unit ?? "segments"}: ${row.segments}\nextra round trips: ${row.extra_round_trips}`,
    }));
    const steps = values.filter((row) => row.threshold !== null || row.mtu === maxMtu);
    return {
      title: flight, width: grid.width, height,
      layer: [
        ...makeWindowLayers(values, y, grid.width),
        { data: ethernet, mark: { type: "rule", color: SOFT, strokeDash: [2, 2] }, encoding: { x } },
        {
          data: ethernet, encoding: { x },
          mark: { type: "text", text: `Ethernet: ${ETHERNET_MTU}`, y: -7, dx: 6, align: "right", color: SOFT },
        },
        {
          data: { values },
          mark: { type: "line", interpolate: "step-after", strokeWidth: 1.6 },
          encoding: { x, y, color, strokeDash },
        },
        {
          data: { values: steps },
          mark: { type: "point", filled: true, size: 42, opacity: 1 },
          encoding: { x, y, color, shape, tooltip: TIP },
        },
        {
          data: { values: where(steps, "threshold", "round trip") },
          mark: RING,
          encoding: { x, y, tooltip: TIP },
        },
      ],
    };
  }));
};
