// From a figure's selection to its Vega-Lite specification, and to the files that are saved of it.
/// <reference path="shared_globals.d.ts" />
/* global vega, vegaLite, charts, report, CONFIG, SOFT, FigureModel, fadeOtherSeries, measureText, wrapText */

/** @typedef {import("./figure_model.js").FigureModel} Model */

const FILE_WIDTH = 860;

vega.textMetrics.width = (/** @type {Row} */ item, /** @type {unknown} */ text) =>
  measureText(String(text ?? ""), vega.fontSize(item)) * (item.fontWeight === "bold" ? 1.13 : 1);

export const models = report.figures.map((data) => new FigureModel(data));

/**
 * The chart also gets `comparedRows`, over which it computes its axes: all views of all figures with its option
 * `axis_group`, or else of this one.
 * @param {Model} model @param {number} width
 */
export function buildSpecification(model, width) {
  const { chart, options } = model.data;
  const comparedRows = models
    .filter((other) => other === model || (options.axis_group && other.data.options.axis_group === options.axis_group))
    .flatMap((other) => other.getAllRows());
  return { ...charts[chart]({ rows: model.resolveSelection().rows, comparedRows, options, width }), config: CONFIG };
}

/** @param {Row} specification @param {Row} viewOptions */
export function createView(specification, viewOptions) {
  return new vega.View(vega.parse(vegaLite.compile(specification).spec), viewOptions);
}

/** Unlike the page's, it states its title and conditions, and has a fixed width. @param {Model} model */
function buildFileSpecification(model) {
  const maxWidth = FILE_WIDTH - 30;
  const conditions = model.describeConditions();
  return {
    $schema: "https://vega.github.io/schema/vega-lite/v6.json",
    description: model.data.caption,
    ...buildSpecification(model, FILE_WIDTH),
    title: {
      text: wrapText(model.data.title, maxWidth, 16), fontSize: 14, frame: "bounds", offset: 12,
      ...(conditions && { subtitle: wrapText(conditions, maxWidth, 12), subtitleColor: SOFT, subtitleFontSize: 12 }),
    },
    background: "white",
    padding: 12,
  };
}

/** Returns the text of each file of the figure as it is selected, by extension. @param {Model} model */
export async function renderFiles(model) {
  const specification = buildFileSpecification(model);
  const json = `${JSON.stringify(specification)}\n`;
  const view = await createView(JSON.parse(json), { renderer: "none" }).runAsync();
  fadeOtherSeries(view, model.pickedSeries);
  return { svg: await view.toSVG(), csv: model.formatCsv(), "vl.json": json };
}

/** The entry point for view_files.cpp. @param {number} figureIndex @param {string} view */
export function renderViewFiles(figureIndex, view) {
  models[figureIndex].selection.view = view;
  return renderFiles(models[figureIndex]);
}
