// Draws each figure, and saves it. Users' text reaches the page only as text: never as markup, nor as an expression.

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function save(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Figures are drawn in the light theme's colours, which saved files keep. These rules replace them in the dark theme.
function addDarkColorRules() {
  const textContent = DARK_COLORS.flatMap(([light, dark]) => ["fill", "stroke"].map((property) =>
    `.chart [${property}="${light}"] { ${property}: light-dark(${light}, ${dark}); }`)).join("\n");
  document.head.append(element("style", { textContent }));
}

class Figure {
  constructor(model) {
    this.model = model;
    this.data = model.data;
    this.node = document.getElementById(this.data.id);
    this.node.figure = this;
    this.container = this.node.querySelector(".chart");
    this.menus = element("div", { className: "tools menus" });
    this.container.before(this.menus);
    this.pendingDraw = Promise.resolve();
    this.addTools();
    this.applyStoredSelection();
    addPointingListeners(this.container, (event) => this.handlePointing(event), () => this.clearPointing());
    this.container.addEventListener("click", (event) => this.handleClick(event));
  }

  addTools() {
    const tools = this.node.appendChild(element("div", { className: "tools saving" }));
    const button = (textContent, onclick) => tools.append(element("button", { textContent, onclick }));
    button("Save SVG", async () => save(`${this.data.id}.svg`, "image/svg+xml", (await renderFiles(this.model)).svg));
    button("Save CSV", () => save(`${this.data.id}.csv`, "text/csv", this.model.formatCsv()));
  }

  // Figures with the same option `menu` follow each other's choice of view.
  getMenuKey(column) {
    return (column === "view" && this.data.options.menu) || `${this.data.id}.${column}`;
  }

  applyStoredSelection() {
    for (const column of this.data.columns) [this.model.selection[column]] = getStoredValues(this.getMenuKey(column));
    const { rows, menus } = this.model.resolveSelection();
    this.model.pickedSeries = getStoredValues(`${this.data.id}.picked`).filter((name) => rows.some((row) => row.series === name));
    menus.forEach(({ column, choices, value }, index) => {
      const menu = this.menus.children[index] ?? this.addMenu(column);
      // A select element cannot wrap its text, so it lies transparently over a copy that can.
      menu.firstChild.textContent = value;
      menu.lastChild.replaceChildren(...choices.map((choice) => new Option(choice, choice, false, choice === value)));
      menu.lastChild.hidden = choices.length === 1;
      menu.hidden = !value && choices.length === 1;
    });
  }

  addMenu(column) {
    const key = this.getMenuKey(column);
    const select = element("select", { ariaLabel: column === "view" ? "Conditions shown" : "Handshake shown" });
    select.onchange = () => {
      storeValues(key, [select.value]);
      const followers = figures.filter((figure) => figure.getMenuKey(column) === key);
      preserveScrollPosition(() => Promise.all(followers.map((figure) => figure.draw())), this.node);
    };
    const menu = this.menus.appendChild(element("div", { className: "menu" }));
    menu.append(element("span", { ariaHidden: true }), select);
    return menu;
  }

  draw() {
    this.applyStoredSelection();
    // One figure's fault must not blank the others.
    return (this.pendingDraw = this.pendingDraw.then(async () => {
      const specification = buildSpecification(this.model, this.container.clientWidth);
      this.drawing?.finalize();
      this.drawing = createView(specification, { renderer: "svg", container: this.container, tooltip() {} });
      await this.drawing.runAsync();
      if (this.model.pickedSeries.length > 0) await this.emphasizeSeries();
    }).catch(console.error));
  }

  hasSeriesLegend() {
    return SERIES_LEGEND_CHARTS.includes(this.data.chart);
  }

  emphasizeSeries(pointedSeries) {
    if (!this.drawing || !this.hasSeriesLegend()) return undefined;
    const { pickedSeries } = this.model;
    fadeOtherSeries(this.drawing, pointedSeries ? [...pickedSeries, pointedSeries] : pickedSeries);
    return this.drawing.runAsync();
  }

  findTarget({ clientX, clientY, pointerType }) {
    const root = this.container.querySelector("svg > g");
    if (!root) return undefined;
    const point = new DOMPoint(clientX, clientY).matrixTransform(root.getScreenCTM().inverse());
    return findNearestTarget(this.drawing, point, pointerType === "touch" ? 28 : 14, this.model.pickedSeries);
  }

  handlePointing(event) {
    const target = this.findTarget(event);
    showTooltip(target?.tooltip, event);
    this.container.style.cursor = target?.isLegend && this.hasSeriesLegend() ? "pointer" : "";
    this.emphasizeSeries(target?.isLegend && event.pointerType === "touch" ? undefined : target?.series);
    pointedFigure = this;
  }

  clearPointing() {
    hideTooltip();
    this.emphasizeSeries();
  }

  handleClick(event) {
    const target = this.findTarget(event);
    if (!target?.isLegend || !this.hasSeriesLegend()) return;
    const picked = new Set(this.model.pickedSeries);
    if (!picked.delete(target.series)) picked.add(target.series);
    this.model.pickedSeries = [...picked];
    storeValues(`${this.data.id}.picked`, [...picked]);
    this.emphasizeSeries();
  }
}

addDarkColorRules();
annotateTerms();
const figures = models.map((model) => new Figure(model));
let pointedFigure;
let drawnWidth;

async function drawAll() {
  if (drawnWidth === document.body.clientWidth) return;
  drawnWidth = document.body.clientWidth;
  for (const figure of figures) {
    await preserveScrollPosition(() => figure.draw());
    // The pause lets the page scroll meanwhile.
    await new Promise((resume) => setTimeout(resume));
  }
  await preserveScrollPosition(async () => {});
  markPageComplete();
  document.body.dataset.drawnMs = Math.round(performance.now());
}

for (const type of ["scroll", "pointerdown", "pointercancel"]) {
  addEventListener(type, () => (pointedFigure ? pointedFigure.clearPointing() : hideTooltip()), true);
}
addEventListener("resize", vega.debounce(200, drawAll));
drawAll();
