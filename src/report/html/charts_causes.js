// Charts of why handshakes took as long as they did.

// In the order of analysis::Cause: cool colours for what every handshake pays, warm ones for losses. Then two for
// a loss that needed no repair, and for one whose repair came too late.
const CAUSE_COLORS = [
  ["#b9c6d3", "#55626f"], ["#5d7fa3", "#4678ad"], ["#86b8dc", "#2f5575"], ["#8fd0b8", "#3f8a6d"], ["#2f8f74", "#1d5c4a"],
  ["#6a51a3", "#7a5cc4"], ["#1b6f8a", "#1b7f9e"], ["#a89bd4", "#5b4f8c"], ["#c4e3ee", "#3d6b6b"], ["#3f3170", "#4b35a8"],
  ["#27496d", "#274f8f"], ["#7a7a45", "#6b6b3d"], ["#ecd078", "#8a7014"], ["#c8642d", "#7d1f5a"], ["#e8975a", "#b0601f"],
  ["#d98fb0", "#a04f78"], ["#a32638", "#bf2a40"], ["#7b4b2a", "#75482a"], ["#f2b8c6", "#7d3f57"], ["#6e7781", "#6e7780"],
  ["#eef1f4", "#252c35"], ["#f0a8a0", "#8a3a33"],
].map(([light, dark]) => registerColor(light, dark));

// For text on a dark colour. It is the same in both themes.
const LIGHT_INK = "#fefefe";

function causePalette(rows, field) {
  const ranked = [...rows].sort((a, b) => a.rank - b.rank);
  return [...new Map(ranked.map((row) => [row[field], CAUSE_COLORS[row.rank]]))];
}

charts.causes = ({ rows, width }) => stackedBars({
  rows, width, panel: "handshakes", kind: "cause", amount: "ms", palette: causePalette(rows, "cause"), title: TIME,
  unit: "ms", total: shown,
});

charts.serialization = ({ rows, width }) => {
  const estimates = [["from_payload_ms", "Estimated from payload"], ["from_ip_bytes_ms", "Estimated from IP bytes"]];
  const grid = panelGrid(estimates.length, width);
  const height = Math.min(grid.width, 300);
  const { color, shape } = bySeries(rows, width);
  const times = rows.flatMap((row) => [row.from_payload_ms, row.from_ip_bytes_ms, row.measured_ms]);
  const y = { field: "measured_ms", ...fittingAxis(times, "Measured (ms)", height, 30) };
  return panels(grid, estimates.map(([field, title]) => {
    const x = { field, ...fittingAxis(times, "Estimated (ms)", grid.width * 0.8, 30) };
    const values = rows.map((row) => ({
      ...row, tip: `${row.label}\nestimated: ${shown(row[field])} ms\nmeasured: ${shown(row.measured_ms)} ms`,
    }));
    return {
      title: { text: wrapText(title, grid.width, 15) }, width: grid.width, height,
      layer: [
        {
          data: { values: x.scale.domain.map((ms) => ({ [field]: ms, measured_ms: ms })) },
          mark: { type: "line", color: SOFT, strokeWidth: 1, strokeDash: [4, 3] },
          encoding: { x, y },
        },
        {
          data: { values },
          mark: { type: "point", filled: true, size: 48, opacity: 0.85 },
          encoding: { x, y, color, shape, tooltip: TIP },
        },
      ],
    };
  }));
};

// A tile for each packet. On a narrow screen the packets run down, since there may be many.
charts.drops = ({ rows, width }) => {
  const labels = distinct(rows, "label");
  const limit = Math.min(widest(labels) + 2, 220);
  const color = byKind(rows, "recovery", causePalette(rows, "recovery"), width, isNarrow(width) ? 50 : limit + 10);
  const most = extent(distinct(rows, "packet"))[1] + 1;
  const across = most * 30 <= width - limit - 20 && !isNarrow(width);
  const step = across ? Math.min(52, (width - limit - 20) / most) : Math.min(52, (width - 60) / labels.length);
  const [names, namesHeight] = namesAxis(rows, "label", { labels: true, limit }, 22);
  const rotatedAxis = { title: null, labelLimit: 0, labelAngle: -90, labelAlign: "left", labelBaseline: "middle", orient: "top" };
  const packets = { field: "packet", type: "ordinal", axis: { title: "Packet lost, in the order sent", labelAngle: 0 } };
  const place = across ? { x: packets, y: names } : { x: { ...names, axis: rotatedAxis }, y: packets };
  return panels({ columns: 1 }, distinct(rows, "direction").map((direction) => ({
    title: direction, width: { step }, height: { step: across ? namesHeight / labels.length : 22 },
    data: {
      values: where(rows, "direction", direction).map((row) => ({
        ...row,
        text: row.recovery === "none in time" ? "∞" : row.penalty_ms < 1 ? "·" : String(Math.round(row.penalty_ms)),
        tip: `${row.label}\n${row.carries}\n${shown(row.penalty_ms)} ms, ${row.recovery}`,
      })),
    },
    layer: [
      { mark: { type: "rect", stroke: BACKGROUND, strokeWidth: 1.5 }, encoding: { ...place, color, tooltip: TIP } },
      {
        mark: { type: "text", fontSize: step < 36 ? 9 : 11 },
        encoding: {
          ...place, text: { field: "text" }, tooltip: TIP,
          color: { condition: { test: `luminance(scale('color', datum.recovery)) < 0.25`, value: LIGHT_INK }, value: INK },
        },
      },
    ],
  })));
};

const PACKET_KINDS = [
  ["on the critical path", INK], ["other packet", registerColor("#6f7a86", "#8b96a2")], ["lost", ALARM], ["sent again", "#0072b2"],
];

const WAIT_COLOR = registerColor("#fbeec9", "#463a14");
const CROSS = "M-1.5,-1l.5,-.5l2.5,2.5l-.5,.5ZM1,-1.5l.5,.5l-2.5,2.5l-.5,-.5Z";

// The client on the left, the server on the right, and one rung for each packet or wait.
charts.ladder = ({ rows, width }) => {
  const handshakes = distinct(rows, "handshake");
  const grid = panelGrid(handshakes.length, width, { least: 330, axis: 0 });
  const [left, right, rung, fall] = [46, grid.width - 46, 21, 7];
  const color = byKind(rows, "kind", PACKET_KINDS, width, 10);
  const pixel = (field) => ({ field, type: "quantitative", scale: null });
  const time = (ms) => (ms === null ? "" : ms.toFixed(ms < 10 ? 2 : 1));
  const small = { type: "text", fontSize: 10, color: SOFT };
  return panels(grid, handshakes.map((title) => {
    let height = 34;
    const placed = where(rows, "handshake", title).map((row) => {
      const [x, far] = row.from === "server" ? [right, left] : [left, right];
      const part = row.kind === "lost" ? 0.9 : 1;
      const lines = wrapText(row.text, right - left - 8, row.kind === "wait" ? 12 : 10.5);
      const extraHeight = 11 * (lines.length - 1);
      const y = height + extraHeight;
      height = y + rung;
      const [sent, came] = [time(row.begin_ms), row.kind === "lost" ? "" : time(row.end_ms)];
      return {
        ...row, x, y, x2: x + (far - x) * part, y2: y + fall * part, middle: y + fall / 2 - 7 - extraHeight,
        text: lines.join("\n"), first_line: y - extraHeight, top: y - 9 - extraHeight, bottom: y + 8,
        tip: `${row.text}\n${time(row.begin_ms)} ms${row.kind === "lost" || row.end_ms === null ? ", lost" : ` to ${time(row.end_ms)} ms`}`,
        left: x === left ? sent : came, right: x === left ? came : sent,
        left_y: x === left ? y : y + fall, right_y: x === left ? y + fall : y,
        head: row.kind === "lost" ? CROSS : `M0,0L${x < far ? "-2,-1v2" : "2,-1v2"}Z`,
      };
    });
    const packets = { values: placed.filter((row) => row.kind !== "wait") };
    const waits = { values: where(placed, "kind", "wait") };
    const sides = { values: [{ name: "Client", x: left }, { name: "Server", x: right }] };
    const centred = { type: "text", x: grid.width / 2, fontSize: 10.5, lineHeight: 11, lineBreak: "\n" };
    return {
      title: { text: wrapText(title, grid.width, 15) }, width: grid.width, height,
      layer: [
        { data: sides, mark: { type: "rule", y: 16, y2: height, color: FAINT, strokeWidth: 2 }, encoding: { x: pixel("x") } },
        { data: sides, mark: { type: "text", y: 6 }, encoding: { x: pixel("x"), text: { field: "name" } } },
        {
          data: waits, mark: { type: "rect", x: left + 1, x2: right - 1, color: WAIT_COLOR },
          encoding: { y: pixel("top"), y2: { field: "bottom" } },
        },
        { data: waits, mark: { ...centred, fontWeight: "bold" }, encoding: { y: pixel("first_line"), text: { field: "text" }, tooltip: TIP } },
        {
          data: packets,
          layer: [
            { mark: "rule", encoding: { x: pixel("x"), y: pixel("y"), x2: { field: "x2" }, y2: { field: "y2" }, color } },
            {
              mark: { type: "point", filled: true, size: 40, opacity: 1 },
              encoding: {
                x: pixel("x2"), y: pixel("y2"), shape: { field: "head", scale: null }, color,
              },
            },
            { mark: centred, encoding: { y: pixel("middle"), text: { field: "text" }, color, tooltip: TIP } },
            { mark: { ...small, x: left - 5, align: "right" }, encoding: { y: pixel("left_y"), text: { field: "left" } } },
            { mark: { ...small, x: right + 5, align: "left" }, encoding: { y: pixel("right_y"), text: { field: "right" } } },
          ],
        },
      ],
    };
  }));
};

charts.batches = ({ rows, width }) => {
  const statistics = distinct(rows, "statistic");
  const grid = panelGrid(statistics.length, width);
  const { color, shape } = bySeries(rows, width);
  const x = {
    field: "batch", type: "quantitative", scale: { domain: extent(distinct(rows, "batch")), nice: false, padding: 10 },
    axis: { title: "Batch", format: "d", tickMinStep: 1, grid: false },
  };
  return panels(grid, statistics.map((statistic) => {
    const values = where(rows, "statistic", statistic).map((row) => ({
      ...row, ms: row.ms ?? row.deadline_ms,
      tip: `${row.series}, batch ${row.batch}\n${statistic}: ${row.ms === null ? "among the time-outs" : `${shown(row.ms)} ms`}`,
    }));
    const y = { field: "ms", ...fittingAxis(distinct(values, "ms"), TIME, 280) };
    if (y.scale.type !== "log") y.scale = { zero: false, padding: 10 };
    return {
      title: statistic, width: grid.width, height: 190, data: { values },
      layer: [
        { mark: { type: "line", strokeWidth: 1, opacity: 0.6 }, encoding: { x, y, color } },
        { mark: { type: "point", filled: true, size: 36, opacity: 1 }, encoding: { x, y, color, shape, tooltip: TIP } },
        { transform: [{ filter: "datum.flagged" }], mark: RING, encoding: { x, y } },
      ],
    };
  }));
};
