import csv
import io
import itertools
import json
import pathlib
import re
import sqlite3
import subprocess
import tempfile
import unittest
import xml.etree.ElementTree as xml

import servers
from browser import CHROMIUM, Browser
from support import PQSHAKE, CommandTest

MARKUP = "</script><img src=x onerror=alert(1)>"
FORMULA = "=cmd|'x',y!A1"

# Small, with something for each section. The time-outs keep it quick.
PLAN = f"""
title = "{MARKUP}"
group = ["x25519", "hqc3"]
rtt = "4ms"
samples = 60
batches = 3
timeout = "300ms"
seed = 1
[recheck]
experiment = "{FORMULA}"
group = "hqc3"
loss = "20%"
samples = 30
[[experiment]]
name = "{FORMULA}"
loss = ["0", "5%", "20%"]
anatomy = true
thresholds = true
drops = true
[[experiment]]
name = "rate"
rate = ["2Mbit", "5Mbit", "20Mbit"]
[[experiment]]
name = "{MARKUP}"
mode = ["full", "resume"]
[[experiment]]
name = "many"
samples = 4
rtt = ["3ms", "5ms"]
ip = [4, 6]
initcwnd = [4, 10]
timestamps = ["on", "off"]
"""

SECTIONS = ["findings", "bytes", "segments", "latency", "tail", "serialization", "causes", "ladders", "drops", "batches",
            "resumption", "terms", "method"]

# The marks that stand for percentiles, as Vega placed them.
PLOTTED = """[...document.querySelectorAll("figure[id$=latency] g[class*=values_].role-mark > *")].map(
    ({__data__: {datum}}) => [datum.cell, datum.statistic, datum.ms, datum.at, datum.low_ms, datum.high_ms])"""
MARKS = """[...document.querySelectorAll("figure")].map((node) => node.querySelectorAll("svg .role-mark > *").length)"""
EVERY_VIEW = """(async () => { for (const select of document.querySelectorAll("select")) {
    for (const value of [...select.options].slice(0, 2).map((option) => option.value)) {
        select.value = value;
        select.onchange();
        await select.closest("figure").figure.pendingDraw; } } })()"""
TOOLTIP = "(({hidden, textContent}) => hidden ? null : textContent)(document.getElementById('tooltip'))"
SWEEP = "document.querySelector('figure[id$=latency]')"
CURVE_OPACITIES = f"""Object.fromEntries([...{SWEEP}.querySelectorAll(".mark-line path")].map(
    (path) => [path.__data__.datum.series, Number(path.getAttribute("opacity") ?? 1)]))"""
# The labels that extend beyond their figure or end in an ellipsis, and the menus whose text overflows.
CUT_TEXTS = """[...document.querySelectorAll("figure svg text, .menu")].filter((node) => {
    const [box, frame] = [node, node.closest("svg, figure")].map((element) => element.getBoundingClientRect());
    return box.width > 0 && node.getAttribute("opacity") !== "0" && (box.left < frame.left - 1 || box.right > frame.right + 1
        || node.textContent.endsWith("…") || (node.matches(".menu") && node.scrollWidth > node.clientWidth));
}).map((node) => node.textContent)"""


def sections(page):
    return re.findall(r'<h2 id="(\w+)"', page.read_text(encoding="utf-8"))


def figures(page):
    decoded = json.loads(re.search(r'id="data">(.*?)</script>', page.read_text(encoding="utf-8"), re.S)[1])["figures"]
    for figure in decoded:
        for previous, row in itertools.pairwise(figure["rows"]):
            row[:] = [previous[index] if value is True else value for index, value in enumerate(row)]
    return decoded


def read_chart_rows(page, chart):
    figure = next(figure for figure in figures(page) if figure["chart"] == chart)
    return [dict(zip(figure["columns"], row)) for row in figure["rows"]]


def find_svg_text(figure, text):
    return f"[...{figure}.querySelectorAll('svg text')].find((node) => node.textContent === {json.dumps(text)})"


class Study(CommandTest):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.results, cls.page, plan = (pathlib.Path(folder.name, name) for name in ("r.sqlite", "r.html", "plan.toml"))
        plan.write_text(PLAN)
        run = [PQSHAKE, "run", plan, "-o", cls.results, "--json"]
        subprocess.run(run, check=True, stdout=subprocess.DEVNULL, timeout=120)
        subprocess.run([PQSHAKE, "report", cls.results, "-o", cls.page], check=True, timeout=120)
        if CHROMIUM:
            cls.browser = Browser()
            cls.addClassCleanup(cls.browser.close)

    def open(self, page, **options):
        if not CHROMIUM:
            self.skipTest("there is no chromium on PATH")
        self.browser.open_report(page, **options)
        marks = self.browser.evaluate(MARKS)
        self.assertTrue(all(marks), marks)
        self.assertEqual(self.browser.problems(), [])
        self.assertEqual([url for url in self.browser.requests() if not url.startswith("data:")], [page.resolve().as_uri()])
        return len(marks)

    def copy(self, change):
        path = self.folder / "copy.sqlite"
        path.write_bytes(self.results.read_bytes())
        database = sqlite3.connect(path)
        database.executescript(change)
        database.close()
        return path

    def report_of(self, results, *flags):
        return self.folder / self.json("report", results, *flags)["report"]

    def test_sections_follow_the_chain_and_tables_need_no_script(self):
        self.assertEqual(sections(self.page), SECTIONS)
        static = self.page.read_text(encoding="utf-8").split('<script type="application/json"')[0]
        first_median = float(re.search(r'id="latency".*?<td class="plain right">([\d.]+)', static, re.S)[1])
        self.assertAlmostEqual(first_median, self.json("summary", self.results)["cells"][0]["p50_ms"], delta=0.06)
        self.assertNotIn("<img", static)

    def test_every_chart_draws_with_the_summarys_values_and_saves(self):
        self.assertGreaterEqual(self.open(self.page), 14)
        self.assertEqual(self.browser.evaluate("document.querySelector('h1').textContent"), MARKUP)
        self.assertEqual(self.browser.evaluate("document.images.length"), 0)

        cells = self.json("summary", self.results)["cells"]
        plotted = [mark for mark in self.browser.evaluate(PLOTTED) if re.fullmatch(r"P\d+", mark[1])]
        self.assertEqual({mark[0] for mark in plotted}, set(range(len(cells))))
        self.assertIn(None, [mark[2] for mark in plotted], "some percentile should be among the time-outs")
        for cell, statistic, ms, place, *interval in plotted:
            self.assertEqual(ms, cells[cell][f"{statistic.lower()}_ms"])
            self.assertEqual(place, 300 if ms is None else ms)
            self.assertEqual(interval, cells[cell][f"{statistic.lower()}_interval_ms"] or [None, None])

        buttons = "document.querySelectorAll('figure[id$=latency] button')"
        picture = xml.fromstring(self.browser.download(f"{buttons}[0]", self.folder))
        self.assertLessEqual({"HQC-3", "Loss each way (%)"}, set(picture.itertext()))
        first = next(csv.DictReader(io.StringIO(self.browser.download(f"{buttons}[1]", self.folder))))
        self.assertEqual((first["cell"], first["statistic"], float(first["ms"])), ("0", "P50", cells[0]["p50_ms"]))

        self.browser.evaluate(EVERY_VIEW)
        self.assertEqual(self.browser.problems(), [])

    def select_choice(self, section, index, menu_index=0):
        """Returns the text of the choice, once every figure that follows the menu is drawn."""
        return self.browser.evaluate(f"""(async () => {{
            const select = document.querySelectorAll("figure[id$={section}] select")[{menu_index}];
            select.selectedIndex = {index};
            select.dispatchEvent(new Event("change"));
            await Promise.all([...document.querySelectorAll("figure")].map((node) => node.figure.pendingDraw));
            return select.value; }})()""")

    def save_files(self, section):
        """Returns the texts of the SVG and the rows of the CSV of the section's first figure."""
        buttons = f"document.querySelectorAll('figure[id$={section}] button')"
        svg, table = (self.browser.download(f"{buttons}[{index}]", self.folder) for index in (0, 1))
        return list(xml.fromstring(svg).itertext()), list(csv.DictReader(io.StringIO(table)))

    def test_saved_files_equal_the_view_and_a_reload_keeps_it(self):
        self.open(self.page)
        view = self.select_choice("causes", 1)
        self.assertIn("loss 5%", view)
        self.assertEqual(self.select_choice("ladders", 0, menu_index=1), "X25519")
        drawn_bars = """[...document.querySelectorAll("figure[id$=causes] .mark-rect.role-mark > *")].map(
            ({__data__: {datum}}) => [datum.view, datum.label, datum.cause, datum.ms])"""
        for is_reloaded in (False, True):
            if is_reloaded:
                self.browser.load_page("Page.reload")
            texts, rows = self.save_files("causes")
            self.assertCountEqual([[row["view"], row["label"], row["cause"], float(row["ms"])] for row in rows],
                                  self.browser.evaluate(drawn_bars))
            self.assertIn(f"{view}; cert ECDSA P-256; 60 handshakes each", texts)
            texts, rows = self.save_files("ladders")
            self.assertEqual({(row["view"], row["series"]) for row in rows}, {(view, "X25519")})
            for title in {row["handshake"] for row in rows}:
                self.assertIn(title, " ".join(texts))  # A long title has several lines.

    def test_the_legend_and_pointing_pick_out_a_curve_and_a_link_lands_on_its_section(self):
        self.open(self.page, fragment="#causes")
        self.assertAlmostEqual(self.browser.evaluate("document.getElementById('causes').getBoundingClientRect().top"), 0, delta=2)
        mark = f"[...{SWEEP}.querySelectorAll('g[class*=values_0] > *')].at(-1)"
        self.browser.send_mouse_events(self.browser.scroll_to_center(mark), "mouseMoved")
        series = self.browser.evaluate(TOOLTIP).split(",")[0]
        self.assertEqual([name for name, opacity in self.browser.evaluate(CURVE_OPACITIES).items() if opacity == 1], [series])

        entry = self.browser.scroll_to_center(find_svg_text(SWEEP, "X25519"))
        for expected in ({"X25519": 1, "HQC-3": 0.12}, {"X25519": 1, "HQC-3": 1}):
            self.browser.send_mouse_events(entry, "mouseMoved", "mousePressed", "mouseReleased")
            self.browser.send_mouse_events({"x": 1, "y": 1}, "mouseMoved")
            self.assertEqual(self.browser.evaluate(CURVE_OPACITIES), expected)
            svg = self.browser.download(f"{SWEEP}.querySelector('button')", self.folder)
            self.assertEqual('opacity="0.12"' in svg, expected["HQC-3"] < 1)

    def test_a_phone_cuts_nothing_and_a_tap_shows_a_value_until_a_swipe(self):
        self.open(self.page, width=360)
        self.browser.evaluate("document.querySelectorAll('details').forEach((details) => details.open = true)")
        self.assertEqual(self.browser.evaluate("document.documentElement.scrollWidth"), 360)
        self.assertEqual(self.browser.evaluate(CUT_TEXTS), [])
        name_offset, scroll_offset = self.browser.evaluate("""((frame) => {
            frame.scrollLeft = 200;
            return [frame.querySelector("td").getBoundingClientRect().left - frame.getBoundingClientRect().left, frame.scrollLeft];
        })(document.querySelector("#latency ~ details .scroll"))""")
        self.assertEqual((round(name_offset), scroll_offset), (0, 200))

        point = self.browser.scroll_to_center(f"{SWEEP}.querySelector('g[class*=values_0] > *')")
        self.browser.send_touch({"x": point["x"] + 6, "y": point["y"] + 6})
        self.assertRegex(self.browser.evaluate(TOOLTIP), r"P50: [\d.]+ ms")
        self.browser.send_touch(*({"x": point["x"], "y": point["y"] - offset} for offset in range(0, 150, 30)))
        self.assertIsNone(self.browser.evaluate(TOOLTIP))

    def test_labels_are_light_on_dark_in_both_dark_modes(self):
        self.pqshake("run", "--group", "x25519,hqc1", "--path", "wifi", "-n", "2", "-o", "two.sqlite")
        page = self.report_of("two.sqlite")
        for theme in ("dark", "auto-dark"):
            self.open(page, theme=theme)
            for element in ("document.querySelector('h1')", find_svg_text(SWEEP, "HQC-1"), find_svg_text("document", "SYN")):
                _, background, text = self.browser.measure_luminance(element)
                self.assertTrue(background < 70 and text > 140, (theme, element, background, text))
        svg = self.browser.download(f"{SWEEP}.querySelector('button')", self.folder)
        self.assertIn('fill="#1c2128"', svg, "a saved figure has the light theme")
        self.assertRegex(page.read_text(encoding="utf-8"), "<dt>wifi</dt><dd>busy Wi-Fi.*round trip 25ms")

    def test_figure_files_need_no_browser_and_replace_nothing_unasked(self):
        arguments = ["report", self.results, "--figure-dir", "out/figures", "--figure-view", "loss 5%"]
        paths = [self.folder / path for path in self.json(*arguments, env={"PATH": ""})["figure_files"]]
        self.assertCountEqual(paths, (self.folder / "out/figures").iterdir())
        self.assertEqual(len(paths), 3 * len(figures(self.page)))
        for svg, table, specification in zip(paths[::3], paths[1::3], paths[2::3]):
            self.assertRegex(" ".join(xml.parse(svg).getroot().itertext()), r"cert \S+", svg.name)
            self.assertNotIn("NaN", svg.read_text(encoding="utf-8"))
            self.assertGreater(len(table.read_text(encoding="utf-8").splitlines()), 1)
            self.assertIn("vega-lite", json.loads(specification.read_text(encoding="utf-8"))["$schema"])
        paths[-1].write_text("mine")
        paths[0].unlink()
        self.refused(*arguments, saying="--force")
        self.assertEqual((paths[0].exists(), paths[-1].read_text()), (False, "mine"))
        self.refused(*arguments[:-1], "loss 77%", saying="no figure's menu")
        self.refused("report", self.results, "--figure-dir", paths[-1], saying="cannot create the directory")

        self.open(self.page)
        self.select_choice("causes", 1)
        for index, extension in enumerate(("svg", "csv")):
            [path] = (self.folder / "out/figures").glob(f"*-where-the-time-goes-*-loss-5*.{extension}")
            saved = self.browser.download(f"document.querySelectorAll('figure[id$=causes] button')[{index}]", self.folder)
            self.assertEqual(saved, path.read_text(encoding="utf-8"))

    def test_resumption_states_the_time_saved_and_segments_have_their_window(self):
        cells = self.json("summary", self.results)["cells"]
        for row in read_chart_rows(self.page, "speed_up"):
            resumed = cells[row["cell"]]
            full = next(cell for cell in cells if cell["group"] == resumed["group"])
            self.assertAlmostEqual(row["saved_ms"], full["p50_ms"] - resumed["p50_ms"], places=5)
        for row in read_chart_rows(self.page, "segments"):
            self.assertEqual(row["segments"] > row["initcwnd"], row["extra_round_trips"] > 0, row)

    def test_any_setting_can_be_the_series_the_baseline_and_any_time_the_metric(self):
        self.pqshake("run", "--group", "x25519", "--initcwnd", "4,20", "--rtt", "4ms,6ms,8ms", "-n", "6", "-o", "w.sqlite")
        flags = ["--baseline", "rtt", "--metric", "tls_ms"]
        rows = read_chart_rows(self.report_of("w.sqlite", *flags), "sweep")
        cells = self.json("summary", "w.sqlite", *flags)["cells"]
        self.assertEqual({row["series"] for row in rows}, {"initcwnd 4", "initcwnd 20"})
        self.assertEqual({row["statistic"] for row in rows}, {"P50", "P99", "P50 minus that of rtt 4ms"})
        for row in rows:
            if row["statistic"] == "P50":
                self.assertAlmostEqual(row["ms"], cells[row["cell"]]["p50_ms"], places=5)

    def test_the_deadlines_csv_has_the_summarys_counts_and_a_formula_stays_text(self):
        self.open(self.page)
        button = "[...document.querySelectorAll('figure[id$=tail] button')].at(-1)"
        rows = csv.DictReader(io.StringIO(self.browser.download(button, self.folder)))
        counts = [(row["series"], int(row["unfinished"])) for row in rows if row["view"].startswith(f"'{FORMULA}")]
        cells = self.json("summary", self.results)["cells"][:6]
        self.assertTrue(counts)
        self.assertCountEqual([count for count in counts if count[1]],
                              [({"x25519": "X25519", "hqc3": "HQC-3"}[cell["group"]], cell["timeouts"]) for cell in cells if cell["timeouts"]])

    def test_bytes_add_up_to_the_anatomys(self):
        rows = read_chart_rows(self.page, "bytes")
        up = {row["layer"]: row["bytes"] for row in rows if (row["label"], row["direction"]) == ("HQC-3", "Client to server")}
        flights = self.json("anatomy", "--group", "hqc3")["connections"][0]["flights"]
        self.assertEqual(up["key shares"], 4514 + 32)
        self.assertEqual(sum(up.values()), sum(flight["ip_bytes"] for flight in flights if flight["from"] == "client"))

    def test_one_cell_gets_charts_and_no_empty_sections(self):
        self.pqshake("run", "--group", "x25519", "-n", "1", "-o", "one.sqlite")
        page = self.report_of("one.sqlite")
        self.assertEqual(sections(page), ["findings", "latency", "tail", "causes", "ladders", "terms", "method"])
        self.assertEqual(self.open(page), 4)

    def test_with_one_group_the_certificates_take_the_colours_and_the_finding(self):
        self.pqshake("run", "--group", "x25519", "--cert", "ecdsa-p256,mldsa87", "--chain", "1,2,3", "--rtt", "20ms", "-n", "12",
                     "--hello", "browser", "-o", "c.sqlite")
        page = self.report_of("c.sqlite")
        sweep = figures(page)[0]
        self.assertEqual((sweep["options"]["x"], {row[2] for row in sweep["rows"]}), ("chain", {"ECDSA P-256", "ML-DSA-87"}))
        self.assertRegex(page.read_text(encoding="utf-8"), r'(?s)id="findings".*ML-DSA-87.*<nav>')
        self.assertEqual(figures(page)[1]["options"]["view"], "hello browser, rtt 20ms")
        self.open(page)

    def test_time_outs_show_among_many_conditions_and_in_a_drop_map(self):
        rtts = ",".join(f"{ms}ms" for ms in [*range(1, 62), 3000])
        self.pqshake("run", "--group", "x25519", "--rtt", rtts, "--timeout", "1s", "-n", "1", "-o", "many.sqlite")
        self.assertIn("missed the deadline or failed", self.report_of("many.sqlite").read_text(encoding="utf-8"))

        (self.folder / "plan.toml").write_text('group = "x25519"\nrtt = "10ms"\ntimeout = "600ms"\nsamples = 1\ndrops = true')
        self.pqshake("run", "plan.toml", "-o", "drops.sqlite")
        [drops] = [figure for figure in figures(self.report_of("drops.sqlite")) if figure["chart"] == "drops"]
        self.assertEqual(drops["rows"][0][1:6:4], ["Client to server", "none in time"])

    def test_a_real_server_gets_no_causes_since_nothing_is_traced(self):
        with servers.classical_server(self.folder) as port:
            self.pqshake("run", "--target", f"127.0.0.1:{port}", "--group", "x25519,P-256,MLKEM768", "--ca", "server.pem",
                         "-n", "3", "-o", "t.sqlite", status=None)
        page = self.report_of("t.sqlite")
        self.assertEqual(sections(page), ["findings", "latency", "tail", "terms", "method"])
        self.assertEqual(self.open(page), 3)

    def test_the_users_own_programs_get_causes_from_the_wire(self):
        servers.certificate(self.folder)
        self.pqshake("exec", "--server", "openssl s_server -www -accept {port} -cert server.pem -key server.key", "--client",
                     f"openssl s_client -connect {{host}}:{{port}} # {MARKUP}", "--rtt", "4ms,8ms", "-n", "2", "-o", "e.sqlite")
        page = self.report_of("e.sqlite", "--include-private")
        self.assertEqual(sections(page), ["findings", "bytes", "latency", "tail", "causes", "ladders", "terms", "method"])
        self.open(page)
        self.assertIn(MARKUP, self.browser.evaluate("document.body.textContent"))

    def test_partial_and_empty_files_say_so(self):
        for kept in ("id % 2", "0"):
            page = self.report_of(self.copy(f"DELETE FROM attempts WHERE NOT ({kept}); DELETE FROM documents"))
            self.assertIn("Partial results", page.read_text(encoding="utf-8"))
            self.assertIn("also asks for: anatomy, thresholds, drops, recheck", page.read_text(encoding="utf-8"))
        self.assertEqual(self.open(page), 0)

    def test_a_newer_format_is_refused_untouched(self):
        results = self.copy("PRAGMA user_version = 999")
        before = results.read_bytes()
        self.refused("report", results, "-o", "r.html", saying="newer")
        self.assertEqual((results.read_bytes(), (self.folder / "r.html").exists()), (before, False))

    def test_replaces_nothing_unasked_and_never_the_results(self):
        results = self.copy("")
        (self.folder / "r.html").write_text("mine")
        self.refused("report", results, "-o", "r.html", saying="--force")
        self.refused("report", results, "-o", results, "--force", saying="is also an input")
        self.assertEqual((self.folder / "r.html").read_text(), "mine")
        self.pqshake("report", results, "-o", "r.html", "--force")
        self.assertEqual(sections(self.folder / "r.html"), SECTIONS)


if __name__ == "__main__":
    unittest.main()
